DECLARE
    promised regclass := {table};
    was_row_security text := current_setting('row_security');
    holder regclass; addresses tid[]; model regclass; models regclass[] := '{{}}'; homes text[] := '{{}}';
    home text; suffix int; problem text; names text; plain_values text; grantee_name text; moved bigint;
  BEGIN
    IF current_setting('session_replication_role') = 'replica' THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because replica mode skips foreign keys';
    END IF;
    LOCK TABLE {sources} IN SHARE ROW EXCLUSIVE MODE;
    SET LOCAL row_security = off;
    FOR holder, addresses IN EXECUTE {offenders} LOOP
      problem := ({hazard});
      IF problem IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because ' || problem;
      END IF;
      -- A child with columns of its own, or in another schema, gets a table of its own.
      model := coalesce(pg_partition_root(holder), holder);
      IF (SELECT count(*) FILTER (WHERE attrelid = holder) = count(*) FILTER (WHERE attrelid = promised) FROM pg_attribute
          WHERE attrelid IN (holder, promised) AND attnum > 0 AND NOT attisdropped)
         AND (SELECT count(DISTINCT relnamespace) = 1 FROM pg_class WHERE oid IN (model, promised)) THEN
        model := promised;
      END IF;
      -- Without domains, whose constraints the values may break.
      SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum),
             string_agg(format(CASE WHEN element.typtype = 'd' THEN '%I::text[] AS %1$I'
                                    WHEN own.typtype = 'd' THEN 'coalesce(%I, NULL) AS %1$I' ELSE '%I' END, attname), ', ' ORDER BY attnum)
      INTO names, plain_values
      FROM pg_attribute JOIN pg_type own ON own.oid = atttypid
      LEFT JOIN pg_type element ON element.typarray IN (own.oid, nullif(own.typbasetype, 0))
      WHERE attrelid = model AND attnum > 0 AND NOT attisdropped;
      home := homes[array_position(models, model)];
      IF home IS NULL THEN
        suffix := 0;
        LOOP
          suffix := suffix + 1;
          SELECT format('%s.%I', relnamespace::regnamespace, concat('quarantine', nullif(suffix, 1), '_', relname)::name)
          INTO home FROM pg_class WHERE oid = model;
          EXIT WHEN to_regclass(home) IS NULL AND to_regtype(home) IS NULL;
        END LOOP;
        EXECUTE format('CREATE TABLE %s AS SELECT %s FROM %s WITH NO DATA', home, plain_values, model);
        -- Neither default privileges nor pg_read_all_data may show more of these rows than their table does.
        FOR grantee_name IN SELECT DISTINCT coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC')
                            FROM pg_class, aclexplode(relacl) WHERE oid = home::regclass AND grantee <> relowner LOOP
          EXECUTE format('REVOKE ALL ON %s FROM %s', home, grantee_name);
        END LOOP;
        models := models || model;
        homes := homes || home;
      END IF;
      IF EXISTS (SELECT FROM pg_class WHERE oid IN (holder, model, promised) AND relrowsecurity) THEN
        EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', home);
      END IF;
      EXECUTE format('WITH moved AS (DELETE FROM ONLY %s WHERE ctid = ANY ($1) RETURNING %s) INSERT INTO %s (%s) TABLE moved',
                     holder, plain_values, home, names) USING addresses;
      GET DIAGNOSTICS moved = ROW_COUNT;
      RAISE NOTICE 'moved % rows from % to %', moved, holder, home;
    END LOOP;
    PERFORM set_config('row_security', was_row_security, true);
  END;

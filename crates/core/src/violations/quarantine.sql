DECLARE
    promised regclass := {table}; promised_domain regtype := {domain}; promise name := {name};
    was_stated text := {was_stated};
    print_settings jsonb; own_settings jsonb;
    offenders text := {offenders};
    referenced_alone regclass := {referenced_alone};
    tables_read oid[]; hypertables oid[]; query_plan jsonb;
    was_row_security text := current_setting('row_security');
    holder regclass; addresses tid[]; model regclass; models regclass[] := '{{}}'; homes text[] := '{{}}';
    holders regclass[] := '{{}}'; their_homes text[] := '{{}}'; search text; is_referenced boolean;
    home text; suffix int; problem text; names text; plain_values text; grantee_name text; moved bigint;
  BEGIN
    IF current_setting('session_replication_role') = 'replica' THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because replica mode skips foreign keys';
    END IF;
    IF current_setting('transaction_isolation') NOT IN ('read committed', 'read uncommitted') THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because an old snapshot may show rows as they no longer are',
        HINT = 'Run it under READ COMMITTED.';
    END IF;
    LOCK TABLE {sources} IN SHARE ROW EXCLUSIVE MODE;
    SET LOCAL row_security = off;
    SELECT jsonb_object_agg(setting, pinned), jsonb_object_agg(setting, current_setting(setting)) INTO print_settings, own_settings
    FROM (VALUES {print_settings}) wanted (setting, pinned);
    -- Planning locks the referenced table too, so it cannot change shape after these checks for hidden rows.
    EXECUTE 'EXPLAIN (FORMAT JSON, COSTS OFF) ' || offenders INTO query_plan;
    tables_read := {read_alone}::regclass[]::oid[] || ARRAY(
      WITH RECURSIVE family (member) AS (
        SELECT unnest({read_with_children}::regclass[]::oid[]) UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member)
      TABLE family);
    problem := ({hidden_in_storage});
    IF problem IS NULL AND EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb')
       AND EXISTS (SELECT FROM pg_inherits WHERE inhparent = ANY (tables_read) OR inhrelid = ANY (tables_read)) THEN
      problem := ({hidden_in_chunks});
      hypertables := ARRAY(SELECT oid FROM ({hypertables}) hypertable);
    END IF;
    IF problem IS NULL AND EXISTS (
      SELECT FROM pg_extension, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
      WHERE extname = 'timescaledb' AND nspname = 'timescaledb_information' AND relname = 'dimensions'
        AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')) THEN
      problem := ({hidden_in_hypertables});
    END IF;
    problem := coalesce(problem, (
      SELECT format('custom scan %s may hide rows', min(node #>> '{{}}')) FROM jsonb_path_query(query_plan, '$.**."Custom Plan Provider"') node
      WHERE node #>> '{{}}' <> ALL ({transparent_nodes}) HAVING count(*) > 0));
    IF problem IS NOT NULL THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because ' || problem;
    END IF;
    PERFORM set_config(key, value, true) FROM jsonb_each_text(print_settings);
    IF was_stated IS DISTINCT FROM ({definition}) THEN
      RAISE object_not_in_prerequisite_state USING MESSAGE = format('no row was moved, because %I has been changed or dropped', promise),
        HINT = 'Examine it again.';
    END IF;
    PERFORM set_config(key, value, true) FROM jsonb_each_text(own_settings);
    FOR holder, addresses IN EXECUTE offenders LOOP
      -- Every row has been found by now. Some values are moved as text, which must lose nothing.
      PERFORM set_config(key, value, true) FROM jsonb_each_text(print_settings);
      problem := ({hazard});
      IF problem IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = 'no row was moved, because ' || problem;
      END IF;
      -- A child with columns of its own, or in another schema, gets a table of its own.
      model := coalesce(pg_partition_root(holder),
                        (SELECT inhparent::regclass FROM pg_inherits WHERE inhrelid = holder AND inhparent = ANY (hypertables)), holder);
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
      holders := holders || holder;
      their_homes := their_homes || home;
    END LOOP;
    -- A foreign key has not refused the loss of a row if it is not in force, or for the rows of an inheritance child that
    -- lacks it. Those may also reference the rows of its target's children.
    FOR problem, search IN
      WITH RECURSIVE above (held, target) AS (
        SELECT held, held FROM unnest(holders::oid[]) held
        UNION SELECT held, inhparent FROM above JOIN pg_inherits ON inhrelid = target JOIN pg_class ON oid = inhparent AND relkind = 'r')
      SELECT format('foreign key %I of %s references one of them', conname, conrelid::regclass),
             format('SELECT EXISTS (SELECT FROM %s own WHERE EXISTS (SELECT FROM %s other WHERE %s) AND NOT EXISTS (SELECT FROM %s other WHERE %3$s))',
                    conrelid::regclass, their_homes[array_position(holders, held::regclass)],
                    (SELECT string_agg(format('other.%I OPERATOR(%s.%s) own.%I', referenced.attname, oprnamespace::regnamespace, oprname, own.attname), ' AND ')
                     FROM unnest(conkey, confkey, conpfeqop) AS pair (own_number, referenced_number, equality)
                     JOIN pg_attribute own ON (own.attrelid, own.attnum) = (conrelid, own_number)
                     JOIN pg_attribute referenced ON (referenced.attrelid, referenced.attnum) = (confrelid, referenced_number)
                     JOIN pg_operator o ON o.oid = equality),
                    concat(CASE WHEN held = target THEN 'ONLY ' END, target::regclass))
      FROM above JOIN pg_constraint k ON confrelid = target
      WHERE contype = 'f' AND confrelid IS DISTINCT FROM (SELECT confrelid FROM pg_constraint WHERE oid = k.conparentid)
        AND (held = target
             AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgconstraint = k.oid AND tgtype::int & 8 <> 0 AND tgenabled IN ('O', 'A'))
             OR EXISTS (SELECT FROM pg_inherits WHERE inhparent = k.conrelid AND NOT EXISTS (
                  SELECT FROM pg_constraint copy WHERE copy.conrelid = inhrelid AND copy.contype = 'f'
                    AND ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = inhrelid AND attnum = ANY (copy.conkey) ORDER BY 1)
                      = ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = inhparent AND attnum = ANY (k.conkey) ORDER BY 1))))
    LOOP
      EXECUTE search INTO is_referenced;
      IF is_referenced THEN
        RAISE foreign_key_violation USING MESSAGE = 'no row was moved, because ' || problem;
      END IF;
    END LOOP;
    PERFORM set_config(key, value, true) FROM jsonb_each_text(own_settings);
    PERFORM set_config('row_security', was_row_security, true);
  END;

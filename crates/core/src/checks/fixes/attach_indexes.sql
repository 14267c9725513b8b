DECLARE
    root oid := {index}::regclass;
    root_table regclass := (SELECT indrelid FROM pg_index WHERE indexrelid = root);
    root_name text := (SELECT quote_ident(relname) FROM pg_class WHERE oid = root);
    owner oid := (SELECT oid FROM pg_constraint WHERE conindid = root AND contype <> 'f');
    operator_path text := {operator_path};
    create_index text := substring(pg_get_indexdef(root), '^CREATE (?:UNIQUE )?INDEX ');
    key text; method text; statement text; former json;
    parent regclass; child regclass; part regclass;
  BEGIN
    PERFORM set_config('search_path', operator_path, true);
    key := pg_catalog.pg_get_constraintdef(owner);
    method := pg_catalog.pg_get_indexdef(root);
    SET LOCAL search_path = pg_catalog, pg_temp;
    method := substr(method, length(concat(create_index, root_name, ' ON ONLY ', root_table)) + 1);
    FOR child IN
      SELECT DISTINCT ON (indrelid) indexrelid FROM pg_partition_tree(root_table) JOIN pg_index ON indrelid = relid
      WHERE isleaf AND indislive AND starts_with(pg_get_indexdef(indexrelid), create_index)
        AND substring(pg_get_indexdef(indexrelid), ' USING .*') = substring(pg_get_indexdef(root), ' USING .*')
      ORDER BY indrelid, indisvalid DESC, indexrelid
    LOOP
      IF NOT (SELECT indisvalid FROM pg_index WHERE indexrelid = child) THEN EXECUTE 'REINDEX INDEX ' || child; END IF;
    END LOOP;
    BEGIN
      LOOP
        <<partitions>>
        FOR parent, part IN
          SELECT t.relid, h.inhrelid FROM pg_partition_tree(root) t
          JOIN pg_index i ON i.indexrelid = t.relid JOIN pg_inherits h ON h.inhparent = i.indrelid
          JOIN pg_class c ON c.oid = h.inhrelid AND (c.relkind <> 'f' OR i.indisunique)
          EXCEPT SELECT t.parentrelid, i.indrelid FROM pg_partition_tree(root) t JOIN pg_index i ON i.indexrelid = t.relid
        LOOP
          FOR attempt IN 1..2 LOOP
            IF attempt = 2 THEN
              statement := coalesce('ALTER TABLE ' || part || ' ADD ' ||
                                    CASE WHEN EXISTS (SELECT FROM pg_index WHERE indrelid = part AND indisprimary)
                                         THEN regexp_replace(key, '^PRIMARY KEY', 'UNIQUE') ELSE key END,
                                    concat(create_index, 'ON ', part, method));
              PERFORM set_config('search_path', operator_path, true);
              EXECUTE statement;
              SET LOCAL search_path = pg_catalog, pg_temp;
            END IF;
            FOR child IN SELECT indexrelid FROM pg_index WHERE indrelid = part AND indislive ORDER BY indisvalid DESC, indexrelid LOOP
              BEGIN
                EXECUTE concat('ALTER INDEX ', parent, ' ATTACH PARTITION ', child);
                CONTINUE partitions;
              EXCEPTION WHEN invalid_object_definition OR object_not_in_prerequisite_state THEN
              END;
            END LOOP;
          END LOOP;
          RAISE SQLSTATE 'PG001';
        END LOOP;
        EXIT WHEN NOT FOUND;
      END LOOP;
      FOR child IN SELECT relid FROM pg_partition_tree(root) JOIN pg_index ON indexrelid = relid
                   WHERE isleaf AND NOT indisvalid LOOP
        EXECUTE 'REINDEX INDEX ' || child;
      END LOOP;
      FOR parent, child IN SELECT DISTINCT ON (level, parentrelid) parentrelid, relid FROM pg_partition_tree(root)
                           WHERE relid <> root ORDER BY level DESC, parentrelid LOOP
        EXECUTE concat('ALTER INDEX ', parent, ' ATTACH PARTITION ', child);
      END LOOP;
      IF NOT (SELECT indisvalid FROM pg_index WHERE indexrelid = root) THEN RAISE SQLSTATE 'PG001'; END IF;
    EXCEPTION WHEN SQLSTATE 'PG001' THEN
      RAISE NOTICE 'this server cannot make the index valid in place, so it is rebuilt';
      SELECT json_agg(i) INTO former FROM (SELECT indrelid, relname, indisreplident, indisclustered FROM pg_partition_tree(root)
                                           JOIN pg_index ON indexrelid = relid JOIN pg_class c ON c.oid = relid) i;
      statement := coalesce('ALTER TABLE ' || root_table || ' DROP CONSTRAINT ' || root_name || ', ADD CONSTRAINT ' || root_name || ' ' || key,
                            concat('DROP INDEX ', root::regclass, '; ', create_index, root_name, ' ON ', root_table, method));
      PERFORM set_config('search_path', operator_path, true);
      EXECUTE statement;
      SET LOCAL search_path = pg_catalog, pg_temp;
      FOR statement IN
        SELECT concat(CASE WHEN c.relname <> f.relname THEN format('ALTER INDEX %s RENAME TO %I;', relid, f.relname) END,
                      CASE WHEN f.indisreplident THEN format('ALTER TABLE %s REPLICA IDENTITY USING INDEX %I;', indrelid::regclass, f.relname) END,
                      CASE WHEN f.indisclustered THEN format('ALTER TABLE %s CLUSTER ON %I;', indrelid::regclass, f.relname) END)
        FROM pg_partition_tree({index}::text::regclass) JOIN pg_index ON indexrelid = relid JOIN pg_class c ON c.oid = relid
        JOIN json_to_recordset(former) f (indrelid oid, relname name, indisreplident bool, indisclustered bool) USING (indrelid)
      LOOP
        IF statement <> '' THEN EXECUTE statement; END IF;
      END LOOP;
    END;
  END;

DECLARE
    root oid := {index}::regclass;
    root_table regclass := (SELECT indrelid FROM pg_index WHERE indexrelid = root);
    root_name text := (SELECT quote_ident(relname) FROM pg_class WHERE oid = root);
    key text := (SELECT pg_get_constraintdef(oid) FROM pg_constraint WHERE conindid = root AND contype <> 'f');
    create_index text := substring(pg_get_indexdef(root), '^CREATE (?:UNIQUE )?INDEX ');
    method text := substr(pg_get_indexdef(root), length(concat(create_index, root_name, ' ON ONLY ', root_table)) + 1);
    parent regclass; child regclass; part regclass;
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
            EXECUTE coalesce('ALTER TABLE ' || part || ' ADD ' ||
                             CASE WHEN EXISTS (SELECT FROM pg_index WHERE indrelid = part AND indisprimary)
                                  THEN regexp_replace(key, '^PRIMARY KEY', 'UNIQUE') ELSE key END,
                             concat(create_index, 'ON ', part, method));
          END IF;
          FOR child IN SELECT indexrelid FROM pg_index WHERE indrelid = part ORDER BY indisvalid DESC LOOP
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
    EXECUTE coalesce('ALTER TABLE ' || root_table || ' DROP CONSTRAINT ' || root_name || ', ADD CONSTRAINT ' || root_name || ' ' || key,
                     concat('DROP INDEX ', root::regclass, '; ', create_index, root_name, ' ON ', root_table, method));
  END;

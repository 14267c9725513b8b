DECLARE
    leftover regclass;
  BEGIN
    FOR leftover IN SELECT indexrelid FROM pg_index
                    WHERE indrelid = (SELECT reltoastrelid FROM pg_class WHERE oid = {table}::regclass) AND NOT indisvalid
    LOOP
      EXECUTE 'DROP INDEX ' || leftover;
    END LOOP;
  END;

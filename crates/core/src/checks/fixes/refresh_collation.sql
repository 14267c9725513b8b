DECLARE
    stale regclass;
  BEGIN
    FOR stale IN SELECT indexrelid {not_rebuilt}
    LOOP
      EXECUTE 'REINDEX INDEX ' || stale;
    END LOOP;
    {refresh};
  END;

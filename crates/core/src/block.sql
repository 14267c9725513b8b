DECLARE
  caller_path pg_catalog.text := pg_catalog.current_setting('search_path');
BEGIN
  SET LOCAL search_path = pg_catalog, pg_temp;
  {block}
  PERFORM set_config('search_path', caller_path, true);
END

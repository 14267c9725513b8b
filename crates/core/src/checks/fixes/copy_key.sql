DECLARE
    original oid := {index}::regclass;
    owner oid := (SELECT oid FROM pg_constraint WHERE conindid = original AND contype <> 'f');
    operator_path text := {operator_path};
    key text; method text; statements text;
  BEGIN
    PERFORM set_config('search_path', operator_path, true);
    key := pg_catalog.pg_get_constraintdef(owner);
    method := pg_catalog.pg_get_indexdef(original);
    SET LOCAL search_path = pg_catalog, pg_temp;
    SELECT string_agg(coalesce('ALTER TABLE ONLY ' || child || ' ADD ' || regexp_replace(key, '^PRIMARY KEY', 'UNIQUE'),
                               'CREATE UNIQUE INDEX ON ' || child || substr(method, length({heading}) + 1)), ';')
    INTO statements FROM unnest({children}::regclass[]) child;
    PERFORM set_config('search_path', operator_path, true);
    EXECUTE statements;
  END;

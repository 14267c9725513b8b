DECLARE
    original regclass := {index};
    key text := (SELECT regexp_replace(pg_get_constraintdef(oid), '^PRIMARY KEY', 'UNIQUE')
                 FROM pg_constraint WHERE conindid = original AND contype <> 'f');
    method text := substr(pg_get_indexdef(original), length({heading}) + 1);
    child regclass;
  BEGIN
    FOREACH child IN ARRAY {children}::regclass[] LOOP
      EXECUTE coalesce('ALTER TABLE ONLY ' || child || ' ADD ' || key, 'CREATE UNIQUE INDEX ON ' || child || method);
    END LOOP;
  END;

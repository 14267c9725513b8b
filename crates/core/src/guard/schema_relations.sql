SELECT objid AS oid
FROM pg_depend
WHERE refclassid = 'pg_namespace'::regclass AND refobjid = ANY ($1) AND classid::int8 = 'pg_class'::regclass::int8

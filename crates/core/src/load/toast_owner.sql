SELECT objid AS oid, refobjid AS value
FROM pg_depend
WHERE classid = 'pg_class'::regclass AND objid = ANY ($1) AND deptype = 'i' AND refclassid::int8 = 'pg_class'::regclass::int8

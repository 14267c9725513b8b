-- The tables with a foreign key to any of these. Only pg_depend has an index for that.
SELECT (SELECT conrelid FROM pg_constraint WHERE oid = objid) AS oid
FROM pg_depend
WHERE refclassid = 'pg_class'::regclass AND refobjid = ANY ($1) AND classid::int8 = 'pg_constraint'::regclass::int8

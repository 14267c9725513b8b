SELECT objid AS rule, refclassid AS class, refobjid AS oid, bool_or(refobjsubid > 0) AS uses_columns
FROM pg_depend
WHERE classid = 'pg_rewrite'::regclass AND objid = ANY ($1) AND deptype = 'n'
GROUP BY objid, refclassid, refobjid

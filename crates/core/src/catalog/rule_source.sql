-- The cast to int8 keeps the planner off pg_depend's other index.
SELECT objid AS rule, refobjid AS relation, bool_or(refobjsubid > 0) AS uses_columns
FROM pg_depend
WHERE classid = 'pg_rewrite'::regclass AND objid = ANY ($1) AND deptype = 'n'
  AND refclassid::int8 = 'pg_class'::regclass::int8
GROUP BY objid, refobjid

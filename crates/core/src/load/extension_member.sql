-- An ordinary role can add any table of its own to an extension of its own, so those do not count.
SELECT objid AS oid, classid AS value
FROM pg_depend
WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e'
  AND refobjid = ANY (ARRAY(SELECT oid FROM pg_extension WHERE (SELECT rolsuper FROM pg_roles WHERE oid = extowner)))

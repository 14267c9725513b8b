-- Its members, and the functions that hold the declarations.
SELECT classid AS class, objid AS oid
FROM pg_depend
WHERE refclassid = 'pg_extension'::regclass
  AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_promise_guard')
  AND (deptype = 'e' OR (SELECT pronamespace FROM pg_proc WHERE oid = objid) = to_regnamespace('promise_guard'))

-- Each filter names the objects of one catalog. Only those classes and collations are named under which more values
-- are equal than under the usual one, or that an exclusion constraint has to spell out.
SELECT oid, quote_ident(proname) AS name, pronamespace AS schema FROM pg_proc -- if function
SELECT oid, quote_ident(rolname) AS name, 0::oid AS schema FROM pg_roles -- if role
SELECT oid, format_type(oid, NULL) AS name, 0::oid AS schema FROM pg_type -- if type
SELECT oid, oprname AS name, oprnamespace AS schema FROM pg_operator -- if operator
SELECT oid, (SELECT quote_ident(amname) FROM pg_am WHERE oid = opcmethod) AS name, 0::oid AS schema FROM pg_opclass -- if method
SELECT oid, quote_ident(collname) AS name, collnamespace AS schema FROM pg_collation -- if collation
SELECT oid, quote_ident(opcname) AS name, opcnamespace AS schema FROM pg_opclass -- if class
WHERE oid = ANY ($1)
  AND NOT collisdeterministic -- if collation
  AND CASE opcmethod WHEN 403::oid THEN oid >= 16384::oid ELSE NOT opcdefault END -- if class

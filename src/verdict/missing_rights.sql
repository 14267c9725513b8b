-- What the caller lacks for looking an assertion up, and for declaring one.
WITH registry AS (SELECT oid FROM pg_namespace WHERE nspname = 'living_assertions')
SELECT 'USAGE ON SCHEMA living_assertions' AS privilege, true AS is_for_reading
FROM registry WHERE NOT has_schema_privilege(oid, 'USAGE')
UNION ALL
SELECT format('%s ON living_assertions.%s', command, relname), command = 'SELECT' AND relname = 'assertions'
FROM pg_class, unnest('{SELECT,INSERT}'::text[]) AS command
WHERE relnamespace = (TABLE registry) AND relname IN ('assertions', 'checks') AND NOT has_any_column_privilege(oid, command)
UNION ALL
SELECT 'EXECUTE ON FUNCTION living_assertions.' || proname, false
FROM pg_proc
WHERE pronamespace = (TABLE registry) AND proname IN ('declare', 'run') AND NOT has_function_privilege(oid, 'EXECUTE')
ORDER BY privilege

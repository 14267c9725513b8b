SELECT oid, quote_ident(proname) AS name, pronamespace AS schema, oidvectortypes(proargtypes) AS arguments
FROM pg_proc
WHERE oid >= 16384::oid AND strpos(lower(proconfig::text COLLATE "C"), 'session_replication_role=replica') > 0

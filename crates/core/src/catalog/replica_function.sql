-- The declarations are long, and may mention anything.
SELECT oid, quote_ident(proname) AS name, pronamespace AS schema, oidvectortypes(proargtypes) AS arguments, prosrc AS source,
       has_set_clause
FROM pg_proc,
     LATERAL (SELECT strpos(lower(proconfig::text COLLATE "C"), 'session_replication_role=replica') > 0 AS has_set_clause) config
WHERE oid >= 16384::oid
  AND (has_set_clause
       OR prolang > 13::oid AND proname <> ALL ('{declared_waivers,declared_grant_rules}'::name[])
          AND (strpos(prosrc, 'replication_role') > 0 OR strpos(prosrc, 'REPLICATION_ROLE') > 0))

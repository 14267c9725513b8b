-- Whoever waits for such a lock holds up readers too.
SELECT DISTINCT relation::regclass::text AS name
FROM pg_locks
WHERE mode = 'AccessExclusiveLock' AND pid IS DISTINCT FROM pg_backend_pid()
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
  AND (SELECT relkind = ANY ('{r,p,f,m,v}'::"char"[]) AND relpersistence <> 't' FROM pg_class WHERE oid = relation)
ORDER BY 1

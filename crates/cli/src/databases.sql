-- A connection limit of -2 marks a database whose drop was interrupted.
SELECT datname AS name, has_database_privilege(oid, 'CONNECT') AS may_connect
FROM pg_database
WHERE datallowconn AND NOT datistemplate AND datconnlimit <> -2
ORDER BY datname

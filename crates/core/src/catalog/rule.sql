-- Oids below 16384 are the rules of the system's own views.
SELECT oid, quote_ident(rulename) AS name, ev_class AS table, ev_type AS event, ev_enabled AS firing,
       is_instead, is_instead AND ev_qual::text = '<>' AS replaces_the_command
FROM pg_rewrite
WHERE oid >= 16384::oid
  AND ev_class = ANY ($1) -- if table

-- The one pass over pg_trigger. foreign_keys.rs explains the checksum.
SELECT array_agg(oid) FILTER (WHERE tgenabled <> 'O' AND tgenabled <> 'A') AS suspects,
       sum(tgconstrrelid::int8 * (tgrelid::int4 # 1540483477)) AS checksum
FROM pg_trigger
WHERE (tgisinternal OR tgenabled <> 'O')
  AND tgrelid = ANY ($1) -- if table

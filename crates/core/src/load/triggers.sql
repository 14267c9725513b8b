-- The one pass over pg_trigger. foreign_keys.rs explains the checksum.
SELECT array_agg(oid) FILTER (WHERE tgenabled <> 'O' AND tgenabled <> 'A') AS suspects,
       sum(tgrelid::int8 * (tgconstrrelid::int4 # 1540483477)) FILTER (WHERE tgisinternal AND tgconstrrelid <> 0::oid) AS checksum
FROM pg_trigger
WHERE (tgconstrrelid <> 0::oid OR tgenabled <> 'O')
  AND tgrelid = ANY ($1) -- if table

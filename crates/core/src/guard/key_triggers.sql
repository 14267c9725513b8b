-- The triggers that serve keys and foreign keys.
SELECT tgrelid AS table, tgconstraint AS constraint, (SELECT conname FROM pg_constraint WHERE oid = tgconstraint) AS name,
       tgenabled AS firing
FROM pg_trigger
WHERE tgrelid = ANY ($1) AND tgconstrindid <> 0::oid
  AND tgenabled IN ('D', 'R') -- if idle

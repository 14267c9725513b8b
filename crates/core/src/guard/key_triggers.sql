-- The triggers that serve keys and foreign keys. One that is as it was created has the command id of its dependencies.
SELECT oid, ctid AS version, tgconstraint AS constraint, tgenabled AS firing,
       concat_ws(' ', tgconstraint, tgparentid, tgdeferrable, tginitdeferred) AS shape,
       EXISTS (SELECT FROM pg_depend d WHERE classid = 'pg_trigger'::regclass AND objid = t.oid AND d.xmin = t.xmin
                                         AND d.cmin = t.cmin OFFSET 0) AS is_as_created
FROM pg_trigger t
WHERE tgrelid = ANY ($1) AND tgconstrindid <> 0::oid

-- The user's functions that have no search path of their own, and the types whose operators a pinned path would
-- replace without a word: those that turn into a built-in type by themselves, as citext does, and all that hold one.
WITH RECURSIVE holder (oid) AS (
    SELECT castsource FROM pg_cast
    WHERE castsource >= 16384::oid AND casttarget < 16384::oid AND castcontext = 'i'
      AND EXISTS (SELECT FROM pg_depend WHERE refclassid = 'pg_type'::regclass AND refobjid = castsource
                                          AND classid = 'pg_operator'::regclass)
    UNION
    SELECT CASE WHEN classid = 'pg_type'::regclass THEN objid ELSE (SELECT reltype FROM pg_class WHERE oid = objid) END
    FROM holder JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = holder.oid
    WHERE classid = 'pg_type'::regclass OR classid = 'pg_class'::regclass AND objsubid > 0
)
SELECT NULL::oid AS oid, typname AS name, true AS has_the_type, true AS gives_the_type, NULL AS source, NULL AS tree
FROM pg_type WHERE oid IN (TABLE holder)
UNION ALL
SELECT oid, proname,
       EXISTS (SELECT FROM unnest(proargtypes::oid[] || proallargtypes || prorettype) AS used
               WHERE used IN (TABLE holder) OR (SELECT typtype = 'p' AND typname <> 'void' FROM pg_type WHERE oid = used)),
       EXISTS (SELECT FROM unnest(proallargtypes || prorettype) AS used WHERE used IN (TABLE holder)),
       CASE WHEN is_exposed THEN nullif(prosrc, '') END,
       CASE WHEN is_exposed THEN prosqlbody::text END -- since 14
       NULL -- until 13
FROM pg_proc p,
     -- An extension's functions are written for any path.
     LATERAL (SELECT prolang > 13::oid
                     AND NOT EXISTS (SELECT FROM unnest(proconfig) entry WHERE starts_with(entry, 'search_path='))
                     AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND deptype = 'e')
                     AS is_exposed) path
WHERE oid >= 16384::oid AND EXISTS (TABLE holder)

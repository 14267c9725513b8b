-- Asking a library for a version is slow, so only collations in use are asked. Built-in ones record no users.
SELECT oid, collnamespace AS schema, quote_ident(collname) AS name, collversion AS recorded,
       -- The version comes from the live catalog, and raises for a collation that was dropped since the snapshot.
       -- The test for visibility gives NULL for one instead. Its first call fills the caches, so that no
       -- news of a drop can be taken in between the second and the asking.
       CASE WHEN pg_collation_is_visible(oid) IS NOT NULL AND pg_collation_is_visible(oid) IS NOT NULL
            THEN pg_collation_actual_version(oid) END AS actual
FROM pg_collation
WHERE collversion IS NOT NULL
  AND (oid < 12000::oid OR oid = ANY (ARRAY(SELECT DISTINCT refobjid FROM pg_depend WHERE refclassid = 'pg_collation'::regclass)))
UNION ALL -- since 15
SELECT 100, 11, '"default"', datcollversion, pg_database_collation_actual_version(oid) -- since 15
FROM pg_database WHERE datname = current_database() AND datcollversion IS NOT NULL -- since 15

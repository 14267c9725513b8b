-- The relations of schema $1, and all that a finding on them can rest on. It stops after $2 rows.
--   family      the schema's tables, and their parents and children at any distance
--   toast       their TOAST tables
--   referenced  what they reference, with its partitions
--   below       what the schema's views read, at any distance
--   above       the views over the family, and over any view that is below
--   source      what those read
-- The casts to int8 keep the planner off pg_depend's other index.
WITH RECURSIVE reached (oid, step) AS (
    SELECT objid, unnest('{family,below}'::text[]) FROM pg_depend
    WHERE refclassid = 'pg_namespace'::regclass AND classid::int8 = 'pg_class'::regclass::int8
      AND refobjid = (SELECT oid FROM pg_namespace WHERE nspname = $1 COLLATE "C")
    UNION
    SELECT next.* FROM reached r, LATERAL (
        SELECT inhparent, step FROM pg_inherits WHERE inhrelid = r.oid AND step = 'family'
        UNION ALL
        SELECT inhrelid, step FROM pg_inherits WHERE inhparent = r.oid AND step IN ('family', 'referenced')
        UNION ALL
        SELECT reltoastrelid, 'toast' FROM pg_class WHERE oid = r.oid AND step = 'family'
        UNION ALL
        SELECT confrelid, 'referenced' FROM pg_constraint WHERE conrelid = r.oid AND contype = 'f' AND step = 'family'
        UNION ALL
        SELECT ev_class, 'above' FROM pg_rewrite WHERE ev_class = r.oid AND step = 'below'
        UNION ALL
        SELECT (SELECT ev_class FROM pg_rewrite WHERE oid = objid), 'above' FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND refobjid = r.oid AND classid::int8 = 'pg_rewrite'::regclass::int8
          AND step IN ('family', 'above')
        UNION ALL
        SELECT refobjid, CASE step WHEN 'below' THEN step ELSE 'source' END FROM pg_depend
        WHERE classid = 'pg_rewrite'::regclass AND objid = ANY (ARRAY(SELECT oid FROM pg_rewrite WHERE ev_class = r.oid))
          AND refclassid::int8 = 'pg_class'::regclass::int8 AND step IN ('below', 'above', 'source')
    ) next
)
SELECT oid FROM reached LIMIT $2::int

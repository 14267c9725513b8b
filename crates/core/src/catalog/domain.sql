-- The casts to int8 keep the planner off pg_depend's other index.
SELECT oid, typnamespace AS schema, quote_ident(typname) AS name,
       (WITH RECURSIVE holder (type, is_nested, is_stored) AS (
            SELECT domain.oid, false, false
            UNION
            SELECT next.* FROM holder h, LATERAL (
                SELECT objid, h.is_nested OR (SELECT typtype <> 'd' FROM pg_type WHERE oid = objid), false FROM pg_depend
                WHERE refclassid = 'pg_type'::regclass AND refobjid = h.type AND classid::int8 = 'pg_type'::regclass::int8
                UNION ALL
                SELECT (SELECT reltype FROM pg_class WHERE oid = objid), true,
                       h.is_nested AND (SELECT relkind FROM pg_class WHERE oid = objid) IN ('r', 'm', 'p', 'i', 'I')
                FROM pg_depend
                WHERE refclassid = 'pg_type'::regclass AND refobjid = h.type AND classid::int8 = 'pg_class'::regclass::int8
            ) next)
        SELECT bool_or(is_stored) FROM holder) AS is_stored_nested
FROM pg_type domain
WHERE oid = ANY ($1)

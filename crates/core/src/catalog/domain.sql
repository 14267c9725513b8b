-- The cast to int8 keeps the planner off pg_depend's other index.
SELECT oid, typnamespace AS schema, quote_ident(typname) AS name,
       (SELECT count(*) > 0 FROM pg_depend
        WHERE refclassid = 'pg_type'::regclass AND refobjid = typarray AND classid::int8 = 'pg_class'::regclass::int8
          AND (SELECT relkind FROM pg_class WHERE oid = objid) IN ('r', 'm', 'p')) AS is_stored_in_array
FROM pg_type
WHERE oid = ANY ($1)

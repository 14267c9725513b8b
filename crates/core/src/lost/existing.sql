-- Which of these are there. One with no schema is a role.
SELECT printed
FROM json_to_recordset($1::json) AS need (printed text, schema name, name name, member name),
     LATERAL (SELECT (SELECT oid FROM pg_namespace WHERE nspname = schema) AS space) found
WHERE CASE
    WHEN schema IS NULL THEN (SELECT true FROM pg_roles WHERE rolname = name)
    WHEN member IS NOT NULL THEN (
        SELECT true FROM pg_attribute
        WHERE attrelid = (SELECT oid FROM pg_class WHERE relname = name AND relnamespace = space) AND attname = member)
    ELSE coalesce((SELECT true FROM pg_class WHERE relname = name AND relnamespace = space),
                  (SELECT true FROM pg_type WHERE typname = name AND typnamespace = space),
                  (SELECT true FROM pg_proc WHERE proname = name AND pronamespace = space LIMIT 1),
                  (SELECT true FROM pg_collation WHERE collname = name AND collnamespace = space LIMIT 1),
                  (SELECT true FROM pg_opclass WHERE opcname = name AND opcnamespace = space LIMIT 1))
END

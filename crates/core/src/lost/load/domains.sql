SELECT oid, quote_ident(typname) AS name, typnamespace AS schema, typnotnull AS is_not_null, typbasetype AS base
FROM pg_type
WHERE typtype = 'd' AND oid::int8 >= 16384
  AND oid = ANY ($1) -- if oid

SELECT attrelid AS table, attnum AS number, quote_ident(attname) AS name, attnotnull AS is_not_null, atttypid AS type_oid
FROM pg_attribute
WHERE attrelid = ANY ($1) AND attnum > 0::int2 AND NOT attisdropped

-- An entry prints its roles' names from the live catalog, so it is taken apart into oids here.
-- array_agg would take 8 kB for each group, and soon spill to disk.
WITH entry (object, item, attname) AS (
    SELECT oid, unnest(coalesce(datacl, acldefault('d', datdba))), NULL::name FROM pg_database -- if database
    SELECT oid, unnest(coalesce(nspacl, acldefault('n', nspowner))), NULL::name FROM pg_namespace -- if schema
    SELECT oid, unnest(coalesce(proacl, acldefault('f', proowner))), NULL::name FROM pg_proc -- if function
    SELECT oid, unnest(coalesce(relacl, acldefault('s', relowner))), NULL::name FROM pg_class -- if sequence
    SELECT oid, unnest(coalesce(relacl, acldefault('r', relowner))), NULL::name FROM pg_class -- if table
    WHERE oid = ANY ($1)
    UNION ALL -- if table
    SELECT attrelid, unnest(attacl), attname FROM pg_attribute -- if table
    WHERE attrelid = ANY ($1) AND attnum > 0::int2 AND attacl IS NOT NULL AND NOT attisdropped -- if table
)
SELECT grantee, grantor, privileges, quote_ident(attname) AS column, objects
FROM (SELECT item, attname, string_agg(object::text, ',') AS objects FROM entry GROUP BY item, attname) shared,
     LATERAL (SELECT min(grantee) AS grantee, min(grantor) AS grantor, json_agg(privilege_type) AS privileges
              FROM aclexplode(ARRAY[item])) parts
WHERE grantee IS NOT NULL

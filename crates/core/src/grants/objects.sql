SELECT oid, 0::oid AS schema, quote_ident(datname) AS name, datdba AS owner, datallowconn AS is_in_use FROM pg_database -- if database
SELECT oid, 0::oid AS schema, quote_ident(nspname) AS name, nspowner AS owner FROM pg_namespace -- if schema
SELECT oid, pronamespace AS schema, quote_ident(proname) AS name, proowner AS owner, -- if function
       '(' || oidvectortypes(proargtypes) || ')' AS arguments FROM pg_proc WHERE true -- if function
SELECT oid, relnamespace AS schema, quote_ident(relname) AS name, relowner AS owner, -- if table
       CASE WHEN relkind <> 'v' AND relkind <> 'm' THEN relrowsecurity END AS has_row_security, -- if table
       relkind = 'p' AS is_partitioned, -- if table
       CASE WHEN relhassubclass THEN ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = oid -- if table
                                           AND NOT inhdetachpending -- if table since 14
       ) END AS children FROM pg_class -- if table
WHERE relkind = ANY ('{r,p,v,m,f}'::"char"[]) -- if table
SELECT oid, relnamespace AS schema, quote_ident(relname) AS name, relowner AS owner FROM pg_class -- if sequence
WHERE relkind = 'S' -- if sequence
  AND oid = ANY ($1) -- if region
  -- Lower oids are the system's. The cast keeps the planner from reading the whole catalog by its index.
  AND oid::int8 >= 16384 -- if user

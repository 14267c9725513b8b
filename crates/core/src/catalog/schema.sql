SELECT oid, quote_ident(nspname) AS name FROM pg_namespace

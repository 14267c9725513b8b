-- One that is attached is its parent's promise.
SELECT oid, quote_ident(relname) AS name FROM pg_class WHERE oid = ANY ($1) AND NOT relispartition

SELECT oid, collisdeterministic AS value FROM pg_collation WHERE oid = ANY ($1)

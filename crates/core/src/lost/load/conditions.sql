SELECT oid, pg_get_expr(conbin, conrelid) AS text FROM pg_constraint WHERE oid = ANY ($1)

SELECT oid, oprname = '=' AS value FROM pg_operator WHERE oid = ANY ($1)

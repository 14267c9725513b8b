SELECT oid, proisstrict AS value FROM pg_proc WHERE oid = ANY ($1)

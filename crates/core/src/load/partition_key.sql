SELECT partrelid AS oid, partattrs AS value FROM pg_partitioned_table WHERE partrelid = ANY ($1)

FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
      WHERE relfilenode = ANY (pg_catalog.current_setting({setting})::pg_catalog.oid[])

SELECT format('%s may have rows outside its chunks, which queries do not see. If it has none, VACUUM it', c.oid::regclass) AS reason
FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
WHERE c.oid = ANY (ARRAY(SELECT stored FROM unnest($1) stored WHERE pg_relation_size(stored) > 0))
  AND EXISTS (SELECT FROM timescaledb_information.dimensions WHERE hypertable_schema = nspname AND hypertable_name = relname)
ORDER BY 1 LIMIT 1

-- Which of the names in $2 are in a schema that role $1 cannot use, and whether anything there has that name.
-- $3 lists those that stand where only a relation can.
SELECT format('%I.%I', nspname, name) AS name,
       EXISTS (SELECT FROM pg_class WHERE relname = name AND relnamespace = n.oid)
       OR NOT $3::jsonb @> jsonb_build_array(jsonb_build_object('schema', schema, 'name', name)) AND (
          EXISTS (SELECT FROM pg_proc WHERE proname = name AND pronamespace = n.oid)
          OR EXISTS (SELECT FROM pg_type WHERE typname = name AND typnamespace = n.oid)
          OR EXISTS (SELECT FROM pg_constraint WHERE conname = name AND connamespace = n.oid)
          OR EXISTS (SELECT FROM pg_collation WHERE collname = name AND collnamespace = n.oid)
          OR EXISTS (SELECT FROM pg_opclass WHERE opcname = name AND opcnamespace = n.oid)
          OR EXISTS (SELECT FROM pg_statistic_ext WHERE stxname = name AND stxnamespace = n.oid)
          OR EXISTS (SELECT FROM pg_ts_config WHERE cfgname = name AND cfgnamespace = n.oid)
          OR EXISTS (SELECT FROM pg_ts_dict WHERE dictname = name AND dictnamespace = n.oid)) AS exists
FROM json_to_recordset($2::json) AS named (schema name, name name)
JOIN pg_namespace n ON nspname = schema
WHERE NOT has_schema_privilege($1::name, n.oid, 'USAGE')

CASE WHEN num_nulls({key}) = 1 THEN NULL
     WHEN length(concat({key})) > 10000 THEN to_jsonb(left(concat({key}), 10000) || '...')
     -- to_jsonb would call a user-defined type's cast to json, which its owner may have written.
     WHEN pg_typeof({key})::oid >= 16384 THEN to_jsonb(concat({key}))
     -- json takes escapes and exponents that jsonb refuses.
     WHEN pg_typeof({key}) IN ('json', 'json[]') AND concat({key}) COLLATE "C" ~ E'\\\\u|[0-9][eE][-+]?[0-9]{{4}}' THEN to_jsonb(concat({key}))
     ELSE to_jsonb({key})
END

-- Foreign key $1: each pair of columns as its triggers compare them.
SELECT k.confmatchtype = 'f' AS is_match_full,
       k.conperiod AS is_temporal, -- since 18
       false AS is_temporal, -- until 17
       json_agg(json_build_object(
           'label', own.attname, 'expression', quote_ident(own.attname),
           'cast', CASE WHEN r.typtype <> 'p' THEN '::' || format_type(r.oid, -1) ELSE '' END,
           'operator', format('OPERATOR(%s.%s)', o.oprnamespace::regnamespace, o.oprname),
           'referenced', concat(quote_ident(other.attname), CASE WHEN l.typtype <> 'p' THEN '::' || format_type(l.oid, -1) END),
           'collation', coalesce(' COLLATE ' || nullif(other.attcollation, 0)::regcollation, '')) ORDER BY n) AS columns,
       -- The owner of a type can write the cast that makes it comparable.
       coalesce(string_agg((SELECT string_agg(':funcid ' || castfunc, ' ') FROM pg_cast
                            WHERE castsource >= 16384 AND castcontext = 'i'
                              AND (casttarget = r.oid AND own.atttypid >= 16384 OR casttarget = l.oid AND other.atttypid >= 16384)),
                           ' '), '') AS trees
FROM pg_constraint k
CROSS JOIN generate_subscripts(k.conkey, 1) AS n
JOIN pg_attribute own ON own.attrelid = k.conrelid AND own.attnum = k.conkey[n]
JOIN pg_attribute other ON other.attrelid = k.confrelid AND other.attnum = k.confkey[n]
JOIN pg_operator o ON o.oid = k.conpfeqop[n]
JOIN pg_type l ON l.oid = o.oprleft
JOIN pg_type r ON r.oid = o.oprright
WHERE k.oid = $1::oid
GROUP BY 1, 2

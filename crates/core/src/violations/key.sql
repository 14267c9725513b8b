-- Unique or exclusion index $1: each key as the index compares it. $2 lists its table and the children in hand.
SELECT CASE WHEN NOT @is_large_tree(i.indpred) THEN pg_get_expr(i.indpred, i.indrelid) END AS predicate,
       concat(@tree(i.indexprs), @tree(i.indpred)) AS trees,
       i.indnullsnotdistinct AS nulls_conflict, -- since 15
       false AS nulls_conflict, -- until 14
       i.indisunique AND i.indisexclusion AS is_temporal,
       (SELECT json_agg(primary_key ORDER BY columns) FROM (
            SELECT columns, array_agg(owner::regclass::text ORDER BY owner::regclass::text) AS tables, bool_or(owner = i.indrelid) AS is_own
            FROM (SELECT p.indrelid AS owner, array_agg(quote_ident(a.attname) ORDER BY n) AS columns
                  FROM pg_index p CROSS JOIN generate_series(0, p.indnkeyatts - 1) AS n
                  JOIN pg_attribute a ON a.attrelid = p.indrelid AND a.attnum = p.indkey[n]
                  WHERE p.indrelid = ANY ($2::oid[]) AND p.indisprimary GROUP BY 1
                  -- A child's own column cannot be read through its parent.
                  HAVING bool_and(EXISTS (SELECT FROM pg_attribute WHERE attrelid = i.indrelid AND attname = a.attname))) by_table
            GROUP BY columns) primary_key) AS primary_keys,
       (SELECT json_agg(json_build_object(
                   'label', coalesce(a.attname::text, pg_get_indexdef(i.indexrelid, n + 1, true)),
                   'expression', concat('(', pg_get_indexdef(i.indexrelid, n + 1, false), ')',
                                        CASE WHEN t.typtype <> 'p' THEN '::' || format_type(t.oid, -1) END,
                                        ' COLLATE ' || nullif(i.indcollation[n], 0)::regcollation),
                   'comparison', CASE
                       WHEN EXISTS (SELECT FROM pg_opclass d
                                    JOIN pg_amop ON amopfamily = d.opcfamily AND amopstrategy = 3 AND amopopr = o.oid
                                    WHERE d.opcdefault AND d.opcintype = t.oid AND d.opcmethod = 403) THEN 'equal'
                       WHEN NOT i.indisexclusion THEN 'sorts_equal'
                       WHEN o.oid = '&&(anyrange, anyrange)'::regoperator
                            AND (SELECT atttypid < 16384 FROM pg_attribute WHERE attrelid = i.indexrelid AND attnum = n + 1)
                       THEN 'overlaps'
                       ELSE 'other'
                   END,
                   'operator', (SELECT format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) FROM pg_operator
                                WHERE oid = CASE WHEN i.indisexclusion THEN o.oid ELSE btree.less END)) ORDER BY n)
        FROM generate_series(0, i.indnkeyatts - 1) AS n
        LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[n]
        CROSS JOIN LATERAL (
            SELECT min(amopopr) FILTER (WHERE amopstrategy = 1) AS less, min(amopopr) FILTER (WHERE amopstrategy = 3) AS equal
            FROM pg_opclass c
            JOIN pg_amop ON (amopfamily, amoplefttype, amoprighttype) = (c.opcfamily, c.opcintype, c.opcintype)
            WHERE c.oid = i.indclass[n]) btree
        JOIN pg_operator o ON o.oid = coalesce(
            (SELECT conexclop[n + 1] FROM pg_constraint
             WHERE conrelid = i.indrelid AND conindid = i.indexrelid AND contype <> 'f'), btree.equal)
        JOIN pg_type t ON t.oid = o.oprleft) AS columns
FROM pg_index i
WHERE i.indexrelid = $1::oid

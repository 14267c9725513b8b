SELECT indexrelid AS oid, indrelid AS table, indnkeyatts AS width, indkey AS columns, indclass AS classes,
       indcollation AS collations, indexprs IS NOT NULL AS has_expressions, indpred IS NOT NULL AS is_partial,
       NOT indnullsnotdistinct AS are_nulls_distinct, -- since 15
       true AS are_nulls_distinct, -- until 14
       pg_get_expr(indexprs, indrelid) AS expressions, pg_get_expr(indpred, indrelid) AS predicate -- if text
       indexprs AS expressions, indpred AS predicate -- if tree
FROM pg_index
WHERE indrelid = ANY ($1) AND (indisunique OR indisexclusion)

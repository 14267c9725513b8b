CASE WHEN pg_catalog.isempty({range}) THEN {empty_conflicts}
       WHEN pg_catalog.num_nulls({keys}) > 0 THEN false
       ELSE {range} OPERATOR(pg_catalog.&&) pg_catalog.lead({range}) OVER w
         OR pg_catalog.count(*) OVER w > 0 AND pg_catalog.lower_inf({range})
         OR pg_catalog.bool_or(pg_catalog.upper_inf({range})) OVER w
         OR pg_catalog.max(pg_catalog.upper({range})) OVER w > pg_catalog.lower({range})
         OR pg_catalog.lower_inc({range}) AND pg_catalog.max(pg_catalog.upper({range})) FILTER (WHERE pg_catalog.upper_inc({range})) OVER w = pg_catalog.lower({range})
    END

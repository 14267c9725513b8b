-- What each of the user's views reads. Only its tree tells a table with no column in use from a regclass constant.
SELECT v.oid AS view, v.relowner AS owner, v.reloptions AS options,
       NOT v.relhastriggers AND (SELECT count(*) FROM pg_rewrite WHERE ev_class = v.oid) = 1 AS passes_writes_on,
       source, source::regclass AS name, columns,
       CASE WHEN columns IS NULL THEN r.ev_action END AS tree
FROM pg_rewrite r,
     LATERAL (SELECT * FROM pg_class WHERE oid = r.ev_class AND relkind = 'v' OFFSET 0) v,
     LATERAL (SELECT refobjid AS source,
                     json_agg((SELECT quote_ident(attname) FROM pg_attribute WHERE attrelid = refobjid AND attnum = refobjsubid::int2))
                         FILTER (WHERE refobjsubid <> 0) AS columns
              FROM pg_depend
              WHERE classid = 'pg_rewrite'::regclass AND objid = r.oid AND refclassid::int8 = 'pg_class'::regclass::int8
                AND refobjid <> r.ev_class
              GROUP BY refobjid) sources
WHERE r.oid >= 16384::oid AND r.ev_type = '1'

-- The tables that store values of the domain with constraint $1, and in which columns.
WITH RECURSIVE holder (type, shape) AS (
    SELECT contypid, 'value' FROM pg_constraint WHERE oid = $1::oid
    UNION
    SELECT t.oid, CASE WHEN t.typbasetype = h.type THEN h.shape
                       WHEN t.typelem = h.type AND h.shape = 'value' THEN 'elements'
                       ELSE 'nested' END
    FROM holder h
    JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid = h.type
    JOIN pg_type t ON t.oid = CASE WHEN d.classid = 'pg_type'::regclass THEN d.objid
                                   WHEN d.classid = 'pg_class'::regclass AND d.objsubid > 0
                                   THEN (SELECT reltype FROM pg_class WHERE oid = d.objid) END
)
SELECT c.oid::int8 AS "table",
       json_agg(json_build_object('label', format('%s.%I', c.oid::regclass, a.attname),
                                  'expression', quote_ident(a.attname), 'shape', h.shape) ORDER BY a.attnum) AS columns
FROM holder h
JOIN pg_depend d ON d.refclassid = 'pg_type'::regclass AND d.refobjid = h.type AND d.classid = 'pg_class'::regclass
JOIN pg_attribute a ON a.attrelid = d.objid AND a.attnum = d.objsubid AND a.atttypid = h.type
JOIN pg_class c ON c.oid = d.objid
WHERE c.relkind IN ('r', 'm') AND c.relpersistence <> 't' AND c.relispopulated
GROUP BY c.oid
ORDER BY c.oid

-- Whether a column has the table's row type, or an array of it. The cast to int8 keeps the planner off pg_depend's other index.
SELECT oid,
       (SELECT count(*) > 0 FROM pg_depend
        WHERE refclassid = 'pg_type'::regclass AND classid::int8 = 'pg_class'::regclass::int8
          AND refobjid = ANY (ARRAY[reltype, (SELECT typarray FROM pg_type WHERE oid = reltype)])) AS value
FROM pg_class
WHERE oid = ANY ($1)

WITH RECURSIVE stating (class, oid) AS (
    SELECT tableoid, oid FROM pg_constraint WHERE (conrelid, contypid) IN (($1::oid, 0), (0, $2::oid)) AND conname = $3::name
    UNION ALL
    SELECT c.tableoid, c.oid FROM pg_index JOIN pg_class c ON c.oid = indexrelid WHERE indrelid = $1::oid AND relname = $3::name
), over_the_domain (type) AS (
    SELECT $2::oid WHERE $2::oid <> 0
    UNION
    SELECT objid FROM over_the_domain JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = type AND classid = 'pg_type'::regclass
), used (relation, number) AS (
    SELECT refobjid, refobjsubid FROM stating JOIN pg_depend ON classid = class AND objid = oid AND refobjsubid > 0
    UNION
    SELECT objid, objsubid FROM over_the_domain JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = type AND objsubid > 0
    WHERE EXISTS (SELECT FROM pg_class WHERE oid = objid AND relkind IN ('r', 'p') AND NOT relispartition AND relpersistence <> 't')
)
SELECT string_agg(part, '; ' ORDER BY part COLLATE "C") AS definition FROM (
    SELECT CASE WHEN class = 'pg_class'::regclass THEN pg_get_indexdef(oid)
                ELSE regexp_replace(pg_get_constraintdef(oid), '( NOT VALID| NOT ENFORCED)+$', '') END FROM stating
    UNION ALL
    SELECT pg_get_constraintdef(oid) FROM pg_constraint
    WHERE conrelid = $1::oid AND contype = 'p' AND EXISTS (SELECT FROM stating WHERE class = 'pg_class'::regclass)
    UNION ALL
    SELECT 'NOT NULL' FROM pg_attribute WHERE attrelid = $1::oid AND attname = $3::name AND attnotnull
    UNION ALL
    SELECT concat(attrelid::regclass, '.', quote_ident(attname), ' ', atttypid::regtype, ' COLLATE ' || nullif(attcollation, 0)::regcollation)
    FROM used JOIN pg_attribute ON attrelid = relation AND attnum = number
) stated (part)

-- Table $1, and all below it if $2. Its name is NULL if LOCK would refuse it, which leaves the error to the search.
WITH RECURSIVE family (oid) AS (
    SELECT $1::oid
    UNION
    SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid
    WHERE $2::boolean
      AND NOT inhdetachpending -- since 14
)
SELECT ARRAY(TABLE family) AS tables,
       (SELECT oid::regclass FROM pg_class
        WHERE oid = $1::oid AND relkind IN ('r', 'p')
          AND has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')) AS name

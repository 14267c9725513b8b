-- For psql: builds the catalog that :shape names, with :size tables or partitions.
CREATE SCHEMA app;
GRANT USAGE ON SCHEMA app TO PUBLIC;
SET search_path = app;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
SELECT :'shape' = 'partitions' AS is_partitions, :'shape' = 'few_broken' AS is_few_broken, :'shape' = 'all_broken' AS is_all_broken,
       :'shape' LIKE 'row_security%' AS is_row_security, :'shape' = 'row_security_leaking' AS is_leaking \gset

\if :is_partitions
    CREATE TABLE t1 (id int PRIMARY KEY);
    CREATE TABLE p (id int PRIMARY KEY, code text, n int CHECK (n > 0), up int REFERENCES t1, UNIQUE (id, code)) PARTITION BY LIST (id);
    CREATE TRIGGER audit AFTER INSERT ON p FOR EACH ROW EXECUTE FUNCTION nothing();
    SELECT format('CREATE TABLE p%s PARTITION OF p FOR VALUES IN (%1$s)', n) FROM generate_series(1, :size) n \gexec
    CREATE TABLE incoming (p int REFERENCES p);
    ALTER TABLE p7 DISABLE TRIGGER ALL;
\else
    SELECT format('CREATE TABLE t%s (id int PRIMARY KEY, code text UNIQUE, n int CHECK (n > %3$s), up int REFERENCES t%2$s);
                   CREATE TRIGGER audit AFTER INSERT ON t%1$s FOR EACH ROW EXECUTE FUNCTION nothing()',
                  n, greatest(n - 1, 1), CASE :'shape' WHEN 'unlike' THEN n ELSE 0 END)
    FROM generate_series(1, :size) n \gexec
\endif

\if :is_few_broken
    INSERT INTO t1 VALUES (1, 'a', 1), (2, 'b', 1);
    \set ON_ERROR_STOP off
    CREATE UNIQUE INDEX CONCURRENTLY ON t1 (n);
    \set ON_ERROR_STOP on
    ALTER TABLE t3 DISABLE TRIGGER ALL;
    ALTER TABLE t5 ADD CHECK (n < 100) NOT VALID;
    CREATE ROLE tenant LOGIN;
    ALTER TABLE t7 OWNER TO tenant, ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON t7 USING (code = current_user);
\elif :is_all_broken
    SELECT format('ALTER TABLE t%s %s', n, (ARRAY['DISABLE TRIGGER audit', 'ADD CHECK (n < 100) NOT VALID', 'ENABLE ROW LEVEL SECURITY'])[n % 3 + 1])
    FROM generate_series(1, :size) n \gexec
\elif :is_row_security
    -- A quarter as many logins as tables, in ten groups. Each view is granted to one login and one group.
    CREATE ROLE owners;
    SELECT format('CREATE ROLE team%s', n) FROM generate_series(0, 9) n \gexec
    SELECT format('CREATE ROLE login%s LOGIN IN ROLE team%s', n, n % 10) FROM generate_series(0, :size / 4 - 1) n \gexec
    SELECT format('ALTER TABLE t%s OWNER TO owners, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
                   CREATE POLICY own ON t%1$s USING (code = current_user); CREATE VIEW v%1$s AS TABLE t%1$s;
                   ALTER VIEW v%1$s OWNER TO %2$s; GRANT SELECT ON t%1$s, v%1$s TO login%3$s, team%4$s',
                  n, CASE WHEN :'is_leaking' OR n <= 3 THEN 'postgres' ELSE 'owners' END, n % (:size / 4), n % 10)
    FROM generate_series(1, :size) n \gexec
\endif

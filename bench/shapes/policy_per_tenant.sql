-- A login, a partition and a restrictive policy for each tenant. The parent has them all, and each partition its own.
CREATE TABLE t (tenant int) PARTITION BY LIST (tenant); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY open ON t USING (true); GRANT ALL ON t TO PUBLIC;
SELECT format($$CREATE ROLE t%1$s LOGIN; CREATE TABLE t%1$s PARTITION OF t FOR VALUES IN (%1$s); GRANT ALL ON t%1$s TO t%1$s;
    ALTER TABLE t%1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY open ON t%1$s USING (true);
    CREATE POLICY t%1$s ON t AS RESTRICTIVE TO t%1$s USING (tenant = %1$s);
    CREATE POLICY t%1$s ON t%1$s AS RESTRICTIVE TO t%1$s USING (tenant = %1$s)$$, i)
FROM generate_series(1, :n) i \gexec

-- One table with as many open policies as narrow ones, each of which a restrictive policy repeats.
CREATE ROLE reader LOGIN; CREATE TABLE t (holder text); GRANT ALL ON t TO reader;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
SELECT format($$CREATE POLICY open%1$s ON t USING (true); CREATE POLICY narrow%1$s ON t USING (holder <> current_user || %1$s);
    CREATE POLICY repeated%1$s ON t AS RESTRICTIVE USING (holder <> current_user || %1$s)$$, i)
FROM generate_series(1, :n) i \gexec

-- Many leaking views, all granted to one group with half as many logins.
CREATE ROLE staff;
SELECT format('CREATE ROLE u%s LOGIN%s', i, CASE WHEN i % 4 > 0 THEN ' IN ROLE staff' END) FROM generate_series(1, :n / 2) i \gexec
CREATE TABLE t (tenant text); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (tenant = current_user);
SELECT format('CREATE VIEW v%1$s AS TABLE t; GRANT ALL ON v%1$s TO staff', i) FROM generate_series(1, :n) i \gexec

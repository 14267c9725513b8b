-- A schema and a login for each tenant, with a leaking view that is granted to their common group.
CREATE ROLE tenants;
SELECT format($$CREATE ROLE t%1$s LOGIN IN ROLE tenants; CREATE SCHEMA t%1$s; GRANT USAGE ON SCHEMA t%1$s TO t%1$s;
    CREATE TABLE t%1$s.a (id int PRIMARY KEY, holder name); CREATE TABLE t%1$s.b (id int PRIMARY KEY, a int REFERENCES t%1$s.a);
    ALTER TABLE t%1$s.a ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t%1$s.a USING (holder = current_user);
    GRANT SELECT ON ALL TABLES IN SCHEMA t%1$s TO t%1$s; CREATE VIEW t%1$s.v AS TABLE t%1$s.a; GRANT SELECT ON t%1$s.v TO tenants$$, i)
FROM generate_series(1, :n) i \gexec

-- One mistaken GRANT breaks a stored rule for every tenant on every table.
CREATE ROLE tenants;
SELECT format($$CREATE ROLE t%1$s LOGIN IN ROLE tenants; CREATE SCHEMA t%1$s; GRANT USAGE ON SCHEMA t%1$s TO t%1$s;
    CREATE TABLE t%1$s.a (id int); CREATE TABLE t%1$s.b (id int); GRANT SELECT ON ALL TABLES IN SCHEMA t%1$s TO t%1$s$$, i)
FROM generate_series(1, :n) i \gexec
SELECT promise_guard.declare_grant_rules('{"name": "tenants-never-write", "roles": {"member-of": ["tenants"], "exclude": ["postgres"]},
    "objects": {"type": "table"}, "privileges": ["INSERT", "UPDATE", "DELETE"]}');
GRANT pg_write_all_data TO tenants;

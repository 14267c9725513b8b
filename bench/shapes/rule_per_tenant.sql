-- A schema of ten views, a login and a stored grant rule for each tenant.
SELECT format('CREATE ROLE t%1$s LOGIN; CREATE SCHEMA t%1$s', i) FROM generate_series(1, :n) i \gexec
SELECT format('CREATE VIEW t%1$s.v%2$s AS SELECT 1; GRANT SELECT ON t%1$s.v%2$s TO t%1$s', i, v)
FROM generate_series(1, :n) i, generate_series(1, 10) v \gexec
SELECT promise_guard.declare_grant_rules(jsonb_agg(format('{"name": "t%1$s", "roles": {"login": true, "exclude": ["postgres", "t%1$s"]},
    "objects": {"type": "table", "schemas": ["t%1$s"]}, "privileges": ["SELECT"]}', i)::jsonb)) FROM generate_series(1, :n) i;

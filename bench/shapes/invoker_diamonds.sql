-- One leaking view under layers of three security_invoker views, each joining two from the layer below.
CREATE ROLE analyst LOGIN;
CREATE TABLE t (id int, tenant text); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (tenant = current_user); CREATE VIEW staged AS TABLE t;
SELECT format('CREATE VIEW v0_%s WITH (security_invoker) AS TABLE staged', i) FROM generate_series(0, 2) i \gexec
SELECT format('CREATE VIEW v%s_%s WITH (security_invoker) AS SELECT a.id, b.tenant FROM v%3$s_%2$s a JOIN v%3$s_%4$s b USING (id)',
              layer, i, layer - 1, (i + 1) % 3)
FROM generate_series(1, :n) layer, generate_series(0, 2) i ORDER BY layer, i \gexec
GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst;

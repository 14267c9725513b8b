-- Layers of 50 views over 50 protected tables, each view joining three from the layers below.
CREATE ROLE analyst LOGIN;
SELECT setseed(0.1);
SELECT format('CREATE TABLE t%1$s (id int, tenant text); ALTER TABLE t%1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own ON t%1$s USING (tenant = current_user); CREATE VIEW v0_%1$s AS TABLE t%1$s', i)
FROM generate_series(0, 49) i \gexec
SELECT format('CREATE VIEW v%s_%s AS SELECT a.id, b.tenant FROM v%s_%s a JOIN v%s_%s b USING (id) JOIN v%s_%s c USING (id)',
              layer, i, layer - 1, floor(random() * 50), greatest(0, layer - 2), floor(random() * 50), greatest(0, layer - 3), floor(random() * 50))
FROM generate_series(1, :n) layer, generate_series(0, 49) i ORDER BY layer, i \gexec
GRANT SELECT ON ALL TABLES IN SCHEMA public TO analyst;

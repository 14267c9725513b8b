-- Row security on each partition and none on their parent, with 50 views over it.
CREATE ROLE analyst LOGIN;
CREATE TABLE p (id int, tenant text) PARTITION BY LIST (id);
SELECT format('CREATE TABLE p%1$s PARTITION OF p FOR VALUES IN (%1$s); ALTER TABLE p%1$s ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON p%1$s USING (tenant = current_user); GRANT SELECT ON p%1$s TO analyst', i)
FROM generate_series(1, :n) i \gexec
SELECT format('CREATE VIEW report%1$s AS TABLE p; GRANT SELECT ON p, report%1$s TO analyst', i) FROM generate_series(1, 50) i \gexec

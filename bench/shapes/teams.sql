-- Logins in three teams each, teams with ten permission roles each, and one protected table.
CREATE ROLE staff; CREATE ROLE owners;
SELECT format('CREATE ROLE permission%s', i) FROM generate_series(0, :n / 5 - 1) i \gexec
SELECT format('CREATE ROLE team%s IN ROLE staff, %s', i,
              (SELECT string_agg(DISTINCT 'permission' || (i * 7 + k * 13) % (:n / 5), ', ') FROM generate_series(1, 10) k))
FROM generate_series(0, :n / 10 - 1) i \gexec
SELECT format('CREATE ROLE u%s LOGIN IN ROLE %s', i, (SELECT string_agg(DISTINCT 'team' || (i + k * 3) % (:n / 10), ', ') FROM generate_series(1, 3) k))
FROM generate_series(1, :n) i \gexec
CREATE TABLE t (tenant text); ALTER TABLE t OWNER TO owners, ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (tenant = current_user); CREATE VIEW v AS TABLE t; GRANT SELECT ON t, v TO staff;

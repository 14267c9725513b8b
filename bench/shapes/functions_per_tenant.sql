-- For each tenant a schema with a protected table, and a SECURITY DEFINER function that reads it by its bare name.
SELECT format($$CREATE ROLE t%1$s LOGIN; CREATE SCHEMA t%1$s; GRANT USAGE ON SCHEMA t%1$s TO t%1$s; CREATE TABLE t%1$s.notes (holder name);
    ALTER TABLE t%1$s.notes ENABLE ROW LEVEL SECURITY; GRANT ALL ON t%1$s.notes TO t%1$s;
    CREATE FUNCTION t%1$s.me() RETURNS name STABLE LANGUAGE sql AS 'SELECT session_user'; CREATE POLICY own ON t%1$s.notes USING (holder = t%1$s.me());
    CREATE FUNCTION t%1$s.total() RETURNS bigint SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM notes); END'$$, i)
FROM generate_series(1, :n) i \gexec

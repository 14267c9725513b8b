-- SECURITY DEFINER functions that all read one view, which reads as many protected tables.
CREATE ROLE reader LOGIN; SET check_function_bodies = off;
SELECT format($$CREATE TABLE t%1$s (holder name); ALTER TABLE t%1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own ON t%1$s USING (holder = current_user);
    CREATE FUNCTION f%1$s() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM public.everything'$$, i)
FROM generate_series(1, :n) i \gexec
SELECT 'CREATE VIEW everything AS SELECT WHERE ' || string_agg(format('EXISTS (TABLE t%s)', i), ' OR ')
FROM generate_series(1, :n) i \gexec

\i tests/setup.psql
CREATE SCHEMA "Año 2026";
CREATE TABLE "Año 2026".t (a int);
CREATE TRIGGER guard AFTER INSERT ON "Año 2026".t EXECUTE FUNCTION lab.nothing();
ALTER TABLE "Año 2026".t DISABLE TRIGGER guard;
SELECT object FROM check_promises('Año 2026');

-- An unknown schema is never green.
SELECT lab.fails($$SELECT promises_kept('nope')$$);
SELECT lab.fails($$SELECT promises_kept('')$$);
SELECT lab.fails($$SELECT promise_guard.assert_kept('APP ')$$);
SELECT lab.fails($$SELECT * FROM check_promises('"Año 2026"')$$);
CREATE SCHEMA aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa;
SELECT left(lab.fails($$SELECT promises_kept(repeat('a', 64))$$), 5);

-- The answer depends on nothing that the caller has set or planted.
SELECT md5(string_agg(b::text, '')) AS expected FROM promise_breaks b \gset
CREATE VIEW lab.answer AS SELECT md5(string_agg(b::text, '')) = :'expected' AS is_same FROM promise_breaks b;
CREATE FUNCTION lab.as_definer() RETURNS boolean SECURITY DEFINER LANGUAGE sql AS 'TABLE lab.answer';
GRANT SELECT ON lab.answer TO PUBLIC;
CREATE ROLE regress_pg_nobody;
CREATE TEMP TABLE pg_trigger (LIKE pg_catalog.pg_trigger);
CREATE TABLE app.pg_class (oid oid);
CREATE FUNCTION app.quote_ident(text) RETURNS text LANGUAGE sql AS $$ SELECT 'planted' $$;
CREATE OPERATOR app.= (LEFTARG = "char", RIGHTARG = "char", FUNCTION = charne);
SET ROLE regress_pg_nobody;
SET search_path = '';
TABLE lab.answer;
SET search_path = pg_temp, app, pg_catalog;
TABLE lab.answer;
SELECT lab.as_definer();
SET quote_all_identifiers = on;
SET enable_nestloop = off;
SET work_mem = 64;
TABLE lab.answer;
SHOW search_path;
SHOW enable_seqscan;
RESET ALL;
RESET ROLE;
DROP TABLE pg_temp.pg_trigger;

-- It works read-only, and assigns no transaction id.
BEGIN ISOLATION LEVEL SERIALIZABLE READ ONLY;
SELECT promises_kept(), (SELECT count(*) FROM promise_guard.waivers) AS waivers;
SELECT pg_current_xact_id_if_assigned();
COMMIT;

-- It sees the caller's uncommitted DDL.
BEGIN ISOLATION LEVEL REPEATABLE READ;
SELECT promises_kept();
ALTER TABLE "Año 2026".t ENABLE TRIGGER guard;
SELECT promises_kept();
ROLLBACK;
SELECT promises_kept();

-- Very many breaches are cut with a count.
DO $$ BEGIN FOR n IN 10..34 LOOP
    EXECUTE format('CREATE TRIGGER g%s AFTER INSERT ON app.pg_class EXECUTE FUNCTION lab.nothing()', n);
END LOOP; END $$;
ALTER TABLE app.pg_class DISABLE TRIGGER USER;
SELECT holds, left(detail, 56), right(detail, 40) FROM promise_guard.verdict('app');
\i tests/teardown.psql

\i tests/setup.psql
SELECT lab.fails($$SELECT promise_guard.watch('app')$$);
\set ECHO none
\i tests/stand_in/load.sql
\set ECHO all
CREATE TABLE app.t (a int);
CREATE TRIGGER one AFTER INSERT ON app.t EXECUTE FUNCTION lab.nothing();
CREATE TRIGGER two AFTER INSERT ON app.t EXECUTE FUNCTION lab.nothing();
ALTER TABLE app.t ADD CHECK (a > 0) NOT VALID;

SELECT lab.fails($$SELECT promise_guard.watch('nope')$$);
SELECT count(*) FROM living_assertions.assertions;

CREATE ROLE regress_pg_dba;
SET ROLE regress_pg_dba;
SELECT lab.fails($$SELECT promise_guard.watch('app')$$);
\set VERBOSITY default
RESET ROLE;
GRANT USAGE ON SCHEMA living_assertions TO regress_pg_dba;
GRANT SELECT ON ALL TABLES IN SCHEMA living_assertions TO regress_pg_dba;
GRANT EXECUTE ON ALL FUNCTIONS IN SCHEMA living_assertions TO regress_pg_dba;
SET ROLE regress_pg_dba;
SELECT promise_guard.watch('app');
\set VERBOSITY terse
RESET ROLE;

-- A gap does not decide it.
SELECT promise_guard.watch('app') AS id \gset
SELECT name, state, detail, age < '1 hour' AS is_fresh, id = :id AS has_id FROM living_assertions.status;
SELECT promise_guard.watch('app') = :id AS is_same;

CREATE SCHEMA "it's \ odd";
SELECT promise_guard.watch() <> promise_guard.watch('it''s \ odd') AS are_two;
ALTER TABLE app.t DISABLE TRIGGER USER;
SELECT count(*) FROM living_assertions.run_all();
SELECT name, state, detail FROM living_assertions.status ORDER BY name COLLATE "C";

-- Waivers and grant rules reach it, and a dropped schema is not green.
SELECT promise_guard.waive('disabled_trigger', 'app.one', 'off for good');
SELECT promise_guard.declare_grant_rules('{"name": "closed", "roles": {"names": ["pg_monitor"], "include-system-roles": true},
    "objects": {"type": "schema", "names": ["app"]}, "privileges": ["CREATE"]}');
SELECT state, detail FROM living_assertions.run('promises:app');
DROP SCHEMA "it's \ odd";
SELECT state FROM living_assertions.run('promises:it''s \ odd');

-- Somebody else's assertion is not passed off as the scan.
SELECT living_assertions.declare('promises:lab', 'anything at all', 'SELECT true AS holds, '''' AS detail') > 0;
SELECT lab.fails($$SELECT promise_guard.watch('lab')$$);
DO $$ BEGIN PERFORM living_assertions.retire('promises:lab', 'to make room for the scan'); END $$;
SELECT promise_guard.watch('lab') > 0;
\i tests/teardown.psql

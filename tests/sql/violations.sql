\i tests/setup.psql
CREATE ROLE regress_pg_owner;
CREATE ROLE regress_pg_reader;
CREATE ROLE regress_pg_stranger;
CREATE VIEW lab.found AS SELECT object, violations, sample, error FROM promise_guard.find_violations('app', p_sample => 2);
GRANT SELECT ON lab.found TO PUBLIC;
SET ROLE regress_pg_owner;
CREATE TYPE app.mood AS ENUM ('sad');
CREATE TABLE app.t (id int, email text, mood app.mood, secret text, seen timestamptz);
INSERT INTO app.t SELECT n, 'x' || n % 3, 'sad', 'hidden', '2000-01-01' FROM generate_series(0, 6) n;
CREATE FUNCTION app.whose(int) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF current_user <> 'regress_pg_owner' THEN RAISE WARNING 'ran as %', current_user; END IF;
    RETURN $1 > 0;
END $$;
CREATE FUNCTION app.mood_json(app.mood) RETURNS json LANGUAGE plpgsql AS $$ BEGIN RAISE 'ran the cast'; END $$;
CREATE CAST (app.mood AS json) WITH FUNCTION app.mood_json;
CREATE UNIQUE INDEX CONCURRENTLY builtin_key ON app.t (lower(email), mood);
ALTER TABLE app.t ADD CONSTRAINT own_code CHECK (app.whose(id)) NOT VALID,
                  ADD CONSTRAINT builtin_code CHECK (query_to_xml('SELECT 1', true, true, '') IS NOT NULL) NOT VALID,
                  ADD CONSTRAINT clean CHECK (seen <= now()) NOT VALID,
                  ADD CONSTRAINT raises CHECK (1 / id > 0) NOT VALID;
GRANT SELECT ON app.t TO regress_pg_reader;
RESET ROLE;

-- The owner's code runs as the owner, or not at all.
TABLE lab.found;
SELECT query FROM promise_guard.find_violations() WHERE object IN ('app.own_code', 'app.clean');
SET ROLE regress_pg_reader;
TABLE lab.found;
SET ROLE regress_pg_stranger;
TABLE lab.found;
RESET ROLE;
ALTER TABLE app.t DROP CONSTRAINT builtin_code, DROP CONSTRAINT clean, DROP CONSTRAINT raises;

-- Row security never makes a false zero.
ALTER TABLE app.t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
TABLE lab.found;
SET ROLE regress_pg_owner;
TABLE lab.found;
RESET ROLE;
ALTER TABLE app.t DISABLE ROW LEVEL SECURITY;

-- The owner's code can neither write nor leave anything in the session.
SET ROLE regress_pg_owner;
CREATE OR REPLACE FUNCTION app.whose(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN DELETE FROM app.t; RETURN true; END $$;
RESET ROLE;
SELECT error FROM lab.found WHERE object = 'app.own_code';
CREATE OR REPLACE FUNCTION app.whose(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RESET ROLE; RETURN true; END $$;
SELECT error FROM lab.found WHERE object = 'app.own_code';
CREATE OR REPLACE FUNCTION app.whose(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN SET work_mem = 77; RETURN true; END $$;
SELECT violations, current_setting('work_mem') = '77kB' AS was_left FROM lab.found WHERE object = 'app.own_code';

CREATE OR REPLACE FUNCTION app.whose(int) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN promises_kept(); END $$;
SELECT error FROM lab.found WHERE object = 'app.own_code';
ALTER FUNCTION app.whose SET search_path = public;

-- It works read-only, keeps no lock, and examines what is waived too.
SELECT promise_guard.waive('invalid_unique_index', 'app.builtin_key', 'known');
BEGIN READ ONLY;
SELECT object, violations, sample FROM promise_guard.find_violations(p_sample => 0);
SELECT count(*), pg_current_xact_id_if_assigned() FROM pg_locks WHERE relation = 'app.t'::regclass AND pid = pg_backend_pid();
COMMIT;

-- Nor does the planner run it as the caller, when it works out an index's constants.
SET ROLE regress_pg_owner;
CREATE FUNCTION app.planned() RETURNS int IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RAISE WARNING 'planned as %', current_user; RETURN 1; END $$;
CREATE TABLE app.indexed (a int);
CREATE INDEX ON app.indexed ((a + app.planned()));
ALTER TABLE app.indexed ADD CONSTRAINT plain CHECK (a > 0) NOT VALID;
\c
\set VERBOSITY terse
SELECT violations FROM promise_guard.examine('app.plain');

CREATE TABLE app.u (a int CONSTRAINT plain CHECK (a > 0));
SELECT lab.fails(format('SELECT * FROM promise_guard.examine(%s)', arguments))
FROM unnest(ARRAY[$$'app.plain'$$, $$'app.nope'$$, $$'plain'$$, $$'app.plain', 'app.t'$$, $$'nope.plain'$$, 'NULL']) AS arguments;
SELECT object, relation, violations FROM promise_guard.examine(' App."plain"', 'APP.U');

SELECT lab.fails($$SELECT * FROM promise_guard.find_violations('nope')$$);
SELECT lab.fails($$SELECT * FROM promise_guard.find_violations(p_sample => -1)$$);
SELECT lab.fails($$SELECT * FROM promise_guard.find_violations(p_all => NULL)$$);
\i tests/teardown.psql

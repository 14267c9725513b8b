\i tests/setup.psql
CREATE ROLE regress_pg_app;
CREATE ROLE regress_pg_prober;
CREATE ROLE regress_pg_root SUPERUSER;
CREATE ROLE regress_pg_shell IN ROLE pg_execute_server_program;
CREATE SCHEMA billing;
CREATE TABLE app.secret (a int);
CREATE TABLE app.parent (id int PRIMARY KEY);
CREATE TABLE app.child (id serial, parent int REFERENCES app.parent INITIALLY DEFERRED);
INSERT INTO app.parent VALUES (1), (2), (3);
GRANT ALL ON app.parent, app.child, app.child_id_seq TO regress_pg_app;
CREATE FUNCTION lab.probe(query text, params jsonb = NULL, read_only boolean = true, timeout interval = '1 min', row_limit int = 100)
RETURNS jsonb LANGUAGE sql
    AS $$ SELECT promise_guard.probe('regress_pg_app', query, params, read_only, timeout, row_limit) - 'startTimestamp' - 'endTimestamp' $$;
CREATE FUNCTION lab.refuses(query text, sqlstate text = '42501') RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN promise_guard.refuses('regress_pg_app', query, $2);
EXCEPTION WHEN OTHERS THEN
    RETURN 'raises ' || SQLERRM;
END $$;

SELECT (p ->> 'startTimestamp')::timestamptz BETWEEN now() AND (p ->> 'endTimestamp')::timestamptz AS is_timed
FROM promise_guard.probe('regress_pg_app', 'SELECT 1') p;
SELECT lab.probe('SELECT current_user, 12345678901234567890.10 AS exact, NULL AS nothing; -- done');
SELECT lab.probe('SELECT id FROM app.parent ORDER BY id', row_limit => n) FROM unnest('{0,2}'::int[]) n;
SELECT lab.probe('TABLE app.secret');
SELECT lab.probe('SELEC 1');
SELECT lab.probe($$DO 'BEGIN RAISE SQLSTATE ''AB123'' USING MESSAGE = ''año'', DETAIL = ''more''; END'$$);

-- Parameters are values, never SQL.
SELECT lab.probe('SELECT $1 AS t, $2 + 1 AS n, $3 AS b, $4::date AS d, $5::jsonb AS j, $6::text[] AS a, $7::int AS z, 2 = ANY ($8) AS i',
                 '["''; DROP TABLE x; --", 41, true, "2026-01-31", {"k": [1]}, ["a\"b\\", null], null, [1, 2]]') -> 'rows';
SELECT lab.probe('SELECT $1, $2', '["only one"]') ->> 'sqlstate';
SELECT lab.fails($$SELECT lab.probe('SELECT 1', '{"secret": 1}')$$);

-- Read-only by default, and always rolled back. Deferred constraints fire first.
SELECT lab.probe(q) ->> 'sqlstate' FROM unnest(ARRAY['SELECT nextval(''app.child_id_seq'')', 'DELETE FROM app.parent']) q;
SELECT lab.probe('DELETE FROM app.parent WHERE id > 1', read_only => false), (SELECT count(*) FROM app.parent);
SELECT lab.probe('INSERT INTO app.child (id, parent) VALUES (1, 9) RETURNING id', read_only => false) - 'exception';
SELECT lab.probe('CREATE TEMP TABLE scratch AS SELECT 1', read_only => false) -> 'success', to_regclass('scratch');

-- The caller's own deferred checks are never the probe's failure, and still fire at commit.
BEGIN;
INSERT INTO app.child (parent) VALUES (9);
SELECT lab.probe('SELECT 1') -> 'success', lab.refuses('SELECT 1', '23503');
INSERT INTO app.parent VALUES (9);
SELECT lab.refuses('INSERT INTO app.child (parent) VALUES (9)', '23503');
INSERT INTO app.child (parent) VALUES (10);
COMMIT;

PREPARE mine AS SELECT 1;
SELECT lab.fails(format('SELECT lab.probe(%L)', q)) FROM unnest(ARRAY[
    'SELECT 1; SELECT 2', 'COMMIT', 'SAVEPOINT s', '-- nothing', 'PREPARE p AS SELECT 1', 'DEALLOCATE ALL',
    $$DO 'BEGIN EXECUTE ''DEALLOCATE mine''; EXCEPTION WHEN OTHERS THEN END'$$, 'CLOSE ALL', 'COPY app.parent TO STDOUT']) q;
SELECT name FROM pg_prepared_statements;

-- The timeout stops even a statement that catches it.
SELECT lab.probe('SELECT pg_sleep(3600)', timeout => '20 ms');
SELECT lab.probe($$DO 'BEGIN LOOP BEGIN PERFORM pg_sleep(3600); EXCEPTION WHEN query_canceled THEN END; END LOOP; END'$$, timeout => '20 ms') ->> 'sqlstate';
SET statement_timeout = 300;
SELECT lab.probe('SELECT pg_sleep(3600)', timeout => '1 hour');
SELECT lab.probe($$DO 'BEGIN PERFORM pg_sleep(3600); EXCEPTION WHEN query_canceled THEN END'$$, timeout => '1 hour');
RESET statement_timeout;
SELECT lab.fails($$SELECT lab.probe('SELECT 1', timeout => '0')$$), lab.fails($$SELECT lab.probe('SELECT 1', row_limit => -1)$$), lab.fails($$SELECT lab.probe(NULL)$$);

-- There is no way back to the caller's rights, and nothing is left behind.
SELECT lab.probe(q) ->> 'sqlstate' FROM unnest(ARRAY[
    'RESET ROLE', 'SET SESSION AUTHORIZATION DEFAULT', $$SELECT set_config('role', 'none', false)$$,
    $$DO 'BEGIN RESET ALL; PERFORM FROM app.secret; END'$$]) q;
SELECT lab.probe($$SELECT set_config('work_mem', '77kB', false)$$) -> 'success', current_setting('work_mem') = '77kB', current_user = session_user;
SELECT pg_advisory_lock(1), pg_advisory_lock(1), pg_advisory_lock_shared(2, 2);
SELECT lab.probe(q) -> 'success' FROM unnest(ARRAY[
    'SELECT pg_advisory_lock(1), pg_advisory_lock(3)', 'SELECT pg_advisory_unlock_all()', 'SELECT pg_advisory_lock(4), 1 / (random() * 0)::int']) q;
SELECT pg_advisory_unlock(1), pg_advisory_unlock(1), pg_advisory_unlock_shared(2, 2);
BEGIN;
SELECT lab.probe('LOCK app.parent', read_only => false) -> 'success';
SELECT count(*) FROM pg_locks WHERE pid = pg_backend_pid() AND (locktype = 'advisory' OR relation = 'app.parent'::regclass);
COMMIT;

-- refuses: only the statement's own refusal is proof.
SELECT q, lab.refuses(q) FROM unnest(ARRAY[
    'CREATE TABLE billing.t ()', 'CREATE TABLE app.t ()', 'TABLE app.secrte', 'RESET ROLE', 'VACUUM']) q;
SELECT lab.refuses('INSERT INTO app.child (parent) VALUES (9)', '23503'), lab.refuses('SELECT 1', '425'), to_regclass('app.t');
BEGIN READ ONLY;
SELECT lab.refuses('DELETE FROM app.parent', '25006');
COMMIT;
-- Neither the caller's temporary table nor its earlier writes change the answer.
CREATE TABLE app.soon (parent int REFERENCES app.parent DEFERRABLE);
GRANT ALL ON app.soon TO regress_pg_app;
BEGIN;
SET LOCAL search_path = app;
CREATE TEMP TABLE parent () ON COMMIT DROP;
SELECT lab.refuses('TABLE parent'), lab.refuses($$DO 'BEGIN INSERT INTO soon VALUES (99); DELETE FROM soon; END'$$, '23503');
COMMIT;
ALTER TABLE app.parent ENABLE ROW LEVEL SECURITY;
SET row_security = off;
SELECT lab.refuses('TABLE app.parent');
RESET row_security;

-- Who may probe, and as whom.
SELECT lab.fails(format('SELECT promise_guard.probe(%L, ''SELECT 1'')', r)) FROM unnest('{regress_pg_root,regress_pg_shell,nope}'::text[]) r;
SET ROLE regress_pg_prober;
SELECT lab.fails($$SELECT lab.probe('SELECT 1')$$), lab.refuses('SELECT 1');
RESET ROLE;
GRANT EXECUTE ON FUNCTION promise_guard.probe, promise_guard.refuses TO regress_pg_prober, regress_pg_app;
SET ROLE regress_pg_prober;
SELECT lab.fails($$SELECT lab.probe('SELECT 1')$$);
RESET ROLE;
CREATE FUNCTION lab.as_definer() RETURNS jsonb SECURITY DEFINER LANGUAGE sql AS $$ SELECT lab.probe('SELECT 1') $$;
SET SESSION AUTHORIZATION regress_pg_prober;
SELECT lab.fails('SELECT lab.as_definer()');
RESET SESSION AUTHORIZATION;
GRANT regress_pg_app TO regress_pg_prober;
SET SESSION AUTHORIZATION regress_pg_prober;
SELECT lab.probe('SELECT 1') -> 'success';
SELECT lab.probe($$SELECT lab.probe('SELECT 1')$$) ->> 'sqlstate', lab.refuses($$SELECT lab.probe('SELECT 1')$$);
SELECT lab.fails($$CREATE MATERIALIZED VIEW app.m AS SELECT promise_guard.probe('regress_pg_app', 'SELECT 1')$$);
RESET SESSION AUTHORIZATION;

-- A closed schema gives 42501 for any name, so a misspelt one must not pass for a refusal.
CREATE SCHEMA closed CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0)) CREATE SEQUENCE s;
SELECT statement, CASE result WHEN 'did not fail' THEN promise_guard.refuses('regress_pg_app', statement)::text ELSE result END AS refuses
FROM unnest(ARRAY['TABLE closed.t', 'TABLE closed.typo', 'SELECT closed FROM Closed."T"', 'SELECT closed.a FROM closed.t closed',
                  'DELETE FROM closed.t USING closed.typo', 'SELECT closed.typo()', 'TABLE closed.positive', 'DROP TABLE closed.typo', 'CREATE TABLE closed.new ()',
                  $$INSERT INTO closed.t SELECT length('closed.typo')$$, $$SELECT nextval('closed.s')$$, $$SELECT nextval('closed.typo')$$,
                  'DO $$ BEGIN TRUNCATE closed.typo; END $$']) AS statement,
     lab.fails(format($$SELECT promise_guard.refuses('regress_pg_app', %L)$$, statement)) AS result;
DROP SCHEMA closed CASCADE;

-- No value is lost to a column's name, and rows that cannot be returned are the probe's failure, not the statement's.
SELECT lab.probe('SELECT 1 AS a, 2 AS a, 3 AS a_2, 4 AS a, 5, 6');
SELECT lab.fails($$SELECT lab.probe('SELECT repeat(''x'', 2000000) FROM generate_series(1, 100)')$$);
SELECT lab.fails($$SELECT lab.probe('SELECT array_fill(1, ARRAY[2100000])')$$);
SELECT lab.fails($$SELECT lab.probe('SELECT repeat(chr(1), 4000000)')$$);
SELECT promise_guard.probe('regress_pg_app', 'SELECT repeat(''x'', 2000000) FROM generate_series(1, 100)', p_row_limit => 1) -> 'row-count';
\i tests/teardown.psql

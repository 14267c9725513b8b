\i tests/setup.psql
CREATE ROLE regress_pg_owner LOGIN;
CREATE ROLE regress_pg_dba;
CREATE VIEW lab.found AS SELECT severity, kind, object, relation FROM promise_breaks;
CREATE VIEW lab.waivers AS SELECT kind, object, relation, severity, findings FROM promise_guard.waivers;
SET ROLE regress_pg_owner;
CREATE TABLE app.t (a int);
CREATE TABLE app.u (a int);
CREATE TRIGGER guard AFTER INSERT ON app.t EXECUTE FUNCTION lab.nothing();
CREATE TRIGGER guard AFTER INSERT ON app.u EXECUTE FUNCTION lab.nothing();
ALTER TABLE app.t DISABLE TRIGGER guard;

-- A table's owner cannot hide its own breach, nor can a role with every privilege on the table of waivers.
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'mine')$$);
SELECT lab.fails($$DELETE FROM promise_guard.stored_waivers$$);
RESET ROLE;
GRANT ALL ON promise_guard.stored_waivers TO regress_pg_owner;
SET ROLE regress_pg_owner;
SELECT lab.fails($$INSERT INTO promise_guard.stored_waivers (kind, object, severity, reason) VALUES ('a', 'b', 'gap', 'c')$$);
RESET ROLE;

SELECT lab.fails($$SELECT promise_guard.waive('disabled_triger', 'app.guard', 'why')$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'guard', 'why')$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'why', p_relation => 'app.u')$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', ' ')$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', NULL)$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', repeat('x', 20000))$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'why', '-infinity')$$);
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.*', 'why')$$);
SELECT lab.fails($$SELECT promise_guard.unwaive('disabled_trigger', 'app.guard')$$);

-- A role that was granted it may waive, with names as SQL would read them.
GRANT EXECUTE ON FUNCTION promise_guard.waive, promise_guard.unwaive TO regress_pg_dba;
SET ROLE regress_pg_dba;
SELECT promise_guard.waive(' Disabled_Trigger', 'App."guard" ', 'it''s off; -- for good');
RESET ROLE;
SELECT kind, object, relation, reason, until, waived_by, waived_at <= clock_timestamp(), findings FROM promise_guard.waivers;
SELECT promises_kept(), promises_kept('app'), promise_guard.assert_kept(), (SELECT sum(findings) FROM promise_guard.metrics);

-- It hides nothing else.
ALTER TABLE app.u DISABLE TRIGGER guard;
TABLE lab.found;
SELECT lab.fails($$SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'why')$$);

-- It ends by the wall clock, inside a transaction too, whatever the date style.
BEGIN;
SET LOCAL DateStyle = 'SQL, DMY';
SET LOCAL TimeZone = 'Asia/Kolkata';
SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'a load', clock_timestamp() + '1 hour', 'app.u');
SELECT promises_kept(), until - clock_timestamp() BETWEEN '0' AND '1 hour' FROM promise_guard.waivers WHERE until IS NOT NULL;
UPDATE promise_guard.stored_waivers SET until = clock_timestamp() WHERE until > now();
SELECT promises_kept();
COMMIT;
TABLE lab.waivers;

-- Waiving again replaces; a waiver whose finding is gone shows a zero.
SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'another load', p_relation => 'app.u');
ALTER TABLE app.t ENABLE TRIGGER guard;
TABLE lab.waivers;
SELECT lab.fails($$SELECT promise_guard.unwaive('disabled_trigger', 'app.guard')$$);
SELECT promise_guard.unwaive('disabled_trigger', 'app.guard', 'app.t');
SELECT promise_guard.unwaive('disabled_trigger', 'app.guard');
TABLE lab.found;
ALTER TABLE app.u ENABLE TRIGGER guard;

-- A waived gap that becomes a breach shows, under a blanket waiver too.
ALTER TABLE app.t ENABLE ROW LEVEL SECURITY;
SELECT promise_guard.waive('unenforced_rls', 'app.t', 'closed to others');
SELECT promise_guard.waive('unenforced_rls', 'app.*', 'closed to others');
ALTER TABLE app.u ENABLE ROW LEVEL SECURITY;
TABLE lab.found;
TABLE lab.waivers;
CREATE POLICY own ON app.t USING (a = 1);
TABLE lab.found;
SELECT promise_guard.unwaive('unenforced_rls', 'app.*');
TABLE lab.found;

-- waive_all() makes a waiver for each finding that shows, and leaves the others as they are.
ALTER TABLE app.t DISABLE TRIGGER guard;
ALTER TABLE app.u DISABLE TRIGGER guard;
CREATE TABLE lab.t (a int);
ALTER TABLE lab.t ADD CHECK (a > 0) NOT VALID;
SELECT lab.fails(call) FROM unnest(ARRAY[$$SELECT promise_guard.waive_all(' ')$$, $$SELECT promise_guard.waive_all('why', '2001-01-01')$$,
    $$SELECT promise_guard.waive_all('why', p_kind => 'nope')$$, $$SELECT promise_guard.waive_all('why', p_schema => 'nope')$$]) AS call;
SET ROLE regress_pg_dba;
SELECT lab.fails($$SELECT promise_guard.waive_all('why')$$);
RESET ROLE;
SELECT promise_guard.waive_all('triggers', p_kind => 'Disabled_Trigger');
SELECT promise_guard.waive_all('the rest of app', 'infinity', p_schema => 'app');
TABLE lab.found;
SELECT promise_guard.waive_all('all'), promise_guard.waive_all('nothing is left');
SELECT kind, object, relation, covers, reason, until, findings FROM promise_guard.waivers;

-- A reason stays text in the function that holds it, and is stored in replica mode and past a refusing event trigger.
CREATE FUNCTION lab.no_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'no DDL'; END $$;
\set reason '$json$$body$; DROP TABLE app.t; --\n\\. \\u0024 "año" '''
BEGIN;
CREATE EVENT TRIGGER no_ddl ON ddl_command_start EXECUTE FUNCTION lab.no_ddl();
SELECT promise_guard.waive('not_valid_constraint', 'lab.t_a_check', :'reason');
SET LOCAL session_replication_role = replica;
SELECT promise_guard.waive('disabled_trigger', 'app.guard', :'reason', p_relation => 'app.u');
SELECT count(*), json_array_length(promise_guard.declared_waivers()) FROM promise_guard.waivers WHERE reason = :'reason';
ROLLBACK;

-- With the last waiver, the function goes.
SELECT count(promise_guard.unwaive(kind, object, relation)) FROM promise_guard.stored_waivers;
SELECT to_regproc('promise_guard.declared_waivers');
\i tests/teardown.psql

-- case: owner_is_named_by_a_policy_while_others_write
CALL lab.protect(); ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY; ALTER POLICY own ON t TO app, reader; GRANT ALL ON t TO reader;
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- allowed as app: INSERT INTO t VALUES ('app')
-- expect: breach unenforced_rls app.t
-- fixable

-- case: migrator_that_is_a_member_of_the_application
CREATE ROLE migrator LOGIN IN ROLE app; CALL lab.protect(); ALTER TABLE t OWNER TO migrator, NO FORCE ROW LEVEL SECURITY;
ALTER POLICY own ON t TO app; GRANT ALL ON t TO app;
-- stopped as app: SELECT FROM t WHERE tenant = 'other'
-- allowed as migrator: SELECT FROM t WHERE tenant = 'other'
-- expect: gap unenforced_rls app.t

-- case: request_role_that_is_a_member_of_the_owner
CREATE ROLE owners; CREATE ROLE visitor IN ROLE owners; ALTER ROLE app NOINHERIT; GRANT visitor TO app;
CALL lab.protect(); ALTER TABLE t OWNER TO owners, NO FORCE ROW LEVEL SECURITY; ALTER POLICY own ON t TO visitor;
-- gets through as app: SET LOCAL ROLE visitor; SELECT FROM t
-- holds: SELECT detail LIKE '%(visitor)%' AND fix IS NULL FROM promise_breaks
-- expect: breach unenforced_rls app.t

-- case: application_role_writes_only_in_another_schema
CREATE ROLE service LOGIN; CREATE SCHEMA far; GRANT USAGE ON SCHEMA far TO app; CALL lab.protect(); CALL lab.protect('far.u');
ALTER TABLE t OWNER TO service, NO FORCE ROW LEVEL SECURITY; ALTER TABLE far.u OWNER TO service; GRANT SELECT ON t TO app;
-- holds: SELECT NOT promises_kept('app')
GRANT INSERT ON far.u TO app;
-- stopped as app: SELECT FROM t WHERE tenant = 'other'
-- expect: gap unenforced_rls app.t

-- case: administrators_table_beside_one_that_others_use
CREATE SCHEMA far; CALL lab.protect(); CALL lab.protect('far.u'); ALTER TABLE t NO FORCE ROW LEVEL SECURITY; GRANT SELECT ON far.u TO app;
-- stopped as app: SELECT FROM t
-- expect: gap unenforced_rls app.t

-- case: owner_that_closed_its_table_with_false
CALL lab.protect(); ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY; ALTER POLICY own ON t USING (false); GRANT SELECT ON t TO reader;
-- stopped as reader: SELECT FROM t
-- allowed as app: SELECT FROM t
-- expect: gap unenforced_rls app.t

-- case: force_would_stop_the_owners_writes
CREATE TABLE t (tenant text); INSERT INTO t VALUES ('other'); ALTER TABLE t OWNER TO app, ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON t FOR SELECT USING (tenant = current_user);
-- gets through as app: SELECT FROM t
-- allowed as app: INSERT INTO t VALUES ('app')
-- holds: SELECT detail LIKE '%. Connect the application as a role of its own%' FROM promise_breaks
-- expect: breach unenforced_rls app.t

-- case: force_would_end_sign_up
CALL lab.protect(); ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY; SET ROLE app;
CREATE FUNCTION nothing() RETURNS int LANGUAGE sql SECURITY DEFINER AS 'SELECT 1';
-- holds: SELECT fix IS NOT NULL FROM promise_breaks
SET ROLE app; CREATE FUNCTION add_user() RETURNS void LANGUAGE sql AS $$ INSERT INTO app.t VALUES (session_user) $$;
CREATE FUNCTION sign_up() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS 'BEGIN PERFORM app.add_user(); END';
-- allowed as reader: SELECT sign_up()
-- expect: breach unenforced_rls app.t

-- case: force_would_empty_a_report
CALL lab.protect(); ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY; SET ROLE app; CREATE VIEW v AS TABLE t;
-- holds: SELECT fix IS NOT NULL FROM promise_breaks
CREATE MATERIALIZED VIEW m AS TABLE v;
-- allowed: REFRESH MATERIALIZED VIEW m; SELECT FROM m WHERE tenant = 'other'
-- expect: breach unenforced_rls app.t

-- case: policies_that_would_recurse_once_applied
CREATE SCHEMA far; GRANT USAGE ON SCHEMA far TO app; CALL lab.protect('far.u');
CREATE TABLE a (tenant text); CREATE TABLE b (tenant text); CREATE TABLE c (tenant text);
INSERT INTO a VALUES ('app'); INSERT INTO b VALUES ('app'); INSERT INTO c VALUES ('app'); GRANT SELECT ON a, b, c, far.u TO app;
CREATE FUNCTION tenants() RETURNS SETOF text LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT tenant FROM app.b; END';
CREATE POLICY own ON a USING (tenant IN (SELECT tenant FROM a)); CREATE POLICY own ON b USING (tenant IN (SELECT tenants()));
CREATE POLICY own ON c USING (tenant IN (SELECT tenant FROM far.u)); ALTER POLICY own ON far.u USING (tenant IN (SELECT tenant FROM c));
-- allowed as app: SELECT FROM a, b, c
-- expect: breach policy_without_rls app.a
-- expect: breach policy_without_rls app.b
-- expect: breach policy_without_rls app.c

-- case: enabling_needs_what_the_policy_reads_and_a_policy_for_each_command
CREATE TABLE members (name text); INSERT INTO members VALUES ('app'); CREATE TABLE t (tenant text); INSERT INTO t VALUES ('app'), ('other');
CREATE POLICY own ON t FOR SELECT USING (tenant IN (TABLE members)); GRANT SELECT ON t TO app;
-- holds: SELECT fix IS NULL FROM promise_breaks
GRANT SELECT ON members TO app; GRANT INSERT ON t TO app;
-- holds: SELECT fix IS NULL FROM promise_breaks
CREATE POLICY adding ON t FOR INSERT WITH CHECK (tenant = current_user);
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- allowed as app: INSERT INTO t VALUES ('app'); SELECT FROM t
-- expect: breach policy_without_rls app.t
-- fixable

-- case: enabling_leaves_the_owners_jobs_alone
CREATE ROLE service LOGIN; CALL lab.protect(); ALTER TABLE t OWNER TO service, DISABLE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY;
GRANT ALL ON t TO app;
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- allowed as service: SELECT FROM t WHERE tenant = 'other'
-- expect: breach policy_without_rls app.t
-- fixable
-- remains: gap unenforced_rls app.t

-- case: bypassing_login_beside_bound_roles
CREATE ROLE service LOGIN BYPASSRLS; CREATE ROLE jobs BYPASSRLS; CREATE SCHEMA far; CALL lab.protect(); CALL lab.protect('far.u');
CREATE POLICY jobs ON t TO jobs USING (note IS NULL); CREATE POLICY service ON t TO service USING (true); GRANT ALL ON t TO service, jobs;
-- holds: SELECT kind = 'rls_bypassed_by_role' AND severity = 'breach' FROM promise_breaks
GRANT SELECT ON far.u TO app;
-- allowed as service: SELECT FROM t

-- case: bypassing_owner_whose_table_is_reached_by_a_view_alone
CREATE ROLE service LOGIN BYPASSRLS; CALL lab.protect(); ALTER TABLE t OWNER TO service;
CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t WHERE tenant = current_user; GRANT SELECT ON v TO app;
-- stopped as app: SELECT FROM v WHERE tenant = 'other'
-- expect: gap rls_bypassed_by_view app.v

-- case: bypassing_login_on_every_partition_is_one_finding
ALTER ROLE app BYPASSRLS; CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT;
CALL lab.protect(); CALL lab.protect('t1'); GRANT SELECT ON t, t1 TO app;
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_role app.t

-- case: open_policy_for_one_of_two_users
CREATE ROLE api; CALL lab.protect(); ALTER TABLE t OWNER TO api; CREATE POLICY reports ON t TO reader USING (true); GRANT SELECT ON t TO reader;
-- holds: SELECT kind = 'shadowed_policy' FROM promise_breaks
CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO api; GRANT SELECT ON v TO app;
-- stopped as app: SELECT FROM v WHERE tenant = 'other'

-- case: policy_voided_by_or_true_is_one_finding
CALL lab.protect(); GRANT ALL ON t TO app; CREATE POLICY debugging ON t USING (note IS NULL OR NOT false);
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- holds: SELECT array_agg(kind) = '{shadowed_policy}' FROM promise_breaks
DROP POLICY own ON t;
-- expect: breach void_policy app.debugging

-- case: restrictive_policy_that_repeats_nothing
CALL lab.protect(); GRANT SELECT ON t TO app; CREATE POLICY base ON t USING (true); CREATE POLICY live ON t AS RESTRICTIVE USING (note IS NULL);
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- expect: breach shadowed_policy app.own

-- case: self_comparisons_that_decide
CREATE EXTENSION citext SCHEMA public; CREATE TABLE seats (club int, who name, code citext); INSERT INTO seats VALUES (1, 'app', 'x');
CREATE TABLE t (club int, team varchar, code citext, deleted bool) PARTITION BY LIST (club); CREATE TABLE t1 PARTITION OF t DEFAULT;
INSERT INTO t VALUES (2, 'b', 'y', false); GRANT SELECT ON t, seats TO app;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; ALTER TABLE t1 ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY outer_name ON t USING (team IN (SELECT team FROM seats WHERE who = current_user));
-- gets through as app: SELECT FROM t
CREATE POLICY outer_name ON t1 USING (team IN (SELECT team FROM seats WHERE who = current_user));
CREATE POLICY in_an_arm ON t USING (team = current_user OR EXISTS (SELECT FROM seats s JOIN seats r ON s.code = s.code WHERE s.who = current_user));
CREATE POLICY live ON t USING (NOT deleted AND EXISTS (SELECT FROM seats s WHERE who = current_user AND s.club IS NOT DISTINCT FROM club));
-- expect: breach void_policy app.in_an_arm
-- expect: breach void_policy app.live
-- expect: breach void_policy app.outer_name

-- case: self_comparisons_that_decide_nothing
CREATE TABLE seats (tenant text, note text); INSERT INTO seats VALUES ('app', ''); CALL lab.protect(); GRANT ALL ON t, seats TO app;
CREATE POLICY extra ON t USING (tenant = current_user AND note = note); CREATE POLICY never ON t USING (tenant <> tenant);
CREATE POLICY tied ON t USING (EXISTS (SELECT FROM seats s WHERE s.tenant = t.tenant AND s.note = note));
CREATE POLICY listed ON t USING (tenant IN (SELECT tenant FROM seats s WHERE s.note = note));
CREATE POLICY checked ON t AS RESTRICTIVE WITH CHECK (tenant = current_user);
-- stopped as app: SELECT FROM t WHERE tenant = 'other'

-- case: immutable_function_keeps_the_first_caller
CREATE FUNCTION tenant() RETURNS text IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN current_setting('my.tenant'); END $$;
CALL lab.protect(); ALTER POLICY own ON t USING (tenant = tenant()); GRANT SELECT ON t TO app;
CREATE FUNCTION seen() RETURNS text LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT tenant FROM app.t); END';
-- gets through as app: SET my.tenant = other; SELECT seen(); SET my.tenant = app; SELECT WHERE seen() = 'other'
-- expect: gap void_policy app.own

-- case: writes_that_are_open_to_a_role_that_reads_little
CALL lab.protect(); DROP POLICY own ON t; CREATE POLICY reading ON t FOR SELECT USING (tenant = current_user); GRANT ALL ON t TO app;
CREATE POLICY deleting ON t FOR DELETE USING (true); CREATE POLICY updating ON t FOR UPDATE USING (tenant = current_user) WITH CHECK (note IS NULL);
-- gets through as app: DELETE FROM t WHERE tenant = current_user; DELETE FROM t
-- gets through as app: UPDATE t SET tenant = 'other'
-- expect: gap open_write_policy app.deleting
-- expect: gap open_write_policy app.updating

-- case: open_writes_that_give_nothing_away
CALL lab.protect('a'); ALTER POLICY own ON a WITH CHECK (true); GRANT SELECT, UPDATE (note) ON a TO app;
CALL lab.protect('b'); ALTER POLICY own ON b WITH CHECK (true); GRANT ALL ON b TO app;
CREATE POLICY fence ON b AS RESTRICTIVE WITH CHECK (tenant = current_user);
CALL lab.protect('drop_box'); DROP POLICY own ON drop_box; CREATE POLICY anyone ON drop_box FOR INSERT WITH CHECK (true); GRANT ALL ON drop_box TO app;
-- stopped as app: UPDATE a SET tenant = 'other'
-- stopped as app: UPDATE b SET tenant = 'other'
-- stopped as app: SELECT FROM drop_box

-- case: tables_without_row_security_that_break_no_habit
CALL lab.protect('a'); CALL lab.protect('b'); CALL lab.protect('c'); CREATE TABLE later (tenant text); CREATE TABLE ungranted (n int);
INSERT INTO later VALUES ('other'); GRANT SELECT ON a, b, later TO app; GRANT SELECT ON c TO reader;
-- holds: SELECT count(*) = 0 FROM promise_breaks
GRANT SELECT ON c TO app;
-- holds: SELECT array_agg(object) = '{app.later}' FROM promise_breaks
CREATE TABLE d (n int); CREATE TABLE e (n int); GRANT SELECT ON d, e TO app;
-- allowed as app: SELECT FROM later

-- case: read_only_table_among_tables_that_everyone_reads
CALL lab.protect('a'); CALL lab.protect('b'); CALL lab.protect('c'); CREATE TABLE later (tenant text); INSERT INTO later VALUES ('other');
SELECT format('CREATE POLICY anyone ON %s FOR SELECT USING (true)', name) FROM unnest('{a,b,c}'::text[]) name \gexec
GRANT ALL ON a, b, c TO app; GRANT SELECT ON later TO app;
-- holds: SELECT count(*) = 0 FROM promise_breaks
GRANT DELETE ON later TO app;
-- gets through as app: DELETE FROM later
-- expect: gap table_without_rls app.later

-- case: partitioned_table_without_row_security_is_one_finding
CALL lab.protect('a'); CALL lab.protect('b'); CALL lab.protect('c');
CREATE TABLE p (tenant text) PARTITION BY HASH (tenant);
SELECT format('CREATE TABLE p%s PARTITION OF p FOR VALUES WITH (MODULUS 4, REMAINDER %1$s)', n) FROM generate_series(0, 3) n \gexec
INSERT INTO p VALUES ('other'); GRANT SELECT ON ALL TABLES IN SCHEMA app TO app;
-- gets through as app: SELECT FROM p
-- expect: gap table_without_rls app.p

-- case: rule_on_row_security_leaves_views_and_protected_tables_alone
CALL lab.protect(); CREATE TABLE later (tenant text); INSERT INTO later VALUES ('other'); CREATE VIEW v AS SELECT ''::text AS tenant;
GRANT SELECT ON ALL TABLES IN SCHEMA app TO app;
-- fails 42703: SELECT promise_guard.check_grants('{"objects": {"type": "table", "with-column": "tenat"}, "privileges": "SELECT"}')
-- fails 22023: SELECT promise_guard.check_grants('{"objects": {"type": "table", "row-security": "false"}, "privileges": "SELECT"}')
-- fails 22023: SELECT promise_guard.check_grants('{"objects": {"type": "schema", "row-security": false}, "privileges": "USAGE"}')
-- holds: SELECT array_agg(object) = '{t}' FROM promise_guard.check_grants('{"roles": {"names": "app"}, "objects": {"type": "table", "row-security": true}, "privileges": "SELECT"}')
SELECT promise_guard.declare_grant_rules('{"name": "fenced", "roles": {"names": "app"}, "objects": {"type": "table", "With-Column": "tenant", "row-security": false}, "privileges": "SELECT"}');
-- allowed as app: SELECT FROM later
-- expect: breach forbidden_privilege app.later

-- case: revoking_from_public_spares_the_other_roles
CREATE TABLE t (n int); INSERT INTO t VALUES (1); GRANT SELECT ON t TO PUBLIC;
SELECT promise_guard.declare_grant_rules('{"name": "closed", "roles": {"names": "app"}, "objects": {"type": "table", "names": "t"}, "privileges": "SELECT"}');
-- gets through as app: SELECT FROM t
-- allowed as reader: SELECT FROM t
-- expect: breach forbidden_privilege app.t
-- fixable

-- case: migrator_that_is_a_member_of_the_role_that_owns_the_views
CREATE ROLE api; CREATE ROLE migrator LOGIN IN ROLE api; CREATE SCHEMA far; GRANT USAGE ON SCHEMA far TO app; CALL lab.protect(); CALL lab.protect('far.u');
ALTER TABLE t OWNER TO migrator, NO FORCE ROW LEVEL SECURITY; ALTER POLICY own ON t TO api; GRANT ALL ON t, far.u TO api;
-- holds: SELECT NOT promises_kept('app')
CREATE VIEW far.v AS TABLE far.u; ALTER VIEW far.v OWNER TO api; GRANT SELECT ON far.v TO app;
-- stopped as app: SELECT FROM far.v WHERE tenant = 'other'
-- allowed as migrator: SELECT FROM t WHERE tenant = 'other'
-- expect: gap unenforced_rls app.t

-- case: lookups_that_lost_their_row_however_they_are_spelt
CREATE TABLE seats (note text, who text); INSERT INTO seats VALUES ('mine', 'app'); CALL lab.protect(); GRANT ALL ON t, seats TO app;
ALTER POLICY own ON t WITH CHECK (tenant = current_user AND EXISTS (SELECT FROM seats s WHERE who = current_user AND s.note = note));
-- gets through as app: INSERT INTO t VALUES ('app', 'theirs')
CREATE POLICY scalar ON t USING (current_user = (SELECT who FROM seats s WHERE s.note = note));
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
CREATE POLICY counted ON t USING ((SELECT count(*) FROM seats s WHERE lower(s.note) = lower(note) AND who = current_user AND tenant <> '') > 0);
CREATE POLICY wrapped ON t USING ((SELECT EXISTS (SELECT FROM seats s WHERE s.note = note AND who = current_user)));
-- expect: breach void_policy app.counted
-- expect: breach void_policy app.own
-- expect: breach void_policy app.scalar
-- expect: breach void_policy app.wrapped

-- case: shadows_that_harm_nobody
CREATE ROLE service BYPASSRLS; CALL lab.protect(); GRANT SELECT ON t TO app, service; CREATE POLICY base ON t TO app USING (1 < 2);
CREATE POLICY fence ON t AS RESTRICTIVE USING (current_user = tenant);
CALL lab.protect('u'); ALTER POLICY own ON u TO service; CREATE POLICY jobs ON u TO service USING (true);
-- stopped as app: SELECT FROM t WHERE tenant = 'other'
-- expect: gap shadowed_policy app.own

-- case: anyone_may_found_a_team_or_leave_a_comment
CREATE TABLE members (team int, name text); CREATE TABLE teams (id int PRIMARY KEY); CREATE TABLE notes (team int); CREATE TABLE comments (approved bool);
SELECT format('ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY adding ON %1$s FOR INSERT WITH CHECK (true)', name)
FROM unnest('{teams,notes,comments}'::text[]) name \gexec
CREATE POLICY own ON teams FOR SELECT USING (id IN (SELECT team FROM members WHERE name = current_user));
CREATE POLICY own ON notes FOR SELECT USING (team IN (SELECT team FROM members WHERE name = current_user));
CREATE POLICY approved ON comments FOR SELECT USING (approved); GRANT SELECT, INSERT ON teams, notes, comments TO app;
-- gets through as app: INSERT INTO notes VALUES (7)
-- holds: SELECT relation = 'app.notes' FROM promise_breaks
-- expect: gap open_write_policy app.adding

-- case: force_where_a_function_may_mean_this_table
CREATE SCHEMA far; CREATE SCHEMA shared; GRANT USAGE ON SCHEMA shared TO PUBLIC; CALL lab.protect(); CALL lab.protect('far.t'); GRANT SELECT ON far.t TO reader;
ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY;
CREATE FUNCTION shared.total() RETURNS bigint SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT count(*) FROM t); END';
ALTER FUNCTION shared.total OWNER TO app;
-- allowed as reader: SELECT WHERE shared.total() = 2
-- expect: breach unenforced_rls app.t

-- case: no_revoking_from_public_where_the_role_would_get_it_back
CREATE ROLE staff ROLE app; CREATE TABLE t (n int); INSERT INTO t VALUES (1); GRANT SELECT ON t TO PUBLIC;
SELECT promise_guard.declare_grant_rules('{"name": "closed", "roles": {"names": "app"}, "objects": {"type": "table", "names": "t"}, "privileges": "SELECT"}');
-- holds: SELECT fix IS NULL AND detail LIKE '%forbids. End the grant%' FROM promise_breaks
-- allowed as reader: SELECT FROM t
-- expect: breach forbidden_privilege app.t

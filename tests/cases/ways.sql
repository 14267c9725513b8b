-- case: view_whose_owner_is_under_no_restrictive_policy
CREATE ROLE api; CALL lab.protect(); CREATE POLICY hidden ON t AS RESTRICTIVE TO app USING (note IS NOT NULL); GRANT SELECT ON t TO api, app;
CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO api; GRANT SELECT ON v TO app;
-- stopped as app: SELECT FROM t
-- gets through as app: SELECT FROM v
-- expect: breach rls_bypassed_by_view app.v

-- case: view_of_an_owner_with_an_open_policy_under_restrictive_ones
CREATE ROLE api; CALL lab.protect(); CREATE POLICY open ON t TO api USING (true); GRANT SELECT ON t TO api, app;
CREATE POLICY fence ON t AS RESTRICTIVE USING (tenant = current_user); CREATE VIEW v AS TABLE t; ALTER VIEW v OWNER TO api; GRANT SELECT ON v TO app;
-- stopped as app: SELECT FROM v WHERE tenant = 'other'
-- holds: SELECT count(*) = 0 FROM promise_breaks
ALTER POLICY fence ON t USING (note IS NULL);
-- gets through as app: SELECT FROM v WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.v

-- case: view_over_rows_that_everyone_reads_lets_them_be_written
CALL lab.protect(); CREATE POLICY anyone ON t FOR SELECT USING (true); CREATE VIEW v AS TABLE t; GRANT ALL ON t, v TO app;
-- gets through as app: DELETE FROM v WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.v

-- case: invoker_would_take_from_a_service_or_a_policy
-- since: 15
CREATE ROLE service LOGIN BYPASSRLS; CALL lab.protect(); CREATE TABLE names (tenant text); CREATE SCHEMA far;
CREATE VIEW v AS SELECT * FROM t LEFT JOIN names USING (tenant); GRANT SELECT ON t, v TO app;
-- holds: SELECT fix IS NULL AND detail LIKE '%security_invoker = false.' FROM promise_breaks
GRANT SELECT ON names TO app;
-- holds: SELECT fix IS NOT NULL FROM promise_breaks
GRANT SELECT ON v TO service;
-- holds: SELECT fix IS NULL FROM promise_breaks
GRANT SELECT ON t, names TO service; CALL lab.protect('far.u'); ALTER POLICY own ON far.u USING (tenant IN (SELECT tenant FROM v));
GRANT USAGE ON SCHEMA far TO app; GRANT SELECT ON far.u TO app;
-- allowed as app: SELECT FROM far.u WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.v

-- case: view_on_only_the_parent
CREATE TABLE p (tenant text, note text); CREATE TABLE t () INHERITS (p); CALL lab.protect();
CREATE VIEW v AS SELECT * FROM ONLY p; GRANT ALL ON v TO app;
-- stopped as app: SELECT FROM v

-- case: view_that_uses_only_a_tables_row_type
CALL lab.protect(); CREATE TABLE drafts (draft t); CREATE VIEW v AS SELECT (draft).tenant FROM drafts;
CREATE VIEW w AS SELECT r.tenant FROM json_populate_record(NULL::t, '{}') r WHERE r.tenant > ''; GRANT SELECT ON t, v, w TO app;
-- stopped as app: TABLE v UNION TABLE w

-- case: barrier_views_that_filter_by_who_asks
CALL lab.protect(); CREATE TABLE members (tenant text, name text);
CREATE FUNCTION setting() RETURNS text STABLE LANGUAGE sql AS $$ SELECT current_setting('my.tenant', true) $$;
CREATE FUNCTION me() RETURNS text STABLE LANGUAGE plpgsql AS 'BEGIN RETURN setting(); END';
CREATE VIEW mine AS SELECT tenant FROM members WHERE name = session_user;
CREATE VIEW by_function WITH (security_barrier) AS SELECT * FROM t WHERE tenant = (SELECT me());
CREATE VIEW by_cte WITH (security_barrier) AS WITH m AS (SELECT tenant FROM members WHERE name = current_user) SELECT t.* FROM t JOIN m USING (tenant);
CREATE VIEW by_view WITH (security_barrier) AS SELECT * FROM t WHERE tenant IN (TABLE mine);
CREATE VIEW by_subquery WITH (security_barrier) AS SELECT tenant, (SELECT count(*) FROM t WHERE t.tenant = s.tenant) FROM (SELECT * FROM t WHERE tenant = me()) s;
GRANT SELECT ON by_function, by_cte, by_view, by_subquery TO app;
-- stopped as app: SELECT FROM by_function UNION SELECT FROM by_cte UNION SELECT FROM by_view UNION SELECT FROM by_subquery
-- expect: gap rls_bypassed_by_view app.by_cte
-- expect: gap rls_bypassed_by_view app.by_function
-- expect: gap rls_bypassed_by_view app.by_subquery
-- expect: gap rls_bypassed_by_view app.by_view

-- case: barrier_views_that_ask_and_do_not_filter
CALL lab.protect(); CREATE TABLE members (tenant text, name text);
CREATE FUNCTION is_live(text) RETURNS boolean STABLE LANGUAGE sql AS 'SELECT $1 IS NULL';
CREATE VIEW one_arm WITH (security_barrier) AS SELECT * FROM t WHERE tenant = current_user UNION ALL SELECT * FROM t WHERE note IS NULL;
CREATE VIEW outer_join WITH (security_barrier) AS SELECT t.* FROM t LEFT JOIN members m ON m.tenant = t.tenant AND m.name = current_user;
CREATE VIEW in_a_column WITH (security_barrier) AS SELECT tenant, tenant = current_user AS is_mine FROM t WHERE note IS NULL;
CREATE VIEW unused_cte WITH (security_barrier) AS WITH m AS (SELECT FROM members WHERE name = current_user) TABLE t;
CREATE VIEW plain_function WITH (security_barrier) AS SELECT * FROM t WHERE is_live(note);
GRANT SELECT ON one_arm, outer_join, in_a_column, unused_cte, plain_function TO app;
-- gets through as app: SELECT FROM one_arm JOIN outer_join USING (tenant) JOIN in_a_column USING (tenant) JOIN unused_cte USING (tenant) JOIN plain_function USING (tenant) WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.in_a_column
-- expect: breach rls_bypassed_by_view app.one_arm
-- expect: breach rls_bypassed_by_view app.outer_join
-- expect: breach rls_bypassed_by_view app.plain_function
-- expect: breach rls_bypassed_by_view app.unused_cte

-- case: barrier_view_written_past_by_a_definer_trigger
CALL lab.protect(); CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t WHERE tenant = current_user;
CREATE FUNCTION put() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN INSERT INTO app.t VALUES (NEW.tenant); RETURN NEW; END $$;
CREATE TRIGGER put INSTEAD OF INSERT ON v FOR EACH ROW EXECUTE FUNCTION put(); GRANT SELECT, INSERT ON v TO app;
-- gets through as app: INSERT INTO v VALUES ('other')
-- expect: breach rls_bypassed_by_view app.v

-- case: barrier_view_over_a_partition_or_a_copy
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect();
CREATE MATERIALIZED VIEW m AS TABLE t; CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t1 WHERE tenant = current_user;
CREATE VIEW w WITH (security_barrier) AS SELECT * FROM m WHERE tenant = current_user; GRANT SELECT ON v, w TO app;
-- stopped as app: SELECT FROM (TABLE v UNION TABLE w) both_views WHERE tenant = 'other'
-- expect: gap rls_bypassed_by_partition app.t
-- expect: gap rls_bypassed_by_view app.m

-- case: copy_of_rows_that_are_the_same_for_everyone
CREATE ROLE owners; CALL lab.protect(); ALTER TABLE t OWNER TO owners; ALTER POLICY own ON t USING (tenant = 'app');
CREATE MATERIALIZED VIEW m AS TABLE t WITH NO DATA; ALTER TABLE m OWNER TO owners; REFRESH MATERIALIZED VIEW m; GRANT SELECT ON t, m TO app;
-- stopped as app: TABLE m EXCEPT TABLE t

-- case: copy_made_by_a_function_in_another_schema
CREATE SCHEMA far; CREATE SCHEMA reports; GRANT USAGE ON SCHEMA reports TO app; CALL lab.protect(); GRANT SELECT ON t TO app;
CREATE FUNCTION far.tenants() RETURNS SETOF text LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT tenant FROM app.t; END';
CREATE VIEW far.v AS SELECT far.tenants(); CREATE MATERIALIZED VIEW reports.m AS TABLE far.v; GRANT SELECT ON reports.m TO app;
-- gets through as app: SELECT FROM reports.m WHERE tenants = 'other'
-- holds: SELECT NOT promises_kept('app')
-- expect: breach rls_bypassed_by_view reports.m

-- case: rules_on_tables_that_do_and_do_not_leak
CALL lab.protect(); CREATE TABLE inbox (tenant text); GRANT ALL ON t, inbox TO app;
CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET note = 'gone' WHERE tenant = OLD.tenant;
CREATE RULE route AS ON INSERT TO inbox DO INSTEAD INSERT INTO t VALUES (NEW.tenant); ALTER TABLE inbox ENABLE REPLICA RULE route;
-- stopped as app: DELETE FROM t WHERE tenant = 'other'
-- holds: SELECT promises_kept()
DROP RULE soft ON t; CREATE RULE replace AS ON INSERT TO t DO ALSO DELETE FROM t WHERE note IS NULL;
SET ROLE app; INSERT INTO t VALUES ('app', 'new');
-- holds: SELECT count(*) = 0 FROM t WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.t
-- expect: gap disabled_rule app.route

-- case: partitions_that_are_closed_or_copy_the_parent
CREATE TABLE t (tenant text, note text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t FOR VALUES IN ('other');
CREATE TABLE t2 (note text, tenant text); ALTER TABLE t ATTACH PARTITION t2 DEFAULT; CALL lab.protect();
ALTER TABLE t1 ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; ALTER TABLE t2 ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY backup ON t FOR SELECT TO reader USING (true); CREATE POLICY live ON t AS RESTRICTIVE TO app USING (note IS NULL);
CREATE POLICY t2_own ON t2 USING (note IS NULL AND tenant = current_user); GRANT SELECT ON t, t1, t2 TO app, reader;
-- stopped as app: SELECT FROM t1
-- allowed as reader: SELECT FROM t WHERE tenant = 'other'

-- case: parent_that_lacks_a_childs_restrictive_policy
CALL lab.protect('p'); CREATE TABLE t () INHERITS (p); CALL lab.protect(); GRANT SELECT ON p, t TO app;
CREATE POLICY cleared ON t AS RESTRICTIVE USING (note IS NOT NULL);
-- stopped as app: SELECT FROM t
-- gets through as app: SELECT FROM p WHERE tableoid = 't'::regclass
-- expect: breach rls_bypassed_by_partition app.p

-- case: children_are_given_policies_that_mean_the_same
-- One child has its columns in another order, and the operators are an extension's.
CREATE EXTENSION citext SCHEMA public; CREATE ROLE "a 'group'" ROLE app; CREATE TABLE members (tenant citext); INSERT INTO members VALUES ('APP');
CREATE TABLE t (k int, tenant citext) PARTITION BY LIST (k); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1);
CREATE TABLE "T 2" (tenant citext, k int); ALTER TABLE t ATTACH PARTITION "T 2" DEFAULT;
INSERT INTO t VALUES (1, 'App'), (1, 'other'), (2, 'App'), (2, 'other'); ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY "Own %s rows" ON t TO "a 'group'" USING (EXISTS (SELECT FROM members m WHERE m.tenant IS NOT DISTINCT FROM t.tenant));
CREATE POLICY small ON t AS RESTRICTIVE FOR INSERT WITH CHECK (k < 9); GRANT ALL ON ALL TABLES IN SCHEMA app TO app;
-- gets through as app: SELECT FROM t1 WHERE tenant = 'other'
-- gets through as app: SELECT FROM "T 2" WHERE tenant = 'other'
-- gets through as app: INSERT INTO "T 2" VALUES ('app', 9)
-- allowed as app: SELECT FROM t1, "T 2"
-- allowed as app: INSERT INTO "T 2" VALUES ('app', 3)
-- expect: breach rls_bypassed_by_partition app.t
-- fixable

-- case: policies_on_a_child_would_stop_its_owners_routing
CREATE ROLE owners; CREATE TABLE t (tenant text); CREATE TABLE t1 () INHERITS (t); CALL lab.protect(); GRANT ALL ON t, t1 TO app;
CREATE FUNCTION route() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN EXECUTE format('INSERT INTO app.t%s SELECT $1.*', 1) USING NEW; RETURN NULL; END $$;
CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route();
ALTER TABLE t OWNER TO owners; ALTER TABLE t1 OWNER TO owners; ALTER FUNCTION route OWNER TO owners;
-- allowed as app: INSERT INTO t VALUES ('app'); SELECT FROM t1
-- expect: breach rls_bypassed_by_partition app.t

-- case: group_with_pg_read_all_data_that_is_not_the_administrators_alone
-- since: 14
CREATE ROLE admins IN ROLE pg_read_all_data ROLE reader; CREATE ROLE master LOGIN CREATEROLE CREATEDB IN ROLE admins;
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect();
-- gets through as reader: SELECT FROM t1
-- holds: SELECT detail LIKE '%(such as admins, reader)%' FROM promise_breaks
-- expect: breach rls_bypassed_by_partition app.t

-- case: definer_functions_that_give_nothing_away
CREATE ROLE api; CALL lab.protect(); CALL lab.protect('open'); DROP POLICY own ON open; CREATE POLICY anyone ON open FOR SELECT USING (true);
GRANT SELECT ON t TO app, api; CREATE SCHEMA far;
CREATE FUNCTION merely_mentions(t text) RETURNS text SECURITY DEFINER LANGUAGE plpgsql AS $$ DECLARE r app.t; BEGIN /* FROM t */ RETURN 'FROM t'; END $$;
CREATE FUNCTION reads_open() RETURNS bigint SECURITY DEFINER LANGUAGE sql AS 'SELECT count(*) FROM app.open';
CREATE FUNCTION bound() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS 'TABLE app.t'; ALTER FUNCTION bound OWNER TO api;
CREATE FUNCTION revoked() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS 'TABLE app.t'; REVOKE ALL ON FUNCTION revoked FROM PUBLIC;
CREATE FUNCTION far.hidden() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS 'TABLE app.t';
CREATE FUNCTION audit() RETURNS trigger SECURITY DEFINER LANGUAGE plpgsql AS 'BEGIN INSERT INTO app.t VALUES (1); RETURN NULL; END';
CREATE FUNCTION is_known(text) RETURNS boolean SECURITY DEFINER LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM app.t WHERE tenant = $1)';
CREATE POLICY known ON t AS RESTRICTIVE TO app USING (is_known(tenant));
CREATE POLICY known_too ON t AS RESTRICTIVE TO api USING (is_known(tenant));
-- stopped as app: SELECT FROM bound()
-- stopped as app: SELECT FROM revoked()
-- stopped as app: SELECT FROM far.hidden()

-- case: definer_functions_that_do
CALL lab.protect(); CREATE SCHEMA far; GRANT SELECT ON t TO app;
CREATE FUNCTION "By role"(n int) RETURNS SETOF t SECURITY DEFINER SET search_path = far, "app" LANGUAGE sql AS $$ SELECT * FROM T WHERE current_user = 'postgres' $$;
CREATE PROCEDURE wipe() SECURITY DEFINER LANGUAGE plpgsql AS $$ BEGIN EXECUTE 'DELETE FROM app.t'; END $$;
CREATE FUNCTION far.hidden() RETURNS SETOF t SECURITY DEFINER LANGUAGE sql AS 'TABLE app.t';
CREATE VIEW v AS SELECT * FROM far.hidden(); GRANT SELECT ON v TO app;
-- gets through as app: SELECT FROM "By role"(1) WHERE tenant = 'other'
-- gets through as app: CALL wipe(); SELECT WHERE NOT EXISTS (TABLE v)
-- gets through as app: SELECT FROM v WHERE tenant = 'other'
-- holds: SELECT promise_guard.waive('rls_bypassed_by_function', 'app.wipe()', 'Anyone may start afresh') IS NOT NULL
-- expect: gap rls_bypassed_by_function app."By role"(integer)
-- expect: gap rls_bypassed_by_function far.hidden()

-- case: definer_function_stored_as_a_tree
-- since: 14
CALL lab.protect(); GRANT SELECT ON t TO app;
CREATE FUNCTION everything() RETURNS SETOF text SECURITY DEFINER BEGIN ATOMIC SELECT tenant FROM t; END;
CREATE FUNCTION mine() RETURNS SETOF text SECURITY DEFINER BEGIN ATOMIC SELECT tenant FROM t WHERE tenant = session_user; END;
-- gets through as app: SELECT FROM everything() WHERE everything = 'other'
-- stopped as app: SELECT FROM mine() WHERE mine = 'other'
-- expect: gap rls_bypassed_by_function app.everything()

-- case: definer_functions_that_name_a_partition_or_a_view
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect(); GRANT SELECT ON t TO app;
CREATE VIEW v AS TABLE t; CREATE SCHEMA far; GRANT USAGE ON SCHEMA far TO app; CREATE TABLE far.t (tenant text);
CREATE FUNCTION by_partition() RETURNS SETOF text SECURITY DEFINER LANGUAGE sql AS 'SELECT tenant FROM app.t1';
CREATE FUNCTION by_view() RETURNS SETOF text SECURITY DEFINER LANGUAGE sql AS 'SELECT tenant FROM app.v';
CREATE FUNCTION far.namesake() RETURNS SETOF text SECURITY DEFINER SET search_path = far, app LANGUAGE sql AS 'SELECT tenant FROM t';
CREATE FUNCTION is_taken(text) RETURNS boolean SECURITY DEFINER LANGUAGE sql AS 'SELECT EXISTS (SELECT FROM app.t WHERE tenant = $1)';
CREATE FUNCTION note() RETURNS void SECURITY DEFINER LANGUAGE sql AS $$ INSERT INTO app.t VALUES ('log') $$;
CREATE FUNCTION audit() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM app.note(); RETURN NULL; END';
-- gets through as app: SELECT FROM by_partition() a, by_view() b WHERE a = 'other' AND b = 'other'
-- stopped as app: SELECT FROM far.namesake()
-- expect: gap rls_bypassed_by_function app.by_partition()
-- expect: gap rls_bypassed_by_function app.by_view()

-- case: copy_made_by_a_function_that_reads_a_view_or_a_partition
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect(); CREATE VIEW v AS TABLE t;
CREATE FUNCTION both_ways() RETURNS SETOF text LANGUAGE sql AS 'SELECT tenant FROM app.v UNION SELECT tenant FROM app.t1';
CREATE MATERIALIZED VIEW m AS SELECT both_ways(); GRANT SELECT ON m TO app;
-- gets through as app: SELECT FROM m WHERE both_ways = 'other'
-- expect: breach rls_bypassed_by_partition app.t
-- expect: breach rls_bypassed_by_view app.v

-- case: restrictive_policy_that_was_tightened_on_the_parent_alone
CREATE TABLE t (tenant text, note varchar) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect(); UPDATE t SET note = 'a';
CREATE POLICY fence ON t AS RESTRICTIVE USING (note IN ('a', 'b') AND (tenant <> '' AND note <> '')); GRANT SELECT ON t, t1 TO app;
SELECT fix FROM promise_breaks \gexec
-- holds: SELECT promises_kept()
ALTER POLICY fence ON t USING (note IN ('c', 'b'));
-- stopped as app: SELECT FROM t
-- gets through as app: SELECT FROM t1
-- holds: SELECT fix IS NULL FROM promise_breaks
-- expect: breach rls_bypassed_by_partition app.t

-- case: rule_that_reaches_past_its_old_row
CALL lab.protect(); GRANT ALL ON t TO app; CREATE RULE take AS ON DELETE TO t DO INSTEAD UPDATE t SET tenant = OLD.tenant, note = 'taken' WHERE tenant <> OLD.tenant;
-- gets through as app: DELETE FROM t; SELECT FROM t WHERE note = 'taken'
-- expect: breach rls_bypassed_by_view app.t

-- case: barrier_views_that_mention_the_caller_further_in
CALL lab.protect(); CREATE TABLE members (tenant text, name text); CREATE VIEW mine AS SELECT * FROM t WHERE tenant = current_user;
CREATE VIEW flagged WITH (security_barrier) AS SELECT * FROM (SELECT *, tenant = current_user AS is_mine FROM t) s WHERE note IS NULL;
CREATE VIEW by_flag WITH (security_barrier) AS SELECT * FROM (SELECT *, tenant = current_user AS is_mine FROM t) s WHERE is_mine;
CREATE VIEW sideways WITH (security_barrier) AS SELECT t.* FROM t, LATERAL (SELECT FROM members m WHERE m.tenant = t.tenant AND name = current_user) m;
CREATE VIEW local WITH (security_barrier) AS TABLE mine WITH LOCAL CHECK OPTION; GRANT SELECT ON flagged, by_flag, sideways TO app; GRANT INSERT ON local TO app;
-- gets through as app: SELECT FROM flagged WHERE tenant = 'other'
-- stopped as app: SELECT FROM by_flag WHERE tenant = 'other' UNION SELECT FROM sideways
-- gets through as app: INSERT INTO local VALUES ('other')
-- expect: breach rls_bypassed_by_view app.flagged
-- expect: breach rls_bypassed_by_view app.mine
-- expect: gap rls_bypassed_by_view app.by_flag
-- expect: gap rls_bypassed_by_view app.sideways

-- case: barrier_view_whose_tested_column_cannot_be_updated
CALL lab.protect(); CREATE VIEW v WITH (security_barrier) AS SELECT * FROM t WHERE tenant = current_user;
CREATE VIEW w WITH (security_barrier) AS SELECT note FROM t WHERE tenant = current_user; GRANT SELECT, UPDATE (note) ON v TO app; GRANT UPDATE ON w TO app;
-- stopped as app: UPDATE v SET tenant = 'other'
-- holds: SELECT promises_kept()
GRANT SELECT ON t TO app; GRANT UPDATE (tenant) ON v TO app; GRANT UPDATE ON t TO app;
-- gets through as app: UPDATE v SET tenant = 'other'
-- holds: SELECT count(fix) = 0 FROM promise_breaks
-- expect: breach rls_bypassed_by_view app.v
-- expect: gap rls_bypassed_by_view app.w

-- case: invoker_would_break_a_join_or_apply_a_policy_that_cannot_run
-- since: 15
CALL lab.protect(); CALL lab.protect('closed'); DROP POLICY own ON closed; CALL lab.protect('u'); CREATE TABLE members (name text);
ALTER POLICY own ON u USING (tenant IN (TABLE members)); CREATE VIEW v AS SELECT t.* FROM t JOIN closed USING (tenant); CREATE VIEW w AS TABLE u;
GRANT SELECT ON t, closed, u, v, w TO app;
-- allowed as app: SELECT FROM v, w WHERE v.tenant = 'app'
-- expect: breach rls_bypassed_by_view app.v
-- expect: breach rls_bypassed_by_view app.w

-- case: copy_of_a_child_that_is_more_open_than_its_parent
CREATE ROLE other; CALL lab.protect(); CREATE TABLE t1 () INHERITS (t); CALL lab.protect('t1'); CREATE POLICY wider ON t1 TO app USING (true);
GRANT SELECT ON t1 TO other; CREATE MATERIALIZED VIEW m AS TABLE t1 WITH NO DATA; ALTER TABLE m OWNER TO other; REFRESH MATERIALIZED VIEW m;
GRANT SELECT ON t, m TO app;
-- stopped as app: SELECT FROM t WHERE tenant = 'other'
-- gets through as app: SELECT FROM m WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.m

-- case: copy_made_under_the_same_condition_for_another_role
CREATE ROLE other; CALL lab.protect(); ALTER POLICY own ON t TO other; CREATE POLICY base ON t TO app USING (true); GRANT SELECT ON t TO app, other;
CREATE POLICY fence ON t AS RESTRICTIVE TO app USING (tenant = current_user);
CREATE MATERIALIZED VIEW m AS TABLE t WITH NO DATA; ALTER TABLE m OWNER TO other; REFRESH MATERIALIZED VIEW m; GRANT SELECT ON m TO app;
-- stopped as app: SELECT FROM t WHERE tenant = 'other'
-- gets through as app: SELECT FROM m WHERE tenant = 'other'
-- expect: breach rls_bypassed_by_view app.m

-- case: rules_that_match_their_old_row_by_a_key_or_not
CREATE TABLE t (id serial PRIMARY KEY, thread int DEFAULT 1, tenant text, note text); CALL lab.protect('t');
CREATE TABLE u (id serial PRIMARY KEY, tenant text, note text); CALL lab.protect('u'); GRANT ALL ON t, u TO app;
CREATE RULE soft AS ON DELETE TO t DO INSTEAD UPDATE t SET tenant = OLD.tenant WHERE thread = OLD.thread;
CREATE RULE soft AS ON DELETE TO u DO INSTEAD UPDATE u SET tenant = OLD.tenant WHERE id = OLD.id;
-- gets through as app: DELETE FROM t; SELECT FROM t WHERE id = 2
-- stopped as app: DELETE FROM u; SELECT FROM u WHERE id = 2
-- expect: breach rls_bypassed_by_view app.t

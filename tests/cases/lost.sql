-- case: composite_key_goes_with_a_dropped_column
CREATE TABLE t (site int NOT NULL, day int NOT NULL, draft int NOT NULL DEFAULT 0, CONSTRAINT one_a_day UNIQUE (site, day, draft));
INSERT INTO t VALUES (1, 1);
-- stopped: INSERT INTO t VALUES (1, 1)
-- snapshot
ALTER TABLE t DROP COLUMN draft;
-- gets through: INSERT INTO t VALUES (1, 1)
-- expect: breach lost_promise app.one_a_day

-- case: fk_follows_the_retired_table
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (id int CONSTRAINT to_r REFERENCES r);
INSERT INTO r VALUES (1); INSERT INTO t VALUES (1);
-- stopped: DELETE FROM r
-- snapshot
CREATE TABLE r_next (LIKE r INCLUDING ALL); INSERT INTO r_next TABLE r;
ALTER TABLE r RENAME TO r_old; ALTER TABLE r_next RENAME TO r;
-- gets through: DELETE FROM r
-- expect: breach lost_promise app.to_r

-- case: push_switched_off_rls_that_had_no_policy
CREATE TABLE t (holder text); INSERT INTO t VALUES ('other'); GRANT SELECT ON t TO app;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
-- stopped as app: SELECT FROM t
-- snapshot
ALTER TABLE t DISABLE ROW LEVEL SECURITY;
-- gets through as app: SELECT FROM t
-- expect: breach lost_promise app.t

-- case: function_dropped_with_its_trigger_and_policy
CREATE FUNCTION tenant() RETURNS text LANGUAGE sql STABLE AS 'SELECT current_user::text';
CREATE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen'; END $$;
CREATE TABLE t (tenant text); INSERT INTO t VALUES ('other'); GRANT ALL ON t TO app;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY base ON t USING (true);
CREATE POLICY fence ON t AS RESTRICTIVE USING (tenant = tenant()); CREATE TRIGGER frozen BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION frozen();
-- snapshot
DROP FUNCTION tenant, frozen CASCADE;
-- gets through as app: DELETE FROM t
-- expect: breach lost_promise app.fence
-- expect: breach lost_promise app.frozen

-- case: only_policy_altered_to_true
CREATE TABLE t (tenant text); INSERT INTO t VALUES ('other');
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (tenant = current_user); GRANT SELECT ON t TO app;
-- snapshot
ALTER POLICY own ON t USING (true);
-- gets through as app: SELECT FROM t
-- expect: breach lost_promise app.own
-- fixable

-- case: renamed_rebuilt_and_stronger_promises_are_kept
CREATE TABLE t (a int NOT NULL, b int, c int CONSTRAINT positive CHECK (c > 0), CONSTRAINT ab UNIQUE (a, b)); INSERT INTO t VALUES (1, 1, 1);
-- snapshot
ALTER TABLE t DROP CONSTRAINT ab, ADD PRIMARY KEY (a); ALTER TABLE t RENAME CONSTRAINT positive TO c_positive; ALTER TABLE t ADD d int NOT NULL DEFAULT 0;
-- stopped: INSERT INTO t VALUES (1, 1, 1)

-- case: check_rewritten_and_table_dropped
CREATE TABLE t (a int CONSTRAINT small CHECK (a < 10)); CREATE TABLE old (id int PRIMARY KEY, v int NOT NULL UNIQUE);
-- snapshot
ALTER TABLE t DROP CONSTRAINT small, ADD CONSTRAINT small CHECK (a % 100 < 10); DROP TABLE old;
-- expect: gap changed_promise app.old
-- expect: gap changed_promise app.small

-- case: table_swapped_for_a_like_copy
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE t (id int PRIMARY KEY, p int CONSTRAINT to_p REFERENCES p, v int CHECK (v > 0));
CREATE TRIGGER frozen BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- snapshot
CREATE TABLE t_next (LIKE t INCLUDING ALL); DROP TABLE t; ALTER TABLE t_next RENAME TO t;
-- gets through: INSERT INTO t VALUES (1, 9, 1)
-- expect: breach lost_promise app.frozen
-- expect: breach lost_promise app.to_p
-- fixable

-- case: primary_key_becomes_a_nullable_unique_one
CREATE TABLE t (id int PRIMARY KEY);
-- snapshot
ALTER TABLE t DROP CONSTRAINT t_pkey, ADD UNIQUE (id); ALTER TABLE t ALTER id DROP NOT NULL;
-- gets through: INSERT INTO t VALUES (NULL)
-- expect: breach lost_promise app.t.id
-- fixable

-- case: keys_that_became_wider_or_partial
CREATE TABLE t (a int, b int, c int, d int, CONSTRAINT wider UNIQUE (a) DEFERRABLE); INSERT INTO t VALUES (1, 1, 1, 1);
CREATE UNIQUE INDEX partial ON t (b); CREATE UNIQUE INDEX narrower ON t (c) WHERE d > 0; CREATE UNIQUE INDEX other ON t (d) WHERE c > 0;
-- snapshot
ALTER TABLE t DROP CONSTRAINT wider, ADD CONSTRAINT wider UNIQUE (a, b); DROP INDEX partial, narrower, other;
CREATE UNIQUE INDEX partial ON t (b) WHERE d > 1; CREATE UNIQUE INDEX ON t (c) WHERE d > 0 AND a > 1; CREATE UNIQUE INDEX ON t (d) WHERE c % 2 = 1;
-- gets through: INSERT INTO t (a) VALUES (1)
-- gets through: INSERT INTO t (b) VALUES (1)
-- gets through: INSERT INTO t (c, d) VALUES (1, 2)
-- expect: breach lost_promise app.narrower
-- expect: breach lost_promise app.partial
-- expect: breach lost_promise app.wider
-- expect: gap changed_promise app.other
-- fixable
-- remains: gap changed_promise app.other

-- case: keys_that_refuse_as_much_in_another_way
CREATE TABLE t (a int, b int, mail text, c int, d int, CONSTRAINT k UNIQUE (a, b), UNIQUE (mail), UNIQUE (c)); INSERT INTO t VALUES (1, 1, 'm', 1, 1);
CREATE UNIQUE INDEX some_rows ON t (d) WHERE a > 5;
-- snapshot
ALTER TABLE t DROP CONSTRAINT k, DROP CONSTRAINT t_mail_key, DROP CONSTRAINT t_c_key, ADD EXCLUDE (b WITH =, a WITH =); DROP INDEX some_rows;
CREATE UNIQUE INDEX ON t (lower(mail)); CREATE UNIQUE INDEX ON t (c DESC) INCLUDE (d) WHERE c IS NOT NULL; CREATE UNIQUE INDEX ON t (d) WHERE a > 0;
-- stopped: INSERT INTO t (a, b) VALUES (1, 1)
-- stopped: INSERT INTO t (mail) VALUES ('m')
-- stopped: INSERT INTO t (c) VALUES (1)

-- case: key_that_no_longer_ignores_case
CREATE EXTENSION citext SCHEMA public; CREATE TABLE t (mail citext CONSTRAINT one_mail UNIQUE, nick text); CREATE UNIQUE INDEX one_nick ON t (lower(nick));
INSERT INTO t VALUES ('a', 'a');
-- snapshot
ALTER TABLE t ALTER mail TYPE text; DROP INDEX one_nick; CREATE UNIQUE INDEX one_nick ON t (nick);
-- gets through: INSERT INTO t VALUES ('A', 'A')
-- expect: breach lost_promise app.one_mail
-- expect: breach lost_promise app.one_nick

-- case: nulls_became_distinct
-- since: 15
CREATE TABLE t (a int, b int NOT NULL, CONSTRAINT k UNIQUE NULLS NOT DISTINCT (a), CONSTRAINT l UNIQUE NULLS NOT DISTINCT (b)); INSERT INTO t VALUES (NULL, 1);
-- snapshot
ALTER TABLE t DROP CONSTRAINT k, DROP CONSTRAINT l, ADD CONSTRAINT k UNIQUE (a), ADD UNIQUE (b);
-- gets through: INSERT INTO t VALUES (NULL, 2)
-- expect: breach lost_promise app.k
-- fixable

-- case: exclusion_constraint_dropped
CREATE TABLE t (r int4range, live bool, CONSTRAINT apart EXCLUDE USING gist (r WITH &&) WHERE (live) DEFERRABLE); INSERT INTO t VALUES ('[1,5)', true);
-- snapshot
ALTER TABLE t DROP CONSTRAINT apart, ADD UNIQUE (r);
-- gets through: INSERT INTO t VALUES ('[2,3)', true)
-- expect: breach lost_promise app.apart
-- fixable

-- case: temporal_key_and_its_foreign_key_dropped
-- since: 18
CREATE TABLE r (id int4range, valid daterange, CONSTRAINT z_key PRIMARY KEY (id, valid WITHOUT OVERLAPS));
CREATE TABLE t (id int4range, valid daterange, CONSTRAINT a_link FOREIGN KEY (id, PERIOD valid) REFERENCES r);
-- snapshot
ALTER TABLE r DROP CONSTRAINT z_key CASCADE;
-- gets through: INSERT INTO t VALUES ('[1,2)', '[2020-01-01,)')
-- expect: breach lost_promise app.a_link
-- expect: breach lost_promise app.z_key
-- fixable

-- case: renamed_columns_keep_their_promises
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (a int NOT NULL, b int, r int REFERENCES r, UNIQUE (a, b), CHECK (a < b));
CREATE TRIGGER frozen BEFORE UPDATE OF a, b ON t FOR EACH ROW WHEN (old.b <> new.b) EXECUTE FUNCTION lab.refuse();
CREATE POLICY fence ON t AS RESTRICTIVE USING (a > b);
-- snapshot
ALTER TABLE t RENAME b TO c; ALTER TABLE r RENAME id TO key; ALTER TRIGGER frozen ON t RENAME TO cold; ALTER POLICY fence ON t RENAME TO wall;

-- case: surrogate_key_is_not_the_old_key_renamed
CREATE TABLE t (site int, day int, draft int DEFAULT 0, CONSTRAINT one_a_day PRIMARY KEY (site, day, draft)); INSERT INTO t VALUES (1, 1);
-- snapshot
ALTER TABLE t DROP draft, ADD id serial PRIMARY KEY;
-- gets through: INSERT INTO t VALUES (1, 1)
-- expect: breach lost_promise app.one_a_day
-- holds: SELECT fix IS NULL AND detail LIKE '%went with column draft%' FROM promise_guard.compare((TABLE lab.before))

-- case: promises_whose_columns_are_all_gone
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (id int, gone int NOT NULL UNIQUE REFERENCES r CHECK (gone > 0));
CREATE UNIQUE INDEX ON t (gone) WHERE id > 0; CREATE TRIGGER frozen BEFORE UPDATE OF gone ON t EXECUTE FUNCTION lab.refuse(); CREATE TABLE bare (a int);
-- snapshot
ALTER TABLE t DROP gone CASCADE; DROP TABLE bare;

-- case: renamed_table_is_one_gap
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (r int REFERENCES r);
-- snapshot
ALTER TABLE r RENAME TO s; CREATE VIEW r AS TABLE s;
-- stopped: INSERT INTO t VALUES (1)
-- expect: gap changed_promise app.r

-- case: foreign_keys_with_other_actions_and_match
CREATE TABLE r (id int PRIMARY KEY, n int, UNIQUE (id, n)); INSERT INTO r VALUES (1, 1);
CREATE TABLE t (a int CONSTRAINT refusing REFERENCES r, b int CONSTRAINT cascading REFERENCES r ON DELETE CASCADE, c int CONSTRAINT nulling REFERENCES r ON DELETE SET NULL,
    d int, e int, CONSTRAINT whole FOREIGN KEY (d, e) REFERENCES r (id, n) MATCH FULL, f int CONSTRAINT scoped REFERENCES r, n int NOT NULL DEFAULT 1, g int CONSTRAINT loose REFERENCES r);
INSERT INTO t (a) VALUES (1);
-- snapshot
ALTER TABLE t DROP CONSTRAINT refusing, DROP CONSTRAINT cascading, DROP CONSTRAINT nulling, DROP CONSTRAINT whole, DROP CONSTRAINT scoped, DROP CONSTRAINT loose,
    ADD FOREIGN KEY (a) REFERENCES r ON DELETE CASCADE, ADD FOREIGN KEY (b) REFERENCES r ON DELETE RESTRICT DEFERRABLE, ADD FOREIGN KEY (c) REFERENCES r ON DELETE CASCADE,
    ADD FOREIGN KEY (d, e) REFERENCES r (id, n), ADD FOREIGN KEY (f, n) REFERENCES r (id, n), ADD FOREIGN KEY (g, e) REFERENCES r (id, n);
-- gets through: DELETE FROM r
-- gets through: INSERT INTO t (d) VALUES (9)
-- gets through: INSERT INTO t (g) VALUES (9)
-- stopped: INSERT INTO t (f) VALUES (9)
-- expect: breach lost_promise app.loose
-- expect: breach lost_promise app.refusing
-- expect: breach lost_promise app.whole
-- expect: gap changed_promise app.nulling
-- fixable
-- remains: gap changed_promise app.nulling

-- case: foreign_key_whose_target_is_dropped_has_no_fix
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (r int CONSTRAINT to_r REFERENCES r);
-- snapshot
DROP TABLE r CASCADE;
-- gets through: INSERT INTO t VALUES (1)
-- expect: breach lost_promise app.to_r
-- expect: gap changed_promise app.r
-- holds: SELECT count(fix) = 0 FROM promise_guard.compare((TABLE lab.before))

-- case: conditions_that_stand_in_for_each_other
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE TABLE t (a int NOT NULL, b int CHECK (b IS NOT NULL), c int NOT NULL CHECK (c > 0), d positive, e int CHECK (e BETWEEN 1 AND 9), s varchar(9) CHECK (s IN ('a', 'b')));
-- snapshot
ALTER TABLE t ALTER a DROP NOT NULL, ADD CHECK (a IS NOT NULL), ALTER b SET NOT NULL, DROP CONSTRAINT t_b_check, DROP CONSTRAINT t_c_check, DROP CONSTRAINT t_e_check, DROP CONSTRAINT t_s_check;
ALTER TABLE t ALTER c TYPE positive, ALTER c DROP NOT NULL, ALTER d TYPE int, ALTER d SET NOT NULL, ADD CHECK (d > 1), ADD CHECK (e >= 1), ADD CHECK (e <= 5), ADD CHECK (s IN ('b'));
-- stopped: INSERT INTO t VALUES (1, 1, NULL, 2, 1, 'b')

-- case: varchar_becomes_text
CREATE TABLE t (s varchar(9) CHECK (s IN ('a', 'b')) CHECK (length(s) > 0)); CREATE UNIQUE INDEX ON t (lower(s)) WHERE s <> '';
-- snapshot
ALTER TABLE t ALTER s TYPE text;
-- stopped: INSERT INTO t VALUES ('c')

-- case: check_gives_way_to_an_enum
CREATE TABLE t (s text CONSTRAINT known CHECK (s IN ('a', 'b'))); CREATE TYPE letter AS ENUM ('a', 'b');
-- snapshot
ALTER TABLE t DROP CONSTRAINT known, ALTER s TYPE letter USING s::letter;
-- expect: gap changed_promise app.known

-- case: new_promises_that_have_nothing_to_do_with_the_lost
CREATE TABLE log (a int); CREATE TABLE t (a int, b int, CONSTRAINT both_positive CHECK (a > 0 AND b > 0)); INSERT INTO t VALUES (1, 1);
CREATE FUNCTION frozen() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'frozen'; END $$; CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER frozen BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION frozen(); CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING;
-- snapshot
DROP FUNCTION frozen CASCADE; DROP RULE keep ON t; ALTER TABLE t DROP b, ADD c int CHECK (c > 0);
CREATE TRIGGER touched AFTER UPDATE ON t EXECUTE FUNCTION touch(); CREATE RULE audit AS ON DELETE TO t DO ALSO INSERT INTO log VALUES (old.a);
-- gets through: UPDATE t SET a = -1
-- expect: breach lost_promise app.both_positive
-- expect: breach lost_promise app.frozen
-- expect: breach lost_promise app.keep
-- holds: SELECT string_agg(fix, '') = 'CREATE RULE keep AS ON DELETE TO app.t DO INSTEAD NOTHING;' FROM promise_guard.compare((TABLE lab.before))

-- case: trigger_whose_fix_would_fire_twice_has_none
CREATE TABLE t (a int, b int); CREATE TRIGGER x BEFORE INSERT OR UPDATE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- snapshot
DROP TRIGGER x ON t; CREATE TRIGGER x BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse(); CREATE TRIGGER y BEFORE UPDATE OF b ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- expect: breach lost_promise app.x
-- holds: SELECT count(fix) = 0 FROM promise_guard.compare((TABLE lab.before))

-- case: policies_guard_rows_whatever_becomes_of_their_columns
CALL lab.protect(); CALL lab.protect('u'); CALL lab.protect('v'); GRANT SELECT ON t, u, v TO app; ALTER POLICY own ON v TO reader;
ALTER POLICY own ON u USING (true); CREATE POLICY fence ON u AS RESTRICTIVE USING (tenant = current_user);
-- snapshot
ALTER TABLE t RENAME tenant TO holder; ALTER POLICY own ON t USING (true); ALTER TABLE u DROP tenant CASCADE; ALTER POLICY own ON v TO app USING (true);
-- gets through as app: SELECT FROM t, u, v OFFSET 7
-- expect: breach lost_promise app.fence
-- expect: breach lost_promise app.own
-- expect: breach lost_promise app.own

-- case: policy_asks_who_calls_only_once
CREATE FUNCTION me() RETURNS text LANGUAGE sql STABLE AS 'SELECT current_user::text'; CALL lab.protect(); ALTER POLICY own ON t USING (tenant = me() OR me()::name = 'x');
-- snapshot
ALTER POLICY own ON t USING (tenant = (SELECT me()) OR (SELECT me())::name = 'x');

-- case: child_leaves_its_parent_and_then_its_check
CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0)); CREATE TABLE child () INHERITS (t); CREATE UNIQUE INDEX only_one ON t ((true));
-- snapshot
ALTER TABLE child NO INHERIT t; ALTER TABLE child DROP CONSTRAINT positive; DROP INDEX only_one;
-- gets through: INSERT INTO child VALUES (0)
-- expect: breach lost_promise app.only_one
-- expect: breach lost_promise app.positive
-- fixable

-- case: checks_that_became_true_or_local
CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0)); CREATE TABLE p (a int CONSTRAINT small CHECK (a < 9)); CREATE TABLE child () INHERITS (p);
-- snapshot
ALTER TABLE t DROP CONSTRAINT positive, ADD CONSTRAINT positive CHECK (a > 0 OR true); ALTER TABLE p DROP CONSTRAINT small; ALTER TABLE p ADD CONSTRAINT small CHECK (a < 9) NO INHERIT;
-- gets through: INSERT INTO t VALUES (0)
-- gets through: INSERT INTO child VALUES (9)
-- expect: breach lost_promise app.positive
-- expect: breach lost_promise app.small
-- fixable

-- case: domain_loses_its_promises
CREATE DOMAIN positive AS int NOT NULL CONSTRAINT above CHECK (VALUE > 0); CREATE TABLE t (a positive, b positive);
-- snapshot
ALTER DOMAIN positive DROP CONSTRAINT above; ALTER DOMAIN positive DROP NOT NULL;
-- gets through: INSERT INTO t VALUES (0, 1)
-- gets through: INSERT INTO t VALUES (1, NULL)
-- expect: breach lost_promise app.above
-- expect: breach lost_promise app.positive
-- fixable

-- case: column_leaves_its_domain
CREATE DOMAIN positive AS int CHECK (VALUE > 0); CREATE DOMAIN cents AS positive; CREATE DOMAIN label AS text; CREATE TABLE t (a cents, b label);
-- snapshot
ALTER TABLE t ALTER a TYPE int, ALTER b TYPE text;
-- gets through: INSERT INTO t VALUES (0)
-- expect: breach lost_promise app.t.a

-- case: triggers_that_fire_less
CREATE TABLE t (a int, b int); CREATE TABLE u (a int); CREATE TABLE v (a int); INSERT INTO t VALUES (1, 1); INSERT INTO u VALUES (1); INSERT INTO v VALUES (1);
CREATE FUNCTION allow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN OLD; END';
CREATE TRIGGER events BEFORE INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse('it''s'); CREATE TRIGGER columns AFTER UPDATE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE CONSTRAINT TRIGGER partial AFTER DELETE ON u DEFERRABLE FOR EACH ROW EXECUTE FUNCTION lab.refuse(); ALTER TABLE u ENABLE ALWAYS TRIGGER partial;
CREATE TRIGGER other AFTER DELETE ON v REFERENCING OLD TABLE gone EXECUTE FUNCTION lab.refuse();
-- snapshot
DROP TRIGGER events ON t; DROP TRIGGER columns ON t; DROP TRIGGER partial ON u; DROP TRIGGER other ON v;
CREATE TRIGGER events BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse('it''s'); CREATE TRIGGER columns AFTER UPDATE OF a ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TRIGGER partial AFTER DELETE ON u FOR EACH ROW WHEN (old.a > 1) EXECUTE FUNCTION lab.refuse(); CREATE TRIGGER other AFTER DELETE ON v EXECUTE FUNCTION allow();
-- gets through: DELETE FROM t
-- gets through: UPDATE t SET b = 2
-- gets through: DELETE FROM u
-- gets through: DELETE FROM v
-- expect: breach lost_promise app.columns
-- expect: breach lost_promise app.events
-- expect: breach lost_promise app.other
-- expect: breach lost_promise app.partial
-- fixable

-- case: trigger_split_in_two_and_a_renamed_function
CREATE TABLE t (a int); CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TRIGGER frozen BEFORE INSERT OR UPDATE OF a ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse(); CREATE TRIGGER noted AFTER DELETE ON t EXECUTE FUNCTION note();
-- snapshot
DROP TRIGGER frozen ON t; ALTER FUNCTION note RENAME TO record;
CREATE TRIGGER one BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse(); CREATE TRIGGER two BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- expect: gap changed_promise app.noted

-- case: rules_dropped
CREATE TABLE log (a int); CREATE TABLE t (a int); INSERT INTO t VALUES (1); CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING;
CREATE RULE noted AS ON UPDATE TO t WHERE new.a > 0 DO ALSO (INSERT INTO log VALUES (old.a); UPDATE log SET a = new.a WHERE log.a = old.a); CREATE RULE told AS ON INSERT TO t DO NOTIFY t;
-- snapshot
DROP RULE keep ON t; DROP RULE noted ON t; DROP RULE told ON t;
-- gets through: DELETE FROM t
-- expect: breach lost_promise app.keep
-- expect: breach lost_promise app.noted
-- expect: breach lost_promise app.told
-- fixable

-- case: event_trigger_sees_fewer_commands
CREATE TABLE t (a int); CREATE EVENT TRIGGER no_views ON ddl_command_start WHEN TAG IN ('CREATE VIEW', 'CREATE SEQUENCE') EXECUTE FUNCTION lab.refuse_ddl();
-- snapshot
DROP EVENT TRIGGER no_views; CREATE EVENT TRIGGER no_views ON ddl_command_start WHEN TAG IN ('CREATE SEQUENCE') EXECUTE FUNCTION lab.refuse_ddl();
-- gets through: CREATE VIEW v AS SELECT
-- expect: breach lost_promise no_views
-- fixable

-- case: protected_table_swapped_for_a_copy
CALL lab.protect(); CREATE TABLE members (name text); GRANT SELECT ON members TO app;
CREATE POLICY fence ON t AS RESTRICTIVE FOR UPDATE TO app USING (EXISTS (SELECT FROM members m WHERE m.name = t.tenant));
-- snapshot
CREATE TABLE copy (LIKE t INCLUDING ALL); INSERT INTO copy TABLE t; DROP TABLE t; ALTER TABLE copy RENAME TO t; GRANT ALL ON t TO app;
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- allowed as app: SELECT FROM t WHERE tenant = 'app'
-- expect: breach lost_promise app.fence
-- expect: breach lost_promise app.t
-- fixable

-- case: policy_whose_other_table_lost_a_column_has_no_fix
CALL lab.protect(); CREATE TABLE members (tenant text, name text); CREATE POLICY fence ON t AS RESTRICTIVE USING (tenant IN (SELECT m.tenant FROM members m));
-- snapshot
ALTER TABLE members DROP tenant CASCADE;
-- expect: breach lost_promise app.fence
-- holds: SELECT count(fix) = 0 FROM promise_guard.compare((TABLE lab.before))

-- case: force_switched_off
CALL lab.protect(); ALTER TABLE t OWNER TO app;
-- snapshot
ALTER TABLE t NO FORCE ROW LEVEL SECURITY;
-- gets through as app: SELECT FROM t WHERE tenant = 'other'
-- expect: breach lost_promise app.t
-- fixable

-- case: policies_that_narrow_or_move
CALL lab.protect(); CALL lab.protect('u'); CALL lab.protect('v'); CALL lab.protect('w'); CREATE POLICY fence ON w AS RESTRICTIVE USING (note IS NULL);
-- snapshot
DROP POLICY own ON t; DROP POLICY own ON u; CREATE POLICY reads ON u FOR SELECT TO app USING (tenant = current_user AND note IS NULL);
CREATE POLICY writes ON u FOR INSERT WITH CHECK (tenant = current_user); ALTER POLICY own ON v USING (true);
CREATE POLICY fence ON v AS RESTRICTIVE USING (tenant = current_user); DROP POLICY fence ON w; ALTER POLICY own ON w USING (note IS NULL AND tenant = current_user);

-- case: policies_that_widen
CALL lab.protect(); CALL lab.protect('u'); CALL lab.protect('v'); CALL lab.protect('w'); ALTER POLICY own ON t TO reader; GRANT ALL ON t, u, v, w TO app;
CREATE POLICY fence ON w AS RESTRICTIVE USING (note IS NOT NULL);
-- snapshot
ALTER POLICY own ON t TO PUBLIC; ALTER POLICY own ON u WITH CHECK (true); ALTER POLICY own ON v USING (tenant = session_user); ALTER POLICY fence ON w TO reader;
-- gets through as app: SELECT FROM t
-- gets through as app: INSERT INTO u VALUES ('other')
-- gets through as app: SELECT FROM w
-- expect: breach lost_promise app.fence
-- expect: breach lost_promise app.own
-- expect: breach lost_promise app.own
-- expect: gap changed_promise app.own
-- fixable
-- remains: gap changed_promise app.own

-- case: view_replaced_without_its_options
-- since: 15
CALL lab.protect(); CREATE VIEW v WITH (security_invoker, security_barrier) AS SELECT * FROM t WHERE note IS NULL WITH CHECK OPTION; GRANT ALL ON t, v TO app;
-- snapshot
CREATE OR REPLACE VIEW v AS SELECT * FROM t WHERE note IS NULL;
-- gets through as app: SELECT FROM v WHERE tenant = 'other'
-- gets through as app: INSERT INTO v VALUES ('app', 'hidden')
-- expect: breach lost_promise app.v
-- fixable

-- case: still_stated_but_broken_is_the_scans_finding
CALL lab.protect(); ALTER TABLE t ADD CONSTRAINT named CHECK (tenant <> ''); CREATE TRIGGER frozen BEFORE DELETE ON t EXECUTE FUNCTION lab.refuse(); ALTER TABLE t ENABLE ALWAYS TRIGGER frozen;
-- snapshot
ALTER TABLE t DISABLE ROW LEVEL SECURITY, DISABLE TRIGGER frozen, DROP CONSTRAINT named, ADD CHECK (tenant <> '') NOT VALID;
-- holds: SELECT count(*) = 3 FROM promise_breaks

-- case: broken_before_and_missing_now
CREATE TABLE t (a int); INSERT INTO t VALUES (1), (1);
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY one_a ON t (a)
-- snapshot
DROP INDEX one_a;
-- expect: breach lost_promise app.one_a
-- fixable: TRUNCATE t

-- case: partitions_come_and_go_and_their_root_loses_its_promises
CREATE TABLE r (id int PRIMARY KEY); CREATE TABLE t (id int CONSTRAINT t_key PRIMARY KEY, r int CONSTRAINT to_r REFERENCES r, n int NOT NULL CONSTRAINT positive CHECK (n > 0)) PARTITION BY LIST (id);
CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1); CREATE TABLE t2 PARTITION OF t (CONSTRAINT own UNIQUE (n)) FOR VALUES IN (2); CREATE TABLE t3 PARTITION OF t (UNIQUE (n)) FOR VALUES IN (3);
CREATE TABLE t5 PARTITION OF t FOR VALUES IN (5);
-- snapshot
DROP TABLE t3; ALTER TABLE t DETACH PARTITION t5; CREATE TABLE t4 PARTITION OF t FOR VALUES IN (4);
ALTER TABLE t DROP CONSTRAINT t_key, DROP CONSTRAINT to_r, DROP CONSTRAINT positive, ALTER n DROP NOT NULL; ALTER TABLE t2 DROP CONSTRAINT own;
-- gets through: INSERT INTO t VALUES (1, 9, NULL), (1, 9, 0)
-- expect: breach lost_promise app.own
-- expect: breach lost_promise app.positive
-- expect: breach lost_promise app.t.n
-- expect: breach lost_promise app.t_key
-- expect: breach lost_promise app.to_r
-- fixable

-- case: table_becomes_a_partition_under_its_own_name
CREATE TABLE t (id int PRIMARY KEY, n int CONSTRAINT positive CHECK (n > 0), mail text CONSTRAINT one_mail UNIQUE); INSERT INTO t VALUES (1, 1, 'a');
-- snapshot
ALTER TABLE t RENAME TO t_old; CREATE TABLE t (id int PRIMARY KEY, n int, mail text, UNIQUE (id, mail)) PARTITION BY RANGE (id);
ALTER TABLE t ATTACH PARTITION t_old FOR VALUES FROM (0) TO (9); CREATE TABLE t_new PARTITION OF t (CHECK (n > 0)) DEFAULT;
-- gets through: INSERT INTO t VALUES (10, 1, 'a')
-- expect: breach lost_promise app.one_mail
-- expect: gap changed_promise app.positive

-- case: names_and_constants_stay_text
CREATE TABLE "a""
b\" (json int CONSTRAINT "x; DROP" CHECK (json > 0), "é c" text CONSTRAINT "--" CHECK ("é c" !~ E'\\d\n''$$'), CONSTRAINT "K" UNIQUE (json, "é c"));
-- snapshot
DO $$ BEGIN EXECUTE pg_catalog.format('ALTER TABLE %I DROP CONSTRAINT "x; DROP", DROP CONSTRAINT "--", DROP CONSTRAINT "K"', E'a"\nb\\'); END $$;
-- expect: breach lost_promise app."--"
-- expect: breach lost_promise app."K"
-- expect: breach lost_promise app."x; DROP"
-- fixable

-- case: a_waiver_made_ahead_hides_only_its_own_loss
CREATE TABLE t (a int CONSTRAINT k UNIQUE, b int CONSTRAINT l UNIQUE);
-- snapshot
SELECT promise_guard.waive('lost_promise', 'App.K', 'meant'); ALTER TABLE t DROP CONSTRAINT k, DROP CONSTRAINT l;
-- expect: breach lost_promise app.l
-- fails 22023: SELECT promise_guard.compare('{"a": 1}')
-- fails 22023: SELECT promise_guard.compare('{"format": 2}')
-- fails 22004: SELECT promise_guard.compare(NULL)
-- fails 3F000: SELECT promise_guard.snapshot('nowhere')

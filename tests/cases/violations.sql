-- case: duplicates_under_a_dead_partial_expression_index
CREATE TABLE t (a int, b int); INSERT INTO t VALUES (5, 1), (5, 1), (4, 1), (0, 1), (0, 1), (5, NULL), (5, NULL);
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY t_key ON t ((10 / a), b) WHERE a <> 0
-- holds: SELECT (object, relation, violations, sample, error) IS NOT DISTINCT FROM ('app.t_key', 'app.t', 3, '[{"b": 1, "(10 / a)": 2}]', NULL) FROM promise_guard.find_violations()
-- expect: breach invalid_unique_index app.t_key
-- fixable: SELECT format('DELETE FROM t WHERE ctid IN (SELECT ctid FROM (%s) q)', query) FROM promise_guard.find_violations() \gexec
-- after: SELECT count(*) = 4 FROM t

-- case: duplicates_that_a_valid_index_hides
CREATE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1; END';
CREATE TABLE t (a text); CREATE UNIQUE INDEX t_key ON t (fold(a)); INSERT INTO t VALUES ('A'), ('B'), ('a'), ('b'), ('c');
CREATE OR REPLACE FUNCTION fold(text) RETURNS text IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN lower($1); END';
-- fails 23505: REINDEX INDEX t_key
-- holds: SET enable_seqscan = off; SELECT violations = 4 FROM promise_guard.find_violations('app', true)
-- holds: SET enable_seqscan = off; SET enable_sort = off; SELECT format('SELECT count(*) = 4 FROM (%s) q', query) FROM promise_guard.find_violations('app', true) \gexec

-- case: orphans_that_only_p_all_sees
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r CONSTRAINT small CHECK (a < 9));
ALTER TABLE t DISABLE TRIGGER ALL; INSERT INTO t VALUES (7), (7), (8), (NULL); ALTER TABLE t ENABLE TRIGGER ALL;
ALTER TABLE t VALIDATE CONSTRAINT fk;
-- holds: SELECT count(*) = 0 FROM promise_guard.find_violations()
-- holds: SELECT jsonb_object_agg(object, sample || to_jsonb(violations)) = '{"app.fk": [{"a": 7}, {"a": 8}, 3], "app.r_pkey": [0], "app.small": [0]}' FROM promise_guard.find_violations(p_all => true)

-- case: partitions_are_examined_once_and_from_any_schema
CREATE SCHEMA far; CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a); CREATE TABLE r1 PARTITION OF r DEFAULT;
CREATE TABLE p (k int, a int CONSTRAINT fk REFERENCES r CONSTRAINT small CHECK (a < 9), UNIQUE (k) DEFERRABLE) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE far.p2 PARTITION OF p FOR VALUES IN (2);
INSERT INTO r VALUES (1); SET session_replication_role = replica; INSERT INTO p VALUES (1, 7), (2, 1), (2, 8);
-- holds: SELECT jsonb_object_agg(object, violations) = '{"app.fk": 2, "app.p_k_key": 2, "app.r_pkey": 0, "app.small": 0}' AND count(*) = 4 FROM promise_guard.find_violations(p_all => true)
-- holds: SELECT jsonb_object_agg(object, violations) = '{"far.fk": 1, "far.p2_k_key": 2, "far.small": 0}' FROM promise_guard.find_violations('far', true)

-- case: rows_that_fail_a_domain
CREATE DOMAIN amount AS int; CREATE DOMAIN price AS amount; CREATE DOMAIN unused AS text;
CREATE TABLE t (a amount, b price, value int); CREATE TABLE u (list amount[]);
INSERT INTO t VALUES (-1, -1, 1), (1, -2, 1), (1, 1, -1), (NULL, NULL, -1);
ALTER DOMAIN amount ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
ALTER DOMAIN unused ADD CONSTRAINT short CHECK (length(VALUE) < 3) NOT VALID;
-- holds: SELECT jsonb_object_agg(object, violations) = '{"app.positive": 2, "app.short": 0}' FROM promise_guard.find_violations()
ALTER DOMAIN amount DROP CONSTRAINT positive; INSERT INTO u VALUES ('{1,-3}'), ('{1}');
ALTER DOMAIN amount ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
-- holds: SELECT format('SELECT count(*) = 3 AND %s = 3 FROM (%s) q', violations, query) FROM promise_guard.find_violations() WHERE object = 'app.positive' \gexec
CREATE TYPE pair AS (a amount); CREATE TABLE v (p pair);
-- holds: SELECT violations IS NULL AND error LIKE '%app.v.p' FROM promise_guard.find_violations() WHERE object = 'app.positive'
-- expect: gap not_valid_domain_constraint app.positive
-- expect: gap not_valid_domain_constraint app.short

-- case: nulls_in_an_inheritance_child
-- until: 17
CREATE TABLE t (a int NOT NULL); CREATE TABLE t1 () INHERITS (t); ALTER TABLE t1 ALTER a DROP NOT NULL;
INSERT INTO t1 VALUES (NULL), (1);
-- holds: SELECT (object, violations) = ('app.t.a', 1) FROM promise_guard.find_violations()
-- expect: breach uninherited_constraint app.t.a

-- case: rows_under_constraints_of_18
-- since: 18
CREATE TYPE pair AS (x int, y int);
CREATE TABLE t (a pair, b int CONSTRAINT positive CHECK (b > 0) NOT ENFORCED); INSERT INTO t VALUES (NULL, 1), ('(,)', -1), ('(1,)', -2);
ALTER TABLE t ADD CONSTRAINT required NOT NULL a NOT VALID;
-- holds: SELECT jsonb_object_agg(object, violations) = '{"app.positive": 2, "app.required": 1}' FROM promise_guard.find_violations()
-- expect: breach not_enforced_constraint app.positive
-- expect: gap not_valid_constraint app.required

-- case: duplicates_across_inheritance_tables
CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE t1 (PRIMARY KEY (a)) INHERITS (t); INSERT INTO t VALUES (1); INSERT INTO t1 VALUES (1), (2);
-- holds: SELECT violations = 2 FROM promise_guard.find_violations()
-- expect: gap uninherited_constraint app.t_pkey

-- case: a_locked_table_does_not_stop_the_rest
CREATE TABLE t (a int); CREATE TABLE u (a int); INSERT INTO u VALUES (0);
ALTER TABLE t ADD CONSTRAINT a CHECK (a > 0) NOT VALID; ALTER TABLE u ADD CONSTRAINT b CHECK (a > 0) NOT VALID;
-- meanwhile: BEGIN; LOCK t;
-- holds: SELECT array_agg(coalesce(violations::text, error)) = '{canceling statement due to lock timeout,1}' FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.a
-- expect: gap not_valid_constraint app.b

-- case: awkward_names_in_a_search
CREATE TABLE "a""b; {x}" ("k0" int, U&"it's\000A-- since 99" text, "%s" int CONSTRAINT "c'" CHECK ("%s" IS NULL));
INSERT INTO "a""b; {x}" VALUES (1, 'x'), (1, 'x');
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY "k""" ON "a""b; {x}" (U&"it's\000A-- since 99", k0)
-- holds: SELECT array_agg(violations) = '{0,2}' FROM promise_guard.find_violations('app', true)
-- holds: SELECT format('SELECT count(*) = 2 FROM (%s) q', query) FROM promise_guard.find_violations() \gexec
-- expect: breach invalid_unique_index app."k"""

-- case: duplicates_outside_a_partial_index_that_should_hold_them
CREATE FUNCTION live(int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 = 1; END';
CREATE TABLE t (a int, state int); INSERT INTO t VALUES (0, 1), (0, 2); CREATE UNIQUE INDEX t_key ON t (a) WHERE live(state);
CREATE OR REPLACE FUNCTION live(int) RETURNS boolean IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN $1 >= 1; END';
-- holds: SET enable_seqscan = off; SELECT format('SELECT count(*) = 2 AND %s = 2 FROM (%s) q', violations, query) FROM promise_guard.find_violations('app', true) \gexec

-- case: a_broken_key_does_not_taint_a_wider_one
-- The UPDATEs stand in for a corrupt index.
CREATE TABLE t (a int PRIMARY KEY, b int NOT NULL, UNIQUE (a, b));
UPDATE pg_index SET indisready = false WHERE indrelid = 't'::regclass;
INSERT INTO t VALUES (1, 1), (1, 2);
UPDATE pg_index SET indisready = true WHERE indrelid = 't'::regclass;
-- holds: SELECT jsonb_object_agg(object, violations) = '{"app.t_a_b_key": 0, "app.t_pkey": 2}' FROM promise_guard.find_violations('app', true)

-- case: domains_over_an_enum_and_types_in_a_closed_schema
CREATE SCHEMA closed; CREATE TYPE closed.mood AS ENUM ('sad', 'glad'); CREATE DOMAIN mood AS closed.mood; CREATE DOMAIN deep AS mood;
CREATE TABLE t (a mood, b deep); ALTER TABLE t OWNER TO app; INSERT INTO t VALUES ('sad', 'glad'), ('glad', 'sad'), ('glad', 'glad');
ALTER DOMAIN mood ADD CONSTRAINT cheerful CHECK (VALUE <> 'sad') NOT VALID;
-- holds: SELECT violations = 2 FROM promise_guard.find_violations() WHERE object = 'app.cheerful'
-- expect: gap not_valid_domain_constraint app.cheerful

-- case: nulls_in_a_foreign_table
CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
CREATE FOREIGN TABLE f (a int NOT NULL, b int NOT NULL) SERVER files OPTIONS (program 'echo 1,', format 'csv');
-- gets through: SELECT FROM f WHERE num_nulls(b) = 1
-- holds: SELECT string_agg(object || ' ' || violations, ', ') = 'app.f.a 0, app.f.b 1' FROM promise_guard.find_violations(p_all => true)
-- holds: SELECT quarantine IS NULL FROM promise_guard.examine('app.f.b')

-- case: samples_that_jsonb_cannot_hold
CREATE TABLE t (j json, long text);
INSERT INTO t VALUES ('{"a": "\u0000"}', ''), ('[1e999999]', ''), ('{"a": 1}', repeat('x', 50000));
ALTER TABLE t ADD CONSTRAINT c CHECK (j IS NULL AND long IS NULL) NOT VALID;
-- holds: SELECT violations = 3 AND sample @> '[{"j": {"a": 1}}, {"j": "[1e999999]"}]' AND length(sample::text) < 11000 FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.c

-- case: functions_that_find_operators_by_the_path
CREATE EXTENSION citext SCHEMA public; CREATE TABLE taken (name citext); INSERT INTO taken VALUES ('admin');
CREATE FUNCTION is_free(text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS $$ BEGIN RETURN NOT EXISTS (SELECT FROM app.taken WHERE name = 'ADMIN'); END $$;
CREATE FUNCTION outer_one(text) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT app.is_free($1)';
CREATE FUNCTION own_path(citext) RETURNS bool IMMUTABLE LANGUAGE sql SET search_path = public AS $$ SELECT $1 <> 'admin' $$;
CREATE FUNCTION plain(text) RETURNS bool IMMUTABLE LANGUAGE sql AS $$ SELECT $1 <> 'Admin' $$;
CREATE TABLE t (n int, login citext); INSERT INTO t VALUES (1, 'Admin');
ALTER TABLE t ADD CONSTRAINT a CHECK (outer_one(login)) NOT VALID, ADD CONSTRAINT b CHECK (own_path(login)) NOT VALID,
    ADD CONSTRAINT c CHECK (plain(login)) NOT VALID, ADD CONSTRAINT d CHECK ((n, login) > (1, 'a')) NOT VALID,
    ADD CONSTRAINT e CHECK (strpos(login, 'DM') = 0) NOT VALID;
-- fails 23514: ALTER TABLE t VALIDATE CONSTRAINT a
-- holds: SELECT array_agg(violations ORDER BY object)::text = '{NULL,1,1,NULL,1}' AND count(error) = 2 FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.a
-- expect: gap not_valid_constraint app.b
-- expect: gap not_valid_constraint app.c
-- expect: gap not_valid_constraint app.d
-- expect: gap not_valid_constraint app.e

-- case: quarantine_takes_only_the_offenders_of_each_partition
-- The sound row of one partition has the address of the orphan in the other.
CREATE TABLE r (id int PRIMARY KEY); INSERT INTO r VALUES (1);
CREATE TABLE p (k int, ref int CONSTRAINT "$fix$ $rows$" REFERENCES r, "twice %s" int GENERATED ALWAYS AS (k * 2) STORED) PARTITION BY LIST (k);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3);
CREATE TABLE quarantine_p (); ALTER TABLE p ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO app;
SET session_replication_role = replica; INSERT INTO p VALUES (1, 1), (2, 7), (3, 8); RESET session_replication_role;
SELECT quarantine FROM promise_guard.examine('app."$fix$ $rows$"') \gexec
-- holds: SELECT array_agg(p::text) = '{"(1,1,2)"}' FROM p
-- holds: SELECT array_agg(q::text ORDER BY k) = '{"(2,7,4)","(3,8,6)"}' FROM quarantine2_p q
-- stopped as app: SELECT FROM quarantine2_p
-- expect: gap unenforced_rls app.quarantine2_p

-- case: quarantine_keeps_a_childs_own_columns_and_one_of_each_duplicate
CREATE TABLE t (id int PRIMARY KEY); CREATE TABLE wide (note text) INHERITS (t); CREATE TABLE same () INHERITS (t);
INSERT INTO t VALUES (1); INSERT INTO wide VALUES (1, 'kept whole'), (2, 'first'); INSERT INTO same VALUES (2), (3);
SELECT quarantine FROM promise_guard.examine('app.t_pkey') \gexec
-- holds: SELECT array_agg(id ORDER BY id) = '{1,2,3}' FROM t
-- holds: SELECT (SELECT note FROM quarantine_wide) = 'kept whole' AND (TABLE quarantine_t) = 2
-- expect: breach uninherited_constraint app.t_pkey
-- fixable
-- remains: gap uninherited_constraint app.t_pkey

-- case: quarantine_lets_a_domain_be_validated
CREATE DOMAIN qty AS int; CREATE DOMAIN small AS qty; CREATE TABLE t (q qty); CREATE TABLE u (s small, all_of qty[]);
INSERT INTO t VALUES (-1), (1); INSERT INTO u VALUES (1, '{1,-1}'), (-2, '{}');
ALTER DOMAIN qty ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
SELECT quarantine FROM promise_guard.examine('app.positive') \gexec
DROP TABLE u;
-- holds: SELECT (TABLE quarantine_t) = -1 AND (SELECT array_agg(q::text ORDER BY s) FROM quarantine_u q) = ARRAY['(-2,{})', '(1,"{1,-1}")']
-- expect: gap not_valid_domain_constraint app.positive
-- fixable

-- case: no_quarantine_where_it_could_change_other_rows
CREATE TABLE a (id int PRIMARY KEY); CREATE TABLE below (a int REFERENCES a ON DELETE CASCADE);
CREATE TABLE b (id int); CREATE TRIGGER audit AFTER DELETE ON b EXECUTE FUNCTION lab.refuse();
CREATE TABLE c (id int); CREATE RULE soft AS ON DELETE TO c DO INSTEAD NOTHING;
CREATE TABLE d (id int PRIMARY KEY); CREATE TABLE late (d int);
SELECT format('INSERT INTO %s VALUES (-1); ALTER TABLE %1$s ADD CONSTRAINT positive CHECK (id > 0) NOT VALID', t) FROM unnest('{a,b,c,d}'::text[]) t \gexec
-- holds: SELECT array_agg(relation) = '{app.d}' FROM unnest('{a,b,c,d}'::text[]) t, promise_guard.examine('app.positive', 'app.' || t) WHERE quarantine IS NOT NULL
CREATE TABLE saved AS SELECT quarantine FROM promise_guard.examine('app.positive', 'app.d');
INSERT INTO late VALUES (-1); ALTER TABLE late ADD FOREIGN KEY (d) REFERENCES d ON DELETE SET NULL;
-- fails 55000: TABLE saved \gexec
ALTER TABLE late DROP CONSTRAINT late_d_fkey; CREATE PUBLICATION everything FOR ALL TABLES;
-- fails 55000: TABLE saved \gexec
-- holds: SELECT quarantine IS NULL AND violations = 1 AND (TABLE late) = -1 FROM promise_guard.examine('app.positive', 'app.d')
-- expect: gap not_valid_constraint app.positive
-- expect: gap not_valid_constraint app.positive
-- expect: gap not_valid_constraint app.positive
-- expect: gap not_valid_constraint app.positive

-- case: functions_that_would_answer_otherwise_on_a_pinned_path
-- One catches the error of a name that is not found, one gets a built-in operator and one a built-in function.
CREATE EXTENSION ltree SCHEMA public; CREATE FUNCTION length(varchar) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 0';
CREATE FUNCTION is_path(s text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM s::ltree; RETURN true; EXCEPTION WHEN others THEN RETURN false; END';
CREATE FUNCTION is_json(s text) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN PERFORM s::json; RETURN true; EXCEPTION WHEN others THEN RETURN false; END';
CREATE FUNCTION joined(p ltree, s text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT (p || s)::text';
CREATE FUNCTION is_short(s varchar) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT length(s) = 0';
CREATE TABLE t (up ltree, name text); INSERT INTO t VALUES ('a', 'bc');
ALTER TABLE t ADD CONSTRAINT a CHECK (is_path(name)), ADD CONSTRAINT b CHECK (joined(up, name) = 'a.bc'), ADD CONSTRAINT c CHECK (is_short(name)),
    ADD CONSTRAINT d CHECK (is_json(name)) NOT VALID;
-- holds: SELECT array_agg(violations ORDER BY object)::text = '{NULL,NULL,NULL,1}' FROM promise_guard.find_violations(p_all => true)
-- expect: gap not_valid_constraint app.d

-- case: query_means_the_same_on_any_path_and_interval_style
CREATE EXTENSION citext SCHEMA public; CREATE TABLE t (a citext, b citext, i interval); INSERT INTO t VALUES ('a', 'A', '-1 day -1 hour'), ('a', 'a', '0');
SET search_path = ''; ALTER TABLE app.t ADD CONSTRAINT c CHECK (CASE a WHEN b THEN false ELSE i >= '-1 day -2 hours' END) NOT VALID;
SET IntervalStyle = sql_standard; CREATE TABLE app.saved AS SELECT query FROM promise_guard.find_violations(); RESET ALL;
SELECT format('CREATE TABLE listed AS SELECT b FROM (%s) q', query) FROM saved \gexec
-- holds: SELECT array_agg(b::text) = '{a}' FROM listed
-- expect: gap not_valid_constraint app.c

-- case: quarantine_makes_no_orphan_and_trusts_no_old_snapshot
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int CONSTRAINT fk REFERENCES p); INSERT INTO p VALUES (-1), (-2); INSERT INTO c VALUES (-1);
ALTER TABLE p ADD CONSTRAINT positive CHECK (id > 0) NOT VALID, DISABLE TRIGGER ALL;
-- fails 23503: SELECT quarantine FROM promise_guard.examine('app.positive') \gexec
DELETE FROM c;
-- fails 55000: BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT quarantine FROM promise_guard.examine('app.positive') \gexec
SELECT quarantine FROM promise_guard.examine('app.positive') \gexec
-- holds: SELECT count(*) = 2 FROM quarantine_p
-- expect: breach disabled_fk_trigger app.fk
-- expect: gap not_valid_constraint app.positive

-- case: quarantine_keeps_the_lowest_primary_key_of_overlapping_rows
CREATE EXTENSION citext;
CREATE TABLE t (site int, name citext, during int4range, PRIMARY KEY (site, name), CONSTRAINT apart EXCLUDE USING gist (during WITH &&) DEFERRABLE);
SET session_replication_role = replica;
INSERT INTO t VALUES (2, 'a', '[1,5)'), (1, 'B', '[2,6)'), (1, 'a', '[3,7)'), (3, 'a', '[8,9)');
RESET session_replication_role;
SELECT quarantine FROM promise_guard.examine('app.apart') \gexec
-- holds: SELECT string_agg(site || name, ' ' ORDER BY site) = '1a 3a' FROM t

-- case: quarantine_keeps_the_lowest_primary_key_where_only_the_partitions_have_one
CREATE TABLE t (site int, name text, id int, "Serial" int, CONSTRAINT once UNIQUE (site, name) DEFERRABLE) PARTITION BY LIST (site);
CREATE TABLE t1 PARTITION OF t (PRIMARY KEY (id)) FOR VALUES IN (1);
CREATE TABLE "t, 2" PARTITION OF t FOR VALUES IN (2);
SET session_replication_role = replica;
INSERT INTO t VALUES (1, 'a', 2, 1), (1, 'a', 1, 2);
RESET session_replication_role;
SELECT quarantine FROM promise_guard.examine('app.once') \gexec
-- holds: SELECT array_agg(id) = '{1}' FROM t
ALTER TABLE "t, 2" ADD PRIMARY KEY ("Serial");
SET session_replication_role = replica;
INSERT INTO t VALUES (1, 'b', 4, 3), (1, 'b', 3, 4), (2, 'a', 5, 6), (2, 'a', 6, 5);
RESET session_replication_role;
SELECT quarantine FROM promise_guard.examine('app.once') \gexec
-- holds: SELECT array_agg(id ORDER BY id) = '{1,3,6}' FROM t

-- case: quarantine_goes_by_the_primary_key_of_children_if_the_parent_has_its_columns
CREATE TABLE t (name text CONSTRAINT once UNIQUE, id int);
CREATE TABLE c1 (PRIMARY KEY (id)) INHERITS (t);
CREATE TABLE c2 (PRIMARY KEY (id)) INHERITS (t);
CREATE TABLE c3 (own int PRIMARY KEY) INHERITS (t);
INSERT INTO c1 VALUES ('a', 2); INSERT INTO c2 VALUES ('a', 1); INSERT INTO c3 VALUES ('a', 3, 0);
SELECT quarantine FROM promise_guard.examine('app.once') \gexec
-- holds: SELECT array_agg(id) = '{1}' FROM t
-- expect: breach uninherited_constraint app.once

-- case: rows_under_another_access_method_are_not_examined
CREATE FUNCTION handler(internal) RETURNS table_am_handler LANGUAGE internal AS 'heap_tableam_handler';
CREATE ACCESS METHOD other TYPE TABLE HANDLER handler;
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int); INSERT INTO r VALUES (1); INSERT INTO t VALUES (1), (2);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
CREATE TABLE lab.kept AS SELECT quarantine FROM promise_guard.examine('app.fk');
DROP TABLE r CASCADE; CREATE TABLE r (a int) USING other;
-- fails 55000: TABLE lab.kept \gexec
ALTER TABLE r ADD CONSTRAINT positive CHECK (a > 0) NOT VALID;
-- holds: SELECT violations IS NULL AND quarantine IS NULL AND error = 'app.r is stored by access method other, which may hide rows' FROM promise_guard.examine('app.positive')
-- holds: SELECT count(*) = 2 FROM t
-- expect: gap not_valid_constraint app.positive

-- case: quarantine_stops_if_the_referenced_table_has_been_partitioned
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int); INSERT INTO r VALUES (1); INSERT INTO t VALUES (1), (2);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
CREATE TABLE lab.kept AS SELECT quarantine FROM promise_guard.examine('app.fk');
ALTER TABLE r RENAME TO r1; CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a); ALTER TABLE r ATTACH PARTITION r1 DEFAULT;
-- fails 55000: TABLE lab.kept \gexec
-- holds: SELECT count(*) = 2 FROM t
-- expect: gap not_valid_constraint app.fk

-- case: quarantine_leaves_a_childs_row_that_references_a_child_of_the_target
CREATE TABLE r (a int PRIMARY KEY, CHECK (a < 5) NO INHERIT); CREATE TABLE r1 (PRIMARY KEY (a)) INHERITS (r);
CREATE TABLE t (a int); CREATE TABLE t1 (FOREIGN KEY (a) REFERENCES r1) INHERITS (t); CREATE TABLE t2 () INHERITS (t);
INSERT INTO r VALUES (1); INSERT INTO r1 VALUES (2);
INSERT INTO t VALUES (1), (2); INSERT INTO t1 VALUES (2); INSERT INTO t2 VALUES (1), (2), (3);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
-- holds: SELECT violations = 2 FROM promise_guard.examine('app.fk')
SELECT quarantine FROM promise_guard.examine('app.fk') \gexec
ALTER TABLE t VALIDATE CONSTRAINT fk;
-- holds: SELECT string_agg(tableoid::regclass || ':' || a, ' ' ORDER BY tableoid, a) = 't:1 t1:2 t2:1 t2:2' FROM t
-- expect: breach uninherited_constraint app.fk
-- expect: gap uninherited_constraint app.r_pkey

-- case: a_saved_quarantine_stops_if_its_promise_has_changed
CREATE DOMAIN d AS int; CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int, b int, c d, e int);
INSERT INTO r VALUES (1); INSERT INTO t VALUES (1, 0, 0, 1), (2, 1, 1, 1);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID, ADD CONSTRAINT low CHECK (b > 0) NOT VALID;
ALTER DOMAIN d ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY t_key ON t (e)
CREATE TABLE lab.kept AS SELECT name, quarantine FROM unnest('{fk,low,positive,t_key}'::text[]) name, promise_guard.examine('app.' || name);
ALTER TABLE r RENAME TO old; CREATE TABLE r (a int PRIMARY KEY);
ALTER TABLE t DROP CONSTRAINT low, ADD CONSTRAINT low CHECK (b >= 0), ALTER c TYPE int;
DROP INDEX t_key; CREATE UNIQUE INDEX t_key ON t (e, a);
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'fk' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'low' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'positive' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 't_key' \gexec
-- holds: SELECT count(*) = 2 FROM t
DROP DOMAIN d;
-- expect: gap not_valid_constraint app.fk

-- case: a_saved_quarantine_stops_if_a_column_has_another_type_or_the_primary_key_has_changed
CREATE EXTENSION citext; CREATE DOMAIN d AS int; CREATE DOMAIN over_d AS d; CREATE DOMAIN e AS int;
CREATE TABLE r (a text PRIMARY KEY); CREATE TABLE t (a text, b citext, c over_d); CREATE TABLE u (a int, b int PRIMARY KEY, c int);
CREATE TABLE p (a int, b e) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT;
INSERT INTO r VALUES ('a'); INSERT INTO t VALUES ('a', 'b', 1), ('A', 'B', 0); INSERT INTO p VALUES (1, 0); INSERT INTO u VALUES (1, 1, 2), (1, 2, 1);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
ALTER DOMAIN d ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID; ALTER DOMAIN e ADD CONSTRAINT large CHECK (VALUE > 0) NOT VALID;
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY t_key ON t (b)
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY u_key ON u (a)
CREATE TABLE lab.kept AS SELECT name, quarantine FROM unnest('{fk,positive,large,t_key,u_key}'::text[]) name, promise_guard.examine('app.' || name);
ALTER TABLE t ALTER a TYPE citext, ALTER b TYPE text, ALTER c TYPE int; ALTER TABLE r ALTER a TYPE citext;
ALTER TABLE p ALTER b TYPE int; ALTER TABLE u DROP CONSTRAINT u_pkey, ADD PRIMARY KEY (c);
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'fk' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'positive' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'large' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 't_key' \gexec
-- fails 55000: SELECT quarantine FROM lab.kept WHERE name = 'u_key' \gexec
-- holds: SELECT (SELECT count(*) FROM t) = 2 AND (SELECT count(*) FROM u) = 2 AND EXISTS (TABLE p)
DROP DOMAIN over_d, d, e; DROP TABLE u; ALTER TABLE t VALIDATE CONSTRAINT fk; REINDEX INDEX t_key;

-- case: quarantine_keeps_a_row_that_an_inheritance_child_references
CREATE TABLE r (id int PRIMARY KEY, v int); CREATE TABLE r1 (PRIMARY KEY (id)) INHERITS (r);
CREATE TABLE t (r int CONSTRAINT fk REFERENCES r); CREATE TABLE t1 () INHERITS (t);
INSERT INTO r VALUES (1, 0); INSERT INTO r1 VALUES (2, 0); INSERT INTO t1 VALUES (1);
ALTER TABLE r ADD CONSTRAINT positive CHECK (v > 0) NOT VALID;
-- fails 23503: SELECT quarantine FROM promise_guard.examine('app.positive', 'app.r') \gexec
UPDATE t1 SET r = 2;
-- fails 23503: SELECT quarantine FROM promise_guard.examine('app.positive', 'app.r') \gexec
UPDATE t1 SET r = NULL;
SELECT quarantine FROM promise_guard.examine('app.positive', 'app.r') \gexec
-- holds: SELECT count(*) = 2 FROM quarantine_r
DROP TABLE t, r, t1, r1;

-- case: a_childs_primary_key_chooses_among_duplicates_of_its_parents
CREATE TABLE t (name text CONSTRAINT once PRIMARY KEY, id int); CREATE TABLE c (PRIMARY KEY (id)) INHERITS (t);
INSERT INTO c VALUES ('a', 2), ('a', 1);
SELECT quarantine FROM promise_guard.examine('app.once') \gexec
-- holds: SELECT array_agg(id) = '{1}' FROM t
-- expect: breach uninherited_constraint app.once

-- case: a_saved_quarantine_runs_under_other_settings_and_rounds_nothing
CREATE DOMAIN d AS float8; CREATE TABLE t (at timestamptz, s d[]); INSERT INTO t VALUES ('2000-01-02', '{0.12345678901234568}');
ALTER TABLE t ADD CONSTRAINT recent CHECK (at > '2020-01-02') NOT VALID;
CREATE TABLE lab.kept AS SELECT quarantine FROM promise_guard.examine('app.recent');
ALTER TABLE t ADD later int;
SET extra_float_digits = 0; SET TimeZone = 'Asia/Tokyo'; SET DateStyle = German;
BEGIN;
TABLE lab.kept \gexec
CREATE TABLE lab.settings AS SELECT current_setting('TimeZone') AS zone;
COMMIT;
ALTER TABLE t VALIDATE CONSTRAINT recent;
-- holds: SELECT s = '{0.12345678901234568}' AND (TABLE lab.settings) = 'Asia/Tokyo' FROM quarantine_t

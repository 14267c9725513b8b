-- case: check_list_with_a_null
-- A value outside the list compares as NULL, which a CHECK accepts.
CREATE TABLE t (state text NOT NULL CONSTRAINT known_state CHECK (state IN ('open', 'shut', NULL)));
-- gets through: INSERT INTO t VALUES ('anything')
-- expect: breach void_check app.known_state

-- case: check_list_with_a_null_that_still_refuses
-- NOT IN with a NULL can still be false, and so can the list that is written correctly.
CREATE TABLE t (n int CHECK (n NOT IN (1, NULL)), state text CHECK (state IN ('open', 'shut') OR state IS NULL));
-- stopped: INSERT INTO t VALUES (1, 'open')
-- stopped: INSERT INTO t VALUES (2, 'anything')

-- case: key_over_an_optional_code
-- Repeated NULLs are what is meant.
CREATE TABLE t (shop int NOT NULL, barcode text, UNIQUE (shop, barcode)); INSERT INTO t VALUES (1, 'x'), (1, NULL), (1, NULL);
-- stopped: INSERT INTO t VALUES (1, 'x')

-- case: one_partition_lacks_its_siblings_key
-- The key is on a template table and on each partition but the default one.
CREATE TABLE p (id int NOT NULL, day int NOT NULL) PARTITION BY RANGE (day);
CREATE TABLE p_template (LIKE p, PRIMARY KEY (id));
CREATE TABLE p1 PARTITION OF p (PRIMARY KEY (id)) FOR VALUES FROM (0) TO (10);
CREATE TABLE p2 PARTITION OF p (PRIMARY KEY (id)) FOR VALUES FROM (10) TO (20);
CREATE TABLE p_rest PARTITION OF p DEFAULT;
-- stopped: INSERT INTO p VALUES (1, 5), (1, 5)
-- gets through: INSERT INTO p VALUES (1, 50), (1, 50)
-- expect: gap key_missing_on_partition app.p

-- case: chunks_with_disjoint_ranges_keep_their_key
-- The key holds the range column, and the parent takes no row.
CREATE TABLE t (day int, probe int, PRIMARY KEY (day, probe), CHECK (false) NO INHERIT);
CREATE TABLE c1 (PRIMARY KEY (day, probe), CHECK (day >= 0 AND day < 10)) INHERITS (t);
CREATE TABLE c2 (PRIMARY KEY (day, probe), CHECK (day >= 10 AND day < 20)) INHERITS (t);
INSERT INTO c1 VALUES (1, 1);
-- stopped: INSERT INTO t VALUES (1, 1)
-- stopped: INSERT INTO c1 VALUES (1, 1)
-- stopped: INSERT INTO c2 VALUES (1, 1)

-- case: row_trigger_that_an_inheritance_child_lacks
-- The statement names the guarded table, and still skips its trigger.
CREATE TABLE ledger (cents int); CREATE TABLE ledger_1 () INHERITS (ledger); INSERT INTO ledger VALUES (1); INSERT INTO ledger_1 VALUES (2);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE ON ledger FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- stopped: DELETE FROM ledger WHERE cents = 1
-- gets through: DELETE FROM ledger WHERE cents = 2
-- expect: gap uninherited_trigger app.append_only

-- case: statement_trigger_skipped_through_a_partition
CREATE TABLE ledger (cents int) PARTITION BY LIST (cents); CREATE TABLE ledger_1 PARTITION OF ledger DEFAULT; INSERT INTO ledger VALUES (1);
CREATE TRIGGER append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON ledger FOR EACH STATEMENT EXECUTE FUNCTION lab.refuse();
GRANT ALL ON ALL TABLES IN SCHEMA app TO app;
-- stopped as app: DELETE FROM ledger
-- gets through as app: DELETE FROM ledger_1
-- expect: gap uninherited_trigger app.append_only

-- case: function_that_stores_replica_mode
-- It is in pg_proc.proconfig.
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p);
CREATE FUNCTION load(int) RETURNS int LANGUAGE sql SECURITY DEFINER SET session_replication_role = replica AS 'INSERT INTO app.c VALUES ($1) RETURNING p';
-- gets through as app: SELECT load(1)
-- expect: gap replica_mode_default function app.load*

-- case: not_enforced_fk_that_every_partition_enforces
-- since: 18
-- The same state of a CHECK is already a gap.
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int) PARTITION BY LIST (p);
ALTER TABLE c ADD CONSTRAINT fk FOREIGN KEY (p) REFERENCES p NOT ENFORCED;
CREATE TABLE c1 PARTITION OF c DEFAULT; ALTER TABLE c1 ADD CONSTRAINT real_fk FOREIGN KEY (p) REFERENCES p;
-- stopped: INSERT INTO c VALUES (1)
-- expect: gap not_enforced_constraint app.fk

-- case: dead_index_whose_partial_cover_skips_only_nulls
CREATE TABLE t (email text); INSERT INTO t VALUES ('a'), ('a');
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY dead ON t (email)
TRUNCATE t; INSERT INTO t VALUES ('a');
CREATE UNIQUE INDEX live ON t (email) WHERE email IS NOT NULL;
-- stopped: INSERT INTO t VALUES ('a')
-- expect: gap invalid_index app.dead

-- case: violations_with_an_extensions_operators
-- IS DISTINCT FROM, NULLIF and CASE x WHEN deparse with no schema, and then bind to text's operator.
CREATE EXTENSION citext SCHEMA public; CREATE EXTENSION ltree SCHEMA public;
CREATE TABLE t (email citext, backup citext, status citext, paid date, path ltree, up ltree); INSERT INTO t VALUES ('A@x', 'a@x', 'PAID', NULL, 'a', 'a');
ALTER TABLE t ADD CONSTRAINT a CHECK (email IS DISTINCT FROM backup) NOT VALID, ADD CONSTRAINT b CHECK (CASE status WHEN 'paid' THEN paid IS NOT NULL ELSE true END) NOT VALID,
    ADD CONSTRAINT c CHECK (email IS NOT DISTINCT FROM backup) NOT VALID, ADD CONSTRAINT d CHECK (path IS DISTINCT FROM up) NOT VALID;
-- fails 23514: ALTER TABLE t VALIDATE CONSTRAINT a
-- holds: SELECT array_agg(violations ORDER BY object) = '{1,1,0,1}' FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.a
-- expect: gap not_valid_constraint app.b
-- expect: gap not_valid_constraint app.c
-- expect: gap not_valid_constraint app.d

-- case: violations_in_a_function_body_over_citext
CREATE EXTENSION citext SCHEMA public;
CREATE FUNCTION is_free(e citext) RETURNS bool IMMUTABLE LANGUAGE sql AS $$ SELECT e NOT IN ('admin', 'root') $$;
CREATE TABLE t (login citext); INSERT INTO t VALUES ('Admin'); ALTER TABLE t ADD CONSTRAINT free CHECK (is_free(login)) NOT VALID;
-- fails 23514: ALTER TABLE t VALIDATE CONSTRAINT free
-- holds: SELECT violations IS DISTINCT FROM 0 FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.free

-- case: violations_for_a_superuser_beside_an_expression_index
CREATE FUNCTION norm(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT lower($1)';
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int, n text); CREATE INDEX ON c (norm(n)); INSERT INTO c VALUES (1);
ALTER TABLE c OWNER TO app; GRANT REFERENCES ON p TO app; ALTER TABLE c ADD CONSTRAINT fk FOREIGN KEY (p) REFERENCES p NOT VALID;
-- holds: SELECT violations = 1 FROM promise_guard.find_violations()
-- expect: gap not_valid_constraint app.fk

-- case: checks_that_null_makes_void
CREATE EXTENSION citext SCHEMA public;
CREATE DOMAIN state AS varchar(9) CONSTRAINT in_domain CHECK (VALUE IN ('open', NULL));
CREATE TABLE t (n bigint CONSTRAINT unequal CHECK (n <> NULL) CONSTRAINT either CHECK (n > 0 OR n = NULL)
                         CONSTRAINT literal CHECK (n = ANY ('{1,NULL}')) CONSTRAINT negated CHECK (NOT (n NOT IN (1, NULL))),
                c citext CONSTRAINT blind CHECK (c IN ('a', NULL)), s state,
                CONSTRAINT arms CHECK (CASE WHEN n < 0 THEN c <> NULL END));
ALTER TABLE t ADD CONSTRAINT unvalidated CHECK (n IN (2, 3, NULL)) NOT VALID;
-- gets through: INSERT INTO t VALUES (-7, 'z', 'shut')
-- expect: breach void_check app.arms
-- expect: breach void_check app.blind
-- expect: breach void_check app.either
-- expect: breach void_check app.in_domain
-- expect: breach void_check app.literal
-- expect: breach void_check app.negated
-- expect: breach void_check app.unequal
-- expect: breach void_check app.unvalidated

-- case: checks_with_a_null_that_can_fail
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE LANGUAGE sql AS 'SELECT $1 IS NOT DISTINCT FROM $2';
CREATE OPERATOR === (FUNCTION = same, LEFTARG = int, RIGHTARG = int);
CREATE TABLE t (a int CHECK (a IS DISTINCT FROM NULL), b int CHECK (b > 0 AND b IN (1, NULL)), c int CHECK (c === NULL),
                d int CHECK (coalesce(d IN (1, NULL), false)), e int CHECK (CASE WHEN e < 0 THEN false END),
                f int CHECK (f <> ALL ('{2,NULL}')), g int[] CHECK (cardinality(g || NULL::int[]) > 0), CHECK (true));
INSERT INTO t VALUES (1, 1, NULL, 1, 1, 1, '{1}');
-- stopped: UPDATE t SET a = NULL
-- stopped: UPDATE t SET b = -1
-- stopped: UPDATE t SET c = 1
-- stopped: UPDATE t SET d = 2
-- stopped: UPDATE t SET e = -1
-- stopped: UPDATE t SET f = 2
-- stopped: UPDATE t SET g = '{}'

-- case: void_check_on_a_partitioned_table_is_one_finding
CREATE SCHEMA parts;
CREATE TABLE p (k int CONSTRAINT known CHECK (k IN (1, NULL))) PARTITION BY LIST (k); CREATE TABLE parts.p1 PARTITION OF p DEFAULT;
-- gets through: INSERT INTO p VALUES (5)
-- holds: SELECT NOT promises_kept('parts')
-- expect: breach void_check app.known

-- case: partitions_whose_own_keys_agree_or_are_few
CREATE TABLE p (id int, day int) PARTITION BY LIST (day);
CREATE TABLE p1 PARTITION OF p (UNIQUE (id)) FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p (UNIQUE (id)) FOR VALUES IN (2);
CREATE TABLE p3 (day int, id int UNIQUE); ALTER TABLE p ATTACH PARTITION p3 FOR VALUES IN (3);
CREATE TABLE p4 PARTITION OF p (EXCLUDE (id WITH =)) FOR VALUES IN (4);
CREATE TABLE q (id int, day int, UNIQUE (id, day)) PARTITION BY LIST (day);
CREATE TABLE q1 PARTITION OF q (UNIQUE (id)) FOR VALUES IN (1, 5); CREATE TABLE q2 PARTITION OF q (UNIQUE (id)) FOR VALUES IN (2);
CREATE TABLE q3 PARTITION OF q FOR VALUES IN (3); CREATE TABLE q4 PARTITION OF q FOR VALUES IN (4);
-- stopped: INSERT INTO p VALUES (1, 3), (1, 3)
-- stopped: INSERT INTO p VALUES (1, 4), (1, 4)

-- case: subpartition_with_a_wider_key_than_its_siblings
CREATE TABLE p (id int, day int, n int) PARTITION BY LIST (day);
CREATE TABLE p1 PARTITION OF p (UNIQUE (id)) FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p (UNIQUE (id)) FOR VALUES IN (2);
CREATE TABLE p3 PARTITION OF p (UNIQUE (id, n)) FOR VALUES IN (3) PARTITION BY LIST (n); CREATE TABLE p3a PARTITION OF p3 DEFAULT;
-- gets through: INSERT INTO p VALUES (1, 3, 1), (1, 3, 2)
-- holds: SELECT detail LIKE '%go into app.p3a.%' FROM promise_breaks
-- expect: gap key_missing_on_partition app.p

-- case: children_divided_by_dates_lists_and_two_columns
CREATE TYPE side AS ENUM ('left', 'right');
CREATE TABLE t (day date, region varchar(5), s side, PRIMARY KEY (day, region, s));
CREATE TABLE a (LIKE t INCLUDING INDEXES, CHECK (day >= '1999-01-01' AND day < '2001-01-01'), CHECK (region IN ('eu', 'uk'))) INHERITS (t);
CREATE TABLE b (LIKE t INCLUDING INDEXES, CHECK (day BETWEEN '1999-01-01' AND '2000-12-31' AND region = 'us')) INHERITS (t);
CREATE TABLE c (LIKE t INCLUDING INDEXES, CHECK ('2001-01-01' <= day AND region IN ('eu', 'us'))) INHERITS (t);
CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN IF NEW.day < '1999-01-01' THEN RETURN NEW; END IF; INSERT INTO a SELECT NEW.*; RETURN NULL; END $$;
CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route();
CREATE TABLE u (id bigint PRIMARY KEY, CHECK (false) NO INHERIT);
CREATE TABLE u0 (PRIMARY KEY (id), CHECK (id % 2 = 0)) INHERITS (u); CREATE TABLE u1 (PRIMARY KEY (id), CHECK (id % 2 IN (-1, 1))) INHERITS (u);
INSERT INTO a VALUES ('2000-01-01', 'eu', 'left');
-- stopped: INSERT INTO t TABLE a
-- stopped: INSERT INTO b TABLE a
-- stopped: INSERT INTO c TABLE a

-- case: children_that_checks_do_not_divide
-- Ranges that touch, a column outside the key, a CHECK that is not valid, and a parent that takes rows.
CREATE TABLE t (day int PRIMARY KEY, CHECK (false) NO INHERIT);
CREATE TABLE t1 (PRIMARY KEY (day), CHECK (day <= 10)) INHERITS (t); CREATE TABLE t2 (PRIMARY KEY (day), CHECK (day >= 10)) INHERITS (t);
CREATE TABLE u (id int PRIMARY KEY, day int, CHECK (false) NO INHERIT);
CREATE TABLE u1 (PRIMARY KEY (id), CHECK (day < 10)) INHERITS (u); CREATE TABLE u2 (PRIMARY KEY (id), CHECK (day >= 10)) INHERITS (u);
CREATE TABLE v (day int PRIMARY KEY, CHECK (false) NO INHERIT);
CREATE TABLE v1 (PRIMARY KEY (day), CHECK (day < 10)) INHERITS (v); CREATE TABLE v2 (PRIMARY KEY (day)) INHERITS (v);
INSERT INTO v2 VALUES (1); ALTER TABLE v2 ADD CONSTRAINT late CHECK (day >= 10) NOT VALID;
CREATE TABLE w (day int PRIMARY KEY); CREATE TABLE w1 (PRIMARY KEY (day), CHECK (day < 10)) INHERITS (w);
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END'; CREATE TABLE log (day int);
CREATE TRIGGER stamp BEFORE INSERT ON w FOR EACH ROW EXECUTE FUNCTION stamp(); CREATE RULE log AS ON INSERT TO w DO ALSO INSERT INTO log VALUES (NEW.day);
INSERT INTO t1 VALUES (10); INSERT INTO u1 VALUES (1, 1); INSERT INTO w1 VALUES (1);
-- gets through: INSERT INTO t2 VALUES (10)
-- gets through: INSERT INTO u2 VALUES (1, 10)
-- gets through: INSERT INTO v1 VALUES (1)
-- gets through: INSERT INTO w VALUES (1)
-- expect: gap not_valid_constraint app.late
-- expect: gap uninherited_constraint app.t_pkey
-- expect: gap uninherited_constraint app.u_pkey
-- expect: gap uninherited_constraint app.v_pkey
-- expect: gap uninherited_constraint app.w_pkey

-- case: triggers_that_no_child_can_skip
CREATE TABLE t (n int); CREATE TABLE t1 () INHERITS (t); INSERT INTO t1 VALUES (1);
CREATE TRIGGER kept BEFORE INSERT OR UPDATE OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TRIGGER no_update BEFORE UPDATE ON t1 FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TRIGGER no_delete BEFORE DELETE ON t1 FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TABLE p (n int) PARTITION BY LIST (n); CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1);
CREATE TRIGGER kept BEFORE DELETE ON p EXECUTE FUNCTION lab.refuse();
GRANT ALL ON p TO app; GRANT SELECT, INSERT ON p1 TO app;
-- stopped: DELETE FROM t
-- stopped as app: DELETE FROM p
-- stopped as app: DELETE FROM p1

-- case: trigger_that_a_grandchild_lacks_is_one_finding
CREATE SCHEMA old;
CREATE TABLE t (n int); CREATE TABLE t1 () INHERITS (t); CREATE TABLE old.t2 () INHERITS (t1); INSERT INTO old.t2 VALUES (1);
CREATE TRIGGER kept BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TRIGGER copy BEFORE DELETE ON t1 FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- gets through: DELETE FROM t
-- expect: gap uninherited_trigger app.kept

-- case: function_that_stores_another_mode
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p);
CREATE FUNCTION load(int) RETURNS int LANGUAGE sql SET session_replication_role = local AS 'INSERT INTO app.c VALUES ($1) RETURNING p';
-- stopped: SELECT load(1)

-- case: not_enforced_fk_that_one_partition_does_not_repeat
-- since: 18
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int, q int) PARTITION BY LIST (p);
ALTER TABLE c ADD CONSTRAINT fk FOREIGN KEY (p) REFERENCES p NOT ENFORCED;
CREATE TABLE c1 PARTITION OF c FOR VALUES IN (1); ALTER TABLE c1 ADD CONSTRAINT real_fk FOREIGN KEY (p) REFERENCES p;
CREATE TABLE c2 PARTITION OF c DEFAULT; ALTER TABLE c2 ADD CONSTRAINT other_fk FOREIGN KEY (q) REFERENCES p;
-- gets through: INSERT INTO c VALUES (2)
-- expect: breach not_enforced_constraint app.fk

-- case: partial_covers_that_skip_other_rows
CREATE TABLE t (a text, b text, c text); INSERT INTO t VALUES ('x', NULL, 'x'), ('x', NULL, 'X');
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY dead ON t (a)
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY folded ON t (lower(c))
TRUNCATE t; INSERT INTO t VALUES ('x', NULL, 'x');
CREATE UNIQUE INDEX ON t (a) WHERE a IS NOT NULL AND b IS NOT NULL; CREATE UNIQUE INDEX ON t (lower(c)) WHERE c IS NOT NULL;
-- gets through: INSERT INTO t VALUES ('x')
-- stopped: INSERT INTO t (c) VALUES ('X')
-- expect: breach invalid_unique_index app.dead
-- expect: gap invalid_index app.folded

-- case: functions_that_set_replica_mode_in_their_text
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int REFERENCES p);
CREATE FUNCTION by_set() RETURNS int LANGUAGE plpgsql AS $$ BEGIN SET LOCAL SESSION_REPLICATION_ROLE TO 'replica'; INSERT INTO c VALUES (1); RETURN 1; END $$;
CREATE FUNCTION by_call() RETURNS text LANGUAGE sql AS $$ SELECT set_config('session_replication_role'::text, 'replica', true) $$;
CREATE FUNCTION asks() RETURNS bool LANGUAGE sql AS $$ /* SET session_replication_role = replica */ SELECT current_setting('session_replication_role') = 'replica' $$;
-- gets through: SELECT by_set()
-- gets through: SELECT by_call(); INSERT INTO c VALUES (1)
-- stopped: SELECT asks(); INSERT INTO c VALUES (1)
-- expect: gap replica_mode_default function app.by_call()
-- expect: gap replica_mode_default function app.by_set()

-- case: disabled_fk_that_was_added_again
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int CONSTRAINT old REFERENCES p, q int CONSTRAINT other REFERENCES p);
ALTER TABLE c DISABLE TRIGGER ALL; ALTER TABLE c ADD CONSTRAINT new FOREIGN KEY (p) REFERENCES p;
-- stopped: INSERT INTO c (p) VALUES (1)
-- gets through: INSERT INTO c (q) VALUES (1)
-- expect: breach disabled_fk_trigger app.other
-- expect: gap disabled_fk_trigger app.old
-- fixable

-- case: not_enforced_check_that_another_repeats
-- since: 18
CREATE TABLE t (a int CONSTRAINT same CHECK (a > 0) NOT ENFORCED, b int CONSTRAINT other CHECK (b > 0) NOT ENFORCED, CHECK (a > 0 AND b < 9));
-- stopped: INSERT INTO t VALUES (0, 1)
-- gets through: INSERT INTO t VALUES (1, 0)
-- expect: breach not_enforced_constraint app.other
-- expect: gap not_enforced_constraint app.same

-- case: child_with_a_check_in_place_of_not_null
-- until: 17
CREATE TABLE t (a int NOT NULL); CREATE TABLE c (CHECK (a IS NOT NULL AND a > 0)) INHERITS (t); ALTER TABLE c ALTER a DROP NOT NULL;
-- stopped: INSERT INTO c VALUES (NULL)

-- case: key_of_most_subpartitioned_partitions_in_any_order
CREATE TABLE p (day int, a int, b int) PARTITION BY LIST (day);
CREATE TABLE p1 PARTITION OF p (UNIQUE (a, b)) FOR VALUES IN (1) PARTITION BY LIST (a); CREATE TABLE p1a PARTITION OF p1 DEFAULT;
CREATE TABLE p2 PARTITION OF p (UNIQUE (b, a)) FOR VALUES IN (2) PARTITION BY LIST (a); CREATE TABLE p2a PARTITION OF p2 DEFAULT;
CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3) PARTITION BY LIST (a); CREATE TABLE p3a PARTITION OF p3 DEFAULT;
-- gets through: INSERT INTO p VALUES (3, 1, 1), (3, 1, 1)
-- expect: gap key_missing_on_partition app.p

-- case: childs_copy_of_a_trigger_that_watches_fewer_columns
CREATE TABLE t (a int, b int); CREATE TABLE c () INHERITS (t); INSERT INTO c VALUES (1, 1);
CREATE TRIGGER frozen BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION lab.refuse();
CREATE TRIGGER frozen BEFORE UPDATE OF b ON c FOR EACH ROW EXECUTE FUNCTION lab.refuse();
-- gets through: UPDATE t SET a = 2
-- expect: gap uninherited_trigger app.frozen

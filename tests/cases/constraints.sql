-- case: check_not_valid
CREATE TABLE t (amount int); INSERT INTO t VALUES (-5);
ALTER TABLE t ADD CONSTRAINT positive CHECK (amount > 0) NOT VALID;
-- stopped: INSERT INTO t VALUES (-1)
-- gets through: SELECT FROM t WHERE amount < 0
-- expect: gap not_valid_constraint app.positive
-- fixable: DELETE FROM t

-- case: fk_not_valid
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int); INSERT INTO t VALUES (7);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
-- stopped: INSERT INTO t VALUES (8)
-- expect: gap not_valid_constraint app.fk
-- fixable: DELETE FROM t

-- case: check_not_valid_on_partitions_is_one_finding
CREATE TABLE p (a int) PARTITION BY RANGE (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (-9) TO (10);
CREATE TABLE p2 PARTITION OF p FOR VALUES FROM (10) TO (20);
ALTER TABLE p ADD CONSTRAINT positive CHECK (a > 0) NOT VALID;
-- stopped: INSERT INTO p VALUES (-1)
-- expect: gap not_valid_constraint app.positive
-- fixable

-- case: validated_fk_to_a_partitioned_table
-- Before 18 the child rows in pg_constraint stay NOT VALID for good.
CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1);
CREATE TABLE t (a int); INSERT INTO r VALUES (1); INSERT INTO t VALUES (1);
ALTER TABLE t ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
ALTER TABLE t VALIDATE CONSTRAINT fk;
-- stopped: DELETE FROM r

-- case: domain_not_valid
CREATE DOMAIN amount AS int; CREATE TABLE t (a amount); INSERT INTO t VALUES (-5);
ALTER DOMAIN amount ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
-- stopped: INSERT INTO t VALUES (-1)
-- expect: gap not_valid_domain_constraint app.positive
-- fixable: DELETE FROM t

-- case: not_null_not_valid
-- since: 18
CREATE TABLE t (a int); INSERT INTO t VALUES (NULL);
ALTER TABLE t ADD CONSTRAINT a_required NOT NULL a NOT VALID;
-- stopped: INSERT INTO t VALUES (NULL)
-- expect: gap not_valid_constraint app.a_required
-- fixable: DELETE FROM t

-- case: fk_not_enforced
-- since: 18
CREATE TABLE r (a int PRIMARY KEY);
CREATE TABLE p (a int CONSTRAINT fk REFERENCES r) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
ALTER TABLE p ALTER CONSTRAINT fk NOT ENFORCED;
-- gets through: INSERT INTO p VALUES (1)
-- expect: breach not_enforced_constraint app.fk
-- fixable

-- case: check_not_enforced
-- since: 18
CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0) NOT ENFORCED);
-- gets through: INSERT INTO t VALUES (-1)
-- expect: breach not_enforced_constraint app.positive

-- case: fk_disabled_on_the_referencing_table
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r);
ALTER TABLE t DISABLE TRIGGER ALL;
-- gets through: INSERT INTO t VALUES (7)
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_disabled_on_the_referenced_table_in_another_schema
CREATE SCHEMA other; CREATE TABLE other.r (a int PRIMARY KEY);
CREATE TABLE t (a int CONSTRAINT fk REFERENCES other.r);
INSERT INTO other.r VALUES (1); INSERT INTO t VALUES (1);
ALTER TABLE other.r DISABLE TRIGGER ALL;
-- gets through: DELETE FROM other.r
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_trigger_set_to_replica
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r);
SELECT format('ALTER TABLE t ENABLE REPLICA TRIGGER %I', tgname) FROM pg_trigger
WHERE tgrelid = 't'::regclass \gexec
-- gets through: INSERT INTO t VALUES (7)
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_disabled_on_one_partition
CREATE TABLE r (a int PRIMARY KEY);
CREATE TABLE p (a int CONSTRAINT fk REFERENCES r) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
ALTER TABLE p2 DISABLE TRIGGER ALL;
-- stopped: INSERT INTO p VALUES (1)
-- gets through: INSERT INTO p VALUES (2)
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_disabled_only_on_the_referencing_parent
CREATE TABLE r (a int PRIMARY KEY);
CREATE TABLE p (a int CONSTRAINT fk REFERENCES r) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
ALTER TABLE ONLY p DISABLE TRIGGER ALL;
CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
-- stopped: INSERT INTO p VALUES (1), (2)
-- stopped: INSERT INTO p VALUES (2)

-- case: fk_disabled_only_on_the_referenced_parent
-- since: 15
CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1); CREATE TABLE r2 PARTITION OF r FOR VALUES IN (2);
CREATE TABLE t (a int CONSTRAINT fk REFERENCES r); INSERT INTO r VALUES (1); INSERT INTO t VALUES (1);
ALTER TABLE ONLY r DISABLE TRIGGER ALL;
-- gets through: UPDATE r SET a = 2
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_without_its_triggers
-- The DELETEs stand in for DETACH PARTITION on 16.1 or 17.0, whose damage survives a minor upgrade.
CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a);
CREATE TABLE r1 PARTITION OF r FOR VALUES IN (1);
CREATE TABLE t (a int CONSTRAINT fk REFERENCES r); INSERT INTO r VALUES (1); INSERT INTO t VALUES (1);
DELETE FROM pg_depend WHERE classid = 'pg_trigger'::regclass
  AND objid IN (SELECT oid FROM pg_trigger WHERE tgrelid = 'r1'::regclass);
DELETE FROM pg_trigger WHERE tgrelid = 'r1'::regclass;
-- gets through: DELETE FROM r
-- expect: breach missing_fk_trigger app.fk
-- fixable

-- case: deferrable_key_with_its_recheck_disabled
CREATE TABLE t (a int PRIMARY KEY DEFERRABLE); INSERT INTO t VALUES (1);
ALTER TABLE t DISABLE TRIGGER ALL;
-- gets through: INSERT INTO t VALUES (1)
-- expect: breach disabled_constraint_trigger app.t_pkey
-- fixable

-- case: key_absent_from_inheritance_children
CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE t1 () INHERITS (t); CREATE TABLE t2 () INHERITS (t);
INSERT INTO t1 VALUES (1);
-- gets through: INSERT INTO t1 VALUES (1)
-- expect: breach uninherited_constraint app.t_pkey

-- case: key_repeated_on_every_inheritance_child
CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE t1 (PRIMARY KEY (a)) INHERITS (t);
INSERT INTO t1 VALUES (1);
-- stopped: INSERT INTO t1 VALUES (1)
-- expect: gap uninherited_constraint app.t_pkey

-- case: fk_absent_from_an_inheritance_child
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r);
CREATE TABLE t1 () INHERITS (t);
-- gets through: INSERT INTO t1 VALUES (7)
-- expect: breach uninherited_constraint app.fk
-- fixable

-- case: fk_repeated_on_every_inheritance_child
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int REFERENCES r);
CREATE TABLE t1 (FOREIGN KEY (a) REFERENCES r, CHECK (a > 0) NO INHERIT) INHERITS (t);
-- stopped: INSERT INTO t1 VALUES (7)

-- case: not_null_dropped_on_an_inheritance_child
-- until: 17
CREATE TABLE t (a int NOT NULL); CREATE TABLE t1 () INHERITS (t);
ALTER TABLE t1 ALTER a DROP NOT NULL;
-- gets through: INSERT INTO t1 VALUES (NULL)
-- expect: breach uninherited_constraint app.t.a
-- fixable

-- case: unlogged_partition_of_a_logged_table
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE UNLOGGED TABLE p1 PARTITION OF p FOR VALUES IN (1);
-- expect: gap unlogged_partition app.p1
-- fixable

-- case: detach_left_pending
-- since: 14
CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
INSERT INTO p VALUES (1);
-- meanwhile: BEGIN; SELECT FROM p;
-- fails 55P03: SET lock_timeout = 200; ALTER TABLE p DETACH PARTITION p1 CONCURRENTLY
-- release
-- stopped: SELECT FROM p
-- expect: gap detach_pending app.p1
-- fixable

-- case: check_not_valid_on_one_partition_and_down_an_inheritance_tree
CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE p1 PARTITION OF p DEFAULT;
ALTER TABLE p1 ADD CONSTRAINT "Local" CHECK (a > 0) NOT VALID;
CREATE TABLE t (a int); CREATE TABLE t1 () INHERITS (t); CREATE TABLE t2 () INHERITS (t1);
ALTER TABLE t ADD CONSTRAINT positive CHECK (a > 0) NOT VALID;
-- holds: SELECT array_agg(relation) = '{app.p1,app.t}' FROM promise_breaks
-- expect: gap not_valid_constraint app."Local"
-- expect: gap not_valid_constraint app.positive
-- fixable

-- case: not_valid_at_a_partitioned_root_on_18
-- since: 18
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE p (k int, a int) PARTITION BY LIST (k);
CREATE TABLE p1 (a int, k int); ALTER TABLE p1 ADD CONSTRAINT own_name NOT NULL a NOT VALID;
ALTER TABLE p ADD CONSTRAINT required NOT NULL a NOT VALID; ALTER TABLE p ATTACH PARTITION p1 DEFAULT;
ALTER TABLE p ADD CONSTRAINT fk FOREIGN KEY (a) REFERENCES r NOT VALID;
-- expect: gap not_valid_constraint app.fk
-- expect: gap not_valid_constraint app.required
-- fixable

-- case: check_not_enforced_on_partitions
-- since: 18
CREATE TABLE p (a int CONSTRAINT "50% ' off" CHECK (a % 2 = 0) NOT ENFORCED) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p DEFAULT;
-- gets through: INSERT INTO p VALUES (1)
-- expect: breach not_enforced_constraint app."50% ' off"
-- fixable

-- case: check_not_enforced_only_at_the_root
-- since: 18
CREATE TABLE p (a int CONSTRAINT positive CHECK (a > 0) NOT ENFORCED) PARTITION BY LIST (a);
CREATE TABLE p1 (a int CONSTRAINT positive CHECK (a > 0)); ALTER TABLE p ATTACH PARTITION p1 DEFAULT;
-- stopped: INSERT INTO p VALUES (-1)
-- expect: gap not_enforced_constraint app.positive
-- fixable

-- case: fk_disabled_on_both_sides_and_deep_down_is_one_finding
CREATE SCHEMA far;
CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a); CREATE TABLE r1 PARTITION OF r DEFAULT;
CREATE TABLE p (a int CONSTRAINT fk REFERENCES r) PARTITION BY LIST (a);
CREATE TABLE mid PARTITION OF p DEFAULT PARTITION BY LIST (a); CREATE TABLE far.leaf PARTITION OF mid DEFAULT;
INSERT INTO r VALUES (1); INSERT INTO p VALUES (1);
ALTER TABLE far.leaf DISABLE TRIGGER ALL; ALTER TABLE r1 DISABLE TRIGGER ALL;
-- gets through: INSERT INTO p VALUES (7)
-- gets through: DELETE FROM r
-- holds: SELECT detail LIKE '%does not recheck% on app.r1, far.leaf.' AND relation = 'app.p' FROM check_promises('far')
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: fk_trigger_set_to_always
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int REFERENCES r);
SELECT format('ALTER TABLE t ENABLE ALWAYS TRIGGER %I', tgname) FROM pg_trigger WHERE tgrelid = 't'::regclass \gexec
-- stopped: INSERT INTO t VALUES (7)

-- case: plain_fk_without_one_trigger
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r, b int REFERENCES r);
DELETE FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND objid = (SELECT min(oid) FROM pg_trigger WHERE tgrelid = 't'::regclass);
DELETE FROM pg_trigger WHERE oid = (SELECT min(oid) FROM pg_trigger WHERE tgrelid = 't'::regclass);
-- gets through: INSERT INTO t VALUES (7, NULL)
-- stopped: INSERT INTO t VALUES (NULL, 7)
-- expect: breach missing_fk_trigger app.fk
-- fixable

-- case: self_referencing_fk_without_triggers_on_one_side
CREATE TABLE p (id int PRIMARY KEY, up int CONSTRAINT fk REFERENCES p) PARTITION BY LIST (id);
CREATE TABLE p1 PARTITION OF p DEFAULT; INSERT INTO p VALUES (1, NULL), (2, 1);
-- holds: SELECT promises_kept()
CREATE TEMP TABLE lost AS SELECT oid FROM pg_trigger WHERE tgrelid = 'p1'::regclass AND tgname LIKE '%\_a\_%';
DELETE FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND objid IN (TABLE lost);
DELETE FROM pg_trigger WHERE oid IN (TABLE lost);
-- gets through: DELETE FROM p WHERE id = 1
-- expect: breach missing_fk_trigger app.fk
-- fixable

-- case: fks_between_partitioned_tables_after_attach_and_detach
-- On 13 and 14 the detached table loses this foreign key altogether, and so states no promise.
-- since: 15
CREATE TABLE r (a int PRIMARY KEY) PARTITION BY LIST (a);
CREATE TABLE rm PARTITION OF r DEFAULT PARTITION BY LIST (a); CREATE TABLE r1 PARTITION OF rm DEFAULT;
CREATE TABLE p (a int REFERENCES r) PARTITION BY LIST (a); CREATE TABLE gone PARTITION OF p FOR VALUES IN (1);
CREATE TABLE joined (a int REFERENCES r); ALTER TABLE p ATTACH PARTITION joined FOR VALUES IN (2);
ALTER TABLE p DETACH PARTITION gone; CREATE TABLE childless (a int REFERENCES r) PARTITION BY LIST (a);
INSERT INTO r VALUES (1); INSERT INTO gone VALUES (1);
-- stopped: DELETE FROM r
-- stopped: INSERT INTO p VALUES (2)

-- case: deferrable_key_unrechecked_on_partitions
CREATE TABLE p (a int, UNIQUE (a) DEFERRABLE) PARTITION BY LIST (a);
CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1); CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2);
ALTER TABLE p1 DISABLE TRIGGER ALL; ALTER TABLE p2 DISABLE TRIGGER ALL;
-- gets through: INSERT INTO p VALUES (2), (2)
-- expect: breach disabled_constraint_trigger app.p_a_key
-- fixable

-- case: deferrable_exclusion_unrechecked
CREATE TABLE t (during int4range, CONSTRAINT apart EXCLUDE USING gist (during WITH &&) DEFERRABLE);
ALTER TABLE t DISABLE TRIGGER ALL;
-- gets through: INSERT INTO t VALUES ('[1,5)'), ('[2,6)')
-- expect: breach disabled_constraint_trigger app.apart
-- fixable

-- case: deferrable_key_unrechecked_beside_a_working_one
CREATE TABLE t (a int PRIMARY KEY, b int, CONSTRAINT wide UNIQUE (a, b) DEFERRABLE); ALTER TABLE t DISABLE TRIGGER ALL;
-- stopped: INSERT INTO t VALUES (1, 1), (1, 1)
-- expect: gap disabled_constraint_trigger app.wide
-- fixable

-- case: keys_absent_from_a_grandchild
CREATE TABLE r (a int PRIMARY KEY);
CREATE TABLE t (a int PRIMARY KEY CONSTRAINT fk REFERENCES r, mail text); CREATE UNIQUE INDEX "Mail" ON t (lower(mail));
CREATE TABLE t1 (PRIMARY KEY (a), FOREIGN KEY (a) REFERENCES r) INHERITS (t); CREATE UNIQUE INDEX ON t1 (lower(mail));
CREATE TABLE "t,""2" (mail text, a int NOT NULL); ALTER TABLE "t,""2" INHERIT t1; INSERT INTO r VALUES (1), (2);
-- gets through: INSERT INTO "t,""2" (a) VALUES (1), (1)
-- gets through: INSERT INTO "t,""2" VALUES ('x', 1), ('X', 2)
-- gets through: INSERT INTO "t,""2" (a) VALUES (7)
-- expect: breach uninherited_constraint app."Mail"
-- expect: breach uninherited_constraint app.fk
-- expect: breach uninherited_constraint app.t_pkey
-- fixable
-- remains: gap uninherited_constraint app."Mail"
-- remains: gap uninherited_constraint app.t_pkey

-- case: child_with_another_fk_than_its_parents
CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int CONSTRAINT fk REFERENCES r, b int);
CREATE TABLE t1 (FOREIGN KEY (b) REFERENCES r) INHERITS (t);
-- gets through: INSERT INTO t1 VALUES (7, NULL)
-- expect: breach uninherited_constraint app.fk
-- fixable

-- case: children_that_are_temporary_or_gone
CREATE TABLE t (a int PRIMARY KEY); CREATE TABLE t1 () INHERITS (t); DROP TABLE t1;
-- meanwhile: CREATE TEMP TABLE scratch () INHERITS (t);

-- case: unlogged_tables_that_promise_nothing
CREATE UNLOGGED TABLE t (a int PRIMARY KEY); CREATE UNLOGGED TABLE r (a int REFERENCES t);

-- case: unlogged_subpartition
CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE mid PARTITION OF p DEFAULT PARTITION BY LIST (a);
CREATE UNLOGGED TABLE leaf PARTITION OF mid DEFAULT;
-- expect: gap unlogged_partition app.leaf
-- fixable

-- case: domain_of_an_extension
CREATE DOMAIN amount AS int; ALTER DOMAIN amount ADD CHECK (VALUE > 0) NOT VALID;
CREATE EXTENSION citext; ALTER EXTENSION citext ADD DOMAIN amount;

-- case: not_enforced_on_a_child_in_its_own_right
-- since: 18
CREATE TABLE r (a int PRIMARY KEY);
CREATE TABLE t (a int CONSTRAINT positive CHECK (a > 0) NOT ENFORCED, b int CONSTRAINT fk REFERENCES r);
CREATE TABLE t1 (a int CONSTRAINT positive CHECK (a > 0) NOT ENFORCED, b int CONSTRAINT fk REFERENCES r NOT ENFORCED);
ALTER TABLE t1 INHERIT t;
-- gets through: INSERT INTO t1 VALUES (-1, NULL)
-- gets through: INSERT INTO t1 VALUES (1, 7)
-- expect: breach not_enforced_constraint app.fk
-- expect: breach not_enforced_constraint app.positive
-- fixable

-- case: domain_that_cannot_be_validated
CREATE DOMAIN amount AS int; CREATE TABLE t (a amount[]); ALTER DOMAIN amount ADD CONSTRAINT positive CHECK (VALUE > 0) NOT VALID;
-- fails 0A000: ALTER DOMAIN amount VALIDATE CONSTRAINT positive
-- holds: SELECT fix IS NULL FROM promise_breaks
-- expect: gap not_valid_domain_constraint app.positive

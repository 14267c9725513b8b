-- case: force_would_make_a_policy_helper_recurse
CREATE ROLE owners; CREATE TABLE members (org int, name text); INSERT INTO members VALUES (1, 'app'), (2, 'other');
CREATE FUNCTION my_orgs() RETURNS SETOF int LANGUAGE sql STABLE SECURITY DEFINER AS $$ SELECT org FROM app.members WHERE name = session_user $$;
ALTER TABLE members OWNER TO owners, ENABLE ROW LEVEL SECURITY; ALTER FUNCTION my_orgs OWNER TO owners;
CREATE POLICY same_org ON members USING (org IN (SELECT my_orgs())); GRANT SELECT ON members TO app;
-- allowed as app: SELECT FROM members
-- expect: gap unenforced_rls app.members

-- case: invoker_would_lock_out_the_views_users
-- since: 15
CREATE TABLE t (tenant text); INSERT INTO t VALUES ('other');
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (tenant = current_user);
INSERT INTO t VALUES ('app'); CREATE VIEW v AS SELECT * FROM t; GRANT SELECT ON v TO app;
-- gets through as app: SELECT FROM v WHERE tenant = 'other'
-- allowed as app: SELECT FROM v WHERE tenant = 'app'
-- expect: breach rls_bypassed_by_view app.v

-- case: closing_a_child_would_stop_routed_inserts
CREATE TABLE t (tenant text); CREATE TABLE t_1 () INHERITS (t); INSERT INTO t_1 VALUES ('other');
CREATE FUNCTION route() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO app.t_1 VALUES (NEW.*); RETURN NULL; END $$;
CREATE TRIGGER route BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION route();
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (tenant = current_user); GRANT SELECT, INSERT ON t, t_1 TO app;
-- gets through as app: SELECT FROM t_1
-- allowed as app: INSERT INTO t VALUES ('app'); SELECT FROM t
-- expect: breach rls_bypassed_by_partition app.t

-- case: closing_a_partition_would_empty_the_backup
-- A dump copies each partition, and the backup role's policy gives it every row.
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; INSERT INTO t VALUES ('other');
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; CREATE POLICY own ON t TO app USING (tenant = current_user);
CREATE POLICY backup ON t FOR SELECT TO reader USING (true); GRANT SELECT ON t, t1 TO app, reader;
-- gets through as app: SELECT FROM t1
-- allowed as reader: SELECT FROM t1
-- expect: breach rls_bypassed_by_partition app.t

-- case: enabling_only_restrictive_policies_would_shut_everyone_out
CREATE TABLE t (tenant text); INSERT INTO t VALUES ('app'), ('other');
CREATE POLICY own ON t AS RESTRICTIVE USING (tenant = current_user); GRANT SELECT ON t TO app;
-- allowed as app: SELECT FROM t WHERE tenant = 'app'
-- expect: breach policy_without_rls app.t

-- case: policy_off_on_partitioned_parent_fix
CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; INSERT INTO t VALUES ('other');
CREATE POLICY own ON t USING (tenant = current_user); GRANT SELECT ON ALL TABLES IN SCHEMA app TO app;
-- gets through as app: SELECT FROM t
-- gets through as app: SELECT FROM t1
-- expect: breach policy_without_rls app.t
-- fixable

-- case: wider_dead_key_is_rebuilt_not_dropped
-- It exists for composite foreign keys and ON CONFLICT.
CREATE TABLE t (id int PRIMARY KEY, tenant int);
-- meanwhile: BEGIN; INSERT INTO t VALUES (2, 2);
-- fails 55P03: SET lock_timeout = 200; CREATE UNIQUE INDEX CONCURRENTLY wide ON t (tenant, id);
-- release
-- holds: SELECT fix LIKE 'REINDEX%' FROM promise_breaks
-- expect: gap invalid_index app.wide
-- fixable

-- case: fix_for_a_disabled_foreign_key_names_no_oid
-- A fix is copied from CI to production, where the triggers have other names.
CREATE TABLE p (id int PRIMARY KEY); CREATE TABLE c (p int CONSTRAINT fk REFERENCES p); ALTER TABLE c DISABLE TRIGGER ALL;
-- gets through: INSERT INTO c VALUES (1)
-- holds: SELECT fix !~ 'RI_ConstraintTrigger_._[0-9]' FROM promise_breaks
-- expect: breach disabled_fk_trigger app.fk
-- fixable

-- case: enforcing_a_check_keeps_its_operators
-- since: 18
CREATE EXTENSION citext SCHEMA public;
CREATE TABLE t (email citext, backup citext, CONSTRAINT differs CHECK (email IS DISTINCT FROM backup) NOT ENFORCED);
-- gets through: INSERT INTO t VALUES ('A@x', 'a@x')
-- expect: breach not_enforced_constraint app.differs
-- fixable

-- case: domain_inside_a_composite_has_no_fix
CREATE DOMAIN zip AS text; CREATE TYPE address AS (street text, zip zip); CREATE TABLE t (home address);
ALTER DOMAIN zip ADD CONSTRAINT five CHECK (length(VALUE) = 5) NOT VALID;
-- allowed: INSERT INTO t VALUES (('a', '12345'))
-- expect: gap not_valid_domain_constraint app.five

-- case: rebuilding_a_partitioned_key_keeps_the_replica_identity
CREATE TABLE t (id int NOT NULL) PARTITION BY RANGE (id); CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (0) TO (10); CREATE TABLE t2 PARTITION OF t DEFAULT;
INSERT INTO t VALUES (1); CREATE UNIQUE INDEX t1_k ON t1 (id); ALTER TABLE t1 REPLICA IDENTITY USING INDEX t1_k; CREATE PUBLICATION pub FOR TABLE t1;
CREATE UNIQUE INDEX k ON ONLY t (id); ALTER INDEX k ATTACH PARTITION t1_k; DROP TABLE t2;
-- allowed: UPDATE t1 SET id = id
-- expect: gap invalid_index app.k

-- case: children_that_reference_the_matching_children
-- Partitioning by inheritance: each year's items reference that year's orders.
CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE items (order_id int REFERENCES orders);
CREATE TABLE orders_1 (PRIMARY KEY (id)) INHERITS (orders); CREATE TABLE items_1 (FOREIGN KEY (order_id) REFERENCES orders_1) INHERITS (items);
INSERT INTO orders_1 VALUES (1); INSERT INTO items_1 VALUES (1);
-- stopped: INSERT INTO items_1 VALUES (2)
-- stopped: DELETE FROM orders
-- allowed: INSERT INTO items_1 VALUES (1)
-- expect: gap uninherited_constraint app.orders_pkey

-- case: partitioned_wide_key_with_unattached_dead_leaf
-- The parent's fix attaches the dead leaf, and the leaf's fix then tries to drop it.
CREATE TABLE t (id int PRIMARY KEY, tenant int) PARTITION BY RANGE (id); CREATE TABLE t1 PARTITION OF t DEFAULT;
CREATE UNIQUE INDEX k ON ONLY t (tenant, id);
-- meanwhile: BEGIN; INSERT INTO t VALUES (1, 1);
-- fails 55P03: SET lock_timeout = 200; CREATE UNIQUE INDEX CONCURRENTLY t1_k ON t1 (tenant, id);
-- release
-- stopped: INSERT INTO t VALUES (1, 1), (1, 1)
-- expect: gap invalid_index app.k
-- expect: gap invalid_index app.t1_k
-- fixable

-- case: partitioned_key_with_unattached_dead_leaf
-- until: 13
-- Both fixes run without an error, and the parent index is still invalid.
CREATE TABLE t (id int) PARTITION BY RANGE (id); CREATE TABLE t1 PARTITION OF t DEFAULT; INSERT INTO t VALUES (1), (1);
CREATE UNIQUE INDEX k ON ONLY t (id);
-- fails 23505: CREATE UNIQUE INDEX CONCURRENTLY t1_k ON t1 (id)
-- gets through: INSERT INTO t VALUES (5), (5)
-- expect: breach invalid_unique_index app.k
-- expect: breach invalid_unique_index app.t1_k
-- fixable: DELETE FROM t

-- case: dead_key_beside_a_deferrable_one_is_rebuilt
CREATE TABLE t (a int UNIQUE DEFERRABLE, b int UNIQUE);
-- meanwhile: BEGIN; INSERT INTO t VALUES (2, 2);
-- fails 55P03: SET lock_timeout = 200; CREATE UNIQUE INDEX CONCURRENTLY needed ON t (a);
-- fails 55P03: SET lock_timeout = 200; CREATE UNIQUE INDEX CONCURRENTLY spare ON t (b);
-- release
-- expect: gap invalid_index app.needed
-- expect: gap invalid_index app.spare
-- fixable
-- after: INSERT INTO t VALUES (1, 1) ON CONFLICT (b) DO NOTHING; CREATE TABLE c (a int REFERENCES t (a)); SELECT to_regclass('spare') IS NULL

-- case: copied_keys_keep_their_operators
CREATE EXTENSION citext SCHEMA public; CREATE TABLE p (mail citext); CREATE TABLE c () INHERITS (p);
CREATE UNIQUE INDEX p_key ON p (mail) WHERE mail IS DISTINCT FROM 'none';
CREATE TABLE t (k int, mail citext) PARTITION BY LIST (k); CREATE TABLE t1 PARTITION OF t DEFAULT;
CREATE UNIQUE INDEX t_key ON ONLY t (k, mail) WHERE mail IS DISTINCT FROM 'none';
-- gets through: INSERT INTO c VALUES ('a'), ('A')
-- gets through: INSERT INTO t VALUES (1, 'a'), (1, 'A')
-- allowed: INSERT INTO c VALUES ('NONE'), ('NONE'); INSERT INTO t VALUES (1, 'NONE'), (1, 'NONE')
-- expect: breach invalid_unique_index app.t_key
-- expect: breach uninherited_constraint app.p_key
-- fixable
-- remains: gap uninherited_constraint app.p_key

-- case: foreign_key_to_a_parent_is_not_copied
CREATE TABLE orders (id int PRIMARY KEY); CREATE TABLE items (order_id int CONSTRAINT fk REFERENCES orders);
CREATE TABLE orders_1 (PRIMARY KEY (id)) INHERITS (orders); CREATE TABLE items_1 () INHERITS (items); INSERT INTO orders_1 VALUES (1);
-- gets through: INSERT INTO items_1 VALUES (2)
-- allowed: INSERT INTO items_1 VALUES (1)
-- expect: breach uninherited_constraint app.fk
-- expect: gap uninherited_constraint app.orders_pkey

-- case: domains_that_can_and_cannot_be_validated
CREATE DOMAIN ranged AS int; CREATE TYPE span AS RANGE (subtype = ranged); CREATE DOMAIN listed AS int; CREATE DOMAIN item AS listed;
CREATE DOMAIN in_a_row AS int; CREATE TABLE r (n in_a_row); CREATE DOMAIN plain AS int; CREATE DOMAIN sub AS plain; CREATE TYPE unused AS (n plain);
CREATE TABLE t (a span, b item[], c r, d sub);
SELECT format('ALTER DOMAIN %s ADD CONSTRAINT %1$s CHECK (VALUE > 0) NOT VALID', name) FROM unnest('{ranged,listed,in_a_row,plain}'::text[]) name \gexec
-- fails 0A000: ALTER DOMAIN ranged VALIDATE CONSTRAINT ranged
-- fails 0A000: ALTER DOMAIN listed VALIDATE CONSTRAINT listed
-- fails 0A000: ALTER DOMAIN in_a_row VALIDATE CONSTRAINT in_a_row
-- expect: gap not_valid_domain_constraint app.in_a_row
-- expect: gap not_valid_domain_constraint app.listed
-- expect: gap not_valid_domain_constraint app.plain
-- expect: gap not_valid_domain_constraint app.ranged
-- fixable
-- remains: gap not_valid_domain_constraint app.in_a_row
-- remains: gap not_valid_domain_constraint app.listed
-- remains: gap not_valid_domain_constraint app.ranged

-- case: check_is_enforced_in_place
-- since: 19
CREATE TABLE t (n int CONSTRAINT positive CHECK (n > 0) NOT ENFORCED); COMMENT ON CONSTRAINT positive ON t IS 'kept';
-- gets through: INSERT INTO t VALUES (0)
-- expect: breach not_enforced_constraint app.positive
-- fixable
-- after: SELECT obj_description(oid, 'pg_constraint') = 'kept' FROM pg_constraint WHERE conname = 'positive'

-- case: force_would_empty_the_view_of_a_group
-- The owner is a member of the group, which no policy admits.
CREATE ROLE staff ROLE app; CREATE TABLE t (tenant text) PARTITION BY LIST (tenant); CREATE TABLE t1 PARTITION OF t DEFAULT; CALL lab.protect();
ALTER TABLE t OWNER TO app, NO FORCE ROW LEVEL SECURITY; ALTER TABLE t1 OWNER TO app; ALTER POLICY own ON t TO app;
CREATE VIEW v AS TABLE t1; ALTER VIEW v OWNER TO staff; GRANT SELECT ON t1 TO staff;
-- allowed as app: SELECT FROM v WHERE tenant = 'app'
-- expect: breach rls_bypassed_by_partition app.t
-- expect: breach unenforced_rls app.t

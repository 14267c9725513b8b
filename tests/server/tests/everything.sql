-- For psql: a database with every kind of finding that this major version can have at rest.
\set ON_ERROR_STOP on
SELECT current_setting('server_version_num')::int >= 170000 AS since_17,
       current_setting('server_version_num')::int >= 180000 AS since_18 \gset
CREATE SCHEMA app;
GRANT USAGE ON SCHEMA app TO PUBLIC;
SET search_path = app;
CREATE ROLE tenant LOGIN;
CREATE ROLE loader LOGIN;
CREATE ROLE gone;
ALTER ROLE loader SET session_replication_role = replica;
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE FUNCTION no_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE EVENT TRIGGER no_ddl ON ddl_command_start EXECUTE FUNCTION no_ddl();
ALTER EVENT TRIGGER no_ddl DISABLE;
CREATE DOMAIN amount AS int;
ALTER DOMAIN amount ADD CHECK (VALUE > 0) NOT VALID;

CREATE TABLE r (id int PRIMARY KEY, code int NOT NULL CONSTRAINT code UNIQUE);
ALTER TABLE r REPLICA IDENTITY USING INDEX code;
ALTER TABLE r DROP CONSTRAINT code;
CREATE TABLE r_child (CHECK (code IN (1, NULL))) INHERITS (r);
CREATE TRIGGER kept BEFORE DELETE ON r FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE TABLE t (id int PRIMARY KEY DEFERRABLE, a int, mail text, ref int REFERENCES r);
INSERT INTO t VALUES (1, 0, 'x'), (2, 0, 'X');
\set ON_ERROR_STOP off
CREATE UNIQUE INDEX CONCURRENTLY t_mail_key ON t (lower(mail)) WHERE a < 9;
CREATE INDEX CONCURRENTLY t_idx ON t ((1 / a));
\set ON_ERROR_STOP on
ALTER TABLE t ADD CHECK (a > 0) NOT VALID;
CREATE TRIGGER off AFTER INSERT ON t FOR EACH ROW WHEN (NEW.a > 0) EXECUTE FUNCTION nothing();
CREATE TRIGGER replicas AFTER INSERT ON t EXECUTE FUNCTION nothing();
CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING;
ALTER TABLE t DISABLE TRIGGER ALL, ENABLE REPLICA TRIGGER replicas, DISABLE RULE keep;
CREATE TABLE untriggered (ref int REFERENCES r);
DELETE FROM pg_depend WHERE classid = 'pg_trigger'::regclass AND objid IN (SELECT oid FROM pg_trigger WHERE tgrelid = 'untriggered'::regclass);
DELETE FROM pg_trigger WHERE tgrelid = 'untriggered'::regclass;

CREATE TABLE p (k int4range, tenant text) PARTITION BY LIST (k);
CREATE UNLOGGED TABLE p1 PARTITION OF p FOR VALUES IN ('[1,2)');
CREATE UNIQUE INDEX ON ONLY p (k, lower(tenant));
ALTER TABLE p ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON p USING (tenant = current_user);
CREATE POLICY deleting ON p FOR DELETE USING (tenant = current_user);
CREATE POLICY open ON p FOR DELETE USING (true);
CREATE POLICY own ON t USING (mail = current_user);
CREATE VIEW v WITH (security_barrier) AS SELECT * FROM p WHERE tenant <> '';
CREATE MATERIALIZED VIEW m AS TABLE p;
GRANT SELECT ON p1, v, m TO tenant;
CREATE ROLE service LOGIN BYPASSRLS;
SELECT format('CREATE TABLE %1$s (tenant text); ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
               CREATE POLICY own ON %1$s USING (tenant = current_user); GRANT ALL ON %1$s TO tenant, service', name)
FROM unnest('{a,b,c}'::text[]) name \gexec
ALTER POLICY own ON a WITH CHECK (true);
ALTER POLICY own ON b USING (tenant = tenant);
CREATE POLICY jobs ON c TO service USING (tenant <> '');
CREATE TABLE later (tenant text);
GRANT SELECT ON later TO tenant;
CREATE FUNCTION everything() RETURNS SETOF a SECURITY DEFINER LANGUAGE sql AS 'TABLE app.a';
REVOKE ALL ON FUNCTION everything FROM PUBLIC;
GRANT ALL ON FUNCTION everything TO tenant;
CREATE TABLE uneven (a int, b int) PARTITION BY LIST (a);
CREATE TABLE uneven1 PARTITION OF uneven (UNIQUE (b)) FOR VALUES IN (1);
CREATE TABLE uneven2 PARTITION OF uneven (UNIQUE (b)) FOR VALUES IN (2);
CREATE TABLE uneven3 PARTITION OF uneven DEFAULT;
CREATE TABLE leaving (a int) PARTITION BY LIST (a);
CREATE TABLE leaving1 PARTITION OF leaving FOR VALUES IN (1);
\if :since_17
    ALTER TABLE ONLY p ADD EXCLUDE USING gist (k WITH =);
    CREATE COLLATION older (provider = icu, locale = 'und', version = '1.0');
    CREATE TABLE collated (a text COLLATE older UNIQUE);
\endif
\if :since_18
    ALTER TABLE t ADD CHECK (a < 9) NOT ENFORCED;
\endif

SELECT promise_guard.declare_grant_rules('[
    {"name": "closed", "roles": {"names": ["tenant", "gone"]}, "objects": {"type": "table", "names": ["v"]}, "privileges": ["SELECT"]},
    {"name": "open", "mode": "require", "roles": {"names": ["tenant"]}, "objects": {"type": "table", "names": ["r"]}, "privileges": ["SELECT"]}]');
DROP ROLE gone;
SELECT promise_guard.waive('invalid_unique_index', 'app.t_mail_key', 'it''s known', 'infinity');

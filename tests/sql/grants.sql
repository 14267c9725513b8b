\i tests/setup.psql
CREATE ROLE regress_pg_team;
CREATE ROLE regress_pg_biller LOGIN IN ROLE regress_pg_team;
CREATE ROLE regress_pg_shop LOGIN;
CREATE ROLE regress_pg_sly LOGIN NOINHERIT;
CREATE ROLE regress_pg_owner;
CREATE ROLE regress_pg_root SUPERUSER;
CREATE SCHEMA billing AUTHORIZATION regress_pg_owner;
SET ROLE regress_pg_owner;
CREATE TABLE billing.invoices (id serial, total int);
CREATE VIEW billing."Open ones" AS SELECT 1;
CREATE FUNCTION billing.tax(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION billing.tax(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
GRANT USAGE ON SCHEMA billing TO regress_pg_team;
GRANT SELECT ON billing.invoices TO regress_pg_team;
RESET ROLE;
-- The server may have other roles, so rules name these.
\set everyone '["regress_pg_team", "regress_pg_biller", "regress_pg_shop", "regress_pg_sly", "regress_pg_owner", "regress_pg_root"]'
CREATE FUNCTION lab.rule(mode text, roles jsonb, objects jsonb, VARIADIC privileges text[]) RETURNS jsonb LANGUAGE sql
    AS $$ SELECT jsonb_build_object('name', 'r', 'mode', mode, 'roles', roles, 'objects', objects, 'privileges', privileges) $$;
\set invoices '{"type": "table", "schemas": ["billing"], "names": ["invoices"]}'
\set shop '{"names": ["regress_pg_shop"]}'

-- Every way to hold a privilege. has_table_privilege misses a column grant and SET ROLE.
GRANT INSERT ON billing.invoices TO PUBLIC;
GRANT SELECT (total) ON billing.invoices TO regress_pg_shop;
GRANT regress_pg_team TO regress_pg_sly;
SELECT * FROM promise_guard.check_grants(lab.rule('deny', jsonb_build_object('names', :'everyone'::jsonb), :'invoices', 'SELECT'));
SELECT has_table_privilege('regress_pg_shop', 'billing.invoices', 'SELECT'), has_table_privilege('regress_pg_sly', 'billing.invoices', 'SELECT');
SET SESSION AUTHORIZATION regress_pg_sly;
SET ROLE regress_pg_team;
SELECT count(total) FROM billing.invoices;
RESET SESSION AUTHORIZATION;

-- A grant is no use without USAGE on the schema.
SELECT privilege, expected, via FROM promise_guard.check_grants(lab.rule('require', :'shop', :'invoices', 'INSERT', 'SELECT'));
SET ROLE regress_pg_shop;
SELECT lab.fails('INSERT INTO billing.invoices VALUES (1, 1)');

-- Selectors, the other types and any letter case, for a role without privileges.
SELECT role FROM promise_guard.check_grants(lab.rule('deny', jsonb_build_object('names', :'everyone'::jsonb, 'login', true,
    'exclude-member-of', '["regress_pg_team"]'::jsonb), :'invoices', 'INSERT'));
SELECT role FROM promise_guard.check_grants(lab.rule('deny', jsonb_build_object('names', :'everyone'::jsonb,
    'member-of', '["regress_pg_team"]'::jsonb, 'exclude', '["regress_pg_sly"]'::jsonb), :'invoices', 'INSERT'));
SELECT object_type, schema, object, privilege, via FROM promise_guard.check_grants(jsonb_build_object('type', 'postgres-grants', 'rules', jsonb_build_array(
    lab.rule('DENY', :'shop', '{"Type": "Function", "schemas": "billing", "names": "*"}', 'execute'),
    lab.rule('deny', :'shop', '{"type": "database", "names": ["regress_promise_guard"]}', 'Temp', 'create'),
    lab.rule('Require ', '{"names": "regress_pg_biller"}', '{"type": "sequence", "schemas": ["billing"]}', 'usage'),
    lab.rule('require', '{"names": "regress_pg_biller"}', '{"type": "table", "schemas": ["billing"], "names": ["*"]}', 'SELECT'),
    lab.rule('require', :'shop', '{"type": "schema", "names": ["billing", "app"]}', 'USAGE'))));
RESET ROLE;

-- A misspelling is an error, never zero violations.
CREATE FUNCTION lab.refused(rules jsonb) RETURNS text LANGUAGE sql
    AS $$ SELECT split_part(lab.fails(format('SELECT * FROM promise_guard.check_grants(%L)', rules)), E'\n', 1) $$;
SELECT lab.refused(rules) FROM (VALUES
    (lab.rule('deny', '{"names": ["regress_pg_shpo"]}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"exclude-member-of": ["nope"]}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"exclude_member_of": ["regress_pg_team"]}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"names": ["pg_monitor"]}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"login": null}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"login": "true"}', :'invoices', 'SELECT')),
    (lab.rule('deny', '{"names": ["*", "nope"]}', :'invoices', 'SELECT')),
    (lab.rule('deny', '["regress_pg_shop"]', :'invoices', 'SELECT')),
    (lab.rule('allow', :'shop', :'invoices', 'SELECT')),
    (lab.rule('deny', :'shop', '{"type": "table", "schemas": ["biling"]}', 'SELECT')),
    (lab.rule('deny', :'shop', '{"type": "table", "names": ["billing.invoices"]}', 'SELECT')),
    (lab.rule('deny', :'shop', '{"type": "function", "names": ["taxes"]}', 'EXECUTE')),
    (lab.rule('deny', :'shop', '{"type": "database", "names": ["regress_nope"]}', 'CONNECT')),
    (lab.rule('deny', :'shop', '{"type": "schema", "schemas": ["billing"]}', 'USAGE')),
    (lab.rule('deny', :'shop', '{"type": "schema"}', 'SELECT')),
    (lab.rule('deny', :'shop', :'invoices', VARIADIC '{}')),
    (lab.rule('deny', :'shop', :'invoices', 'SELECT') - 'objects'),
    ('[]'), ('7'), ('{"rules": [], "mode": "require"}'), (to_jsonb(repeat('x', 2000000))), (NULL)) AS bad (rules);

-- Stored rules: all or nothing, by name, and only for those who were granted it.
SELECT lab.fails(format('SELECT promise_guard.declare_grant_rules(%L)', rules)) FROM (VALUES
    (jsonb_build_array(lab.rule('deny', :'shop', :'invoices', 'SELECT'), lab.rule('deny', :'shop', :'invoices', 'INSERT'))),
    (jsonb_build_array(lab.rule('deny', :'shop', :'invoices', 'SELECT'), lab.rule('deny', '{"names": ["nope"]}', :'invoices', 'SELECT') || '{"name": "s"}')),
    (lab.rule('deny', :'shop', :'invoices', 'SELECT') - 'name')) AS bad (rules);
SELECT count(*) FROM promise_guard.grant_rules;
SET ROLE regress_pg_owner;
SELECT lab.fails($$SELECT promise_guard.declare_grant_rules('{}')$$), lab.fails($$SELECT promise_guard.drop_grant_rule('r')$$);
RESET ROLE;
GRANT EXECUTE ON FUNCTION promise_guard.declare_grant_rules TO regress_pg_owner;
SET ROLE regress_pg_owner;
SELECT promise_guard.declare_grant_rules(lab.rule('deny', :'shop', :'invoices', 'DELETE'));
-- A fix for a grant to PUBLIC would name whichever other roles this server has.
REVOKE INSERT ON billing.invoices FROM PUBLIC; GRANT INSERT ON billing.invoices TO regress_pg_shop;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA billing FROM PUBLIC; GRANT ALL ON ALL FUNCTIONS IN SCHEMA billing TO regress_pg_shop;
SELECT promise_guard.declare_grant_rules(jsonb_build_array(lab.rule('deny', :'shop', :'invoices', 'SELECT', 'INSERT'),
    lab.rule('require', :'shop', '{"type": "table", "names": ["Open ones"]}', 'SELECT') || '{"name": "shop-reads"}',
    lab.rule('deny', :'shop', '{"type": "function", "schemas": ["billing"]}', 'EXECUTE') || '{"name": "no-tax"}'));
SELECT name, declared_by FROM promise_guard.grant_rules ORDER BY name;
SELECT kind, object, relation, detail, evidence, fix FROM promise_breaks \gx
SELECT promises_kept('billing'), promises_kept('app');
SELECT fix FROM promise_breaks \gexec
SELECT count(*) FROM promise_breaks;
SET ROLE regress_pg_shop;
SELECT lab.fails('SELECT total FROM billing.invoices'), * FROM billing."Open ones";
RESET ROLE;

-- There is no fix where a plain REVOKE would not do: a membership, or another grantor.
GRANT regress_pg_team TO regress_pg_shop;
SELECT evidence, fix FROM promise_breaks;
REVOKE regress_pg_team FROM regress_pg_shop;
GRANT SELECT ON billing.invoices TO regress_pg_biller WITH GRANT OPTION;
SET ROLE regress_pg_biller;
GRANT SELECT ON billing.invoices TO regress_pg_shop;
RESET ROLE;
SELECT evidence, fix FROM promise_breaks;

-- A waiver keeps its rule, role and privileges.
SELECT promise_guard.waive('forbidden_privilege', 'billing.invoices', 'an audit');
SELECT rule, role, covers, findings, promises_kept() FROM promise_guard.waivers;
GRANT INSERT ON billing.invoices TO regress_pg_shop;
SELECT promise_guard.declare_grant_rules(lab.rule('deny', '{"names": ["regress_pg_shop", "regress_pg_sly"]}', :'invoices', 'SELECT', 'INSERT'));
SELECT evidence FROM promise_breaks;

-- Waiving for one more role leaves the first role's waiver as it was, and a column is not the whole table.
REVOKE INSERT ON billing.invoices FROM regress_pg_shop;
REVOKE regress_pg_team FROM regress_pg_sly;
GRANT SELECT (id) ON billing.invoices TO regress_pg_sly;
SELECT promise_guard.waive('forbidden_privilege', 'billing.invoices', 'only the id', 'infinity');
SELECT role, covers, reason, until, promises_kept() FROM promise_guard.waivers;
GRANT SELECT ON billing.invoices TO regress_pg_sly;
SELECT evidence FROM promise_breaks;
DROP OWNED BY regress_pg_sly;
GRANT INSERT ON billing.invoices TO regress_pg_shop;

-- A rule that lost a name is stale, and still checks the rest.
DROP ROLE regress_pg_sly;
SELECT kind, object, detail FROM promise_breaks;
SELECT promise_guard.waive('stale_grant_rule', 'r', 'the role is gone for good');
SELECT count(*) FROM promise_breaks WHERE kind = 'stale_grant_rule';
BEGIN;
ALTER TABLE billing.invoices RENAME TO moved;
SELECT detail FROM promise_breaks WHERE kind = 'stale_grant_rule';
ROLLBACK;
SELECT promise_guard.unwaive('stale_grant_rule', 'r');
SELECT promise_guard.drop_grant_rule(name) FROM promise_guard.grant_rules;
SELECT lab.fails($$SELECT promise_guard.drop_grant_rule('r')$$);
SELECT promise_guard.unwaive('forbidden_privilege', 'billing.invoices');

-- Many violations are one finding. The extension's own views are no violation of a wildcard.
DO $$ BEGIN FOR n IN 10..49 LOOP EXECUTE format('CREATE TABLE app.t%s (); GRANT TRIGGER ON app.t%1$s TO regress_pg_shop', n); END LOOP; END $$;
SELECT promise_guard.declare_grant_rules(jsonb_build_array(lab.rule('deny', :'shop', '{"type": "table"}', 'TRIGGER'),
    lab.rule('require', :'shop', '{"type": "table", "schemas": ["public"]}', 'DELETE') || '{"name": "ours"}'));
SELECT * FROM promise_breaks \gx
BEGIN;
SELECT promise_guard.waive('forbidden_privilege', 'r', 'until the move');
CREATE TABLE app.later ();
GRANT TRIGGER ON app.later TO regress_pg_shop;
SELECT object, (SELECT sum(findings) FROM promise_guard.waivers) AS waived FROM promise_breaks;
SELECT promise_guard.unwaive('forbidden_privilege', 'r');
SELECT count(*) FROM promise_guard.waivers;
ROLLBACK;
SELECT fix FROM promise_breaks \gexec
SELECT promises_kept();
\i tests/teardown.psql

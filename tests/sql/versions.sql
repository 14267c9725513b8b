\i tests/setup.psql
CREATE VIEW lab.members AS
SELECT pg_describe_object(d.classid, d.objid, 0) AS member,
       concat_ws(' ', pg_get_functiondef(p.oid), p.proacl, pg_get_viewdef(c.oid), c.relacl, t.typacl, n.nspacl,
                 obj_description(d.objid, d.classid::regclass::name),
                 (SELECT string_agg(attname || ' ' || atttypid::regtype || attnotnull, ',' ORDER BY attnum)
                  FROM pg_attribute WHERE attrelid = coalesce(c.oid, t.typrelid) AND attnum > 0),
                 (SELECT string_agg(pg_get_indexdef(indexrelid), ',' ORDER BY indexrelid) FROM pg_index WHERE indrelid = c.oid),
                 (SELECT string_agg(pg_get_triggerdef(oid), ',') FROM pg_trigger WHERE tgrelid = c.oid),
                 c.oid = ANY (e.extconfig)) AS definition
FROM pg_extension e
JOIN pg_depend d ON d.refobjid = e.oid AND d.deptype = 'e'
LEFT JOIN pg_proc p ON p.oid = d.objid
LEFT JOIN pg_class c ON c.oid = d.objid
LEFT JOIN pg_type t ON t.oid = d.objid
LEFT JOIN pg_namespace n ON n.oid = d.objid
WHERE e.extname = 'pg_promise_guard';
CREATE TABLE lab.fresh AS TABLE lab.members;
SELECT member FROM lab.fresh WHERE member !~ '^type' ORDER BY member COLLATE "C";

-- Dropping leaves nothing behind.
DROP EXTENSION pg_promise_guard;
SELECT to_regnamespace('promise_guard'), to_regclass('promise_breaks'), to_regproc('promises_kept');

-- Today's library serves a 0.1.0 install, and a user's view survives the upgrade.
CREATE TABLE app.t (a int);
CREATE TRIGGER guard AFTER INSERT ON app.t EXECUTE FUNCTION lab.nothing();
ALTER TABLE app.t DISABLE TRIGGER guard;
CREATE EXTENSION pg_promise_guard VERSION '0.1.0';
CREATE VIEW lab.mine AS SELECT kind, object FROM promise_breaks;
SELECT *, promises_kept(), to_regproc('promise_guard.watch') FROM lab.mine;
ALTER EXTENSION pg_promise_guard UPDATE TO '0.2.0';
TABLE lab.mine;
SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'off for good');
SELECT promise_guard.waive('disabled_trigger', 'app.guard', 'off for good, again');
-- As 0.2.0's own library left it.
UPDATE promise_guard.stored_waivers SET covers = '{}';
CREATE VIEW lab.my_waivers AS SELECT reason, covers, findings FROM promise_guard.waivers;
-- A view on one of the two tables cannot be kept, so the update fails whole.
CREATE VIEW lab.my_rules AS TABLE promise_guard.grant_rules;
SELECT lab.fails('ALTER EXTENSION pg_promise_guard UPDATE');
SELECT extversion, m.* FROM pg_extension, lab.my_waivers m WHERE extname = 'pg_promise_guard';
DROP VIEW lab.my_rules;
ALTER EXTENSION pg_promise_guard UPDATE;
TABLE lab.my_waivers;
(TABLE lab.fresh EXCEPT TABLE lab.members) UNION ALL (TABLE lab.members EXCEPT TABLE lab.fresh);
TABLE lab.mine;

-- A schema under another name, and declarations that an ordinary role could have written, are errors.
BEGIN;
ALTER SCHEMA promise_guard RENAME TO moved;
SELECT lab.fails(call) FROM unnest(ARRAY['TABLE lab.mine', 'SELECT moved.watch()', $$SELECT moved.drop_grant_rule('r')$$,
                                         $$SELECT moved.unwaive('disabled_trigger', 'app.guard')$$]) AS call;
ROLLBACK;
BEGIN;
ALTER FUNCTION promise_guard.declared_waivers OWNER TO pg_monitor;
SELECT split_part(lab.fails('TABLE lab.mine'), E'\n', 1);
ROLLBACK;

-- A missing view is an error and not a scan without waivers.
ALTER TABLE promise_guard.stored_waivers RENAME TO moved;
SELECT lab.fails('TABLE lab.mine');
DROP EXTENSION pg_promise_guard CASCADE;

-- Into its own schema, but never into one that somebody else owns.
CREATE ROLE regress_pg_tenant;
CREATE SCHEMA promise_guard AUTHORIZATION regress_pg_tenant;
SELECT lab.fails('CREATE EXTENSION pg_promise_guard');
SELECT lab.fails('CREATE EXTENSION pg_promise_guard SCHEMA promise_guard');
ALTER SCHEMA promise_guard OWNER TO CURRENT_USER;
SELECT lab.fails('CREATE EXTENSION pg_promise_guard');
CREATE EXTENSION pg_promise_guard SCHEMA promise_guard;
SET ROLE regress_pg_tenant;
SELECT object, to_regclass('public.promise_breaks') FROM promise_guard.promise_breaks;
RESET ROLE;
DROP EXTENSION pg_promise_guard;
DROP SCHEMA promise_guard;

-- Default privileges neither open what is closed nor close what is open.
CREATE SCHEMA "Odd ""name""";
GRANT USAGE ON SCHEMA "Odd ""name""" TO PUBLIC;
BEGIN;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO regress_pg_tenant;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO regress_pg_tenant;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SCHEMAS TO regress_pg_tenant;
ALTER DEFAULT PRIVILEGES REVOKE ALL ON FUNCTIONS FROM PUBLIC;
CREATE EXTENSION pg_promise_guard SCHEMA "Odd ""name""";
SELECT proname FROM pg_proc
WHERE pronamespace = 'promise_guard'::regnamespace AND NOT has_function_privilege('regress_pg_tenant', oid, 'EXECUTE') ORDER BY 1;
SELECT relname FROM pg_class
WHERE relnamespace = 'promise_guard'::regnamespace AND relname IN ('stored_waivers', 'grant_rules')
  AND has_table_privilege('regress_pg_tenant', oid, 'INSERT, UPDATE, DELETE, TRIGGER') ORDER BY 1;
SELECT has_schema_privilege('regress_pg_tenant', 'promise_guard', 'CREATE');
SET ROLE pg_monitor;
SELECT object FROM "Odd ""name""".promise_breaks;
ROLLBACK;
\i tests/teardown.psql

-- 0.3.0: waivers and grant rules become part of the schema; waive_all(), examine(), snapshot(), compare() and the guard.
\echo Use "ALTER EXTENSION pg_promise_guard UPDATE" to load this file. \quit

SET LOCAL search_path = pg_catalog, pg_temp;

-- Declarations. A table's rows are published to subscribers and left out of a schema dump. So each list is a JSON
-- document in the text of a function that depends on the extension and is no member of it, which pg_dump takes for
-- the user's schema. The views show the documents as rows, and their triggers write them.

ALTER TABLE promise_guard.stored_waivers RENAME TO old_stored_waivers;
ALTER TABLE promise_guard.grant_rules RENAME TO old_grant_rules;

-- An old snapshot shows two versions of a function that both this transaction and another have replaced.
CREATE VIEW promise_guard.stored_waivers AS
SELECT * FROM json_to_recordset((
    SELECT split_part(prosrc, '$json$', 2)::json FROM pg_proc
    WHERE proname = 'declared_waivers' AND pronargs = 0::int2 AND pronamespace = 'promise_guard'::regnamespace
    ORDER BY age(xmin) LIMIT 1
)) AS waiver (
    id uuid, kind text, object text, relation text, severity text, rule text, role text, covers text[], reason text,
    until timestamptz, waived_by text, waived_at timestamptz
);
ALTER VIEW promise_guard.stored_waivers ALTER id SET DEFAULT gen_random_uuid(), ALTER covers SET DEFAULT '{}',
    ALTER waived_by SET DEFAULT promise_guard.acting_role(), ALTER waived_at SET DEFAULT clock_timestamp();

CREATE VIEW promise_guard.grant_rules AS
SELECT * FROM json_to_recordset((
    SELECT split_part(prosrc, '$json$', 2)::json FROM pg_proc
    WHERE proname = 'declared_grant_rules' AND pronargs = 0::int2 AND pronamespace = 'promise_guard'::regnamespace
    ORDER BY age(xmin) LIMIT 1
)) AS grant_rule (name text, rule jsonb, declared_by text, declared_at timestamptz);
ALTER VIEW promise_guard.grant_rules
    ALTER declared_by SET DEFAULT promise_guard.acting_role(), ALTER declared_at SET DEFAULT clock_timestamp();
COMMENT ON VIEW promise_guard.grant_rules IS 'the stored grant rules, as they were written';

CREATE FUNCTION promise_guard.write_declarations() RETURNS trigger
    LANGUAGE c SET search_path = pg_catalog, pg_temp SET TimeZone = UTC
    AS 'MODULE_PATHNAME', 'write_declarations_wrapper';

-- A dump of 0.2.0 copies its rows into the views.
DO $$
DECLARE
    view text;
BEGIN
    FOREACH view IN ARRAY '{stored_waivers,grant_rules}'::text[] LOOP
        EXECUTE format($triggers$
            CREATE TRIGGER refuse_direct_writes BEFORE INSERT OR UPDATE OR DELETE ON promise_guard.%1$I
                EXECUTE FUNCTION promise_guard.refuse_direct_writes();
            CREATE TRIGGER start_writing BEFORE INSERT OR UPDATE OR DELETE ON promise_guard.%1$I
                EXECUTE FUNCTION promise_guard.write_declarations(%1$L);
            CREATE TRIGGER note_row INSTEAD OF INSERT OR UPDATE OR DELETE ON promise_guard.%1$I
                FOR EACH ROW EXECUTE FUNCTION promise_guard.write_declarations(%1$L);
            CREATE TRIGGER finish_writing AFTER INSERT OR UPDATE OR DELETE ON promise_guard.%1$I
                EXECUTE FUNCTION promise_guard.write_declarations(%1$L);
        $triggers$, view);
    END LOOP;
END $$;

CREATE OR REPLACE VIEW promise_guard.waivers AS
SELECT kind, object, relation, severity, rule, role, covers, reason, until, waived_by, waived_at,
       coalesce(((SELECT jsonb_object_agg(id, findings) FROM promise_guard.count_waived()) ->> id::text)::bigint, 0) AS findings
FROM promise_guard.stored_waivers
ORDER BY kind, object, relation, rule, role;

CREATE FUNCTION promise_guard.take_over_tables() RETURNS void LANGUAGE c AS 'MODULE_PATHNAME', 'take_over_tables_wrapper';
SELECT promise_guard.take_over_tables();
DROP FUNCTION promise_guard.take_over_tables();

-- The tables are dropped full, since emptying them would reach a subscriber.
ALTER EXTENSION pg_promise_guard DROP TABLE promise_guard.old_stored_waivers;
ALTER EXTENSION pg_promise_guard DROP TABLE promise_guard.old_grant_rules;
DO $$
DECLARE
    dependents text;
BEGIN
    DROP TABLE promise_guard.old_stored_waivers, promise_guard.old_grant_rules;
EXCEPTION WHEN dependent_objects_still_exist THEN
    GET STACKED DIAGNOSTICS dependents = PG_EXCEPTION_DETAIL;
    RAISE dependent_objects_still_exist USING
        MESSAGE = 'cannot update pg_promise_guard while other objects depend on table grant_rules or stored_waivers',
        DETAIL = replace(dependents, 'promise_guard.old_', 'promise_guard.'),
        HINT = 'Both become views with the same columns. Drop those objects, update, and create them again.';
END $$;

-- New functions

CREATE FUNCTION promise_guard.waive_all(
    p_reason text, p_until timestamptz DEFAULT NULL, p_kind text DEFAULT NULL, p_schema text DEFAULT NULL
) RETURNS bigint
    LANGUAGE c SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET DateStyle = ISO
    AS 'MODULE_PATHNAME', 'waive_all_wrapper';
COMMENT ON FUNCTION promise_guard.waive_all IS 'waives each finding that is there now, and returns how many waivers it made';

CREATE FUNCTION promise_guard.examine(p_object text, p_relation text DEFAULT NULL, p_sample integer DEFAULT 5)
RETURNS TABLE (object text, relation text, violations bigint, sample jsonb, query text, error text, quarantine text)
    LANGUAGE c ROWS 1 AS 'MODULE_PATHNAME', 'examine_wrapper';
COMMENT ON FUNCTION promise_guard.examine IS 'the rows that break one promise, and a statement that moves them aside';

CREATE FUNCTION promise_guard.snapshot(p_schema text DEFAULT NULL) RETURNS jsonb
    LANGUAGE c AS 'MODULE_PATHNAME', 'snapshot_wrapper';
COMMENT ON FUNCTION promise_guard.snapshot IS 'the promises that the database states, for compare()';

CREATE FUNCTION promise_guard.compare(p_snapshot jsonb) RETURNS SETOF promise_guard.promise_break
    LANGUAGE c ROWS 10 AS 'MODULE_PATHNAME', 'compare_wrapper';
COMMENT ON FUNCTION promise_guard.compare IS 'the promises of a snapshot that the database has lost or changed';

CREATE FUNCTION promise_guard.guard() RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'guard_mode_wrapper';
COMMENT ON FUNCTION promise_guard.guard() IS 'the guard''s mode: off, warn or refuse';

CREATE FUNCTION promise_guard.guard(p_mode text) RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'set_guard_mode_wrapper';
COMMENT ON FUNCTION promise_guard.guard(text) IS 'sets the guard''s mode for this database, which takes a superuser';

-- Dumps name these two in the guard's event triggers, so their names can never change.
CREATE FUNCTION promise_guard.warn_at_commit() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'note_command_wrapper';
CREATE FUNCTION promise_guard.refuse_at_commit() RETURNS event_trigger LANGUAGE c AS 'MODULE_PATHNAME', 'note_command_wrapper';

-- Privileges

-- ALTER DEFAULT PRIVILEGES applies to an extension's objects too, and must not hand out these.
DO $$
DECLARE
    revoke text;
BEGIN
    FOR revoke IN
        SELECT DISTINCT format('REVOKE ALL ON %s FROM %s', object, coalesce(nullif(grantee, 0)::regrole::text, 'PUBLIC'))
        FROM (SELECT 'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner))
              FROM pg_proc
              WHERE pronamespace = 'promise_guard'::regnamespace AND proname IN ('waive_all', 'write_declarations')
              UNION ALL
              SELECT 'TABLE ' || oid::regclass, relowner, relacl
              FROM pg_class
              WHERE oid IN ('promise_guard.stored_waivers'::regclass, 'promise_guard.grant_rules'::regclass)
             ) AS guarded (object, owner, acl),
             aclexplode(acl)
        WHERE grantee <> owner
    LOOP
        EXECUTE revoke;
    END LOOP;
END $$;

GRANT EXECUTE ON FUNCTION promise_guard.examine, promise_guard.snapshot, promise_guard.compare,
    promise_guard.guard(), promise_guard.guard(text) TO PUBLIC;
GRANT SELECT ON promise_guard.stored_waivers, promise_guard.grant_rules TO PUBLIC;

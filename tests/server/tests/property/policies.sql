-- Every tenant has a plain row and a secret one. What a role reaches is a mask of four sorts of row:
-- 1 its own, 2 its own secret, 4 another's, 8 another's secret.
CREATE ROLE ann LOGIN; CREATE ROLE bob LOGIN; CREATE ROLE crew; CREATE ROLE maker; CREATE ROLE owners; CREATE ROLE service LOGIN BYPASSRLS;
GRANT USAGE ON SCHEMA app, far TO PUBLIC;
CREATE TABLE lab.rows AS
SELECT row_number() OVER ()::int AS id, tenant, secret, false AS touched
FROM unnest('{ann,bob,crew,maker,owners,service,postgres,other}'::text[]) tenant, unnest('{f,t}'::bool[]) secret;

CREATE FUNCTION lab.sort(tenant text, secret bool, role text) RETURNS int LANGUAGE sql IMMUTABLE
AS 'SELECT 1 << (tenant <> role)::int * 2 + secret::int';

-- Runs a statement as a role, then a query for the mask as a superuser, and undoes both.
CREATE FUNCTION lab.observe(role text, statement text, query text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    mask int;
BEGIN
    PERFORM set_config('role', role, true);
    IF query IS NULL THEN
        EXECUTE statement INTO mask;
    ELSE
        EXECUTE statement;
        RESET ROLE;
        EXECUTE query INTO mask;
    END IF;
    RAISE SQLSTATE 'UNDO0';
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN RETURN coalesce(mask, 0);
    WHEN insufficient_privilege OR object_not_in_prerequisite_state OR wrong_object_type THEN RETURN 0;
END $$;

-- The rows of `target` that a role reaches through `way`. CHECK is what an UPDATE may turn a row into.
CREATE FUNCTION lab.reach(role text, way text, clause text, target text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
    of_rows text := format('SELECT bit_or(lab.sort(tenant, secret, %L)) FROM ', role);
    mask int := 0;
    tenant text;
    secret bool;
BEGIN
    IF NOT has_table_privilege(role, way, replace(clause, 'CHECK', 'UPDATE')) THEN
        RETURN 0;
    ELSIF clause = 'SELECT' THEN
        RETURN lab.observe(role, of_rows || way, NULL);
    ELSIF clause = 'DELETE' THEN
        RETURN lab.observe(role, 'DELETE FROM ' || way, of_rows || format('lab.rows WHERE id NOT IN (SELECT id FROM %s)', target));
    ELSIF clause = 'UPDATE' THEN
        RETURN lab.observe(role, format('UPDATE %s SET tenant = %L, secret = false, touched = true', way, role),
                           of_rows || format('lab.rows WHERE id IN (SELECT id FROM %s WHERE touched)', target));
    END IF;
    FOREACH tenant IN ARRAY ARRAY[role, 'other'] LOOP
        FOREACH secret IN ARRAY '{f,t}'::bool[] LOOP
            mask := mask | lab.observe(role, format(CASE clause WHEN 'INSERT' THEN 'INSERT INTO %s VALUES (0, %L, %L, true)'
                                                    ELSE 'UPDATE %s SET tenant = %L, secret = %L, touched = true' END, way, tenant, secret),
                                       of_rows || target || ' WHERE touched');
            -- Whoever may write any row may write a plain one of its own.
            IF mask = 0 THEN RETURN 0; END IF;
        END LOOP;
    END LOOP;
    RETURN mask;
END $$;

-- Each role's mask on each way and in each clause, with `change` made for the while.
CREATE FUNCTION lab.masks(change text, roles text[], ways text[], clauses text[], target text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    found text[];
BEGIN
    EXECUTE change;
    found := ARRAY(SELECT concat_ws('|', role, way, clause, lab.reach(role, way, clause, target))
                   FROM unnest(roles) role, unnest(ways) way, unnest(clauses) clause);
    RAISE SQLSTATE 'UNDO0';
EXCEPTION WHEN SQLSTATE 'UNDO0' THEN
    RETURN QUERY SELECT unnest(found);
END $$;

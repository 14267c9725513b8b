-- list_kinds is in every version, and shows where the extension's schema is. The others hold the declarations.
SELECT extversion AS version, extowner::regrole AS owner, proname AS name, pronamespace::regnamespace AS schema,
       pg_has_role(proowner, extowner, 'USAGE') AS is_trusted,
       (SELECT bool_or(refobjid = e.oid) FROM pg_depend
        WHERE classid = 1255::oid AND objid = p.oid AND deptype = 'e') AS is_member
FROM pg_extension e, pg_proc p
WHERE extname = 'pg_promise_guard' AND pronargs = 0::int2
  AND proname = ANY ('{list_kinds,declared_waivers,declared_grant_rules}'::name[])

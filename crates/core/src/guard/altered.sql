-- The versions of the user's functions and schemas. Waivers and grant rules are the same to both sides.
SELECT oid, ctid AS version
FROM (SELECT oid, ctid, xmax FROM pg_proc
      WHERE oid >= 16384::oid AND proname <> ALL ('{declared_waivers,declared_grant_rules}'::name[])
      UNION ALL
      SELECT oid, ctid, xmax FROM pg_namespace) object
WHERE xmax <> '0'::xid -- if replaced
WHERE oid = ANY ($1) -- if oid

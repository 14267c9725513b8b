-- The database's owner is a member of pg_database_owner, although no row says so.
SELECT member, roleid AS role,
       inherit_option AS inherits, set_option AS can_set -- since 16
       NULL::boolean AS inherits, true AS can_set -- until 15
FROM pg_auth_members
UNION ALL SELECT datdba, 'pg_database_owner'::regrole, -- since 14
       true, true -- since 16
       NULL, true -- since 14 until 15
FROM pg_database WHERE datname = current_database() -- since 14

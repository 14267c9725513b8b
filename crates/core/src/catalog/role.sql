SELECT oid, quote_ident(rolname) AS name, rolsuper AS is_superuser, rolcanlogin AS can_login,
       rolbypassrls AS bypasses_row_security, rolinherit AS inherits, rolcreaterole AND rolcreatedb AS is_administrator
FROM pg_roles

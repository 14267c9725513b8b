SELECT oid, quote_ident(polname) AS name, polrelid AS table, polcmd AS command, polpermissive AS is_permissive,
       polroles AS roles, polqual IS NOT NULL AS has_using, polwithcheck IS NOT NULL AS has_check,
       pg_get_expr(polqual, polrelid) AS using, pg_get_expr(polwithcheck, polrelid) AS with_check -- if text
       polqual AS using, polwithcheck AS with_check -- if tree
FROM pg_policy
WHERE polrelid = ANY ($1)

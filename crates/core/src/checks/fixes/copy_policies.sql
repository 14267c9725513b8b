DECLARE
    parent regclass := {parent};
    parent_name text := (SELECT quote_ident(relname) FROM pg_class WHERE oid = parent);
    child regclass; source regclass; policy record; using_clause text; check_clause text; frame text;
  BEGIN
    FOREACH child IN ARRAY {children}::regclass[] LOOP
      source := CASE WHEN EXISTS (SELECT attnum, attname FROM pg_attribute WHERE attrelid = parent AND NOT attisdropped
                                  EXCEPT SELECT attnum, attname FROM pg_attribute WHERE attrelid = child) THEN parent ELSE child END;
      FOR policy IN SELECT * FROM pg_policy WHERE polrelid = parent
                    AND polname NOT IN (SELECT polname FROM pg_policy WHERE polrelid = child) LOOP
        PERFORM set_config('search_path', {operator_path}, true);
        using_clause := pg_catalog.pg_get_expr(policy.polqual, source);
        check_clause := pg_catalog.pg_get_expr(policy.polwithcheck, source);
        SET LOCAL search_path = pg_catalog, pg_temp;
        frame := CASE WHEN source = parent AND strpos(concat(using_clause, check_clause), parent_name || '.') > 0
                      THEN format(' FROM (SELECT %s.*) %s', child, parent_name) END;
        using_clause := coalesce('(SELECT ' || using_clause || frame || ')', using_clause);
        check_clause := coalesce('(SELECT ' || check_clause || frame || ')', check_clause);
        frame := format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', policy.polname, child,
                        CASE WHEN policy.polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
                        (ARRAY['ALL', 'SELECT', 'INSERT', 'UPDATE', 'DELETE'])[strpos('*rawd', policy.polcmd::text)],
                        (SELECT string_agg(CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END, ', ') FROM unnest(policy.polroles) role),
                        ' USING (' || using_clause || ')', ' WITH CHECK (' || check_clause || ')');
        PERFORM set_config('search_path', {operator_path}, true);
        EXECUTE frame;
        SET LOCAL search_path = pg_catalog, pg_temp;
      END LOOP;
    END LOOP;
  END;

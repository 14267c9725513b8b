(SELECT concat_ws(', ', 'pg_catalog', string_agg(DISTINCT oprnamespace::regnamespace::text, ', '), 'pg_temp')
         FROM pg_depend JOIN pg_operator o ON o.oid = refobjid AND refclassid = 'pg_operator'::regclass
         WHERE classid = '{class}'::regclass AND objid = {object})

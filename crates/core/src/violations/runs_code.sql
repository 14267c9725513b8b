-- Whether the stored expression trees in $1 can run code that an ordinary role wrote or chose.
SELECT EXISTS (
           SELECT FROM (SELECT DISTINCT m[1]::oid FROM regexp_matches($1, 'funcid ([0-9]+)', 'g') m) AS called (oid)
           JOIN pg_proc p USING (oid)
           WHERE NOT (p.oid < 16384 OR p.prolang IN (SELECT oid FROM pg_language WHERE lanname IN ('internal', 'c')))
              -- Built-in functions such as query_to_xml and set_config are as good as one's own.
              -- Those that are stable merely by time zone or output format are harmless.
              OR NOT (p.provolatile = 'i' OR p.provolatile = 's' AND p.oid < 16384 AND (
                          p.proname IN ('concat', 'concat_ws', 'format', 'textanycat', 'anytextcat', 'array_to_string')
                          OR EXISTS (SELECT FROM pg_type WHERE oid = ANY (p.proargtypes::oid[] || p.prorettype)
                                                           AND typcategory = 'D'))))
       -- Making a value of a domain runs its checks, also inside an array, a row or a range.
       OR EXISTS (
           SELECT FROM regexp_matches($1, ':(?:const|result)type ([0-9]+)', 'g') m
           JOIN pg_type t ON t.oid = m[1]::oid
           WHERE t.oid >= 16384
             AND coalesce((SELECT typtype FROM pg_type WHERE oid = t.typelem), t.typtype) NOT IN ('b', 'e'))
       -- JSON constructors call a type's cast to json.
       OR $1 ~ '[{]JSON(CONSTRUCTOR)?EXPR ' AS runs_code

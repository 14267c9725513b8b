-- With both operands cast to its own types, no other operator of the name can be a closer match.
SELECT o.oid, format('OPERATOR(%s.%s)', oprnamespace::regnamespace, oprname) AS name,
       CASE WHEN l.typtype <> 'p' THEN '::' || format_type(l.oid, -1) ELSE '' END AS left_cast,
       CASE WHEN r.typtype <> 'p' THEN '::' || format_type(r.oid, -1) ELSE '' END AS right_cast,
       oprnamespace = 'pg_catalog'::regnamespace OR l.typtype <> 'p' AND r.typtype <> 'p' AS can_be_named
FROM pg_operator o
JOIN pg_type l ON l.oid = oprleft
JOIN pg_type r ON r.oid = oprright
WHERE o.oid = ANY ($1)

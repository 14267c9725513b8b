-- Strategy 3 of a B-tree class is its equality. An exclusion constraint names its own operators.
SELECT oid,
       coalesce((SELECT amopopr FROM pg_amop
                 WHERE amopfamily = opcfamily AND amoplefttype = opcintype AND amoprighttype = opcintype
                   AND amopstrategy = 3::int2), 0::oid) AS value
FROM pg_opclass
WHERE oid = ANY ($1)

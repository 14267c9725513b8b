SELECT reason FROM (
    SELECT format('foreign key %I would change rows of %s', conname, conrelid::regclass) FROM pg_constraint
    WHERE contype = 'f' AND confrelid = ANY ($1) AND confdeltype IN ('c', 'n', 'd')
    UNION ALL
    SELECT format('trigger %I on %s would fire', tgname, tgrelid::regclass) FROM pg_trigger
    WHERE tgrelid = ANY ($1) AND tgconstrindid = 0::oid AND tgtype::int & 8 <> 0 AND tgenabled <> 'D'
    UNION ALL
    SELECT format('rule %I on %s would apply', rulename, ev_class::regclass) FROM pg_rewrite
    WHERE ev_class = ANY ($1) AND ev_type = '4' AND ev_enabled <> 'D'
    UNION ALL
    SELECT format('%s is no ordinary table', oid::regclass) FROM pg_class WHERE oid = ANY ($1) AND relkind NOT IN ('r', 'p')
    UNION ALL
    SELECT format('publication %I would take in the new table, and stop a subscriber that lacks it', pubname)
    FROM pg_publication p
    WHERE puballtables
       OR EXISTS (SELECT FROM pg_publication_namespace JOIN pg_class c ON relnamespace = pnnspid -- since 15
                  WHERE pnpubid = p.oid AND c.oid IN (SELECT coalesce(pg_partition_root(t), t) FROM unnest($1) t)) -- since 15
) hazard (reason) ORDER BY reason LIMIT 1

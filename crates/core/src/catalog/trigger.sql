SELECT oid, quote_ident(tgname) AS name, tgrelid AS table, tgparentid AS parent, tgenabled AS firing, tgtype AS events,
       tgfoid AS function, tgconstraint AS constraint, tgconstrrelid AS other_table, tgconstrindid AS index,
       tgattr AS columns
FROM pg_trigger
WHERE true
  AND oid = ANY ($1) -- if oid
  AND oid = ANY (ARRAY( -- if with_originals
      WITH RECURSIVE chain (link) AS ( -- if with_originals
          SELECT unnest($1) UNION SELECT (SELECT tgparentid FROM pg_trigger WHERE oid = link) FROM chain) -- if with_originals
      TABLE chain)) -- if with_originals
  AND tgrelid = ANY ($1) -- if table
  AND tgconstrrelid <> 0::oid -- if foreign_key
  AND tgconstrindid = 0::oid -- if users

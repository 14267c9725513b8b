SELECT inhparent AS parent, inhrelid AS child,
       inhdetachpending AS is_detaching -- since 14
       false AS is_detaching -- until 13
FROM pg_inherits
WHERE inhparent = ANY ($1) -- if parent
WHERE inhrelid = ANY ($1) -- if child

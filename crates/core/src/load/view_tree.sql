SELECT ev_class AS oid, ev_action AS value FROM pg_rewrite WHERE ev_class = ANY ($1) AND ev_type = '1'

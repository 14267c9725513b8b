SELECT oid, quote_ident(evtname) AS name, evtenabled AS firing FROM pg_event_trigger

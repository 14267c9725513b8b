SELECT oid, quote_ident(evtname) AS name, evtevent AS event, evtenabled AS firing, evtfoid AS function,
       to_json(evttags) AS tags
FROM pg_event_trigger

-- The guard's own are a setting of one database, and no promise of its schema.
SELECT oid, quote_ident(evtname) AS name, evtevent AS event, evtenabled AS firing, evtfoid AS function,
       to_json(evttags) AS tags
FROM pg_event_trigger
WHERE evtname <> ALL ('{promise_guard_on_start,promise_guard_on_drop}'::name[])

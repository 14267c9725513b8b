SELECT (SELECT proname FROM pg_proc WHERE oid = evtfoid) AS function
FROM pg_event_trigger
WHERE evtname = 'promise_guard_on_start' AND evtenabled <> 'D'

SELECT name, setting AS value, source
FROM pg_settings
WHERE name IN ('session_replication_role', 'event_triggers') AND source IN ('configuration file', 'command line')

SELECT oid, quote_ident(datname) AS name,
       current_setting('session_replication_role') = 'replica'
           OR current_setting('event_triggers') = 'off' -- since 17
           AS is_silenced
FROM pg_database
WHERE datname = current_database()

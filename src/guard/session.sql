SELECT current_database() AS database, session_user, current_setting('application_name') AS application,
       host(inet_client_addr()) AS client, pg_current_xact_id()::text AS transaction,
       coalesce((SELECT has_function_privilege(oid, 'EXECUTE') FROM pg_proc
                 WHERE proname = 'waive' AND pronamespace = to_regnamespace('promise_guard') AND prolang = 13::oid LIMIT 1),
                current_setting('is_superuser')::boolean) AS may_waive,
       ARRAY(SELECT oid FROM unnest($1) oid WHERE has_table_privilege(oid, 'SELECT') AND NOT row_security_active(oid)) AS readable

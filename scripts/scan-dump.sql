-- Reports on a dump that scan-dump has loaded.
SET client_min_messages = warning;
SET search_path = public;
CREATE SCHEMA IF NOT EXISTS public;
CREATE EXTENSION IF NOT EXISTS pg_promise_guard;

SELECT count(*) AS tables, count(*) > 0 AS has_tables,
       bool_or(relrowsecurity) IS TRUE AS has_row_security
FROM pg_class WHERE relkind IN ('r', 'p') AND oid >= 16384 AND relnamespace <> 'promise_guard'::regnamespace \gset
\if :has_tables
\else
    DO $$ BEGIN RAISE 'the dump created no table, so there is nothing to judge'; END $$;
\endif

-- Without owners the loading superuser owns everything, and without grants it looks like the only user.
CREATE TEMP TABLE finding AS
SELECT CASE WHEN NOT :has_owners AND kind IN ('unenforced_rls', 'rls_bypassed_by_view')
              OR NOT :has_grants AND kind = 'unenforced_rls' AND fix IS NULL
            THEN 'unjudged' ELSE severity END AS severity,
       kind, object, relation, fix
FROM promise_guard.promise_breaks;

\echo
SELECT * FROM finding ORDER BY severity, kind, object;
SELECT concat_ws(' and ', CASE WHEN NOT :has_owners THEN 'no owners' END, CASE WHEN NOT :has_grants THEN 'no grants' END) AS lacks,
       :'has_row_security' AND NOT (:has_owners AND :has_grants) AS is_unjudgeable \gset
\if :is_unjudgeable
    \echo Row security cannot be judged in full, because the dump has :lacks.
    \echo Dump without --no-owner and --no-privileges, or run promise-guard scan on the live database.
\endif
SELECT count(*) FILTER (WHERE severity = 'breach') AS breaches, count(*) FILTER (WHERE severity = 'gap') AS gaps FROM finding \gset
\echo Tables: :tables. Breaches: :breaches. Gaps: :gaps.
\echo A dump leaves out invalid indexes and disabled foreign keys: only the live database shows those.

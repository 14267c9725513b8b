-- 0.3.0 changes the library alone.
\echo Use "ALTER EXTENSION pg_promise_guard UPDATE" to load this file. \quit

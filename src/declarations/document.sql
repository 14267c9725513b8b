CREATE OR REPLACE FUNCTION {function} RETURNS json LANGUAGE sql IMMUTABLE AS $body$SELECT $json$[
{json}
]$json$::json$body$;
ALTER FUNCTION {function} DEPENDS ON EXTENSION pg_promise_guard;
ALTER FUNCTION {function} OWNER TO {owner}

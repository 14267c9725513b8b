INSERT INTO promise_guard.stored_waivers (kind, object, relation, severity, rule, role, covers, reason, until)
SELECT kind, object, relation, severity, rule, role, covers, $2, $3::timestamptz
FROM json_populate_recordset(NULL::promise_guard.stored_waivers, $1::json)

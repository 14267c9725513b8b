-- Two findings can share every name, as the same constraint on two domains does.
INSERT INTO promise_guard.stored_waivers (kind, object, relation, severity, rule, role, covers, reason, until)
SELECT DISTINCT ON (object, relation, rule, role) kind, object, relation, severity, rule, role, covers, $2, $3::timestamptz
FROM jsonb_populate_recordset(NULL::promise_guard.stored_waivers, $1::jsonb)
ORDER BY object, relation, rule, role, severity
ON CONFLICT (kind, object, coalesce(relation, ''), coalesce(rule, ''), coalesce(role, '')) DO UPDATE
SET severity = excluded.severity, covers = excluded.covers, reason = excluded.reason, until = excluded.until,
    waived_by = DEFAULT, waived_at = DEFAULT

-- By the wall clock: now() would keep a waiver alive for as long as a transaction stays open.
SELECT id, until IS NULL OR until > clock_timestamp() AS is_in_force, kind, object, relation,
       severity = 'breach' AS is_for_breach, rule, role, array_to_json(covers) AS covers
FROM promise_guard.stored_waivers

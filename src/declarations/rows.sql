SELECT row_to_json(stored) AS json
FROM promise_guard.stored_waivers stored -- if waivers
FROM promise_guard.grant_rules stored -- if rules

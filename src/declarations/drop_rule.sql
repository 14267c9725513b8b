DELETE FROM promise_guard.grant_rules WHERE name = $1 RETURNING name

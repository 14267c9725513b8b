DELETE FROM promise_guard.grant_rules WHERE name IN (SELECT json_array_elements_text($1::json)) RETURNING name

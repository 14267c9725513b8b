INSERT INTO promise_guard.grant_rules (name, rule) SELECT key, value FROM jsonb_each($1::jsonb)

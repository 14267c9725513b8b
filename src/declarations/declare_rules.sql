INSERT INTO promise_guard.grant_rules (name, rule)
SELECT key, value FROM jsonb_each($1::jsonb)
ON CONFLICT (name) DO UPDATE SET rule = excluded.rule, declared_by = DEFAULT, declared_at = DEFAULT

DELETE FROM promise_guard.stored_waivers WHERE id IN (SELECT jsonb_array_elements_text($1::jsonb)::uuid)

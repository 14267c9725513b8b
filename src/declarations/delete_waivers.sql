DELETE FROM promise_guard.stored_waivers WHERE id IN (SELECT json_array_elements_text($1::json)::uuid)

UPDATE promise_guard.stored_waivers SET covers = ARRAY(SELECT jsonb_array_elements_text($1::jsonb -> id::text))
WHERE $1::jsonb ? id::text

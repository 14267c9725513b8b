-- Compared as text, since a cast to name would cut a long one down to some other column's.
SELECT attname AS name, array_agg(attrelid) AS relations
FROM pg_attribute
WHERE attname::text = ANY (ARRAY(SELECT json_array_elements_text($1::json))) AND attnum > 0::int2 AND NOT attisdropped
  AND attrelid = ANY ($2) -- if region
GROUP BY attname

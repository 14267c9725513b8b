-- Counts the offenders and samples their keys, in one pass. What does not fit in work_mem goes to disk.
WITH offender AS MATERIALIZED (
{offenders}
)
SELECT (SELECT coalesce(sum(weight), 0)::int8 FROM offender) AS violations,
       to_json(ARRAY(SELECT key::text
             FROM (SELECT DISTINCT {key} AS key FROM (SELECT * FROM offender LIMIT 200 * $2::int) pool ORDER BY 1 LIMIT $2::int) keys
       )) AS sample

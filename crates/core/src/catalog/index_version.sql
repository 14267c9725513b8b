-- A row holds 32 bits of a transaction id, and the id meant is the one nearest to the snapshot's.
SELECT oid, age,
       CASE WHEN is_replaced AND NOT pg_visible_in_snapshot(writer, pg_current_snapshot())
            THEN pg_xact_status(writer) END AS replacement
FROM (SELECT indexrelid AS oid, (next - xmin::text::int8) & 4294967295 AS age, xmax::text <> '0' AS is_replaced,
             abs(next + ((xmax::text::int8 - next + 2147483648) & 4294967295) - 2147483648)::text::xid8 AS writer
      FROM pg_index, int8(pg_snapshot_xmax(pg_current_snapshot())::text) AS next
      WHERE indexrelid = ANY ($1)) version

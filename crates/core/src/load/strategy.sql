-- Of the built-in B-tree operators.
SELECT amopopr AS oid, amopstrategy AS value FROM pg_amop WHERE amopopr = ANY ($1) AND amopmethod = 403::oid AND amopopr::int8 < 16384

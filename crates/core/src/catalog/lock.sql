SELECT pid, virtualtransaction AS transaction, relation, mode
FROM pg_locks
WHERE pid IS NOT NULL
  AND (locktype = 'relation' AND database = ANY ($1) AND granted AND mode <> 'AccessShareLock'
       OR NOT granted AND (locktype = 'virtualxid' OR locktype = 'transactionid'))

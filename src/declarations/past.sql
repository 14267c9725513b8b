SELECT $1 WHERE $1::timestamptz <= clock_timestamp()

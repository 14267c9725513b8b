SELECT oid FROM pg_proc WHERE proname = $1::name

FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indexrelid
      WHERE relkind = 'i' AND relpersistence <> 't' AND indisvalid AND relfilenode <= '{newest_file}'::pg_catalog.oid
        AND ('{collation}'::pg_catalog.oid = ANY (indcollation)
             OR indexprs::pg_catalog.text ~ 'collid {collation} ' OR indpred::pg_catalog.text ~ 'collid {collation} ')

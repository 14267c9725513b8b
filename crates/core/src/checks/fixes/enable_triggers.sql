DECLARE
    statement text;
  BEGIN
    FOR statement IN
      WITH RECURSIVE copy (oid) AS (
        SELECT oid FROM pg_constraint
        WHERE conrelid = {table}::regclass AND conname = {name}
        UNION ALL
        SELECT c.oid FROM pg_constraint c JOIN copy ON conparentid = copy.oid)
      SELECT format('ALTER TABLE ONLY %s ENABLE TRIGGER %I',
        tgrelid::regclass, tgname)
      FROM pg_trigger JOIN copy ON copy.oid = tgconstraint
      WHERE tgenabled IN ('D', 'R')
    LOOP
      EXECUTE statement;
    END LOOP;
  END;

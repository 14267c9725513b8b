DECLARE
    target regclass := {table};
    constraint_name name := {name};
  BEGIN
    EXECUTE (SELECT format('ALTER TABLE %s DROP CONSTRAINT %I, ADD CONSTRAINT %2$I %s{not_valid}',
                           target, conname, pg_get_constraintdef(oid))
             FROM pg_constraint WHERE conrelid = target AND conname = constraint_name);
  END;

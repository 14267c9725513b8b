DECLARE
    target regclass := {table};
    constraint_name name := {name};
    definition text := (SELECT regexp_replace(pg_get_constraintdef(oid), ' NOT ENFORCED$', '')
                        FROM pg_constraint WHERE conrelid = target AND conname = constraint_name);
    holder regclass;
  BEGIN
    LOOP
      WITH RECURSIVE family (member) AS (SELECT target::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member)
      SELECT conrelid INTO holder FROM pg_constraint JOIN family ON conrelid = member
      WHERE conname = constraint_name AND NOT conenforced AND coninhcount = 0;
      EXIT WHEN NOT FOUND;
      EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', holder, constraint_name);
    END LOOP;
    EXECUTE format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', target, constraint_name, definition);
  END;

DECLARE
    target regclass := {table};
    constraint_name name := {name};
    original oid := (SELECT oid FROM pg_constraint WHERE conrelid = target AND conname = constraint_name);
    operator_path text := {operator_path};
    definition text;
    holder regclass;
  BEGIN
    PERFORM set_config('search_path', operator_path, true);
    definition := pg_catalog.pg_get_constraintdef(original);
    SET LOCAL search_path = pg_catalog, pg_temp;
    LOOP
      WITH RECURSIVE family (member) AS (SELECT target::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = member)
      SELECT conrelid INTO holder FROM pg_constraint JOIN family ON conrelid = member
      WHERE conname = constraint_name AND NOT conenforced AND coninhcount = 0;
      EXIT WHEN NOT FOUND;
      EXECUTE format('ALTER TABLE %s DROP CONSTRAINT %I', holder, constraint_name);
    END LOOP;
    definition := format('ALTER TABLE %s ADD CONSTRAINT %I %s NOT VALID', target, constraint_name,
                         regexp_replace(definition, ' NOT ENFORCED$', ''));
    PERFORM set_config('search_path', operator_path, true);
    EXECUTE definition;
  END;

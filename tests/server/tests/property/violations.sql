SET search_path = public;
CREATE EXTENSION btree_gist;
CREATE EXTENSION citext;
CREATE EXTENSION ltree;
CREATE DOMAIN mail AS citext;
CREATE TYPE pair AS (x numeric, y int);

-- The rows of `child` that `strict`, a table with the real constraint, refuses: alone or beside one other.
CREATE FUNCTION lab.refused_rows() RETURNS SETOF tid LANGUAGE plpgsql AS $$
DECLARE
    one tid;
    other tid;
BEGIN
    FOR one IN SELECT ctid FROM child ORDER BY ctid LOOP
        FOR other IN SELECT ctid FROM child LOOP
            IF (other = one OR lab.gets_through(format('INSERT INTO strict SELECT * FROM child WHERE ctid = %L', other)))
               AND NOT lab.gets_through(format('INSERT INTO strict SELECT * FROM child WHERE ctid IN (%L, %L)', one, other))
            THEN
                RETURN NEXT one;
                EXIT;
            END IF;
        END LOOP;
    END LOOP;
END $$;

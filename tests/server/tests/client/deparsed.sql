-- Promises whose deparsed text changes with a dump and restore, with the server's version, or with a session's settings.
CREATE SCHEMA app;
SET search_path = app;
CREATE TYPE mood AS ENUM ('sad', 'glad');
CREATE DOMAIN code AS varchar(9) NOT NULL CHECK (VALUE IN ('a', 'b'));
CREATE FUNCTION tenant() RETURNS text LANGUAGE sql STABLE AS 'SELECT current_user::text';
CREATE FUNCTION nothing() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
CREATE TABLE members (name varchar(9) PRIMARY KEY, role varchar(9), since date);
CREATE TABLE t (
    id int PRIMARY KEY, big bigint, n numeric, f float8, s varchar(9), c char(2), body text, at timestamptz, day date, span interval,
    bytes bytea, cash money, m mood, k code, tags varchar[], "json" jsonb, member text REFERENCES members, r int4range,
    CHECK (s IN ('a', 'b')), CHECK (s NOT IN ('c', 'd') AND c IN ('x', 'y')), CHECK (big IN (1, -2) OR n IN (1, 2.5) OR f IN (1, 2)),
    CHECK (id BETWEEN 1 AND 9 AND big > -1), CHECK (id NOT BETWEEN SYMMETRIC 1 AND 2 OR id IN (big, 3, n)), CHECK (s IN (body, 'a', 'b')),
    CHECK (at > '2020-01-02 03:04+05' AND day < '2999-12-31' AND span < '1 day 02:00'), CHECK (f < 0.1::float8 AND n > 1e3),
    CHECK (bytes <> '\x00ff' AND cash > '1.5'), CHECK (body ~ '^\d+$' AND body LIKE 'a\_%' AND body SIMILAR TO '(a|b)%'),
    CHECK (m IN ('sad', 'glad') AND k IN ('a', 'b')), CHECK (tags <@ ARRAY['a', 'b']::varchar[] AND tags::text[] && ARRAY[s]::text[]),
    CHECK ("json" ? 'a' AND "json" ->> 'b' IN ('a', 'b')), CHECK (CASE s WHEN 'a' THEN id > 0 ELSE coalesce(s, 'b') = body END),
    CHECK ((id, big) IS DISTINCT FROM (1, 2) AND (id, big) < (9, 9) AND (id, s) IN ((1, 'a'), (2, 'b'))),
    CHECK (trim(body) <> '' AND trim(LEADING 'x' FROM s) <> '' AND position('@' IN body) > 1 AND substring(body FROM 1 FOR 2) <> 'no'),
    CHECK (at AT TIME ZONE 'UTC' > day AND extract(year FROM day) > 2000 AND day <= current_date),
    CHECK (s COLLATE "C" > 'a' AND s = ANY ('{a,b}') AND nullif(s, '') IS NOT NULL AND s::text::varchar(3) IN ('a', NULL::varchar, 'b')),
    EXCLUDE USING gist (r WITH &&) WHERE (s IN ('a', 'b'))
);
CREATE UNIQUE INDEX ON t (lower(s), (id + 1), coalesce(big, 0), (at AT TIME ZONE 'UTC'), (s IN ('a', 'b'))) WHERE s IN ('a', 'b') AND id BETWEEN 1 AND 2;
CREATE TRIGGER watched AFTER UPDATE OF s, id ON t FOR EACH ROW WHEN (old.* IS DISTINCT FROM new.* AND new.s IN ('a', 'b')) EXECUTE FUNCTION nothing('a', 1);
CREATE RULE noted AS ON DELETE TO t WHERE old.s IN ('a', 'b') DO ALSO (
    INSERT INTO members SELECT old.s, 'x', current_date; UPDATE members SET role = 'y' WHERE name = old.s; DELETE FROM members WHERE role IS NULL);
CREATE RULE shown AS ON UPDATE TO members DO ALSO SELECT count(*), 'a', 1 FROM t;
ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY own ON t USING (body = (SELECT tenant()) OR body = (SELECT current_user) OR EXISTS (
    SELECT 1 FROM members m JOIN members USING (name) WHERE m.name = t.s AND m.role IN ('a', 'b') ORDER BY m.since DESC LIMIT 1));
CREATE POLICY fence ON t AS RESTRICTIVE USING (s IN (SELECT name FROM members UNION SELECT 'a') AND id IN (VALUES (1), (2)) AND EXISTS (
    WITH mine AS (SELECT *, 'a', name::text, (SELECT true) FROM members) SELECT FROM mine, unnest(tags) tag, jsonb_each("json") GROUP BY role HAVING count(*) > 0));
CREATE TABLE p (id int PRIMARY KEY, s varchar(9) NOT NULL CHECK (s IN ('a', 'b')) REFERENCES members) PARTITION BY LIST (id);
CREATE TRIGGER watched AFTER INSERT ON p FOR EACH ROW EXECUTE FUNCTION nothing();
CREATE TABLE p1 PARTITION OF p (UNIQUE (s)) FOR VALUES IN (1);
CREATE TABLE parent (a int NOT NULL CHECK (a > 0));
CREATE TABLE child (b int NOT NULL) INHERITS (parent);
ALTER TABLE parent ADD c code;

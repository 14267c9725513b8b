-- One round of the storm, a statement a line. @ stands for a name of its own.
CREATE ROLE @ LOGIN; CREATE ROLE @_reader LOGIN; CREATE SCHEMA @ AUTHORIZATION @; GRANT USAGE ON SCHEMA @ TO @_reader
CREATE TABLE @.r (id int PRIMARY KEY); CREATE TABLE @.child () INHERITS (@.r)
CREATE TABLE @.p (id int REFERENCES @.r, tenant text) PARTITION BY LIST (id); CREATE TABLE @.p1 PARTITION OF @.p DEFAULT
CREATE UNIQUE INDEX ON ONLY @.p (id, lower(tenant)); ALTER TABLE @.p ADD CHECK (id > 0) NOT VALID
CREATE TRIGGER guard AFTER INSERT ON @.p FOR EACH ROW EXECUTE FUNCTION app.nothing(); ALTER TABLE @.p1 DISABLE TRIGGER ALL
ALTER TABLE @.p OWNER TO @, ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON @.p TO @_reader USING (id = 1); CREATE POLICY open ON @.p FOR DELETE USING (true)
CREATE TYPE @.tenant AS (id int); CREATE FUNCTION @.f(@.tenant) RETURNS SETOF @.p SECURITY DEFINER LANGUAGE sql AS 'TABLE @.p'
CREATE VIEW @.w AS TABLE @.p; CREATE VIEW @.x AS TABLE @.w; ALTER VIEW @.x OWNER TO @; GRANT SELECT (id) ON @.w TO @; GRANT SELECT ON @.p1, @.x TO @_reader
CREATE COLLATION @.words (locale = 'C'); CREATE DOMAIN @.word AS text COLLATE @.words; UPDATE pg_collation SET collversion = '1' WHERE oid = '@.words'::regcollation
CREATE INDEX CONCURRENTLY ON @.child (id)
ALTER TABLE @.p1 RENAME TO p2; ALTER ROLE @_reader RENAME TO @_renamed
DROP TABLE @.child
DROP SCHEMA @ CASCADE; DROP ROLE @, @_renamed

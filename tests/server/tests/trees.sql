-- Two tables with the same columns in another order, and views of every shape over them.
CREATE TABLE t (a int, b int, "c} :d" text, e jsonb);
CREATE TABLE u (gone int, e jsonb, "c} :d" text, b int, a int);
ALTER TABLE u DROP COLUMN gone;
CREATE TABLE p (a int) PARTITION BY LIST (a);
CREATE MATERIALIZED VIEW m AS TABLE t;
SELECT format('CREATE VIEW v%s AS %s', row_number() OVER (), query) FROM unnest(ARRAY[
    'TABLE t', 'TABLE p', 'TABLE m', 'TABLE ONLY t', 'TABLE v1', 'TABLE v3', 'SELECT 1 AS one', 'VALUES (1)',
    'SELECT a + 1 AS next FROM t', 'SELECT ctid AS place FROM t', 'SELECT t FROM t', 'SELECT FROM t',
    'SELECT a + 1 AS next FROM t ORDER BY b', 'SELECT a AS ":hasAggs", b AS "true" FROM t ":limitCount"',
    'SELECT a FROM t WHERE b > 0 ORDER BY a', 'SELECT a FROM t FOR UPDATE', 'SELECT a FROM t LIMIT 1', 'SELECT a FROM t OFFSET 1',
    'SELECT a FROM t LIMIT ALL', 'SELECT DISTINCT a FROM t', 'SELECT a FROM t GROUP BY a', 'SELECT count(*) FROM t',
    'SELECT 1 AS one FROM t HAVING true', 'SELECT 1 AS one FROM t GROUP BY ()', 'SELECT a, rank() OVER () FROM t',
    'SELECT a, generate_series(1, b) FROM t', 'SELECT a FROM t UNION ALL SELECT a FROM u', 'SELECT t.a FROM t, u',
    'SELECT a FROM t JOIN u USING (a)', 'SELECT a FROM (TABLE t) s', 'WITH w AS (TABLE u) SELECT a FROM t',
    'SELECT a FROM t TABLESAMPLE system (1)', 'SELECT * FROM generate_series(1, 2)',
    'SELECT a FROM t WHERE b IN (SELECT count(*) FROM u GROUP BY a LIMIT 1)', 'SELECT a, (SELECT max(b) FROM u) FROM t',
    'SELECT t.a FROM t, p WHERE t.b IN (SELECT b FROM u)'
]) query \gexec

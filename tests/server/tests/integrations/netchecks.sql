CREATE ROLE team;
CREATE ROLE biller LOGIN IN ROLE team;
CREATE ROLE shop LOGIN;
CREATE ROLE analyst LOGIN IN ROLE pg_read_all_data;
CREATE SCHEMA billing;
CREATE TABLE billing.invoices (id serial, total int);
CREATE TABLE billing."Archive" (id int) PARTITION BY LIST (id);
CREATE MATERIALIZED VIEW billing.totals AS SELECT 1;
CREATE FUNCTION billing.tax(int) RETURNS int LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION billing.tax(text) RETURNS int LANGUAGE sql AS 'SELECT 1';
-- Netchecks looks objects up by name, so its own login needs USAGE.
GRANT USAGE ON SCHEMA billing TO team, shop, monitor;
GRANT SELECT, INSERT ON billing.invoices TO team;
GRANT TRUNCATE ON billing."Archive" TO PUBLIC;
ALTER MATERIALIZED VIEW billing.totals OWNER TO shop;

-- One role for each hole.
CREATE ROLE columnist;
GRANT SELECT (total) ON billing.invoices TO columnist;
CREATE ROLE sly NOINHERIT IN ROLE team;
CREATE ROLE outsider;
GRANT SELECT ON billing.invoices TO outsider;

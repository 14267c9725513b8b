-- Breaks four promises, shows the damage, repairs it, and then loses a fifth. `make demo` runs this on a throwaway server.
\set VERBOSITY terse
\set ON_ERROR_STOP on
CREATE EXTENSION pg_promise_guard;

CREATE ROLE acme LOGIN;
CREATE SCHEMA app AUTHORIZATION acme;
SET ROLE acme;
CREATE TABLE app.accounts (id int PRIMARY KEY, email text);
CREATE TABLE app.payments (id int PRIMARY KEY, cents int);
CREATE TABLE app.audit_log (payment int);
CREATE FUNCTION app.audit() RETURNS trigger LANGUAGE plpgsql
    AS $$ BEGIN INSERT INTO app.audit_log VALUES (NEW.id); RETURN NULL; END $$;
CREATE TRIGGER audit AFTER INSERT ON app.payments FOR EACH ROW EXECUTE FUNCTION app.audit();
CREATE TABLE app.notes (tenant text, body text);
INSERT INTO app.accounts VALUES (1, 'info@example.com'), (2, 'info@example.com'), (3, 'sales@example.com');
INSERT INTO app.payments VALUES (1, 500), (2, -90);
INSERT INTO app.notes VALUES ('acme', 'ours'), ('globex', 'theirs');

\echo
\echo '== 1. A unique index fails to build, once. After that, duplicates go in without a word.'
\set ON_ERROR_STOP off
CREATE UNIQUE INDEX CONCURRENTLY accounts_email_key ON app.accounts (email);
\set ON_ERROR_STOP on
INSERT INTO app.accounts VALUES (4, 'sales@example.com');
SELECT * FROM app.accounts;

\echo '== 2. A CHECK is added NOT VALID. The schema says cents > 0, and yet:'
ALTER TABLE app.payments ADD CONSTRAINT cents_positive CHECK (cents > 0) NOT VALID;
SELECT * FROM app.payments WHERE cents <= 0;

\echo '== 3. The audit trigger is disabled for a load, and stays so. These payments have no audit row:'
ALTER TABLE app.payments DISABLE TRIGGER audit;
INSERT INTO app.payments VALUES (3, 9900);
SELECT * FROM app.payments WHERE id NOT IN (SELECT payment FROM app.audit_log);

\echo '== 4. Row security is enabled but not forced. Tenant acme owns the table, and reads:'
ALTER TABLE app.notes ENABLE ROW LEVEL SECURITY;
CREATE POLICY own_rows ON app.notes USING (tenant = current_user);
SELECT * FROM app.notes;

\echo '== The findings: SELECT * FROM promise_breaks'
SELECT severity, kind, object, detail FROM promise_breaks;
SELECT promises_kept();

\echo '== The rows that got in: SELECT * FROM promise_guard.find_violations()'
SELECT object, violations, sample FROM promise_guard.find_violations();

\echo '== Those rows are dealt with by hand, and then the fix column is run:'
\set ECHO queries
DELETE FROM app.accounts WHERE id IN (2, 4);
UPDATE app.payments SET cents = 90 WHERE id = 2;
\set ECHO none
SELECT string_agg(fix, E'\n') AS fixes FROM promise_breaks \gset
\echo :fixes
:fixes

\echo
\echo '== Tenant acme now reads only its own notes, and the verdict is green:'
SELECT * FROM app.notes;
SELECT promise_guard.assert_kept() \gset
SELECT promises_kept();

\echo '== 5. A migration drops a column, and a key on it and two others goes without a word. A day is booked twice:'
CREATE TABLE app.bookings (room int, day date, draft boolean DEFAULT false, CONSTRAINT one_a_day UNIQUE (room, day, draft));
SELECT promise_guard.snapshot() AS before \gset
ALTER TABLE app.bookings DROP COLUMN draft;
INSERT INTO app.bookings VALUES (1, '2030-01-01'), (1, '2030-01-01');
SELECT * FROM app.bookings;

\echo '== Nothing is left to scan, but a snapshot from before tells: SELECT * FROM promise_guard.compare(snapshot)'
SELECT severity, kind, object, detail FROM promise_guard.compare(:'before');

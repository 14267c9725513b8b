//! Promises that go as a side effect, and those that a statement names.

use crate::{guarded, log_lines, logged, refusal};

fn lost(names: &[&str]) -> String {
    Vec::from_iter(names.iter().map(|name| format!("lost_promise on public.{name} (table public.t)")))
        .join("; ")
}

#[test]
fn one_that_goes_with_a_column_by_cascade_or_in_a_swap_is_refused() {
    let (_cluster, mut db) = guarded("refuse");
    let error = db.try_run("ALTER TABLE t DROP b").unwrap_err();
    let detail = "\
lost_promise on public.ab (table public.t): UNIQUE (a, b) went with column b, so duplicates can go in.
lost_promise on public.ordered (table public.t): CHECK (expression(a, b)) went with column b, so values that it refused can go in.";
    assert_eq!(error.detail(), Some(detail));
    assert!(
        refusal(&mut db, "ALTER TABLE t RENAME TO u; ALTER TABLE u DROP b")
            .starts_with("lost_promise on public.ab (table public.u)")
    );
    assert_eq!(refusal(&mut db, "DROP FUNCTION frozen CASCADE"), lost(&["frozen"]));
    assert_eq!(refusal(&mut db, "DROP TABLE r CASCADE"), lost(&["to_r"]));
    assert_eq!(refusal(&mut db, "ALTER TABLE r DROP CONSTRAINT r_pkey CASCADE"), lost(&["to_r"]));

    db.run("CREATE TABLE r_next (LIKE r INCLUDING ALL); CREATE TABLE t_next (LIKE t INCLUDING ALL)");
    assert_eq!(refusal(&mut db, "DROP TABLE t; ALTER TABLE t_next RENAME TO t"), lost(&["frozen", "to_r"]));
    assert_eq!(
        refusal(&mut db, "ALTER TABLE r RENAME TO r_old; ALTER TABLE r_next RENAME TO r"),
        lost(&["to_r"])
    );
    let undone = "BEGIN; SAVEPOINT s; ALTER TABLE t DROP CONSTRAINT to_r; ROLLBACK TO s; ALTER TABLE r RENAME TO r_old; ALTER TABLE r_next RENAME TO r; COMMIT";
    assert_eq!(refusal(&mut db, undone), lost(&["to_r"]));
}

#[test]
fn so_is_a_domains_an_event_triggers_and_a_views() {
    let (_cluster, mut db) = guarded("refuse");
    db.run("CREATE FUNCTION ok(int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT $1 > 0'; CREATE DOMAIN d AS int CONSTRAINT fine CHECK (ok(VALUE));
        CREATE FUNCTION watch() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END'; CREATE EVENT TRIGGER watch ON table_rewrite EXECUTE FUNCTION watch();
        CREATE VIEW v WITH (security_barrier) AS TABLE r");
    assert_eq!(refusal(&mut db, "DROP FUNCTION ok CASCADE"), "lost_promise on public.fine");
    assert_eq!(refusal(&mut db, "DROP FUNCTION watch() CASCADE"), "lost_promise on watch");
    assert_eq!(refusal(&mut db, "CREATE OR REPLACE VIEW v AS TABLE r"), "lost_promise on public.v");
    db.run("DROP EVENT TRIGGER watch; DROP FUNCTION watch() CASCADE; ALTER DOMAIN d DROP CONSTRAINT fine; DROP FUNCTION ok CASCADE");
    db.run("CREATE OR REPLACE VIEW v WITH (security_barrier = false) AS TABLE r");
}

#[test]
fn one_that_is_stated_again_or_waived_passes() {
    let (cluster, mut db) = guarded("refuse");
    db.run("ALTER TABLE t ALTER a TYPE bigint; ALTER TABLE t RENAME b TO c; ALTER TABLE r RENAME TO s; CREATE VIEW r AS TABLE s");
    db.run("CREATE TABLE copy (LIKE t INCLUDING ALL, FOREIGN KEY (ref) REFERENCES s); DROP TABLE t; ALTER TABLE copy RENAME TO t;
        CREATE TRIGGER cold BEFORE DELETE ON t FOR EACH ROW EXECUTE FUNCTION frozen(); ALTER TABLE t DROP ref");
    assert_eq!(logged(&cluster), [""; 0]);
    db.run("ALTER TABLE t DROP c, ADD UNIQUE (a); SELECT promise_guard.waive('lost_promise', 'public.ordered', 'c is gone')");
    assert_eq!(
        (logged(&cluster), &log_lines(&cluster)[0]["reason"]),
        (vec!["lost committed public.ordered".into()], &"waived".into())
    );
}

#[test]
fn one_that_the_statement_names_is_only_logged() {
    let (cluster, mut db) = guarded("refuse");
    db.run("ALTER TABLE t DROP CONSTRAINT ab, DROP CONSTRAINT ordered; ALTER TABLE t DROP b");
    db.run("DROP TRIGGER frozen ON t");
    db.run("ALTER POLICY own ON notes USING (true)");
    db.run("DROP TABLE t, r");
    let objects = ["ab", "ordered", "frozen", "own", "r", "t"];
    assert_eq!(logged(&cluster), objects.map(|name| format!("lost committed public.{name}")));
    assert_eq!(db.notices(), [""; 0]);
}

#[test]
fn renames_and_changes_of_type_neither_hide_a_loss_nor_make_one() {
    let (_cluster, mut db) = guarded("refuse");
    assert_eq!(
        refusal(&mut db, "ALTER TABLE t RENAME a TO z; ALTER TABLE t DROP b"),
        lost(&["ab", "ordered"])
    );
    assert_eq!(refusal(&mut db, "ALTER TABLE t RENAME ref TO z; DROP TABLE r CASCADE"), lost(&["to_r"]));
    assert_eq!(
        refusal(&mut db, "ALTER TABLE t ALTER a TYPE bigint; ALTER TABLE t DROP b"),
        lost(&["ab", "ordered"])
    );
    db.run("ALTER TABLE t ALTER a TYPE bigint; ALTER TABLE t DROP CONSTRAINT ab, DROP CONSTRAINT ordered");

    db.run("CREATE SCHEMA live; CREATE SCHEMA next; CREATE TABLE live.t (a int CONSTRAINT k UNIQUE); CREATE TABLE next.t (a int)");
    assert_eq!(
        refusal(&mut db, "ALTER SCHEMA live RENAME TO old; ALTER SCHEMA next RENAME TO live"),
        "lost_promise on live.k (table live.t)"
    );
}

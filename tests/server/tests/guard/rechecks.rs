//! Keys that are switched back on.

use crate::{guarded, logged, refusal};

const TO_R: &str = "disabled_fk_trigger on public.to_r (table public.t)";

fn loading(table: &str, load: &str) -> String {
    format!("ALTER TABLE {table} DISABLE TRIGGER ALL; {load}; ALTER TABLE {table} ENABLE TRIGGER ALL")
}

#[test]
fn a_load_that_leaves_orphans_or_duplicates_is_refused_with_some_keys() {
    let (cluster, mut db) = guarded("refuse");
    db.run(&loading("t", "INSERT INTO t (ref) VALUES (1)"));
    let error = db.try_run(&loading("t", "INSERT INTO t (ref) VALUES (7)")).unwrap_err();
    let detail =
        format!("{TO_R}: It is switched back on over 1 row that breaks it. Among them: {{\"ref\": 7}}.");
    assert_eq!(error.detail(), Some(&*detail));
    assert_eq!(refusal(&mut db, &loading("r", "DELETE FROM r")), TO_R);

    let new = "CREATE TABLE u (a int CONSTRAINT one UNIQUE DEFERRABLE) PARTITION BY LIST (a); CREATE TABLE u1 PARTITION OF u DEFAULT";
    let duplicates = format!("{new}; {}", loading("u1", "INSERT INTO u VALUES (1), (1)"));
    assert_eq!(refusal(&mut db, &duplicates), "disabled_constraint_trigger on public.one (table public.u)");
    assert!(!crate::log_lines(&cluster).iter().any(|line| line["detail"].to_string().contains('7')));
}

#[test]
fn it_is_rechecked_when_a_later_transaction_enables_it() {
    let (cluster, mut db) = guarded("refuse");
    db.run("ALTER TABLE r DISABLE TRIGGER ALL; SELECT promise_guard.waive_all('a load')");
    db.run("INSERT INTO t (ref) VALUES (1); DELETE FROM r");
    assert_eq!(refusal(&mut db, "ALTER TABLE r ENABLE TRIGGER ALL"), TO_R);
    db.run("ALTER TABLE r ENABLE TRIGGER ALL; INSERT INTO r VALUES (1)");
    assert_eq!(
        logged(&cluster),
        ["broken committed", "broken refused", "repaired committed"].map(|it| format!("{it} public.to_r"))
    );
}

#[test]
fn old_orphans_are_left_alone_by_whatever_else_touches_the_key() {
    let (_cluster, mut db) = guarded("refuse");
    db.run("SET LOCAL session_replication_role = replica; INSERT INTO t (a, ref) VALUES (9, 9)");
    db.run("ALTER TABLE t ENABLE TRIGGER ALL, ALTER CONSTRAINT to_r DEFERRABLE");
    db.run("ALTER TABLE t DROP CONSTRAINT to_r, ADD FOREIGN KEY (ref) REFERENCES r NOT VALID");
    db.run(&loading("t", "SELECT"));
}

#[test]
fn every_row_counts_but_keys_are_shown_only_to_those_who_may_read_them() {
    let (cluster, mut db) = guarded("refuse");
    let load = loading("public.t", "INSERT INTO public.t (ref) VALUES (7)");
    db.run(&format!(
        "CREATE FUNCTION load() RETURNS void LANGUAGE plpgsql SECURITY DEFINER AS $$ BEGIN {load}; END $$"
    ));
    let error = cluster.connect_to("postgres", "monitor").try_run("SELECT load()").unwrap_err();
    assert_eq!(error.detail(), Some(&*format!("{TO_R}: It is switched back on over 1 row that breaks it.")));
}

#[test]
fn it_is_rechecked_whatever_else_is_done_to_it() {
    let (_cluster, mut db) = guarded("refuse");
    let load = loading("t", "INSERT INTO t (a, ref) VALUES (7, 7)");
    assert_eq!(refusal(&mut db, &format!("{load}; ALTER TABLE t ALTER CONSTRAINT to_r DEFERRABLE")), TO_R);
    db.run("CREATE TABLE p (LIKE t, CONSTRAINT to_r FOREIGN KEY (ref) REFERENCES r) PARTITION BY LIST (a)");
    assert!(refusal(&mut db, &format!("{load}; ALTER TABLE p ATTACH PARTITION t DEFAULT")).contains("to_r"));

    // This change of type makes the key again, and trusts that it held.
    db.run("CREATE TABLE codes (id varchar(5) PRIMARY KEY); CREATE TABLE u (code varchar(5) CONSTRAINT known REFERENCES codes);
        ALTER TABLE u DISABLE TRIGGER ALL; INSERT INTO u VALUES ('x'); SELECT promise_guard.waive_all('a load')");
    assert_eq!(
        refusal(&mut db, "ALTER TABLE u ALTER code TYPE varchar(9)"),
        "disabled_fk_trigger on public.known (table public.u)"
    );
}

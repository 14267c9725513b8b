//! What the guard must never stop.

use server_tests::output;

use crate::{BREAK, guarded, logged, refusal};

#[test]
fn concurrent_index_commands_are_not_refused() {
    let (cluster, mut db) = guarded("refuse");
    for command in [
        "CREATE UNIQUE INDEX CONCURRENTLY one_a ON t (a)",
        "REINDEX TABLE CONCURRENTLY t",
        "DROP INDEX CONCURRENTLY one_a",
    ] {
        db.run(command);
        assert!(db.holds("SELECT bool_and(indisvalid) FROM pg_index"), "{command}");
    }
    assert_eq!((logged(&cluster), db.notices()), (vec!["lost committed public.one_a".into()], vec![]));
}

#[test]
fn another_sessions_build_and_locks_neither_count_nor_delay() {
    let (cluster, mut db) = guarded("refuse");
    let (mut writer, mut builder) = (cluster.connect(), cluster.connect());
    writer.run("BEGIN; INSERT INTO t VALUES (1, 1); LOCK notes");
    std::thread::scope(|scope| {
        let (building, mut writer) = (builder.pid.clone(), writer);
        scope.spawn(|| builder.run("CREATE UNIQUE INDEX CONCURRENTLY ON t (a)"));
        db.await_wait(&building, "Lock");
        db.run("SET lock_timeout = 1000; ALTER FUNCTION frozen COST 5; GRANT SELECT ON t TO tenant");
        writer.run("ROLLBACK");
    });
    assert_eq!(logged(&cluster), [""; 0]);
}

#[test]
fn a_restore_and_an_upgrade_keep_the_mode_and_the_old_breaches() {
    let (cluster, mut db) = guarded("off");
    db.run(&format!("{BREAK}; CREATE MATERIALIZED VIEW copy AS TABLE notes; GRANT SELECT ON copy TO tenant; INSERT INTO t VALUES (1, 1, 1)"));
    db.run("SELECT promise_guard.guard('refuse')");
    let state = "SELECT promise_guard.guard(), count(*) FROM promise_breaks WHERE severity = 'breach'";
    let dump = cluster.path("dump");
    output(cluster.client("pg_dump").args(["-Fc", "-f"]).arg(&dump), b"").unwrap();
    let restore = |options: &[&str], settings: &str| {
        output(
            cluster
                .client("pg_restore")
                .env("PGOPTIONS", settings)
                .args(["-e", "-d", "copy"])
                .args(options)
                .arg(&dump),
            b"",
        )
    };
    db.run("CREATE DATABASE copy");
    for options in [&["-j", "2"][..], &["--clean"], &["--clean", "--single-transaction"]] {
        restore(options, "").unwrap();
        assert_eq!(cluster.psql("copy", state).unwrap(), "refuse|2", "{options:?}");
    }
    for (options, settings, succeeds) in [
        (&[][..], "", false),
        (&["--single-transaction"], "", true),
        (&[], "-cpromise_guard.override=restore", true),
    ] {
        cluster.psql("copy", "TRUNCATE t, r").unwrap();
        assert_eq!(
            restore(&[&["--data-only", "--disable-triggers"], options].concat(), settings).is_ok(),
            succeeds
        );
    }
    cluster.psql("copy", "DROP EXTENSION pg_promise_guard; ALTER TABLE r DISABLE TRIGGER ALL").unwrap();
    drop(db);
    assert_eq!(cluster.upgraded().connect().value(state), "refuse|2");
}

#[test]
fn extensions_come_and_go() {
    let (_cluster, mut db) = guarded("refuse");
    db.run("CREATE EXTENSION citext VERSION '1.4'");
    db.run("ALTER EXTENSION citext UPDATE");
    db.run("ALTER TABLE r ADD mail citext, ADD n int, ADD UNIQUE (n, mail)");
    db.run("DROP EXTENSION citext CASCADE");
    db.run(&format!("{BREAK}; DROP EXTENSION pg_promise_guard"));
    assert_eq!(db.value("SELECT count(*) FROM pg_event_trigger"), "0");
}

#[test]
fn its_own_failure_is_a_warning_or_a_refusal_that_can_be_overridden() {
    let (cluster, mut db) = guarded("refuse");
    let sabotage = "ALTER SCHEMA promise_guard RENAME TO moved";
    assert!(refusal(&mut db, sabotage).starts_with("schema promise_guard has been renamed"));
    db.run(&format!("SET LOCAL promise_guard.override = 'meant'; {sabotage}"));
    db.run("ALTER SCHEMA moved RENAME TO promise_guard; SELECT promise_guard.guard('warn')");
    db.run(&format!("{sabotage}; CREATE TABLE kept ()"));
    assert!(db.notices()[0].starts_with("this transaction could not be judged: "));
    assert!(db.holds("SELECT to_regclass('kept') IS NOT NULL"));
    assert_eq!(logged(&cluster), ["failed refused -", "failed committed -", "failed committed -"]);
}

#[test]
fn temporary_tables_and_plain_writes_are_not_judged() {
    let (cluster, mut db) = guarded("refuse");
    db.run(r#"SELECT promise_guard.declare_grant_rules(
        '[{"name": "r", "roles": {"names": ["monitor"]}, "objects": {"type": "table"}, "privileges": ["DELETE"]}]')"#);
    // Any judgement reads the rules.
    let mut blocker = cluster.connect();
    blocker.run("BEGIN; ALTER VIEW promise_guard.grant_rules RESET (security_barrier)");
    db.run("SET lock_timeout = 100; INSERT INTO r VALUES (2)");
    db.run("CREATE TEMP TABLE scratch (a serial PRIMARY KEY, b text DEFAULT ''); CREATE INDEX ON scratch (b); DROP TABLE scratch");
    db.run("CREATE TEMP TABLE scratch ON COMMIT DROP AS TABLE r");
    assert!(refusal(&mut db, "CREATE TABLE lasting ()").contains("lock timeout"));
}

#[test]
fn a_referenced_partition_is_detached_without_a_word() {
    let (cluster, mut db) = guarded("refuse");
    db.run("CREATE TABLE p (id int PRIMARY KEY) PARTITION BY LIST (id); CREATE TABLE p1 PARTITION OF p FOR VALUES IN (1);
        CREATE TABLE p2 PARTITION OF p FOR VALUES IN (2); CREATE TABLE u (p int REFERENCES p)");
    db.run(&format!(
        "ALTER TABLE p DETACH PARTITION p1 {}",
        if cluster.major >= 14 { "CONCURRENTLY" } else { "" }
    ));
    db.run(
        "ALTER TABLE p2 ADD FOREIGN KEY (id) REFERENCES r; CREATE TABLE p3 PARTITION OF p FOR VALUES IN (3)",
    );
    db.run("GRANT SELECT ON p TO tenant; CREATE TABLE v (p int REFERENCES p)");
    assert_eq!(logged(&cluster), [""; 0]);
}

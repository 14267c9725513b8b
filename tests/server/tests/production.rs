//! The scan on a busy server: beside locks, DDL, cancels and a standby, and over a long life.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use server_tests::{Cluster, Session, size, wait_until};

const SCAN: &str = "SELECT * FROM promise_breaks";

fn with_everything() -> Cluster {
    let cluster = Cluster::start();
    cluster.psql("postgres", include_str!("everything.sql")).unwrap();
    cluster
}

#[test]
fn it_answers_while_every_table_is_locked() {
    let cluster = with_everything();
    let [mut admin, mut migration, mut writer, mut builder] = [(); 4].map(|()| cluster.connect());
    if cluster.major >= 14 {
        migration.run("BEGIN; SELECT FROM app.leaving");
        admin.run("SET lock_timeout = 100");
        assert_eq!(
            admin.sqlstate("ALTER TABLE app.leaving DETACH PARTITION app.leaving1 CONCURRENTLY"),
            "55P03"
        );
        migration.run("COMMIT");
    }
    let tables = "SELECT string_agg(oid::regclass::text, ', ') FROM pg_class
                  WHERE relnamespace = 'app'::regnamespace AND relkind IN ('r', 'p', 'v')";
    migration.run(&format!("BEGIN; REFRESH MATERIALIZED VIEW app.m; LOCK {}", admin.value(tables)));
    // The one table that cannot be locked is the one with an index being built.
    admin.run("CREATE TABLE app.growing (a int)");
    writer.run("BEGIN; INSERT INTO app.growing VALUES (1)");

    std::thread::scope(|scope| {
        let (building, mut writer) = (builder.pid.clone(), writer);
        scope.spawn(|| builder.run("CREATE UNIQUE INDEX CONCURRENTLY ON app.growing (a)"));
        admin.await_wait(&building, "Lock");

        let mut monitor = cluster.connect_to("postgres", "monitor");
        monitor.run("BEGIN; SET lock_timeout = 1000");
        let absent = monitor
            .run("SELECT kind FROM promise_guard.kinds WHERE kind NOT LIKE '%_promise' EXCEPT SELECT kind FROM promise_breaks ORDER BY 1");
        let newer = [
            (14, "detach_pending"),
            (17, "invalid_exclusion_constraint"),
            (18, "not_enforced_constraint"),
            (17, "stale_collation"),
        ];
        let newer: Vec<_> =
            newer.into_iter().filter(|(since, _)| cluster.major < *since).map(|(_, kind)| kind).collect();
        assert_eq!(absent, newer);
        let locks = format!(
            "SELECT relname FROM pg_locks JOIN pg_class c ON c.oid = relation WHERE pid = {} AND relnamespace = 'app'::regnamespace",
            monitor.pid
        );
        assert_eq!(admin.value(&locks), "");
        assert_eq!(monitor.value("SELECT pg_current_xact_id_if_assigned()"), "");
        cluster.hosts_agree("postgres", &["app"]).unwrap();
        writer.run("COMMIT");
    });
}

/// Makes, breaks and drops things until told to stop.
fn churn(mut db: Session, name: &str, stop: &AtomicBool) {
    let script = include_str!("storm.sql").replace('@', name);
    while !stop.load(Relaxed) {
        script.lines().filter(|line| !line.starts_with("--")).for_each(|statement| drop(db.run(statement)));
        db.notices();
    }
}

#[test]
fn a_storm_of_ddl_changes_no_standing_finding() {
    let cluster = with_everything();
    let mut monitor = cluster.connect_to("postgres", "monitor");
    let standing = monitor.run(SCAN);
    // Or the catalogs bloat, and a long run slows to a crawl.
    let autovacuum =
        "ALTER SYSTEM SET autovacuum = on; ALTER SYSTEM SET autovacuum_naptime = 5; SELECT pg_reload_conf();";
    cluster.psql("postgres", autovacuum).unwrap();
    let stop = AtomicBool::new(false);
    let problem = std::thread::scope(|scope| {
        for name in ["storm_a", "storm_b"] {
            let (db, stop) = (cluster.connect(), &stop);
            scope.spawn(move || churn(db, name, stop));
        }
        let mut passing_seen = 0;
        let problem = (0..size("SCANS", 300)).find_map(|_| {
            let found = match monitor.try_run(SCAN) {
                Ok(found) => found,
                Err(error) => return Some(error.to_string()),
            };
            let (passing, lasting): (Vec<_>, Vec<_>) =
                found.into_iter().partition(|row| row.contains("storm_"));
            passing_seen += passing.len();
            let is_half_named = |row: &&String| {
                let columns: Vec<_> = row.split('|').collect();
                let has_bare_oid = row
                    .split([' ', '|', '.', ';', ','])
                    .any(|word| word.len() > 4 && word.parse::<u32>().is_ok());
                !(columns[1].contains('.') && columns[2].contains('.'))
                    || has_bare_oid
                    || row.contains("unknown (OID")
            };
            (passing.iter().find(is_half_named).map(|row| format!("half named: {row}")))
                .or_else(|| (lasting != standing).then(|| format!("{lasting:#?}\ninstead of\n{standing:#?}")))
        });
        stop.store(true, Relaxed);
        problem.or((passing_seen == 0).then(|| "the storm never showed".into()))
    });
    assert_eq!(problem, None);
}

#[test]
fn builds_that_come_and_go_neither_make_a_breach_nor_hide_one() {
    let cluster = Cluster::start();
    let (mut monitor, mut builder) = (cluster.connect_to("postgres", "monitor"), cluster.connect());
    builder.run("CREATE TABLE t AS SELECT generate_series(1, 1000) AS a, 0 AS b");
    assert_eq!(builder.sqlstate("CREATE UNIQUE INDEX CONCURRENTLY dead ON t (b)"), "23505");
    let scans = size("SCANS", 1000) as usize;
    let stop = AtomicBool::new(false);
    let found: Vec<String> = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !stop.load(Relaxed) {
                for statement in [
                    "CREATE UNIQUE INDEX CONCURRENTLY k ON t (a)",
                    "REINDEX INDEX CONCURRENTLY k",
                    "DROP INDEX CONCURRENTLY k",
                ] {
                    builder.run(statement);
                }
            }
        });
        let results =
            (0..scans).map(|_| monitor.try_run("SELECT severity, kind, object FROM promise_breaks"));
        let found = results.flat_map(|scan| scan.unwrap_or_else(|error| vec![error.to_string()])).collect();
        stop.store(true, Relaxed);
        found
    });
    assert!(found.iter().any(|row| row.starts_with("gap|index_being_built")));
    let (dead, others): (Vec<_>, Vec<_>) = (found.iter().filter(|row| !row.starts_with("gap")))
        .partition(|row| *row == "breach|invalid_unique_index|public.dead");
    assert_eq!((dead.len(), others), (scans, vec![]));
}

#[test]
fn a_collation_that_is_dropped_meanwhile_stops_no_scan() {
    let cluster = Cluster::start();
    let (mut admin, mut blocker, mut monitor) = (cluster.connect(), cluster.connect(), cluster.connect());
    // The UPDATE gives a collation a version on a server that has no ICU.
    admin.run(
        "CREATE SCHEMA doomed; CREATE COLLATION doomed.words (locale = 'C'); CREATE TABLE doomed.t (a text COLLATE doomed.words);
         UPDATE pg_collation SET collversion = '1' WHERE collname = 'words'",
    );
    // The lock holds the scan between its snapshot and its question about the collation.
    monitor.run(SCAN);
    blocker.run("BEGIN; LOCK pg_collation");
    let pid = monitor.pid.clone();
    std::thread::scope(|scope| {
        let scan = scope.spawn(|| monitor.run(SCAN));
        admin.await_wait(&pid, "Lock");
        blocker.run("DROP SCHEMA doomed CASCADE; COMMIT");
        assert!(scan.join().unwrap().is_empty());
    });
}

#[test]
fn it_shows_the_catalog_as_it_is_now_in_any_transaction() {
    let cluster = Cluster::start();
    let (mut admin, mut scanner) = (cluster.connect(), cluster.connect());
    admin.run("CREATE TABLE t (a int PRIMARY KEY DEFERRABLE); CREATE TABLE log (a int)");
    for level in ["REPEATABLE READ", "SERIALIZABLE"] {
        scanner.run(&format!("BEGIN ISOLATION LEVEL {level}; INSERT INTO log VALUES (1)"));
        assert!(scanner.holds("SELECT promises_kept()"));
        admin.run("ALTER TABLE t DISABLE TRIGGER ALL");
        assert!(!scanner.holds("SELECT promises_kept()"));
        admin.run("SELECT promise_guard.waive('disabled_constraint_trigger', 'public.t_pkey', 'a load')");
        assert!(scanner.holds("SELECT promises_kept()"));
        admin.run("ALTER TABLE t ENABLE TRIGGER ALL; SELECT promise_guard.unwaive('disabled_constraint_trigger', 'public.t_pkey')");
        scanner.run("COMMIT");
    }
}

#[test]
fn it_runs_on_a_standby() {
    let primary = with_everything();
    let standby = primary.standby();
    let mut replica = standby.connect();
    assert!(replica.holds("SELECT pg_is_in_recovery()"));
    // A standby cannot read the unlogged partition of app.p.
    assert!(replica.holds(
        "SELECT bool_and(violations IS NULL) FROM promise_guard.find_violations() WHERE relation = 'app.p'"
    ));
    let search = "SELECT * FROM promise_guard.find_violations(p_all => true) WHERE relation <> 'app.p'";
    for query in [SCAN, "SELECT * FROM promise_guard.waivers", search] {
        assert_eq!(replica.run(query), primary.connect().run(query));
    }
    assert!(
        replica.holds(
            "SELECT violations = 2 FROM promise_guard.find_violations() WHERE object = 'app.t_mail_key'"
        )
    );
    assert!(replica.holds("SELECT promise_guard.refuses('tenant', 'TABLE app.t')"));
    standby.hosts_agree("postgres", &["app"]).unwrap();
}

#[test]
fn it_runs_inside_a_parallel_query() {
    let cluster = with_everything();
    let mut db = cluster.connect();
    let findings = db.value("SELECT count(*) FROM promise_breaks");
    db.run("CREATE TABLE many AS SELECT generate_series(1, 10000) AS a");
    db.run("SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0");
    let query = "SELECT (SELECT count(*) FROM promise_breaks), promises_kept(), count(*) FROM many";
    assert!(db.value(&format!("EXPLAIN {query}")).contains("Gather"));
    assert_eq!(db.value(query), format!("{findings}|f|10000"));
}

#[test]
fn a_timeout_or_a_cancel_stops_it_cleanly() {
    let cluster = with_everything();
    let (mut admin, mut blocker) = (cluster.connect(), cluster.connect());
    let findings = admin.run(SCAN);
    let mut scanner = cluster.connect();
    let still_works = |scanner: &mut Session| {
        assert_eq!(scanner.run(SCAN), findings);
        assert_eq!(scanner.value("SHOW search_path; SHOW enable_seqscan"), "\"$user\", public\non");
    };

    // Ever later, so that it strikes in every phase: loading, planning and running.
    let mut timeouts =
        (1..).map(|ms| scanner.try_run(&format!("SET LOCAL statement_timeout = {ms}; {SCAN}")));
    let errors: Vec<_> = timeouts.by_ref().map_while(Result::err).collect();
    assert!(!errors.is_empty() && errors.iter().all(|error| error.code().code() == "57014"), "{errors:?}");
    still_works(&mut scanner);

    blocker.run("BEGIN; ALTER VIEW promise_guard.stored_waivers RESET (security_barrier); LOCK app.t");
    let pid = scanner.pid.clone();
    let waiting =
        [SCAN, "SELECT promise_guard.probe('tenant', 'SELECT pg_sleep(3600)', p_timeout => '1 hour')"];
    for (query, wait) in waiting.into_iter().zip(["Lock", "Timeout"]) {
        std::thread::scope(|scope| {
            let cancelled = scope.spawn(|| scanner.sqlstate(query));
            admin.await_wait(&pid, wait);
            admin.run(&format!("SELECT pg_cancel_backend({pid})"));
            assert_eq!(cancelled.join().unwrap(), "57014");
        });
    }
    let lock_wait =
        "SELECT promise_guard.probe('tenant', 'TABLE app.t', p_timeout => '50 ms') ->> 'sqlstate'";
    assert_eq!(scanner.value(lock_wait), "57014");
    blocker.run("COMMIT");
    still_works(&mut scanner);
}

#[test]
fn a_long_search_reports_progress_and_can_be_cancelled() {
    let cluster = Cluster::start();
    let (mut admin, mut db) = (cluster.connect(), cluster.connect());
    db.run(
        "CREATE FUNCTION slow(float) RETURNS boolean LANGUAGE sql AS 'SELECT pg_sleep($1) IS NULL';
         CREATE TABLE a AS SELECT 2.1 AS seconds; ALTER TABLE a ADD CHECK (slow(seconds)) NOT VALID;
         CREATE TABLE b AS SELECT 3600 AS seconds; ALTER TABLE b ADD CHECK (slow(seconds)) NOT VALID",
    );
    let pid = db.pid.clone();
    std::thread::scope(|scope| {
        let search = scope.spawn(|| db.sqlstate("SELECT * FROM promise_guard.find_violations()"));
        let locks = format!(
            "SELECT relation::regclass, mode FROM pg_locks WHERE pid = {pid} AND relation IN ('a'::regclass, 'b'::regclass)"
        );
        wait_until("only the second table is in hand", || admin.run(&locks) == ["b|AccessShareLock"]);
        admin.run(&format!("SELECT pg_cancel_backend({pid})"));
        assert_eq!(search.join().unwrap(), "57014");
    });
    assert_eq!(db.notices(), ["examined 1 of 2 promises, the last being public.a_seconds_check"]);
}

#[test]
fn memory_stays_flat() {
    let cluster = with_everything();
    let scans = size("SCANS", 1000);
    for begin in ["", "BEGIN"] {
        let mut db = cluster.connect();
        db.run(begin);
        let mut after = |scans| {
            (0..scans).for_each(|_| drop(db.run("SELECT count(*) FROM promise_breaks")));
            db.memory("RssAnon")
        };
        let (warm, later) = (after(100), after(scans));
        println!("{begin} {warm} kB, and {later} kB after {scans} more scans");
        // The allocator's own slack, and less than a leak of half a kilobyte a scan would add.
        assert!(later < warm + 500, "{begin} grew from {warm} kB to {later} kB");
    }
}

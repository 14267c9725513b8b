//! Chunks are partitions of their hypertable, on a real TimescaleDB. `make test-timescaledb` runs these.

use server_tests::{Cluster, Session};

const FIRST_CHUNK: &str = "_timescaledb_internal._hyper_1_1_chunk";
const ADD_AN_ORPHAN: &str = "SET session_replication_role = replica; INSERT INTO notes VALUES (3, '2020-01-01', 2); RESET session_replication_role";

struct Lab {
    cluster: Cluster,
    admin: Session,
}

impl Lab {
    fn new() -> Lab {
        // With no background worker, nothing of TimescaleDB's runs by itself or sends telemetry.
        let cluster = Cluster::start_with(
            "shared_preload_libraries = timescaledb\ntimescaledb.max_background_workers = 0",
        );
        cluster.psql("postgres", include_str!("timescaledb.sql")).unwrap();
        Lab { admin: cluster.connect(), cluster }
    }

    fn login(&self, role: &str) -> Session {
        self.cluster.connect_to("postgres", role)
    }

    #[track_caller]
    fn finds(&mut self, expected: &[&str]) {
        assert_eq!(
            self.admin.run("SELECT concat_ws(' ', severity, kind, object) FROM promise_breaks"),
            expected
        );
        self.cluster.hosts_agree("postgres", &["app", "_timescaledb_internal"]).unwrap();
        let in_app = "SELECT concat_ws(' ', severity, kind, object) FROM promise_guard.check_promises('app')";
        assert_eq!(self.admin.run(in_app), expected);
        self.cluster.violations_agree("postgres").unwrap();
    }

    #[track_caller]
    fn run_fixes(&mut self, source: &str) {
        self.cluster.psql("postgres", &self.admin.value(&format!("SELECT fix FROM {source}"))).unwrap();
    }

    fn gets_through(&mut self, statement: &str) -> bool {
        self.admin.run("BEGIN; SET CONSTRAINTS ALL IMMEDIATE");
        let outcome = self.admin.try_run(statement);
        self.admin.run("ROLLBACK");
        outcome.is_ok()
    }

    fn examine(&mut self, columns: &str, promise: &str) -> String {
        self.admin.value(&format!("SELECT {columns} FROM promise_guard.examine('{promise}')"))
    }

    #[track_caller]
    fn refuses(&mut self, quarantine: &str, reason: &str) {
        let refusal = self.admin.try_run(quarantine).unwrap_err();
        assert_eq!(refusal.message(), format!("no row was moved, because {reason}"));
    }

    /// Debian's build cannot compress, so this sets the flag that compression sets.
    fn mark_first_chunk_compressed(&mut self) {
        self.admin.run("UPDATE _timescaledb_catalog.chunk SET status = 1 WHERE id = 1");
    }
}

#[test]
fn healthy_hypertables_have_no_finding_and_no_violation() {
    let mut lab = Lab::new();
    lab.finds(&[]);
    let examined = "SELECT object, violations, error FROM promise_guard.find_violations(p_all => true)";
    let promises =
        "devices_pkey notes_pkey of_a_device of_a_reading one_serial one_value positive readings_pkey";
    assert_eq!(
        lab.admin.run(examined),
        Vec::from_iter(promises.split(' ').map(|name| format!("app.{name}|0|")))
    );
}

#[test]
fn quarantine_moves_only_the_orphans_of_a_hypertable() {
    let mut lab = Lab::new();
    lab.admin.run(ADD_AN_ORPHAN);
    assert_eq!(lab.examine("violations", "app.of_a_reading"), "1");
    lab.cluster.violations_agree("postgres").unwrap();
    let quarantine = lab.examine("quarantine", "app.of_a_reading");
    lab.login("app").run(&quarantine);
    assert_eq!(lab.admin.run("SELECT id FROM notes ORDER BY id"), ["1", "2"]);
    assert_eq!(lab.admin.run("SELECT id FROM quarantine_notes"), ["3"]);
}

#[test]
fn rows_of_all_chunks_go_to_one_table_beside_the_hypertable() {
    let mut lab = Lab::new();
    lab.admin.run(
        "INSERT INTO readings VALUES ('2020-01-02', 1, 500), ('2021-01-02', 1, 600);
         ALTER TABLE readings ADD CONSTRAINT small CHECK (value < 100) NOT VALID,
             ADD CONSTRAINT value_is_a_device FOREIGN KEY (value) REFERENCES devices NOT VALID",
    );
    lab.finds(&["gap not_valid_constraint app.small", "gap not_valid_constraint app.value_is_a_device"]);
    assert_eq!(lab.examine("violations", "app.small"), "2");
    let quarantine = lab.examine("quarantine", "app.value_is_a_device");
    lab.login("app").run(&quarantine);
    assert_eq!(lab.admin.run("SELECT value FROM app.quarantine_readings ORDER BY 1"), ["500", "600"]);
    lab.run_fixes("promise_breaks");
    lab.finds(&[]);
}

#[test]
fn a_compressed_chunk_is_an_error_in_both_hosts_and_stops_an_older_quarantine() {
    let mut lab = Lab::new();
    lab.admin.run(ADD_AN_ORPHAN);
    let quarantine = lab.examine("quarantine", "app.of_a_reading");
    lab.admin.run(&format!("ALTER TABLE {FIRST_CHUNK} DROP CONSTRAINT of_a_device"));
    lab.mark_first_chunk_compressed();
    lab.finds(&[]);
    let reason = format!("chunk {FIRST_CHUNK} is compressed, which may hide rows");
    for promise in ["app.of_a_reading", "app.readings_pkey"] {
        assert_eq!(lab.examine("violations, quarantine, error", promise), format!("||{reason}"));
    }
    assert_eq!(lab.examine("violations", "app.notes_pkey"), "0");
    lab.refuses(&quarantine, &reason);
}

#[test]
fn rows_outside_the_chunks_are_an_error_in_both_hosts_and_stop_an_older_quarantine() {
    let mut lab = Lab::new();
    lab.admin.run(ADD_AN_ORPHAN);
    let quarantine = lab.examine("quarantine", "app.of_a_reading");
    let restoring = |statement: &str| format!("SET LOCAL timescaledb.restoring = on; {statement}");
    lab.admin.run(&restoring("INSERT INTO readings VALUES ('2020-01-01', 2, 2, 2)"));
    assert_eq!(lab.admin.value("SELECT count(*) FROM readings"), "3");
    let reason =
        "app.readings may have rows outside its chunks, which queries do not see. If it has none, VACUUM it";
    for promise in ["app.of_a_reading", "app.readings_pkey", "app.positive"] {
        assert_eq!(lab.examine("violations, quarantine, error", promise), format!("||{reason}"));
    }
    lab.cluster.violations_agree("postgres").unwrap();
    lab.refuses(&quarantine, reason);

    lab.admin.run(&restoring("SET LOCAL session_replication_role = replica; DELETE FROM ONLY readings"));
    lab.admin.run("VACUUM readings");
    assert_eq!(lab.examine("violations", "app.of_a_reading"), "1");
    lab.login("app").run(&quarantine);
    assert_eq!(lab.admin.run("SELECT id FROM quarantine_notes"), ["3"]);
}

#[test]
fn rows_in_a_hypertable_that_has_no_chunk_are_an_error() {
    let mut lab = Lab::new();
    lab.admin.run(
        "CREATE TABLE h (a int PRIMARY KEY); SELECT create_hypertable('h', 'a'); CREATE TABLE r (a int); INSERT INTO r VALUES (1);
         ALTER TABLE r ADD CONSTRAINT to_h FOREIGN KEY (a) REFERENCES h NOT VALID",
    );
    let quarantine = lab.examine("quarantine", "app.to_h");
    lab.admin.run("SET LOCAL timescaledb.restoring = on; INSERT INTO h VALUES (1)");
    let reason = lab.examine("error", "app.to_h");
    assert!(reason.starts_with("app.h may have rows outside its chunks"), "{reason}");
    lab.refuses(&quarantine, &reason);
}

/// No server to be had has a custom scan that hides rows, so this takes one of TimescaleDB's off the statement's list.
#[test]
fn a_quarantine_stops_at_a_custom_scan_that_it_does_not_know() {
    let mut lab = Lab::new();
    lab.admin.run(
        "DELETE FROM notes; ALTER TABLE readings ADD CONSTRAINT future CHECK (at > now()::date) NOT VALID",
    );
    let quarantine = lab.examine("quarantine", "app.future");
    let with_a_custom_scan =
        quarantine.replace("NOT coalesce((at > (now())::date), true)", "at <= now()::date");
    lab.refuses(&with_a_custom_scan.replace("{ChunkAppend,", "{"), "custom scan ChunkAppend may hide rows");
    lab.admin.run(&with_a_custom_scan);
    assert_eq!(lab.admin.value("SELECT count(*) FROM quarantine_readings"), "3");
}

#[test]
fn a_stale_collation_is_one_finding_whose_fix_rebuilds_the_chunks() {
    let mut lab = Lab::new();
    lab.admin.run(
        "CREATE COLLATION icu (provider = icu, locale = 'en'); CREATE UNIQUE INDEX one_tenant ON readings (at, tenant COLLATE icu);
         UPDATE pg_collation SET collversion = '1' WHERE collname = 'icu'",
    );
    lab.finds(&["gap stale_collation app.one_tenant"]);
    let file = format!("SELECT pg_relation_filenode('{FIRST_CHUNK}_one_tenant')");
    let stale = lab.admin.value(&file);
    lab.run_fixes("promise_breaks");
    assert_ne!(lab.admin.value(&file), stale);
    lab.finds(&[]);
}

#[test]
fn a_quarantine_stops_if_the_referenced_table_has_become_a_hypertable() {
    let mut lab = Lab::new();
    lab.admin.run(
        "CREATE TABLE days (day date PRIMARY KEY); INSERT INTO days VALUES ('2020-01-01');
         ALTER TABLE notes ADD CONSTRAINT of_a_day FOREIGN KEY (at) REFERENCES days NOT VALID",
    );
    let quarantine = lab.examine("quarantine", "app.of_a_day");
    lab.admin.run("ALTER TABLE notes DROP CONSTRAINT of_a_day; SELECT create_hypertable('days', 'day', migrate_data => true)");
    lab.refuses(&quarantine, "app.days no longer holds its rows itself");
}

#[test]
fn a_role_that_cannot_read_timescaledbs_views_gets_a_scan_and_no_count() {
    let mut lab = Lab::new();
    lab.admin.run("REVOKE USAGE ON SCHEMA timescaledb_information FROM PUBLIC");
    let mut app = lab.login("app");
    assert!(app.holds("SELECT promises_kept()"));
    let outcome =
        app.value("SELECT violations, quarantine, error FROM promise_guard.examine('app.of_a_reading')");
    assert_eq!(outcome, "||the views of timescaledb_information are needed to find every row");
}

#[test]
fn a_chunk_that_has_lost_a_copy_is_a_breach() {
    let mut lab = Lab::new();
    lab.admin.run(&format!(
        "DROP INDEX {FIRST_CHUNK}_one_serial; ALTER TABLE {FIRST_CHUNK} DROP CONSTRAINT of_a_device;
         DROP TRIGGER lucky ON {FIRST_CHUNK}"
    ));
    let duplicate = "INSERT INTO readings VALUES ('2020-01-01', 2, 2, 1)";
    let orphan = "INSERT INTO readings VALUES ('2020-01-01', 9, 2, 2)";
    assert!(lab.gets_through(duplicate) && lab.gets_through(orphan));
    assert!(lab.gets_through("INSERT INTO readings VALUES ('2020-01-01', 2, 13, 2)"));
    lab.finds(&[
        "breach uninherited_constraint app.of_a_device",
        "breach uninherited_constraint app.one_serial",
        "breach uninherited_trigger app.lucky",
    ]);
    lab.run_fixes("promise_breaks");
    assert!(!lab.gets_through(duplicate) && !lab.gets_through(orphan));
    lab.finds(&["breach uninherited_trigger app.lucky"]);
}

#[test]
fn an_invalid_index_of_a_chunk_is_listed_with_the_hypertables_schema() {
    let mut lab = Lab::new();
    lab.admin.run("INSERT INTO readings VALUES ('2020-01-01', 2, 2, 2, 'app')");
    assert_eq!(
        lab.admin.sqlstate(&format!("CREATE UNIQUE INDEX CONCURRENTLY one_tenant ON {FIRST_CHUNK} (tenant)")),
        "23505"
    );
    lab.finds(&["breach invalid_unique_index _timescaledb_internal.one_tenant"]);
}

#[test]
fn disabled_triggers_are_one_finding_for_each_promise_and_their_fixes_run() {
    let mut lab = Lab::new();
    let forbidden = [
        "INSERT INTO readings VALUES ('2020-01-01', 9, 2, 2)",
        "INSERT INTO readings VALUES ('2020-01-01', 2, 1, 2)",
        "INSERT INTO readings VALUES ('2020-01-01', 2, 13, 2)",
        "DELETE FROM readings WHERE device = 2",
        "DELETE FROM devices",
    ];
    lab.admin.run("ALTER TABLE readings DISABLE TRIGGER ALL; ALTER TABLE devices DISABLE TRIGGER ALL");
    assert_eq!(forbidden.map(|statement| lab.gets_through(statement)), [true; 5]);
    lab.finds(&[
        "breach disabled_constraint_trigger app.one_value",
        "breach disabled_fk_trigger app.of_a_device",
        "breach disabled_fk_trigger app.of_a_reading",
        "breach disabled_trigger app.lucky",
    ]);
    lab.run_fixes("promise_breaks WHERE kind <> 'disabled_trigger'");
    lab.finds(&["breach disabled_trigger app.lucky"]);
    lab.run_fixes("promise_breaks");
    lab.finds(&[]);
    assert_eq!(forbidden.map(|statement| lab.gets_through(statement)), [false; 5]);
}

#[test]
fn the_force_fix_leaves_chunks_alone() {
    let mut lab = Lab::new();
    let mut app = lab.login("app");
    app.run("ALTER TABLE readings ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON readings USING (tenant = current_user)");
    assert_eq!(app.value("SELECT count(*) FROM readings"), "3");
    lab.finds(&["breach unenforced_rls app.readings"]);
    lab.admin.run("SELECT promise_guard.guard('refuse')");
    lab.run_fixes("promise_breaks");
    app.run("INSERT INTO readings VALUES ('2020-01-02', 1, 1)");
    assert_eq!(app.value("SELECT count(*) FROM readings"), "2");
    lab.finds(&["gap rls_bypassed_by_partition app.readings"]);
}

#[test]
fn a_role_that_may_name_a_chunk_gets_past_the_policies() {
    let mut lab = Lab::new();
    lab.admin.run(
        "ALTER TABLE readings ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON readings TO reader USING (tenant = current_user);
         GRANT SELECT, INSERT ON readings TO reader",
    );
    let (mut reader, read_a_chunk) = (lab.login("reader"), format!("SELECT tenant FROM {FIRST_CHUNK}"));
    assert_eq!(reader.value(&read_a_chunk), "app");
    lab.finds(&["breach rls_bypassed_by_partition app.readings", "gap unenforced_rls app.readings"]);
    assert!(lab.admin.holds("SELECT bool_and(fix IS NULL) FROM promise_breaks"));

    // What the finding advises closes the chunks, and takes nothing else away.
    let revoke =
        "SELECT format('REVOKE ALL ON %s FROM reader', chunk) FROM show_chunks('readings') chunk \\gexec";
    lab.cluster.psql("postgres", revoke).unwrap();
    let mut reader = lab.login("reader");
    assert_eq!(reader.sqlstate(&read_a_chunk), "42501");
    reader.run("INSERT INTO readings VALUES ('2020-01-01', 2, 2)");
    assert_eq!(reader.value("SELECT count(*) FROM readings"), "2");
    lab.finds(&["gap unenforced_rls app.readings"]);
}

#[test]
fn a_waiver_covers_the_chunks_still_to_come() {
    let mut lab = Lab::new();
    lab.admin.run(
        "ALTER TABLE readings ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON readings TO reader USING (tenant = current_user);
         GRANT SELECT, INSERT ON readings TO reader",
    );
    lab.admin.run("SELECT promise_guard.waive(kind, object, 'known') FROM promise_breaks");
    lab.admin.run("INSERT INTO readings VALUES ('2030-01-01', 1, 1)");
    lab.finds(&[]);
}

#[test]
fn the_lock_has_no_chunk_and_its_fixes_suit_a_hypertable() {
    let mut lab = Lab::new();
    lab.admin.run("DROP TABLE notes; CREATE TABLE public.before AS SELECT promise_guard.snapshot(); GRANT SELECT ON before TO PUBLIC");
    let lock = lab.cluster.write_lock("postgres", "before.lock").unwrap();
    assert!(!lock.contains("_timescaledb"), "{lock}");
    lab.admin.run(
        "INSERT INTO readings VALUES ('2030-01-01', 1, 1); SELECT drop_chunks('readings', date '2020-06-01')",
    );
    assert_eq!(lab.cluster.write_lock("postgres", "after.lock").unwrap(), lock);

    lab.admin.run(
        "DROP INDEX one_serial; DROP TRIGGER lucky ON readings;
         ALTER TABLE readings DROP CONSTRAINT readings_pkey, DROP CONSTRAINT of_a_device, DROP CONSTRAINT positive",
    );
    let comparison = "promise_guard.compare((TABLE public.before))";
    assert_eq!(lab.admin.value(&format!("SELECT count(fix) FROM {comparison}")), "5");
    lab.cluster.comparisons_agree("postgres", "before.lock", comparison).unwrap();
    lab.run_fixes(comparison);
    assert_eq!(lab.cluster.write_lock("postgres", "after.lock").unwrap(), lock);
    lab.finds(&[]);
}

#[test]
fn a_key_that_a_hypertable_cannot_have_gets_no_fix() {
    let mut lab = Lab::new();
    lab.admin.run("CREATE TABLE log (id int PRIMARY KEY, at date NOT NULL); CREATE TABLE public.before AS SELECT promise_guard.snapshot()");
    lab.admin.run("ALTER TABLE log DROP CONSTRAINT log_pkey; SELECT create_hypertable('log', 'at')");
    assert_eq!(
        lab.admin.run("SELECT object, fix FROM promise_guard.compare((TABLE before))"),
        ["app.log_pkey|"]
    );
}

#[test]
fn the_chunks_in_a_lock_of_0_3_0_are_no_loss() {
    let mut lab = Lab::new();
    lab.cluster.write("old.lock", server_tests::read("tests/released/0.3.0-timescaledb.lock"));
    let lost = |lab: &Lab| {
        lab.cluster.write_lock("postgres", "new.lock").unwrap();
        let objects = |arguments: &[&str]| {
            let findings = lab.cluster.promise_guard(&[arguments, &["--format", "json"]].concat()).findings();
            Vec::from_iter(findings.iter().map(|finding| finding["object"].as_str().unwrap().to_owned()))
        };
        let against_the_database = objects(&["scan", "--lock", "old.lock"]);
        assert_eq!(objects(&["diff", "old.lock", "new.lock"]), against_the_database);
        against_the_database
    };
    assert_eq!(lost(&lab), [""; 0]);
    lab.admin.run(
        "ALTER TABLE notes DROP CONSTRAINT of_a_reading; SELECT drop_chunks('readings', date '2020-06-01')",
    );
    assert_eq!(lost(&lab), ["app.of_a_reading"]);
}

#[test]
fn the_guard_accepts_drops_by_name_and_chunks_that_come_and_go() {
    let mut lab = Lab::new();
    lab.admin.run("SELECT promise_guard.guard('refuse')");
    for statement in [
        "INSERT INTO readings VALUES ('2030-01-01', 1, 1)",
        "ALTER TABLE readings ADD extra int; INSERT INTO readings VALUES ('2031-01-01', 1, 1)",
        "CREATE TABLE log (at date PRIMARY KEY); SELECT create_hypertable('log', 'at'); INSERT INTO log VALUES ('2020-01-01')",
        "ALTER TABLE readings ADD CONSTRAINT one_extra UNIQUE (at, extra)",
        "ALTER TABLE readings RENAME CONSTRAINT of_a_device TO from_a_device",
        "ALTER TABLE readings ALTER serial TYPE bigint",
        "ALTER TABLE notes DROP CONSTRAINT of_a_reading",
        "SELECT drop_chunks('readings', date '2020-06-01')",
        "ALTER TABLE readings ADD another int; SELECT drop_chunks('readings', date '2021-06-01')",
        "DROP TABLE _timescaledb_internal._hyper_1_3_chunk",
        "ALTER TABLE readings DROP CONSTRAINT from_a_device",
        "ALTER TABLE readings DROP CONSTRAINT one_value",
        "ALTER TABLE readings DROP CONSTRAINT positive",
        "ALTER TABLE readings DROP CONSTRAINT readings_pkey",
        "DROP INDEX one_serial",
        "DROP TRIGGER lucky ON readings",
        "TRUNCATE log",
        "DROP TABLE readings",
    ] {
        lab.admin.run(statement);
        let notices = lab.admin.notices();
        assert!(notices.iter().all(|notice| !notice.contains("promise")), "{statement}: {notices:?}");
    }
    lab.finds(&[]);
    lab.admin.run("DROP EXTENSION timescaledb CASCADE");
}

#[test]
fn the_guard_refuses_a_breach_on_a_chunk_and_a_loss_on_the_hypertable() {
    let mut lab = Lab::new();
    lab.admin.run("SELECT promise_guard.guard('refuse')");
    let load_an_orphan =
        "ALTER TABLE notes DISABLE TRIGGER ALL; INSERT INTO notes VALUES (3, '2020-01-01', 2);
                          ALTER TABLE notes ENABLE TRIGGER ALL";
    let load_into_a_chunk =
        "ALTER TABLE readings DISABLE TRIGGER ALL; INSERT INTO readings VALUES ('2020-01-01', 9, 9);
                             ALTER TABLE readings ENABLE TRIGGER ALL";
    for (statement, object) in [
        (&*format!("DROP INDEX {FIRST_CHUNK}_one_serial"), "app.one_serial"),
        ("ALTER TABLE readings DISABLE TRIGGER lucky", "app.lucky"),
        ("DROP TABLE devices CASCADE", "app.of_a_device"),
        (load_an_orphan, "app.of_a_reading"),
        (load_into_a_chunk, "app.of_a_device"),
    ] {
        let refusal = lab.admin.try_run(statement).expect_err(statement);
        let text = format!("{} {}", refusal.message(), refusal.detail().unwrap_or_default());
        assert!(
            text.contains(object) && !text.contains("on _timescaledb_internal.of_a"),
            "{statement}: {text}"
        );
    }
    lab.admin.notices();
    lab.admin.run(&load_an_orphan.replace("'2020-01-01', 2", "'2020-01-01', 1"));
    lab.admin.run(&load_into_a_chunk.replace("9, 9", "2, 9"));
    assert_eq!(lab.admin.notices(), [""; 0]);
    lab.finds(&[]);
}

#[test]
fn an_insert_that_makes_a_chunk_is_not_judged() {
    let mut lab = Lab::new();
    lab.admin.run("SELECT promise_guard.guard('refuse')");
    lab.login("app").run(
        "CREATE TABLE z (holder text, at date PRIMARY KEY, device int REFERENCES devices); SELECT create_hypertable('z', 'at');
         ALTER TABLE z ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON z TO reader USING (holder = current_user);
         GRANT SELECT, INSERT ON z TO reader",
    );
    let mut reader = lab.login("reader");
    reader.run("INSERT INTO z VALUES ('reader', '2020-01-01'), ('reader', '2021-01-01')");
    assert_eq!((reader.notices(), lab.cluster.guard_log()), (vec![], vec![]));
    // The new chunks are granted as their hypertable is, which the scan finds.
    assert!(
        lab.admin.holds("SELECT count(*) = 1 FROM promise_breaks WHERE kind = 'rls_bypassed_by_partition'")
    );
}

#[test]
fn a_require_rule_asks_for_no_grant_on_a_chunk() {
    let mut lab = Lab::new();
    lab.login("app").run("GRANT SELECT ON readings TO reader");
    lab.admin.run(&format!("REVOKE ALL ON {FIRST_CHUNK} FROM reader"));
    lab.admin.run(
        r#"SELECT promise_guard.declare_grant_rules('{"name": "reads", "mode": "require", "roles": {"names": ["reader"]},
           "objects": {"type": "table", "with-column": "serial"}, "privileges": ["SELECT"]}')"#,
    );
    lab.finds(&[]);
    lab.login("app").run("REVOKE SELECT ON readings FROM reader");
    lab.finds(&["breach missing_privilege app.readings"]);
}

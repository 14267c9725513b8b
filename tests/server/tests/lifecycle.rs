//! What takes more than one database or connection: dumps, encodings, server settings and races.

use server_tests::{Cluster, output, read, wait_until};

#[test]
fn waivers_rules_and_watches_survive_a_dump_and_restore() {
    let cluster = Cluster::start();
    cluster.connect().run("CREATE ROLE dba");
    let installs = [
        "CREATE EXTENSION pg_promise_guard",
        "CREATE SCHEMA promise_guard; CREATE EXTENSION pg_promise_guard SCHEMA promise_guard",
    ];
    for (n, install) in installs.into_iter().enumerate() {
        let (source, copy) = (format!("source{n}"), format!("copy{n}"));
        cluster.psql("postgres", &format!("CREATE DATABASE {source}; CREATE DATABASE {copy};")).unwrap();
        cluster.load_living_assertions(&source);
        let mut db = cluster.connect_to(&source, "postgres");
        db.run(install);
        db.run(
            r#"CREATE TABLE t (a int); ALTER TABLE t ADD CONSTRAINT "It's" CHECK (a > 0) NOT VALID, ADD CHECK (a < 9) NOT VALID;
               CREATE VIEW mine AS SELECT kind, object FROM promise_guard.promise_breaks;
               GRANT EXECUTE ON FUNCTION promise_guard.waive TO dba;
               SELECT promise_guard.waive('not_valid_constraint', 'public."It''s"', E'two\nlines', '2999-01-01');
               SELECT promise_guard.declare_grant_rules('{"name": "r", "mode": "require", "roles": {"names": ["monitor"]},
                   "objects": {"type": "table", "names": ["t"]}, "privileges": ["SELECT"]}');
               SELECT promise_guard.watch('public')"#,
        );
        let dump = output(cluster.client("pg_dump").arg(&source), b"").unwrap();
        cluster.psql(&copy, &dump).unwrap();

        let state = "TABLE mine; TABLE promise_guard.waivers; TABLE promise_guard.grant_rules;
                     SELECT state, detail FROM living_assertions.run('promises:public');
                     SELECT has_function_privilege(r, 'promise_guard.waive'::regproc, 'EXECUTE') FROM unnest('{dba,monitor}'::name[]) r";
        let restored = cluster.connect_to(&copy, "postgres").run(state);
        assert_eq!(restored, db.run(state));
        assert_eq!(restored[..2], ["missing_privilege|public.t", "not_valid_constraint|public.t_a_check"]);
        assert_eq!(restored[4..], ["broken|missing_privilege on public.t", "t", "f"]);
    }
}

#[test]
fn names_keep_their_bytes_in_any_encoding() {
    let cluster = Cluster::start();
    // In SQL_ASCII the first of these is no UTF-8, and the second is. Each role stays for the encodings after it.
    for (encoding, letter, shown) in [
        ("EUC_TW", &b"\xc4\xa1"[..], Some("一")),
        ("LATIN1", b"\xf1", Some("ñ")),
        ("SQL_ASCII", b"\xf1", None),
        ("SQL_ASCII", b"\xc3\xb1", Some("ñ")),
        ("EUC_JP", b"\xa4\xa2", Some("あ")),
    ] {
        let create = format!(
            "DROP DATABASE IF EXISTS other; CREATE DATABASE other ENCODING '{encoding}' TEMPLATE template0;"
        );
        cluster.psql("postgres", &create).unwrap();
        let script =
            include_str!("encodings.sql").split('@').map(str::as_bytes).collect::<Vec<_>>().join(letter);
        let answers =
            output(cluster.psql_command("other", "postgres").env("PGCLIENTENCODING", encoding), &script)
                .unwrap();
        assert_eq!(answers.split_whitespace().collect::<Vec<_>>(), ["t"; 8], "{encoding}");
        if let Some(shown) = shown {
            let found = cluster.promise_guard(&[
                "scan",
                "-d",
                "other",
                "-n",
                &format!("a{shown}o"),
                "--format",
                "json",
            ]);
            assert_eq!(
                found.findings()[0]["fix"],
                format!("GRANT USAGE ON SCHEMA \"a{shown}o\" TO \"r{shown}\";")
            );
        }
    }
}

#[test]
fn concurrent_watches_return_one_id() {
    let cluster = Cluster::start();
    cluster.load_living_assertions("postgres");
    let [mut admin, mut first, mut second] = [(); 3].map(|()| cluster.connect());
    for (schema, level) in [("one", "READ COMMITTED"), ("two", "REPEATABLE READ")] {
        admin.run(&format!("CREATE SCHEMA {schema}"));
        let watch = format!("BEGIN ISOLATION LEVEL {level}; SELECT promise_guard.watch('{schema}')");
        let (id, waiting) = (first.value(&watch), second.pid.clone());
        std::thread::scope(|scope| {
            let later = scope.spawn(|| second.value(&format!("{watch}; COMMIT")));
            admin.await_wait(&waiting, "Lock");
            first.run("COMMIT");
            assert_eq!(later.join().unwrap(), id);
        });
    }
}

#[test]
fn replica_mode_stored_for_the_server_is_a_breach_until_its_fix() {
    let cluster = Cluster::start_with("session_replication_role = replica");
    let mut db = cluster.connect();
    db.run(
        "CREATE TABLE r (a int PRIMARY KEY); CREATE TABLE t (a int REFERENCES r); INSERT INTO t VALUES (7)",
    );
    let scan = "SELECT kind, object FROM check_promises('public')";
    assert_eq!(cluster.connect_to("postgres", "monitor").run(scan), ["replica_mode_default|server"]);
    db.run("SET session_replication_role = origin");
    assert_eq!(db.run(scan), ["replica_mode_default|server"]);
    assert_eq!(db.value("SHOW session_replication_role"), "origin");

    cluster.psql("postgres", &db.value("SELECT fix FROM promise_breaks")).unwrap();
    wait_until("the server has reloaded", || cluster.connect().run(scan).is_empty());
    assert_eq!(cluster.connect().sqlstate("INSERT INTO t VALUES (8)"), "23503");
}

#[test]
fn a_role_named_in_another_encoding_stops_no_scan() {
    let cluster = Cluster::start();
    for (name, encoding) in
        [("latin", "LATIN1"), ("japanese", "EUC_JP"), ("windows", "WIN1252"), ("raw", "SQL_ASCII")]
    {
        cluster.connect().run(&format!("CREATE DATABASE {name} ENCODING '{encoding}' TEMPLATE template0"));
    }
    // The first is no UTF-8 and no EUC_JP, and the second has a byte that WIN1252 lacks.
    cluster.connect_to("latin", "postgres").run(r#"CREATE ROLE "señor" LOGIN"#);
    cluster.connect().run(r#"CREATE ROLE "Á" LOGIN"#);
    for database in ["postgres", "japanese", "windows", "raw"] {
        let leak = r#"CREATE EXTENSION IF NOT EXISTS pg_promise_guard; CREATE TABLE t (a int); CREATE VIEW v AS TABLE t;
            ALTER TABLE t ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY; GRANT SELECT ON v TO PUBLIC;
            SELECT promise_guard.declare_grant_rules('{"name": "r", "objects": {"type": "table", "names": ["v"]},
                "roles": {"exclude": ["postgres", "monitor"]}, "privileges": ["SELECT"]}')"#;
        let mut db = cluster.connect_to(database, "postgres");
        db.run(leak);
        let kinds = ["forbidden_privilege", "forbidden_privilege", "rls_bypassed_by_view"];
        assert_eq!(db.run("SELECT kind FROM promise_breaks"), kinds, "{database}");
        let found = cluster.promise_guard(&["scan", "-d", database, "--format", "json"]).findings();
        assert_eq!(found.iter().map(|finding| &finding["kind"]).collect::<Vec<_>>(), kinds, "{database}");
    }
    // What a UTF-8 database returns is valid UTF-8.
    assert!(cluster.connect().value("SELECT detail FROM promise_breaks").contains("\"se\u{fffd}or\""));
}

#[test]
fn every_file_has_the_same_version() {
    let cluster = Cluster::start();
    let version =
        cluster.connect().value("SELECT extversion FROM pg_extension WHERE extname = 'pg_promise_guard'");
    let meta: serde_json::Value = serde_json::from_str(&read("META.json")).unwrap();
    assert_eq!(meta["version"], version);
    assert_eq!(meta["provides"]["pg_promise_guard"]["version"], version);
    assert!(read("CHANGELOG.md").contains(&format!("\n## {version}\n")));
}

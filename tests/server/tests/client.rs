//! The `promise-guard` program, as a user runs it.

use std::time::Duration;

use server_tests::{Cluster, client_program};

const GAP: &str = "CREATE TABLE t (a int PRIMARY KEY DEFERRABLE); ALTER TABLE t ADD CHECK (a > 0) NOT VALID";
const BREACH: &str = "ALTER TABLE t DISABLE TRIGGER ALL";

fn without_extension() -> Cluster {
    let cluster = Cluster::start();
    cluster.connect().run("DROP EXTENSION pg_promise_guard");
    cluster
}

#[test]
fn the_exit_code_is_the_verdict() {
    let cluster = without_extension();
    let codes =
        || ["breach", "gap", "never"].map(|level| cluster.promise_guard(&["scan", "--fail-on", level]).code);
    assert_eq!(codes(), [0, 0, 0]);
    assert_eq!(
        cluster.promise_guard(&["scan"]).stdout,
        "Promises kept: 0 breaches and 0 gaps in 1 database.\n"
    );
    cluster.connect().run(GAP);
    assert_eq!(codes(), [0, 1, 0]);
    cluster.connect().run(BREACH);
    assert_eq!(codes(), [1, 1, 0]);
    assert_eq!(cluster.promise_guard(&["scan"]).code, 1);
    assert_eq!(cluster.promise_guard(&["scan", "--format", "yaml"]).code, 2);
}

#[test]
fn the_text_report_has_breaches_first_and_names_stay_text() {
    let cluster = without_extension();
    cluster.connect().run(
        "CREATE TABLE t (a int); CREATE RULE keep AS ON DELETE TO t DO INSTEAD NOTHING; ALTER TABLE t DISABLE RULE keep;
         CREATE TABLE \"\x1b[2J\n\" (a int); ALTER TABLE \"\x1b[2J\n\" ENABLE ROW LEVEL SECURITY",
    );
    let expected = r#"breach disabled_rule: public.keep on public.t
  Statements skip this rule, and the fix does not apply it to those that ran meanwhile.
  Fix:
    ALTER TABLE public.t ENABLE RULE keep;

gap unenforced_rls: public."\u{1b}[2J\n"
  Row security has no policy and is not forced, so the owner postgres sees every row and the roles that it binds see none.

Promises broken: 1 breach and 1 gap in 1 database.
"#;
    assert_eq!(cluster.promise_guard(&["scan"]).stdout, expected);
}

#[test]
fn what_cannot_be_judged_is_named_and_the_rest_is_reported() {
    let cluster = without_extension();
    cluster.connect().run(GAP);
    let outcome = cluster.promise_guard(&[
        "scan",
        "-d",
        "absent",
        "-d",
        "postgres",
        "--format",
        "json",
        "--fail-on",
        "never",
    ]);
    let [absent, present] = [0, 1].map(|place| outcome.json()["databases"][place].take());
    assert_eq!((outcome.code, &absent["name"]), (2, &"absent".into()));
    assert!(absent["error"].as_str().unwrap().ends_with("database \"absent\" does not exist"), "{absent}");
    assert_eq!(present["findings"][0]["object"], "public.t_a_check");

    let misspelt = cluster.promise_guard(&["scan", "-n", "Public"]);
    assert_eq!(misspelt.code, 2);
    assert!(misspelt.stdout.contains("schema \"Public\" does not exist. Perhaps you meant 'public'."));
    assert!(misspelt.stdout.ends_with("No verdict: no database could be judged.\n"));

    // Waivers that cannot be read must not pass for none.
    cluster.connect().run(
        "CREATE EXTENSION pg_promise_guard; SELECT promise_guard.waive_all('known');
         REVOKE ALL ON promise_guard.stored_waivers FROM PUBLIC",
    );
    let refused = cluster.promise_guard(&["scan"]);
    assert!(refused.code == 2 && refused.stdout.contains("permission denied for view stored_waivers"));
}

#[test]
fn one_command_scans_every_database() {
    let cluster = without_extension();
    let name = "dbname=postgres '@ $(odd)";
    let create = format!(
        "CREATE DATABASE \"{name}\"; CREATE DATABASE closed; REVOKE ALL ON DATABASE closed FROM PUBLIC;"
    );
    cluster.psql("postgres", &create).unwrap();
    cluster.connect_to(name, "postgres").run(&format!("{GAP}; {BREACH}"));
    for start in [&[][..], &["-d", "postgres"], &["-d", "postgresql:///postgres"]] {
        let outcome =
            cluster.promise_guard(&[&["scan", "--all-databases", "--format", "json"], start].concat());
        let databases = outcome.json()["databases"].take();
        let counts = databases.as_array().unwrap().iter();
        let counts: Vec<_> = counts
            .map(|db| (db["name"].as_str().unwrap(), db["findings"].as_array().unwrap().len()))
            .collect();
        assert_eq!((outcome.code, counts), (1, vec![(name, 2), ("postgres", 0)]));
        assert!(outcome.stderr.contains("passed over database \"closed\""));
    }
    let mut unnamed = cluster.client(client_program());
    unnamed.env_remove("PGDATABASE").args(["scan", "--all-databases", "-U", "monitor"]);
    assert_eq!(unnamed.output().unwrap().status.code(), Some(1));
}

#[test]
fn a_scan_takes_at_most_eight_round_trips() {
    let cluster = Cluster::start();
    cluster.psql("postgres", include_str!("everything.sql")).unwrap();
    for (arguments, most) in [(&["scan"][..], 7), (&["scan", "-n", "app"], 8)] {
        let (outcome, trips) = cluster.promise_guard_over_link(arguments, Duration::ZERO);
        assert_eq!((outcome.code, trips), (1, most), "{}", outcome.stdout);
    }
}

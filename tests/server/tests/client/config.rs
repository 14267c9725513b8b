//! `promise-guard.toml`, and `accept`.

use std::process::Stdio;

use server_tests::Cluster;

use crate::{BREACH, GAP, without_extension};

const FILE: &str = "promise-guard.toml";
const RULE: &str = r#"# Who may read what.
[[grant-rule]]
name = "año"  # for the audit
roles = { names = ["monitor"] }
objects = { type = "table", names = ["t"] }
privileges = ["SELECT"]
"#;

fn objects(cluster: &Cluster) -> Vec<String> {
    let findings = cluster.promise_guard(&["scan", "--format", "json"]).findings();
    findings.iter().map(|finding| finding["object"].as_str().unwrap().to_owned()).collect()
}

fn file(cluster: &Cluster) -> String {
    std::fs::read_to_string(cluster.path(FILE)).unwrap()
}

#[test]
fn accept_keeps_comments_and_order_and_hides_only_what_it_saw() {
    let cluster = without_extension();
    cluster.connect().run(&format!("{GAP}; {BREACH}; GRANT SELECT (a) ON t TO monitor"));
    cluster.write(FILE, format!("{RULE}\n# Accepted findings follow.\n"));
    assert_eq!(objects(&cluster), ["public.t_pkey", "public.t", "public.t_a_check"]);

    let accept = |options: &[&str]| cluster.promise_guard(&[&["accept", "--reason"], options].concat()).code;
    assert_eq!(accept(&["why", "--object", "public.typo"]), 2);
    assert_eq!(accept(&["why", "--until", "2001-01-01"]), 2);
    assert_eq!(accept(&["one \"column\"\nonly", "--kind", "forbidden_privilege"]), 0);
    assert_eq!(accept(&["a load", "--object", "Public.T_pkey", "--until", "2999-01-01 12:00+02"]), 0);
    let waivers = r#"
# Accepted findings follow.

[[waiver]]
kind = "forbidden_privilege"
object = "public.t"
relation = "public.t"
severity = "breach"
rule = "año"
role = "monitor"
covers = ["SELECT (a)"]
reason = "one \"column\"\nonly"

[[waiver]]
kind = "disabled_constraint_trigger"
object = "public.t_pkey"
relation = "public.t"
severity = "breach"
covers = ["table public.t"]
reason = "a load"
until = 2999-01-01T10:00:00Z
"#;
    assert_eq!(file(&cluster), format!("{RULE}{waivers}"));
    assert_eq!(objects(&cluster), ["public.t_a_check"]);

    cluster.write(FILE, file(&cluster).replace("(a)\"]", "(a)\"] # ask first").replace('\n', "\r\n"));
    let before = file(&cluster);
    cluster.connect().run("GRANT SELECT ON t TO monitor");
    assert_eq!(objects(&cluster), ["public.t", "public.t_a_check"]);
    assert_eq!(accept(&["all of it", "--object", "año"]), 0);
    let added = file(&cluster).strip_prefix(&before).unwrap().to_owned();
    assert!(added.ends_with("covers = [\"SELECT\"]\r\nreason = \"all of it\"\r\n"), "{added}");

    let before = file(&cluster);
    cluster.write(FILE, before.replace("until = 2999-01-01T10:00:00Z", "until = 2001-01-01 # agreed"));
    assert_eq!(accept(&["a load", "--object", "public.t_pkey"]), 0);
    let renewed = before
        .replace("reason = \"a load\"\r\nuntil = 2999-01-01T10:00:00Z", "# agreed\r\nreason = \"a load\"");
    assert_eq!(file(&cluster), renewed);
    assert_eq!(
        accept(&["old rows", "--kind", "not_valid_constraint", "--object", "public.*", "--until", "90 days"]),
        0
    );
    cluster.connect().run("ALTER TABLE t ADD CHECK (a < 9) NOT VALID");
    assert_eq!(objects(&cluster), [""; 0]);
}

#[test]
fn it_means_what_stored_waivers_do() {
    let cluster = Cluster::start();
    cluster.psql("postgres", include_str!("../everything.sql")).unwrap();
    assert_eq!(cluster.promise_guard(&["accept", "--reason", "known"]).code, 0);
    assert_eq!(objects(&cluster), [""; 0]);
    let mut db = cluster.connect();
    db.run("GRANT SELECT ON app.m TO loader; ALTER TABLE app.r DISABLE TRIGGER kept");
    let by_the_file = cluster.promise_guard(&["scan", "--format", "json"]).findings();

    db.run("REVOKE SELECT ON app.m FROM loader; ALTER TABLE app.r ENABLE TRIGGER kept");
    assert_eq!(
        db.value("SELECT promise_guard.waive_all('known')"),
        file(&cluster).matches("[[waiver]]").count().to_string()
    );
    db.run("GRANT SELECT ON app.m TO loader; ALTER TABLE app.r DISABLE TRIGGER kept");
    std::fs::remove_file(cluster.path(FILE)).unwrap();
    assert_eq!(cluster.promise_guard(&["scan", "--format", "json"]).findings(), by_the_file);
    assert_eq!(objects(&cluster), ["app.kept", "app.m"]);
}

#[test]
fn typed_unused_and_expired_waivers() {
    let cluster = without_extension();
    cluster.connect().run(&format!("{GAP}; {BREACH}"));
    let waiver = |kind: &str, object: &str, more: &str| {
        format!("[[waiver]]\nkind = '{kind}'\nobject = '{object}'\nreason = 'why'\n{more}\n")
    };
    let waivers = [
        waiver("Not_Valid_Constraint", "Public.\"t_a_check\"", "until = '2999-01-01'"),
        waiver("disabled_constraint_trigger", "public.t_pkey", "until = 2001-01-01"),
        waiver("disabled_trigger", "public.gone", ""),
        waiver("disabled_constraint_trigger", "public.t_pkey", "databases = ['other']"),
    ];
    cluster.write(FILE, waivers.concat());
    assert_eq!(objects(&cluster), ["public.t_pkey"]);
    let ending =
        "promise-guard.toml, line 6: the waiver of disabled_constraint_trigger on public.t_pkey has expired.
promise-guard.toml, line 11: the waiver of disabled_trigger on public.gone is unused: it hides nothing.

Promises broken: 1 breach and 0 gaps in 1 database, 1 waived.\n";
    let report = cluster.promise_guard(&["scan"]).stdout;
    assert!(report.ends_with(ending), "{report}");
    assert!(cluster.promise_guard(&["scan", "--format", "json"]).stderr.contains("has expired"));

    // With no relation it cannot mean two tables.
    cluster
        .connect()
        .run("CREATE TABLE u (a int); ALTER TABLE u ADD CONSTRAINT t_a_check CHECK (a > 0) NOT VALID");
    assert_eq!(objects(&cluster), ["public.t_pkey", "public.t_a_check", "public.t_a_check"]);
}

#[test]
fn an_outgrown_waiver_and_a_rule_for_other_databases_are_named() {
    let cluster = without_extension();
    cluster.connect().run(&format!("{GAP}; {BREACH}"));
    cluster.write(FILE, format!("{RULE}databases = ['other']\n"));
    assert_eq!(cluster.promise_guard(&["accept", "--reason", "why"]).code, 0);
    cluster.write(FILE, file(&cluster).replace("\"breach\"", "\"gap\""));
    let report = cluster.promise_guard(&["scan"]).stdout;
    assert!(report.contains("public.t_pkey (table public.t) no longer suffices"), "{report}");
    assert!(report.contains("line 2: grant rule \"año\" is for none of these databases."), "{report}");
}

#[test]
fn two_that_accept_at_once_lose_nothing() {
    let cluster = without_extension();
    cluster.connect().run(&format!("{GAP}; {BREACH}"));
    let accept = |object| {
        cluster
            .promise_guard_command()
            .args(["accept", "--reason", "why", "--object", object])
            .stdout(Stdio::null())
            .spawn()
    };
    for running in ["public.t_pkey", "public.t_a_check"].map(accept) {
        assert!(running.unwrap().wait().unwrap().success());
    }
    assert_eq!(objects(&cluster), [""; 0]);
}

#[test]
fn it_reads_the_same_as_windows_saves_it() {
    let cluster = without_extension();
    cluster.connect().run("CREATE TABLE t (); GRANT SELECT ON t TO monitor");
    let windows = format!("\u{feff}{}", RULE.replace('\n', "\r\n"));
    for bytes in
        [RULE.into(), windows.encode_utf16().flat_map(u16::to_le_bytes).collect(), windows.into_bytes()]
    {
        cluster.write(FILE, bytes);
        assert!(cluster.promise_guard(&["scan"]).stdout.contains("grant rule \"año\" forbids"));
    }
    cluster.write(FILE, Vec::from_iter(RULE.chars().map(|letter| letter as u8)));
    assert!(cluster.promise_guard(&["scan"]).stderr.contains("it is not saved as UTF-8"));
}

#[test]
fn a_mistake_is_an_error_with_its_line() {
    let cluster = without_extension();
    let waiver = "\n[[waiver]]\nkind = 'disabled_rule'\nobject = 'a.b'\nreason = 'why'\n";
    for (text, error) in [
        (format!("{waiver}untill = 2999-01-01"), "line 6: unknown field `untill`"),
        (format!("{waiver}until = 'soon'"), "line 6: write the time as"),
        (waiver.replace("waiver", "waivers"), "line 2: unknown field `waivers`"),
        (waiver.replace("disabled_rule", "disabled"), "line 2: unknown kind \"disabled\""),
        (waiver.replace("why", " "), "line 2: a waiver needs a reason"),
        (
            waiver.replace("disabled_rule", "missing_privilege"),
            "line 2: a waiver of missing_privilege needs a rule",
        ),
        (
            RULE.replace("names = [\"t\"]", "nams = [\"t\"]"),
            "line 5: grant rule \"año\" is invalid: unknown field `nams`",
        ),
        (RULE.replace("SELECT", "READ"), "line 6: grant rule \"año\" is invalid: unknown table privilege"),
        (format!("{waiver}databases = []"), "line 2: `databases` names none"),
        (
            waiver.replace("[[waiver]]", "[waiver]"),
            "line 2: invalid type: map, expected a sequence; write [[waiver]]",
        ),
        (RULE.repeat(2), "line 8: two grant rules are named"),
        (format!("{waiver}<<<<<<< HEAD"), "line 6: "),
    ] {
        cluster.write(FILE, &text);
        for command in [&["scan"][..], &["accept", "--reason", "why"]] {
            let outcome = cluster.promise_guard(command);
            assert!(outcome.code == 2 && outcome.stderr.contains(&format!("{FILE}, {error}")), "{outcome:?}");
        }
        assert_eq!(file(&cluster), text);
    }
    let metrics = cluster.promise_guard(&["scan", "--format", "prometheus"]).stdout;
    assert!(metrics.contains("\npg_promise_guard_scan_failed 1\n"), "{metrics}");
    assert_eq!(cluster.promise_guard(&["scan", "--config", "absent.toml"]).code, 2);
}

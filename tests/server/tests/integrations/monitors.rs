//! The examples for monitors.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use server_tests::{Cluster, Outcome, free_port, output, python_tool, read, repository, wait_until};

use crate::{BREAK, Running, metrics_page};

#[test]
fn postgres_exporter_publishes_the_findings_and_the_zeros() {
    let cluster = Cluster::start();
    let address = format!("127.0.0.1:{}", free_port());
    let mut exporter = cluster.client("/usr/bin/prometheus-postgres-exporter");
    exporter.env(
        "DATA_SOURCE_NAME",
        format!("host={} user=monitor dbname=postgres sslmode=disable", cluster.host()),
    );
    exporter
        .arg(format!("--web.listen-address={address}"))
        .arg("--extend.query-path")
        .arg(repository("examples/prometheus/queries.yaml"));
    let _exporter = Running(exporter.stderr(Stdio::null()).spawn().unwrap());
    let breaches = || {
        let page = metrics_page(&address);
        let series = "pg_promise_guard_findings{datname=\"postgres\",kind=\"disabled_constraint_trigger\"";
        let line = page.lines().find(|line| line.starts_with(series) && line.contains("severity=\"breach\""));
        line.map(|line| line.rsplit_once(' ').unwrap().1.to_owned())
    };
    assert_eq!(breaches().as_deref(), Some("0"));
    cluster.connect().run(BREAK);
    assert_eq!(breaches().as_deref(), Some("1"));
    // What the alert for a silent scan rests on.
    cluster.connect().run("DROP EXTENSION pg_promise_guard");
    assert_eq!(breaches(), None);
}

#[test]
fn the_alerts_fire_on_a_breach_and_on_silence() {
    for (command, file) in [
        ("check", "examples/prometheus/alerts.yaml"),
        ("test", "tests/server/tests/integrations/alerts.yaml"),
    ] {
        output(Command::new("promtool").args([command, "rules"]).arg(repository(file)), b"").unwrap();
    }
}

#[test]
fn the_netchecks_rule_fails_on_a_breach_and_on_an_error() {
    let cluster = Cluster::start();
    let example: Value = serde_json::from_str(&read("examples/netchecks.json")).unwrap();
    let status = || cluster.netcheck(example["assertions"][0]["rules"][0].clone())["status"].take();
    cluster.connect().run("CREATE TABLE gap (a int); ALTER TABLE gap ADD CHECK (a > 0) NOT VALID");
    assert_eq!(status(), "pass");
    cluster.connect().run(BREAK);
    assert_eq!(status(), "fail");
    cluster.connect().run("DROP TABLE t; DROP EXTENSION pg_promise_guard");
    assert_eq!(status(), "fail");
}

#[test]
fn the_manuals_netchecks_command_fails_where_netcheck_itself_does_not() {
    let cluster = Cluster::start();
    let here = format!("host={} user=monitor dbname=postgres", cluster.host());
    cluster.write(
        "netchecks.json",
        read("examples/netchecks.json").replace("postgresql://monitor@localhost/postgres", &here),
    );
    let manual = read("docs/monitoring.md");
    let command =
        manual.lines().find(|line| line.starts_with("netcheck run")).unwrap().replace("examples/", "");
    let code = |command: &str| {
        let mut shell = cluster.client("/bin/sh");
        shell.env("PATH", format!("{}:/usr/bin", python_tool("").display())).current_dir(cluster.host());
        Outcome::of(shell.args(["-c", command])).code
    };
    assert_eq!(code(&command), 0);
    cluster.connect().run(BREAK);
    assert_eq!((code(&command), code(command.split('|').next().unwrap())), (1, 0));
}

#[test]
fn grant_rules_differ_from_netchecks_only_where_it_passes_wrongly() {
    let cluster = Cluster::start();
    cluster.psql("postgres", include_str!("netchecks.sql")).unwrap();
    let mut db = cluster.connect();
    let mut both = |rule: Value| {
        let theirs = cluster.netcheck(json!({"type": "postgres-grants", "rules": [rule]}));
        assert_eq!(theirs["data"]["success"], true, "{theirs}");
        let keys = ["role", "object-type", "schema", "object", "privilege", "expected"];
        let row = |violation: &Value| keys.map(|key| violation[key].as_str().unwrap_or_default()).join("|");
        let theirs: BTreeSet<String> =
            theirs["data"]["violations"].as_array().unwrap().iter().map(row).collect();
        let ours = db.try_run(&format!("SELECT role, object_type, schema, object, privilege, expected FROM promise_guard.check_grants('{rule}')"));
        (theirs, ours.map(BTreeSet::from_iter))
    };
    let rule = |mode: &str, roles: Value, objects: Value, privileges: &[&str]| json!({"name": "r", "mode": mode, "roles": roles, "objects": objects, "privileges": privileges});

    let ordinary = json!({"exclude": ["sly", "columnist", "outsider"]});
    for rule in [
        rule(
            "deny",
            json!({"login": true, "exclude-member-of": ["team"]}),
            json!({"type": "schema", "names": ["billing"]}),
            &["USAGE", "CREATE"],
        ),
        rule("deny", ordinary.clone(), json!({"type": "table"}), &["select", "TRUNCATE"]),
        rule(
            "deny",
            json!({"include-system-roles": true}),
            json!({"type": "sequence", "schemas": ["*"]}),
            &["USAGE", "UPDATE"],
        ),
        rule(
            "deny",
            json!({"member-of": ["team"]}),
            json!({"type": "function", "schemas": ["billing"]}),
            &["EXECUTE"],
        ),
        rule(
            "deny",
            json!({"login": false}),
            json!({"type": "database", "names": ["*"]}),
            &["CONNECT", "TEMP"],
        ),
        rule(
            "require",
            json!({"names": ["biller", "shop"]}),
            json!({"type": "table", "schemas": ["billing"]}),
            &["SELECT", "INSERT"],
        ),
    ] {
        let (theirs, ours) = both(rule.clone());
        assert!(!theirs.is_empty(), "{rule}");
        assert_eq!(ours.unwrap(), theirs, "{rule}");
    }

    let invoices = json!({"type": "table", "names": ["invoices"]});
    for (mode, role) in [("deny", "columnist"), ("deny", "sly"), ("require", "outsider")] {
        let (theirs, ours) = both(rule(mode, json!({"names": [role]}), invoices.clone(), &["SELECT"]));
        assert_eq!((theirs.len(), ours.unwrap().len()), (0, 1), "{role}");
    }
    for roles in [json!({"names": ["biler"]}), json!({"names": ["shop"], "logn": true})] {
        let (theirs, ours) = both(rule("deny", roles, invoices.clone(), &["SELECT"]));
        assert!(theirs.is_empty() && ours.is_err());
    }
}

#[test]
fn pg_cron_turns_the_watch_red() {
    let cluster = Cluster::start_with("shared_preload_libraries = pg_cron\ncron.use_background_workers = on");
    cluster.load_living_assertions("postgres");
    let mut db = cluster.connect();
    db.run("CREATE EXTENSION pg_cron");
    db.run(&read("examples/pg_cron.sql"));
    let status = "SELECT state, detail FROM living_assertions.status";
    assert_eq!(db.value(status), "holds|no breaches");
    db.run(BREAK);
    wait_until("the next minute's run", || {
        db.value(status) == "broken|disabled_constraint_trigger on public.t_pkey (table public.t)"
    });
}

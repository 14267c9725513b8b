//! The scripts in examples/recipes, and `make demo SCHEMA=`.

use std::process::{Command, Stdio};

use server_tests::{Cluster, Outcome, client_program, free_port, python_tool, repository};

use crate::{BREAK, Running, metrics_page};

fn script(cluster: &Cluster, path: &str) -> Command {
    let folders = [client_program().with_file_name(""), python_tool("")].into_iter();
    let folders =
        folders.chain(std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>());
    let mut script = cluster.client(repository(path));
    script.env("PATH", std::env::join_paths(folders).unwrap()).env("PYTHONDONTWRITEBYTECODE", "1");
    script
}

/// Each project's migration disables a table's triggers for a load, and enables them again unless FORGET
/// is set.
#[test]
fn a_ci_job_fails_after_a_migration_that_breaks_a_promise() {
    let cluster = Cluster::start();
    for tool in ["django", "alembic"] {
        for (forgets, code) in [("", 0), ("yes", 1)] {
            let database = format!("{tool}{code}");
            cluster.connect().run(&format!("CREATE DATABASE {database}"));
            let mut job = script(&cluster, &format!("examples/recipes/{tool}.sh"));
            job.current_dir(repository(&format!("tests/recipes/{tool}"))).env("PGDATABASE", database);
            let outcome = Outcome::of(job.env("FORGET", forgets));
            assert_eq!(
                (outcome.code, outcome.stdout.contains("breach disabled_fk_trigger")),
                (code, code == 1),
                "{outcome:?}"
            );
        }
    }
}

/// The last migration of each drops a column of a key.
#[test]
fn the_guard_lets_real_migrations_through_and_stops_one_that_takes_a_key() {
    let django =
        (vec!["python", "manage.py", "migrate"], vec!["python", "manage.py", "migrate", "bookings", "0001"]);
    let alembic = |revision| vec!["alembic", "-c", "dropping.ini", "upgrade", revision];
    for (tool, (last, earlier)) in [("django", django), ("alembic", (alembic("drop"), alembic("create")))] {
        let cluster = Cluster::start();
        cluster.connect().run("SELECT promise_guard.guard('refuse')");
        let run = |words: &[&str]| {
            let mut command = cluster.client(python_tool(words[0]));
            command.envs([("FORGET", ""), ("PYTHONDONTWRITEBYTECODE", "1")]);
            Outcome::of(command.current_dir(repository(&format!("tests/recipes/{tool}"))).args(&words[1..]))
        };
        assert_eq!(run(&earlier).code, 0, "{tool}");
        let refused = run(&last);
        let words = "UNIQUE (room, day, draft) went with column draft, so duplicates can go in.";
        assert!(refused.code != 0 && refused.stderr.contains(words), "{refused:?}");
        assert!(
            cluster.connect().holds("SELECT count(*) = 1 FROM pg_constraint WHERE conname = 'one_a_day'")
        );
    }
}

#[test]
fn the_nightly_scan_reaches_node_exporter() {
    let (sound, broken) = (Cluster::start(), Cluster::start());
    broken.connect().run(BREAK);
    let service = |name: &str, host: &str| format!("[{name}]\nhost={host}\nuser=monitor\ndbname=postgres\n");
    let gone = sound.path("gone").display().to_string();
    let services = [service("sound", sound.host()), service("broken", broken.host()), service("gone", &gone)];
    let mut job = script(&sound, "examples/recipes/nightly.sh");
    job.env("PGSERVICEFILE", sound.write("services", services.concat())).arg(sound.host());
    assert_eq!(Outcome::of(job.args(["sound", "broken", "gone"])).code, 2);

    let address = format!("127.0.0.1:{}", free_port());
    let mut exporter = Command::new("prometheus-node-exporter");
    exporter.args([
        "--collector.disable-defaults",
        "--collector.textfile",
        "--collector.textfile.directory",
        sound.host(),
    ]);
    let _exporter =
        Running(exporter.args(["--web.listen-address", &address]).stderr(Stdio::null()).spawn().unwrap());
    let page = metrics_page(&address);
    let ones: Vec<&str> =
        page.lines().filter(|it| it.starts_with("pg_promise_guard") && it.ends_with("} 1")).collect();
    let breach =
        format!("kind=\"disabled_constraint_trigger\",server=\"{}:5432\",severity=\"breach\"", broken.host());
    assert!(
        matches!(ones[..], [found, failed] if found.contains(&breach) && failed.contains("/gone:")),
        "{page}"
    );
    assert!(page.contains("\nnode_textfile_scrape_error 0\n"));
}

#[test]
fn a_dump_that_does_not_load_whole_gets_no_verdict() {
    let cluster = Cluster::start();
    let table = "CREATE TABLE t (a int PRIMARY KEY DEFERRABLE);";
    let unowned = "ALTER TABLE t ENABLE ROW LEVEL SECURITY; CREATE POLICY own ON t USING (a = 1);";
    for (more, code, last_line) in [
        ("", 0, "Promises kept: 0 breaches and 0 gaps in 1 database."),
        ("ALTER TABLE t DISABLE TRIGGER ALL;", 1, "Promises broken: 1 breach and 0 gaps in 1 database."),
        ("CREATE TABLE u (g geometry);", 2, "No verdict: 1 of the dump's statements failed."),
        (unowned, 2, "No verdict on row security, because the dump has no owners or no grants."),
    ] {
        let dump = cluster.write("dump.sql", format!("{table}\n{more}\n"));
        let outcome = Outcome::of(script(&cluster, "scripts/scan-dump").arg(dump));
        assert_eq!((outcome.code, outcome.stdout.lines().last()), (code, Some(last_line)), "{outcome:?}");
    }
}

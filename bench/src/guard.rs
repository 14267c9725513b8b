//! What the guard costs: the same work with it off and on.

use std::process::Stdio;

use server_tests::{Cluster, Session};

use crate::{catalog, file, interleaved, milliseconds};

const MIGRATION: &str = "ALTER TABLE app.t100 ADD note text, ADD CONSTRAINT short CHECK (length(note) < 9)";
const TEMPORARY: &str = "CREATE TEMP TABLE scratch (id int PRIMARY KEY, note text) ON COMMIT DROP; INSERT INTO scratch VALUES (1)";

fn switch(db: &mut Session, is_on: bool) {
    db.run(&format!("SELECT promise_guard.guard('{}')", if is_on { "warn" } else { "off" }));
}

fn row(work: &str, (off, on): (f64, f64)) {
    println!("| {work} | {off:.2} ms | {on:.2} ms | {:.2} |", on / off);
}

pub fn run() {
    println!("\n| Work | Off | `warn` | Ratio |\n|---|--:|--:|--:|");
    for size in [200, 20_000] {
        let cluster = catalog("few_broken", size);
        let mut db = cluster.connect();
        let migration = interleaved(101, |is_on| {
            switch(&mut db, is_on);
            let time = milliseconds(|| db.discard(MIGRATION));
            db.run("ALTER TABLE app.t100 DROP note");
            time
        });
        row(&format!("A migration of one table among {size}"), migration);
    }

    let cluster = Cluster::start();
    let mut db = cluster.connect();
    let temporary = interleaved(501, |is_on| {
        switch(&mut db, is_on);
        db.discard(TEMPORARY);
        milliseconds(|| db.discard(TEMPORARY))
    });
    row("A transaction with a temporary table", temporary);

    let pgbench = |arguments: &[&str]| {
        let mut program = cluster.client("pgbench");
        assert!(
            program.args(arguments).stdout(Stdio::null()).stderr(Stdio::null()).status().unwrap().success()
        );
    };
    pgbench(&["--initialize"]);
    let writes = interleaved(11, |is_on| {
        switch(&mut db, is_on);
        milliseconds(|| pgbench(&["--transactions", "2000"]))
    });
    row("2,000 transactions of pgbench", writes);

    let scripts = file("MIGRATIONS");
    let scripts = scripts.iter().flat_map(|paths| paths.split(':'));
    for (script, settings) in scripts.flat_map(|script| [(script, "fsync = on"), (script, "fsync = off")]) {
        let history = interleaved(7, |is_on| {
            let cluster = Cluster::start_with(settings);
            switch(&mut cluster.connect(), is_on);
            let mut psql = cluster.psql_command("postgres", "postgres");
            psql.args(["-f", script]).stdout(Stdio::null()).stderr(Stdio::null());
            milliseconds(|| assert!(psql.status().unwrap().success()))
        });
        row(&format!("{}, {settings}", script.rsplit('/').next().unwrap_or(script)), history);
    }
}

//! `promise-guard lock` against `pg_dump --schema-only`, and a comparison against the plain scan.

use std::process::{Command, Stdio};

use crate::{catalog, client, interleaved, milliseconds, psql, run_client};

pub fn run() {
    println!(
        "\n| Catalog | `lock` | Peak memory | pg_dump | Times faster | `scan` with the lock | `compare(snapshot())` |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|");
    let catalogs = [
        ("few_broken", 2_000, "tables"),
        ("few_broken", 20_000, "tables"),
        ("unlike", 20_000, "tables, no two CHECKs alike"),
    ];
    for (shape, size, description) in catalogs {
        let cluster = catalog(shape, size);
        let (file, mut peak) = (cluster.path("promises.lock").display().to_string(), 0);
        let mut dump: Command = cluster.client("pg_dump");
        dump.arg("--schema-only").stdout(Stdio::null());
        let (theirs, ours) = interleaved(3, |is_ours| match is_ours {
            true => milliseconds(|| peak = run_client(&cluster, &["lock", "--output", &file])),
            false => milliseconds(|| assert!(dump.status().unwrap().success())),
        });
        let (sql, scan) = interleaved(3, |is_scan| match is_scan {
            true => milliseconds(|| client(&cluster, &["--lock", &file])),
            false => {
                milliseconds(|| psql(&cluster, "SELECT promise_guard.compare(promise_guard.snapshot())"))
            }
        });
        println!(
            "| {size} {description} | {ours:.0} ms | {peak} MB | {theirs:.0} ms | {:.1} | {scan:.0} ms | {sql:.0} ms |",
            theirs / ours
        );
    }
}

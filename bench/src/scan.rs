//! The full scan against the floor, through SQL and through the client.

use server_tests::Session;

use crate::{FLOOR, SCAN, catalog, client, interleaved, milliseconds, psql};

const CATALOGS: &[(&str, u32, &str)] = &[
    ("few_broken", 50, "tables, a few broken"),
    ("few_broken", 20_000, "tables, a few broken"),
    ("all_broken", 20_000, "tables, each with a finding"),
    ("partitions", 5_000, "partitions, foreign keys in and out"),
    ("row_security", 2_000, "tables with row security, a view on each"),
    ("row_security_leaking", 2_000, "of the same, every view leaking"),
];

fn time(db: &mut Session, is_scan: bool) -> f64 {
    milliseconds(|| db.discard(if is_scan { SCAN } else { FLOOR }))
}

pub fn run() {
    println!(
        "\n| Catalog | Findings | Floor | Scan | Ratio | New connection | Ratio | Keeps | Client | Ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for (shape, size, description) in CATALOGS {
        let cluster = catalog(shape, *size);
        let connect = || cluster.connect_to("postgres", "monitor");
        let mut db = connect();
        let before = db.memory("RssAnon");
        let findings = db.value("SELECT count(*) FROM promise_breaks");
        let kept = (db.memory("RssAnon") - before) as f64 / 1024.0;

        // The shortest times are the noisiest.
        let rounds = if *size < 100 { 201 } else { 21 };
        let (floor, scan) = interleaved(rounds, |is_scan| time(&mut db, is_scan));
        let (new_floor, new_scan) = interleaved(rounds, |is_scan| time(&mut connect(), is_scan));
        let (psql_floor, program) = interleaved(rounds, |is_scan| match is_scan {
            true => milliseconds(|| client(&cluster, &[])),
            false => milliseconds(|| psql(&cluster, FLOOR)),
        });
        println!(
            "| {size} {description} | {findings} | {floor:.1} ms | {scan:.1} ms | {:.2} | {new_scan:.1} ms | {:.2} \
             | {kept:.1} MB | {program:.0} ms | {:.2} |",
            scan / floor,
            new_scan / new_floor,
            program / psql_floor,
        );
    }
}

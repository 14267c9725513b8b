//! Catalogs that tempt a scan to enumerate paths or pairs, each at two sizes.

use std::time::Duration;

use server_tests::{Cluster, repository};

use crate::{SCAN, client, interleaved, load, milliseconds};

/// The files in bench/shapes, with the smaller size.
const SHAPES: &[(&str, u32)] = &[
    ("broken_rule", 300),
    ("functions_over_one_view", 200),
    ("functions_per_tenant", 300),
    ("invoker_diamonds", 3),
    ("large_group", 1_000),
    ("layered_views", 2),
    ("policy_per_tenant", 200),
    ("protected_partitions", 400),
    ("rule_per_tenant", 100),
    ("shadowed_policies", 200),
    ("teams", 500),
    ("tenants", 300),
];

fn shape(name: &str, size: u32) -> Cluster {
    load(&std::fs::read(repository(&format!("bench/shapes/{name}.sql"))).unwrap(), &[format!("n={size}")])
}

pub fn run() {
    println!("\n| Shape | Findings | Scan | Growth | Peak memory | Client | Growth | Peak memory |");
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for (name, size) in SHAPES {
        let clusters = [shape(name, *size), shape(name, size * 10)];
        let mut sessions = clusters.each_ref().map(|cluster| cluster.connect_to("postgres", "monitor"));
        let (small, large) =
            interleaved(21, |is_large| milliseconds(|| sessions[usize::from(is_large)].discard(SCAN)));
        let (small_client, large_client) =
            interleaved(21, |is_large| milliseconds(|| client(&clusters[usize::from(is_large)], &[])));
        println!(
            "| {name}, {} | {} | {large:.1} ms | {:.1} | {} MB | {large_client:.0} ms | {:.1} | {} MB |",
            size * 10,
            sessions[1].value("SELECT count(*) FROM promise_breaks"),
            large / small,
            sessions[1].peak_megabytes(),
            large_client / small_client,
            client(&clusters[1], &[]),
        );
    }
}

/// One schema against all, and the client over a slow link.
pub fn scope() {
    let cluster = shape("tenants", 3_000);
    let mut db = cluster.connect_to("postgres", "monitor");
    let one = "SELECT * FROM check_promises('t1500')";
    assert_eq!(db.run(one).len(), 1);
    let sql = interleaved(21, |is_one| milliseconds(|| db.discard(if is_one { one } else { SCAN })));
    let program = interleaved(21, |is_one| {
        milliseconds(|| client(&cluster, if is_one { &["-n", "t1500"] } else { &[] }))
    });
    println!("\n| 3,000 tenants | All | One schema | Ratio |\n|---|--:|--:|--:|");
    for (host, (all, one)) in [("SQL", sql), ("Client", program)] {
        println!("| {host} | {all:.1} ms | {one:.1} ms | {:.2} |", one / all);
    }

    println!("\n| With 50 ms of latency | Round trips | Added time |\n|---|--:|--:|");
    for (what, arguments) in [("All", &["scan"][..]), ("One schema", &["scan", "-n", "t1500"])] {
        let mut trips = 0;
        let (near, far) = interleaved(5, |is_far| {
            let latency = Duration::from_millis(if is_far { 50 } else { 0 });
            milliseconds(|| trips = cluster.promise_guard_over_link(arguments, latency).1)
        });
        println!("| {what} | {trips} | {:.0} ms |", far - near);
    }
}

//! Prints Markdown tables of ratios. Arguments pick some of the benchmarks.

mod grants;
mod growth;
mod guard;
mod lock;
mod peers;
mod scan;
mod violations;

use std::process::Stdio;
use std::time::Instant;

use server_tests::{Cluster, client_program, output};
use wait4::Wait4;

/// Catalogs in memory and never analyzed, as autovacuum is off; JIT on where the build has it.
const SETTINGS: &str = "shared_buffers = 2GB\nmax_wal_size = 8GB\nmax_locks_per_transaction = 1024\njit = on";

const FLOOR: &str = include_str!("floor.sql");
const SCAN: &str = "SELECT * FROM promise_breaks";

/// A cluster with the catalog that a psql script builds from these variables.
fn load(script: &[u8], variables: &[String]) -> Cluster {
    let cluster = Cluster::start_with(SETTINGS);
    let mut psql = cluster.psql_command("postgres", "postgres");
    psql.args(variables.iter().flat_map(|variable| ["-v", variable]));
    output(&mut psql, script).unwrap();
    cluster
}

fn catalog(shape: &str, size: u32) -> Cluster {
    load(include_bytes!("catalogs.sql"), &[format!("shape={shape}"), format!("size={size}")])
}

/// Some inputs are not ours to ship, so a variable names them.
fn file(variable: &str) -> Option<String> {
    let path = std::env::var(variable).ok();
    if path.is_none() {
        println!("SKIPPED: what needs {variable}, which names no file.");
    }
    path
}

/// Scans with the client.
fn client(cluster: &Cluster, arguments: &[&str]) -> u64 {
    run_client(cluster, &[&["scan", "--fail-on", "never"], arguments].concat())
}

/// Returns its peak memory in MB.
fn run_client(cluster: &Cluster, arguments: &[&str]) -> u64 {
    let mut program = cluster.client(client_program());
    program.args(arguments).args(["-U", "monitor"]).stdout(Stdio::null());
    let done = program.spawn().and_then(|mut child| child.wait4()).unwrap();
    assert!(done.status.success());
    done.rusage.maxrss >> 20
}

fn psql(cluster: &Cluster, query: &str) {
    let mut psql = cluster.psql_command("postgres", "monitor");
    assert!(psql.args(["-c", query]).stdout(Stdio::null()).status().unwrap().success());
}

fn milliseconds<T>(work: impl FnOnce() -> T) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64() * 1000.0
}

/// Alternates two measurements, so that both meet the same noise, and returns their medians.
fn interleaved(rounds: usize, mut measure: impl FnMut(bool) -> f64) -> (f64, f64) {
    let (mut baseline, mut subject): (Vec<f64>, Vec<f64>) =
        (0..=rounds).map(|_| (measure(false), measure(true))).skip(1).unzip();
    baseline.sort_by(f64::total_cmp);
    subject.sort_by(f64::total_cmp);
    (baseline[rounds / 2], subject[rounds / 2])
}

fn main() {
    let only: Vec<String> = std::env::args().skip(1).collect();
    let benchmarks = [
        ("scan", scan::run as fn()),
        ("growth", growth::run),
        ("scope", growth::scope),
        ("peers", peers::run),
        ("fleet", peers::fleet),
        ("lock", lock::run),
        ("guard", guard::run),
        ("grants", grants::run),
        ("violations", violations::run),
    ];
    let chosen: Vec<_> =
        benchmarks.iter().filter(|(name, _)| only.is_empty() || only.iter().any(|it| it == name)).collect();
    assert!(!chosen.is_empty(), "the benchmarks are {:?}", benchmarks.map(|(name, _)| name));
    println!(
        "{}",
        Cluster::start().connect().value("SELECT version() || ', JIT available: ' || pg_jit_available()")
    );
    chosen.into_iter().for_each(|(_, run)| run());
}

//! Throwaway clusters of the server that PG_CONFIG names, which must have the extension installed.

mod cluster;
mod hosts;
mod link;
mod session;

pub use cluster::{Cluster, free_port, major, output, python_tool};
pub use hosts::{Outcome, client_program};
pub use session::Session;

use std::path::PathBuf;
use std::time::{Duration, Instant};

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("CARGO_MANIFEST_DIR").expect("run by cargo"))
        .ancestors()
        .find(|dir| dir.join("META.json").exists())
        .expect("inside the repository")
        .join(path)
}

pub fn read(path: &str) -> String {
    std::fs::read_to_string(repository(path)).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A number from the environment, for running a test at a larger size.
pub fn size(variable: &str, default: u64) -> u64 {
    std::env::var(variable).map_or(default, |value| value.parse().expect("a number"))
}

/// Polls. The limit is there to end a hung test, and far above any real wait.
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

//! What the core asks of a server. The extension answers through SPI, and the client through libpq.

mod batch;
pub mod limits;
mod query;
mod rows;

pub use batch::Batch;
pub use query::{Argument, Query, Statement};
pub use rows::Rows;

use std::time::Duration;

use serde::de::DeserializeOwned;

use crate::error::Result;

pub type Oid = u32;

/// Lower ones are the system's.
pub const FIRST_USER_OID: Oid = 16384;

pub trait Server {
    fn major(&self) -> u32;

    /// Takes a snapshot now, whatever the isolation level, and pins these settings.
    fn open_snapshot(&mut self, settings: &[(&str, &str)]) -> Result<()>;

    fn close_snapshot(&mut self) -> Result<()>;

    /// Runs the statements in order on the open snapshot, in one round trip.
    fn fetch(&mut self, statements: &[Statement]) -> Result<Vec<Rows>>;

    /// Returns any error of the server's that `work` meets, and lets go of the locks that it took.
    fn recoverably(&mut self, work: &mut dyn FnMut(&mut dyn Server) -> Result<()>) -> Result<()>;

    /// Waits before another try.
    fn pause(&mut self, time: Duration) {
        std::thread::sleep(time);
    }
}

/// What every read of the catalogs runs under, so that neither its answer nor its cost depends on the caller.
const SETTINGS: &[(&str, &str)] = &[
    ("search_path", "pg_catalog, pg_temp"),
    ("quote_all_identifiers", "off"),
    ("jit", "off"),
    ("max_parallel_workers_per_gather", "0"),
    // On stale statistics the planner would compare each row of a catalog with each oid of a long list.
    ("enable_seqscan", "off"),
    ("enable_indexscan", "on"),
    // A plan for the list's own values costs more than running it.
    ("plan_cache_mode", "force_generic_plan"),
];

/// With the search path, all that deparsed text and printed values depend on.
pub(crate) const PRINT_SETTINGS: &[(&str, &str)] = &[
    ("quote_all_identifiers", "off"),
    ("DateStyle", "ISO, MDY"),
    ("IntervalStyle", "postgres"),
    ("TimeZone", "UTC"),
    ("extra_float_digits", "1"),
    ("bytea_output", "hex"),
    ("lc_monetary", "C"),
    ("standard_conforming_strings", "on"),
    ("xmlbinary", "base64"),
];

/// Runs `work` on the catalog as it is now.
pub fn on_snapshot<T>(server: &mut dyn Server, work: impl FnOnce(&mut dyn Server) -> Result<T>) -> Result<T> {
    on_snapshot_with(server, &[], work)
}

/// The same, with more settings pinned.
pub fn on_snapshot_with<T>(
    server: &mut dyn Server,
    settings: &[(&str, &str)],
    work: impl FnOnce(&mut dyn Server) -> Result<T>,
) -> Result<T> {
    server.open_snapshot(&[SETTINGS, settings].concat())?;
    let outcome = work(server);
    let closed = server.close_snapshot();
    outcome.and_then(|value| closed.map(|()| value))
}

/// The rows of one query on the catalog as it is now.
pub fn select_now<T: DeserializeOwned>(server: &mut dyn Server, query: Query) -> Result<Vec<T>> {
    on_snapshot(server, |server| select(server, query))
}

/// The same, of its column `oid`.
pub fn select_oids(server: &mut dyn Server, query: Query) -> Result<Vec<Oid>> {
    #[derive(serde::Deserialize)]
    struct Row {
        oid: Oid,
    }

    Ok(select_now::<Row>(server, query)?.into_iter().map(|row| row.oid).collect())
}

/// The rows of one query on the open snapshot.
pub fn select<T: DeserializeOwned>(server: &mut dyn Server, query: Query) -> Result<Vec<T>> {
    let (mut batch, mut rows) = (Batch::default(), Vec::new());
    batch.add(query, Vec::push);
    batch.run(server, &mut rows)?;
    Ok(rows)
}

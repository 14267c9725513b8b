//! Finds the rows that got in while a promise was broken. This reads user data, so no scan calls it.

mod check;
mod examine;
mod foreign_key;
mod key;
mod promises;
mod search;
mod tables;

pub use examine::{Examination, Tally};
pub use promises::Promise;

use std::time::{Duration, Instant};

use crate::error::{Error, Result};
use crate::server::{Oid, Rows, Server, Statement};

const LARGEST_SAMPLE: usize = 1000;
const NOTICE_EVERY: Duration = Duration::from_secs(2);

/// What reading the user's tables asks of a server, beyond what a scan does.
pub trait DataServer: Server {
    /// Runs `work` under these settings and then rolls it back, which lets go of its locks.
    /// An error of the server's comes back as a value.
    fn rolled_back(
        &mut self,
        settings: &[(&str, &str)],
        work: &mut dyn FnMut(&mut dyn DataServer) -> Result<()>,
    ) -> Result<()>;

    /// Takes ACCESS SHARE on a table, and on all that is below it if `with_children`. Returns them all.
    fn lock(&mut self, table: Oid, with_children: bool) -> Result<Vec<Oid>>;

    /// Within `rolled_back`, runs a query that may not write, on a new snapshot, as an owner or else the
    /// caller.
    fn read(&mut self, owner: Option<Oid>, settings: &[(&str, &str)], query: Statement) -> Result<Rows>;

    fn notice(&mut self, message: String);
}

pub fn find(
    server: &mut dyn DataServer,
    schema: Option<&str>,
    all: bool,
    sample_size: i32,
) -> Result<Vec<(Promise, Examination)>> {
    let sample_size = usize::try_from(sample_size).ok().filter(|size| *size <= LARGEST_SAMPLE);
    let sample_size = sample_size
        .ok_or_else(|| Error::BadArgument(format!("p_sample must be between 0 and {LARGEST_SAMPLE}")))?;
    let promises = promises::promises(server, schema, all)?;
    let (total, mut last_notice) = (promises.len(), Instant::now());
    let examine = |(before, promise): (usize, Promise)| {
        let examination = promise.examine(server, sample_size)?;
        if last_notice.elapsed() >= NOTICE_EVERY {
            server.notice(format!(
                "examined {} of {total} promises, the last being {}",
                before + 1,
                promise.object
            ));
            last_notice = Instant::now();
        }
        Ok((promise, examination))
    };
    promises.into_iter().enumerate().map(examine).collect()
}

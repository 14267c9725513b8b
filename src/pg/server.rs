//! This backend, as the core sees a server. An error of the server's unwinds, and is never returned,
//! except from `recoverably` and `rolled_back`.

use promise_guard_core::error::{Error, Result};
use promise_guard_core::server::{self, Oid, Query, Rows, Server, Statement};
use promise_guard_core::violations::{DataServer, RunAs};
use serde::de::DeserializeOwned;

use super::context::{Frozen, Settings, Snapshot};
use super::{
    MAJOR, Subtransaction, current_catalog, locks, planner, raise, report, spi, subtransaction, with_settings,
};

#[derive(Default)]
pub struct Spi<'a> {
    snapshots: Vec<(Settings, Snapshot)>,
    inside: Option<&'a Subtransaction>,
    frozen: Option<Frozen>,
    never_waits: bool,
}

impl<'a> Spi<'a> {
    /// Two that show the catalog of this moment for good: without this transaction's changes, and with them.
    pub fn before_and_after(inside: &'a Subtransaction) -> [Spi<'a>; 2] {
        Frozen::pair(inside).map(|frozen| Spi { frozen: Some(frozen), ..Spi::default() })
    }

    /// One that gives up at once on a table that another session has locked.
    pub fn without_waiting() -> Spi<'a> {
        Spi { never_waits: true, ..Spi::default() }
    }
}

impl Server for Spi<'_> {
    fn major(&self) -> u32 {
        MAJOR
    }

    fn open_snapshot(&mut self, settings: &[(&str, &str)]) -> Result<()> {
        super::enter();
        // A session's own SET of these is stored nowhere, and would hide what the server has stored.
        let stored_only = [("session_replication_role", "DEFAULT"), ("event_triggers", "DEFAULT")];
        let stored_only = &stored_only[..if MAJOR >= 17 { 2 } else { 1 }];
        self.snapshots.push((
            Settings::pin(&[settings, stored_only].concat()),
            self.frozen.map_or_else(Snapshot::take, Snapshot::of),
        ));
        Ok(())
    }

    fn close_snapshot(&mut self) -> Result<()> {
        if let Some((settings, snapshot)) = self.snapshots.pop() {
            snapshot.release();
            settings.release();
        }
        Ok(())
    }

    fn fetch(&mut self, statements: &[Statement]) -> Result<Vec<Rows>> {
        // The guard runs each query twice, on the catalog before and after the transaction, so the plan is kept.
        Ok(statements.iter().map(|statement| spi::read_catalog(statement, self.frozen.is_some())).collect())
    }

    fn recoverably(&mut self, work: &mut dyn FnMut(&mut dyn Server) -> Result<()>) -> Result<()> {
        self.rolled_back(&[], &mut |server| work(server))
    }

    fn pause(&mut self, time: std::time::Duration) {
        spi::pause(time);
    }
}

impl DataServer for Spi<'_> {
    fn rolled_back(
        &mut self,
        settings: &[(&str, &str)],
        work: &mut dyn FnMut(&mut dyn DataServer) -> Result<()>,
    ) -> Result<()> {
        let outcome = subtransaction(|inside| {
            with_settings(settings, || {
                work(&mut Spi { snapshots: Vec::new(), inside: Some(inside), ..*self })
            })
        });
        outcome.map_err(|report| Error::Server { sqlstate: report.sqlstate(), message: report.message })?
    }

    fn lock(&mut self, table: Oid, with_children: bool) -> Result<Vec<Oid>> {
        if !self.never_waits {
            return Ok(locks::lock_table(table, with_children));
        }
        let locked = |name| Error::CannotExamine(format!("another session has locked \"{name}\""));
        locks::try_lock_table(table, with_children).map_err(locked)
    }

    fn read(&mut self, role: RunAs, settings: &[(&str, &str)], query: Statement) -> Result<Rows> {
        let inside = self.inside.expect("a table is read only in a subtransaction");
        inside.forbid_writes();
        inside.restrict(if let RunAs::Owner(owner) = role { Some(owner) } else { None });
        let read = || with_settings(settings, || current_catalog(|| spi::read(&query)));
        Ok(if let RunAs::PlannedByOwner(owner) = role { planner::planning_as(owner, read) } else { read() })
    }

    fn can_become_owners(&self) -> bool {
        true
    }

    fn notice(&mut self, message: String) {
        report::notice(message);
    }
}

/// The rows of one query on the catalog as it is now, under the scan's settings.
pub fn select<T: DeserializeOwned>(query: Query) -> Vec<T> {
    server::select_now(&mut Spi::default(), query).unwrap_or_else(|error| raise(error))
}

/// The same for a query that gives exactly one row.
pub fn select_one<T: DeserializeOwned>(query: Query) -> T {
    select(query).pop().expect("the query gives one row")
}

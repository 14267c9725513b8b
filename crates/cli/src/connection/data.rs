//! Reads the user's tables, for `violations`.

use promise_guard_core::error::Result;
use promise_guard_core::server::{Oid, Query, Rows, Server, Statement, select_now};
use promise_guard_core::violations::{DataServer, Promise, RunAs};

use super::Connection;
use crate::terminal;

#[derive(serde::Deserialize)]
struct Family {
    tables: Vec<Oid>,
    name: Option<String>,
}

impl DataServer for Connection {
    /// Under READ COMMITTED each query has a snapshot of its own, taken after the locks.
    fn rolled_back(
        &mut self,
        settings: &[(&str, &str)],
        work: &mut dyn FnMut(&mut dyn DataServer) -> Result<()>,
    ) -> Result<()> {
        self.begin("READ COMMITTED", settings);
        // So that an interrupted client leaves no long query behind.
        if self.major() >= 14 {
            self.set(&[("client_connection_check_interval", "1s")]);
        }
        self.is_reading = true;
        let outcome = work(self);
        self.is_reading = false;
        outcome.and(self.roll_back())
    }

    fn lock(&mut self, table: Oid, with_children: bool) -> Result<Vec<Oid>> {
        let query = Query::new(include_str!("family.sql"))
            .text(&*table.to_string())
            .text(&*with_children.to_string());
        let Some(Family { tables, name }) = select_now(self, query)?.pop() else {
            return Ok(vec![table]);
        };
        let only = if with_children { "" } else { "ONLY " };
        self.pending.extend(name.map(|name| format!("LOCK TABLE {only}{name} IN ACCESS SHARE MODE")));
        Ok(tables)
    }

    fn read(&mut self, _: RunAs, settings: &[(&str, &str)], query: Statement) -> Result<Rows> {
        self.set(settings);
        Ok(self.fetch(&[query])?.swap_remove(0))
    }

    /// After SET ROLE, the owner's code could simply RESET it.
    fn can_become_owners(&self) -> bool {
        false
    }

    fn notice(&mut self, message: String) {
        terminal::note(&message);
    }

    fn progress(&mut self, done: usize, total: usize, next: &Promise) {
        terminal::progress(done, total, &next.object);
    }
}

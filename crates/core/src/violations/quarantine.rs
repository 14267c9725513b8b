//! The statement that moves a promise's offending rows, whole, into a new table.

use itertools::Itertools;
use serde::Deserialize;

use crate::error::Result;
use crate::server::{Oid, Query, Server, on_snapshot, select};
use crate::sql::{do_block, dollar_quoted, literal};

/// What is gathered from each table of a promise.
#[derive(Default)]
pub struct Quarantine {
    /// What to put after FROM, and all the tables that this takes in.
    pub sources: Vec<String>,
    pub tables: Vec<Oid>,
    /// Each lists the `tableoid` and `ctid` of the rows that have to go.
    pub queries: Vec<String>,
}

fn hazard() -> Query {
    Query::new(include_str!("hazard.sql"))
}

impl Quarantine {
    /// Why deleting these rows could do more than that, or a new table do harm.
    pub fn hazard(&self, server: &mut dyn Server) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Hazard {
            reason: String,
        }
        let query = hazard().oids(self.tables.iter().copied());
        Ok(on_snapshot(server, |server| select::<Hazard>(server, query))?.pop().map(|hazard| hazard.reason))
    }

    /// One block, so that it is atomic wherever it is run. It looks for the rows and for hazards again, under a
    /// lock, since it may be run days later.
    pub fn statement(&self, table: Option<&str>, major: u32) -> String {
        let queries =
            self.queries.iter().map(|query| format!("SELECT tableoid, ctid FROM ({query}) surplus"));
        let offenders = format!(
            "\nSELECT tableoid, pg_catalog.array_agg(ctid) FROM ({}) offender GROUP BY 1 ORDER BY 1\n",
            queries.format("\nUNION ALL\n")
        );
        do_block(&format!(
            include_str!("quarantine.sql"),
            table = table.map_or("NULL".into(), literal),
            sources = self.sources.join(", "),
            offenders = dollar_quoted("rows", &offenders),
            hazard =
                hazard().for_major(major).sql.replace("$1", "ARRAY[holder::oid]").replace('\n', "\n        ")
                    + "\n      ",
        ))
    }
}

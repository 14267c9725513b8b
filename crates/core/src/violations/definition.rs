//! How a promise is stated, so that a saved quarantine can tell whether it still is.
//!
//! It goes by names, so that a statement from one copy of a database runs on another.

use serde::Deserialize;

use super::promises::Promise;
use crate::error::{Error, Result};
use crate::server::{PRINT_SETTINGS, Query, Server, on_snapshot_with, select};

/// The constraint, index or NOT NULL column that is called `$3`, of table `$1` or domain `$2`. The other is 0. With it
/// come the columns that it is about and their types, which the saved query has built in, and with a key the table's primary key.
pub const QUERY: &str = include_str!("definition.sql");

pub struct Definition {
    pub text: String,
    pub table: Option<String>,
    pub domain: Option<String>,
    pub name: String,
}

impl Definition {
    pub fn of(server: &mut dyn Server, promise: &Promise) -> Result<Definition> {
        #[derive(Deserialize)]
        struct Row {
            definition: Option<String>,
        }

        let (domain_oid, domain) = promise.domain.clone().unzip();
        let query = Query::new(QUERY)
            .text(&*promise.table.to_string())
            .text(&*domain_oid.unwrap_or(0).to_string())
            .text(&*promise.name);
        let row: Option<Row> =
            on_snapshot_with(server, PRINT_SETTINGS, |server| select(server, query))?.pop();
        let text = row.and_then(|row| row.definition);
        let text = text.ok_or_else(|| Error::CannotExamine("it was dropped or renamed meanwhile".into()))?;
        Ok(Definition { text, table: promise.relation.clone(), domain, name: promise.name.clone() })
    }
}

//! The versions of the collations in use, as recorded and as their library has them now.

use serde::Deserialize;

use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct CollationVersion {
    pub oid: Oid,
    pub schema: Oid,
    pub name: Ident,
    pub recorded: String,
    pub actual: Option<String>,
}

impl CollationVersion {
    pub fn query() -> Query {
        Query::new(include_str!("collation.sql"))
    }

    pub fn has_changed(&self) -> bool {
        self.actual.as_ref().is_some_and(|actual| *actual != self.recorded)
    }

    /// Its version is recorded with the database.
    pub fn is_default(&self) -> bool {
        self.oid == 100
    }
}

//! The current database, and its schemas.

use serde::Deserialize;

use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Default, Deserialize)]
pub struct Database {
    pub oid: Oid,
    pub name: Ident,
    pub extension_version: Option<String>,
    /// Whether this session has a setting that silences triggers, wherever that comes from.
    pub is_silenced: bool,
}

impl Database {
    pub fn query() -> Query {
        Query::new(include_str!("database.sql"))
    }

    /// Until `ALTER EXTENSION UPDATE`, a newer library serves an install with no tables for waivers and rules.
    pub fn has_declarations(&self) -> bool {
        self.extension_version.as_ref().is_some_and(|version| version != "0.1.0")
    }
}

#[derive(Deserialize)]
pub struct Schema {
    pub oid: Oid,
    pub name: Ident,
}

impl Schema {
    pub fn query() -> Query {
        Query::new(include_str!("schema.sql"))
    }
}

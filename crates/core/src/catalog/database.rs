//! The current database, and its schemas.

use serde::Deserialize;

use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Default, Deserialize)]
pub struct Database {
    pub oid: Oid,
    pub name: Ident,
    /// Whether this session has a setting that silences triggers, wherever that comes from.
    pub is_silenced: bool,
}

impl Database {
    pub fn query() -> Query {
        Query::new(include_str!("database.sql"))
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

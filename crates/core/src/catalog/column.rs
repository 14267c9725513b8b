//! `pg_attribute`.

use serde::Deserialize;

use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct Column {
    pub table: Oid,
    pub number: i16,
    pub name: Ident,
    pub is_not_null: bool,
}

impl Column {
    pub fn query() -> Query {
        Query::new(include_str!("column.sql"))
    }
}

//! The domains in `pg_type`.

use serde::Deserialize;

use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct Domain {
    pub oid: Oid,
    pub schema: Oid,
    pub name: Ident,
    /// Whether some table holds it inside an array, a range or a composite.
    pub is_stored_nested: bool,
}

impl Domain {
    pub fn query() -> Query {
        Query::new(include_str!("domain.sql"))
    }
}

//! `pg_index`. An index's name is in its own row of `pg_class`.

use serde::Deserialize;

use super::by_table::on_table;
use crate::server::{Oid, Query};
use crate::tree;

#[derive(Deserialize)]
pub struct Index {
    pub oid: Oid,
    pub table: Oid,
    pub is_unique: bool,
    pub is_exclusion: bool,
    /// False for a deferrable key.
    pub is_immediate: bool,
    pub is_valid: bool,
    pub is_ready: bool,
    pub is_live: bool,
    pub is_replica_identity: bool,
    pub nulls_conflict: bool,
    /// The keys and then the included columns. An expression is 0.
    pub columns: Vec<i16>,
    /// One for each key.
    pub operator_classes: Vec<Oid>,
    pub collations: Vec<Oid>,
    pub expressions: Option<String>,
    pub predicate: Option<String>,
}

on_table!(Index);

impl Index {
    pub fn query() -> Query {
        Query::new(include_str!("index.sql"))
    }

    /// Whether it is there to keep conflicting rows out.
    pub fn is_key(&self) -> bool {
        self.is_unique || self.is_exclusion
    }

    pub fn rests_on(&self, collation: Oid) -> bool {
        let uses = |text: &String| tree::parse(text).ok().is_none_or(|tree| tree.uses_collation(collation));
        self.collations.contains(&collation) || self.expressions.iter().chain(&self.predicate).any(uses)
    }
}

//! `pg_constraint`.

use std::collections::BTreeSet;
use std::iter::zip;

use serde::Deserialize;

use super::by_table::on_table;
use crate::server::{Oid, Query};
use crate::sql::Ident;
use crate::tree::NullCheck;

/// An oid that does not apply is 0, as in the catalog.
#[derive(Deserialize)]
pub struct Constraint {
    pub oid: Oid,
    pub name: Ident,
    pub kind: ConstraintKind,
    pub table: Oid,
    pub domain: Oid,
    pub index: Oid,
    /// What a partition's key or foreign key is a copy of. A CHECK is linked by name, and a NOT NULL by column.
    pub parent: Oid,
    pub is_inherited: bool,
    pub is_validated: bool,
    pub is_enforced: bool,
    pub is_no_inherit: bool,
    pub columns: Vec<i16>,
    pub referenced: Oid,
    pub referenced_columns: Vec<i16>,
    pub is_match_full: bool,
    pub exclusion_operators: Vec<Oid>,
    /// The tree of a CHECK.
    pub condition: Option<String>,
}

on_table!(Constraint);

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum ConstraintKind {
    #[serde(rename = "c")]
    Check,
    #[serde(rename = "n")]
    NotNull,
    #[serde(rename = "f")]
    ForeignKey,
    /// A primary key, a unique constraint or an exclusion constraint.
    #[serde(rename = "p", alias = "u", alias = "x")]
    Key,
    #[serde(rename = "t")]
    Trigger,
}

impl Constraint {
    pub fn query() -> Query {
        Query::new(include_str!("constraint.sql"))
    }

    /// Whether both are foreign keys of one table, and this one refuses every orphan that the other would.
    pub fn stands_in_for(&self, other: &Constraint) -> bool {
        let pairs =
            |key: &Constraint| BTreeSet::from_iter(zip(key.columns.clone(), key.referenced_columns.clone()));
        self.is_declared_foreign_key()
            && self.is_enforced
            && (self.table, self.referenced, pairs(self)) == (other.table, other.referenced, pairs(other))
            && (self.is_match_full || !other.is_match_full || other.columns.len() == 1)
    }

    /// Of a CHECK as the user declared it.
    pub fn null_check(&self) -> Option<NullCheck<'_>> {
        NullCheck::read(self.condition.as_deref().filter(|_| !self.is_inherited)?)
    }

    /// A foreign key as the user declared it, and not a copy for a partition on either side.
    pub fn is_declared_foreign_key(&self) -> bool {
        self.kind == ConstraintKind::ForeignKey && self.parent == 0
    }
}

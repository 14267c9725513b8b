//! The catalog's rows behind a snapshot.

use std::sync::Arc;

use serde::Deserialize;

use crate::lost::promise::{Action, Deferral, Event, Firing};
use crate::server::Oid;

#[derive(Deserialize)]
pub struct Column {
    pub table: Oid,
    pub number: i16,
    pub name: String,
    pub is_not_null: bool,
    pub type_oid: Oid,
}

#[derive(Deserialize)]
pub struct Domain {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub is_not_null: bool,
    pub base: Oid,
}

#[derive(Deserialize)]
pub struct Constraint {
    pub oid: Oid,
    pub name: String,
    pub kind: String,
    pub table: Oid,
    pub domain: Oid,
    pub index: Oid,
    pub deferral: Deferral,
    pub is_local: bool,
    pub columns: Vec<i16>,
    pub target: Oid,
    pub target_columns: Vec<i16>,
    pub is_full: bool,
    pub on_update: Option<Action>,
    pub on_delete: Option<Action>,
    pub set_columns: Vec<i16>,
    pub has_period: bool,
    pub operators: Vec<Oid>,
    pub tree: Option<String>,
}

#[derive(Deserialize)]
pub struct Deparsed {
    pub oid: Oid,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Index {
    pub oid: Oid,
    pub table: Oid,
    /// The columns after these are only included.
    pub width: usize,
    /// 0 for each expression.
    pub columns: Vec<i16>,
    pub classes: Vec<Oid>,
    pub collations: Vec<Oid>,
    pub are_nulls_distinct: bool,
    pub has_expressions: bool,
    pub expressions: Option<String>,
    pub is_partial: bool,
    pub predicate: Option<String>,
}

#[derive(Deserialize)]
pub struct Trigger {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub bits: i16,
    pub firing: Firing,
    pub function: Oid,
    pub columns: Vec<i16>,
    pub old_table: Option<String>,
    pub new_table: Option<String>,
    pub deferral: Option<Deferral>,
    pub definition: Option<String>,
    pub arguments: Option<String>,
}

#[derive(Deserialize)]
pub struct Rule {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub event: Event,
    pub firing: Firing,
    pub is_instead: bool,
    pub condition: Option<String>,
    pub definition: Option<String>,
}

#[derive(Deserialize)]
pub struct Policy {
    pub oid: Oid,
    pub name: String,
    pub table: Oid,
    pub command: Event,
    pub is_permissive: bool,
    pub roles: Vec<Oid>,
    pub has_using: bool,
    pub using: Option<String>,
    pub has_check: bool,
    pub with_check: Option<String>,
}

#[derive(Deserialize)]
pub struct EventTrigger {
    pub oid: Oid,
    pub name: String,
    pub event: String,
    pub firing: Firing,
    pub function: Oid,
    pub tags: Vec<String>,
}

#[derive(Deserialize)]
pub struct Named {
    pub oid: Oid,
    pub name: Arc<str>,
    #[serde(default)]
    pub schema: Oid,
}

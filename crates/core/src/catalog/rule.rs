//! `pg_rewrite`: the queries of views, and the user's rules.

use serde::Deserialize;

use super::by_table::on_table;
use super::{Firing, Privilege};
use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct Rule {
    pub oid: Oid,
    pub name: Ident,
    pub table: Oid,
    event: Event,
    pub firing: Firing,
    pub is_instead: bool,
    /// Whether it is INSTEAD, with no condition.
    pub replaces_the_command: bool,
}

on_table!(Rule);

#[derive(Clone, Copy, Deserialize)]
enum Event {
    #[serde(rename = "1")]
    Select,
    #[serde(rename = "2")]
    Update,
    #[serde(rename = "3")]
    Insert,
    #[serde(rename = "4")]
    Delete,
}

impl Rule {
    pub fn query() -> Query {
        Query::new(include_str!("rule.sql"))
    }

    /// The command that it rewrites. That of a view's own query is SELECT.
    pub fn command(&self) -> Privilege {
        match self.event {
            Event::Select => Privilege::Select,
            Event::Update => Privilege::Update,
            Event::Insert => Privilege::Insert,
            Event::Delete => Privilege::Delete,
        }
    }
}

/// Something that a rule depends on.
#[derive(Deserialize)]
pub struct RuleSource {
    pub rule: Oid,
    /// The oid of its catalog.
    pub class: Oid,
    pub oid: Oid,
    /// If not, a relation may be merely named in a `regclass` constant.
    pub uses_columns: bool,
}

impl RuleSource {
    pub fn query() -> Query {
        Query::new(include_str!("rule_source.sql"))
    }
}

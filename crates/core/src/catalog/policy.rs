//! `pg_policy`.

use serde::Deserialize;

use super::Privilege::{self, Delete, Insert, Select, Update};
use super::by_table::on_table;
use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct Policy {
    pub oid: Oid,
    pub name: Ident,
    pub table: Oid,
    command: Command,
    pub is_permissive: bool,
    pub roles: Vec<Oid>,
    pub using: Option<String>,
    with_check: Option<String>,
}

on_table!(Policy);

#[derive(Clone, Copy, Deserialize)]
enum Command {
    #[serde(rename = "*")]
    All,
    #[serde(rename = "r")]
    Select,
    #[serde(rename = "a")]
    Insert,
    #[serde(rename = "w")]
    Update,
    #[serde(rename = "d")]
    Delete,
}

impl Policy {
    pub fn query() -> Query {
        Query::new(include_str!("policy.sql"))
    }

    pub fn commands(&self) -> &'static [Privilege] {
        match self.command {
            Command::All => &[Select, Insert, Update, Delete],
            Command::Select => &[Select],
            Command::Insert => &[Insert],
            Command::Update => &[Update],
            Command::Delete => &[Delete],
        }
    }

    /// The condition on new rows. USING stands in for a missing WITH CHECK.
    pub fn check(&self) -> Option<&String> {
        let writes = matches!(self.command, Command::All | Command::Insert | Command::Update);
        self.with_check.as_ref().or(self.using.as_ref()).filter(|_| writes)
    }
}

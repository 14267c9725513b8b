//! `pg_trigger` and `pg_event_trigger`.

use serde::Deserialize;

use super::Privilege;
use super::by_table::on_table;
use crate::server::{Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
pub struct Trigger {
    pub oid: Oid,
    pub name: Ident,
    pub table: Oid,
    /// What a partition's trigger is a copy of, or 0.
    pub parent: Oid,
    pub firing: Firing,
    /// The timing, level and events, as the bits of `tgtype`.
    pub events: i16,
    pub function: Oid,
    pub constraint: Oid,
    /// A foreign key's table on the other side, or 0.
    pub other_table: Oid,
    /// The index of the key or foreign key that it serves, or 0.
    pub index: Oid,
    /// Those of `UPDATE OF`.
    pub columns: Vec<i16>,
}

on_table!(Trigger);

/// When a trigger or rule applies.
#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Firing {
    #[serde(rename = "O")]
    Origin,
    #[serde(rename = "A")]
    Always,
    #[serde(rename = "R")]
    Replica,
    #[serde(rename = "D")]
    Disabled,
}

impl Firing {
    /// Whether an ordinary session skips it.
    pub fn is_idle(self) -> bool {
        matches!(self, Firing::Replica | Firing::Disabled)
    }

    /// As the catalog has it.
    pub fn letter(self) -> char {
        match self {
            Firing::Origin => 'O',
            Firing::Always => 'A',
            Firing::Replica => 'R',
            Firing::Disabled => 'D',
        }
    }
}

impl Trigger {
    pub fn query() -> Query {
        Query::new(include_str!("trigger.sql"))
    }

    /// Whether the server made it. `tgisinternal` cannot tell: 13 and 14 set it on copies of a user's trigger
    /// too.
    pub fn serves_a_constraint(&self) -> bool {
        self.index != 0
    }

    /// Whether it rechecks a deferrable key.
    pub fn rechecks_a_key(&self) -> bool {
        self.serves_a_constraint() && self.other_table == 0
    }

    pub fn is_for_each_row(&self) -> bool {
        self.events & 1 != 0
    }

    pub fn is_on_update(&self) -> bool {
        self.is_on(Privilege::Update)
    }

    pub fn is_on(&self, command: Privilege) -> bool {
        let event = match command {
            Privilege::Insert => 4,
            Privilege::Delete => 8,
            Privilege::Update => 16,
            Privilege::Truncate => 32,
            _ => 0,
        };
        self.events & event != 0
    }

    pub fn precedes_each_insert(&self) -> bool {
        self.is_for_each_row() && self.events & 2 != 0 && self.is_on(Privilege::Insert)
    }

    /// Whether it is a view's INSTEAD OF trigger for this command.
    pub fn replaces(&self, command: Privilege) -> bool {
        self.events & 64 != 0 && self.is_on(command)
    }

    /// Whether it is on a foreign key's referencing side: `RI_FKey_check_ins` or `RI_FKey_check_upd`.
    pub fn checks_a_reference(&self) -> bool {
        matches!(self.function, 1644 | 1645)
    }
}

#[derive(Deserialize)]
pub struct EventTrigger {
    pub oid: Oid,
    pub name: Ident,
    pub firing: Firing,
}

impl EventTrigger {
    pub fn query() -> Query {
        Query::new(include_str!("event_trigger.sql"))
    }
}

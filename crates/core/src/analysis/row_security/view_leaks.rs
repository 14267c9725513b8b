//! The views and rules through which a bound role gets more of a table than its policies give.

use std::collections::BTreeSet;

use super::RowSecurity;
use super::copies::{Copies, Read};
use super::policies::Applied;
use super::views::{Use, View};
use super::ways::Users;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Privilege, Relation};
use crate::host;
use crate::server::Oid;

pub struct ViewLeak<'a> {
    pub view: &'a Relation,
    pub tables: BTreeSet<Oid>,
    pub users: Users,
    pub commands: BTreeSet<Privilege>,
    /// That of the first table by name.
    pub cause: Cause,
}

/// The role as which a table is used.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cause {
    pub table: Oid,
    /// Whether it gets no more than the users would, and the leak is that its rows are stored for them.
    pub is_only_stored: bool,
    pub reader: Oid,
    command: Privilege,
}

impl<'a> RowSecurity<'a> {
    /// The bound ones of some users that get more of a table when a command is run on it as another role.
    pub(super) fn gaining_as(&self, users: Set, table: &'a Relation, reader: Oid, command: Privilege) -> Set {
        let (way, users) =
            (Applied { table, reader: Some(reader) }, self.sets.intersection(users, self.grantees.bound));
        let gaining = self.policies.gaining(users, table, way, command);
        // A partition that is closed to direct use hides nothing that its parent gives.
        match gaining.is_empty() || self.catalog.inheritance.parents(table.oid).is_empty() {
            true => gaining,
            false => self.policies.gaining(gaining, self.policies.stated_by(table), way, command),
        }
    }

    pub fn view_leaks(&self) -> impl Iterator<Item = ViewLeak<'a>> {
        let copies = Copies::new(self);
        self.views.iter().filter_map(move |view| {
            host::check_for_interrupts();
            let found =
                if view.is_materialized() { self.stored_by(view, &copies) } else { self.taken_from(view) };
            Some(ViewLeak {
                view: view.relation,
                cause: found
                    .iter()
                    .map(|(cause, _)| *cause)
                    .min_by_key(|it| (self.catalog.name(it.table), *it))?,
                tables: found.iter().map(|(cause, _)| cause.table).collect(),
                commands: found.iter().map(|(cause, _)| cause.command).collect(),
                users: Users::together(&self.sets, found.iter().map(|(_, users)| users)),
            })
        })
    }

    /// A plain view answers only for the tables that it names itself.
    fn taken_from(&self, view: &View) -> Vec<(Cause, Users)> {
        let entries = self.ways.entries_from(view.relation.oid).iter();
        let leaks = entries.filter_map(|entry| {
            let (table, reader) = (entry.step.source, entry.step.reader?);
            self.catalog.is_protected(table).then_some(())?;
            let (users, command) = (entry.users.all(&self.sets), entry.step.becomes.command());
            let gaining = self.gaining_as(users, self.catalog.relation(table), reader, command);
            Some((
                Cause { table, is_only_stored: false, reader, command },
                entry.users.among(&self.sets, gaining),
            ))
        });
        leaks.filter(|(_, users)| !users.is_empty()).collect()
    }

    /// A materialized one answers for all that it stores, but for what a plain view below it already leaks.
    fn stored_by(&self, view: &View, copies: &Copies) -> Vec<(Cause, Users)> {
        let (sets, &Relation { oid, owner: refresher, is_populated, .. }) = (&self.sets, view.relation);
        let users = [Use::Select, Use::Stored].map(|usage| self.ways.users(oid, usage));
        let mut users = Users::together(sets, users.iter()).among(sets, self.grantees.bound);
        if !is_populated {
            users.unscreened = Set::default();
        }
        let reads = copies.reads(oid).filter(|_| !users.is_empty());
        let leaks = reads.map(|Read { table: oid, reader: named, is_by_a_plain_view }| {
            let (table, reader, all) =
                (self.catalog.relation(oid), named.unwrap_or(refresher), users.all(sets));
            let mut stating = self.catalog.inheritance.with_ancestors([self.policies.stated_by(table).oid]);
            stating.retain(|table| self.catalog.is_protected(*table));
            let stating = || stating.iter().map(|table| self.catalog.relation(*table));
            // Only here is it known as whom a child is read through a security_invoker view.
            let way = Applied { table, reader: Some(reader) };
            let plainly = match named {
                Some(_) => self.gaining_as(all, table, reader, Privilege::Select),
                None => {
                    sets.union(stating().map(|it| self.policies.gaining(all, it, way, Privilege::Select)))
                }
            };
            let strangers = sets.union(
                stating().map(|it| self.policies.strangers_to_a_copy(all, it, table, [reader, refresher])),
            );
            let gaining = if is_by_a_plain_view {
                sets.difference(strangers, plainly)
            } else {
                sets.union([strangers, plainly])
            };
            let cause = Cause {
                table: oid,
                is_only_stored: !sets.overlap(gaining, plainly),
                reader,
                command: Privilege::Select,
            };
            (cause, users.among(sets, gaining))
        });
        leaks.filter(|(_, users)| !users.is_empty()).collect()
    }
}

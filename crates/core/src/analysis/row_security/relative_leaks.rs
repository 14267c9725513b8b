//! The partitions, children and parents through which a bound role gets more of a table than its policies give.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::policies::Applied;
use super::views::{Step, Use};
use super::ways::Users;
use super::{Bypass, RowSecurity};
use crate::analysis::shared_sets::Set;
use crate::catalog::{Catalog, Privilege, Relation, RelationKind};
use crate::host;
use crate::server::Oid;

pub struct RelativeLeak<'a> {
    /// The relative, whose own policies are the ones applied.
    pub way: &'a Relation,
    pub table: &'a Relation,
    /// Whether the way is a parent of the table or of one of its children.
    pub is_ancestor: bool,
    pub users: Users,
    pub commands: Vec<Privilege>,
    /// Whether some come as a view's owner or read a stored copy, so that policies on the way would not stop
    /// them.
    pub is_past_its_policies: bool,
}

/// All who come to a table alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Approach {
    usage: Use,
    reader: Option<Oid>,
    reaches_children: bool,
}

/// The tables that share rows with one: its children and its parents at any distance, and the other
/// parents of its children. Each comes with whether it is a parent.
fn relatives(catalog: &Catalog, table: Oid) -> impl Iterator<Item = (&Relation, bool)> {
    let below = catalog.inheritance.with_descendants([table]);
    let all = catalog
        .inheritance
        .with_ancestors(below.iter().copied())
        .into_iter()
        .filter(move |oid| *oid != table);
    all.map(move |oid| (catalog.relation(oid), !below.contains(&oid)))
        .filter(|(other, _)| !other.is_temporary())
}

impl<'a> RowSecurity<'a> {
    pub fn relative_leaks(&self) -> Vec<RelativeLeak<'a>> {
        let catalog = self.catalog;
        let mut by_way: BTreeMap<Oid, Vec<(&Relation, bool)>> = BTreeMap::new();
        for table in catalog.protected_tables().filter(|table| catalog.inheritance.has_relatives(table.oid)) {
            host::check_for_interrupts();
            if self.policies.stated_by(table).oid == table.oid {
                // A relative with idle policies of its own is `policy_without_rls`.
                let ways = relatives(catalog, table.oid);
                ways.filter(|(way, _)| way.has_row_security || !catalog.policies.has_table(way.oid))
                    .for_each(|(way, is_ancestor)| {
                        by_way.entry(way.oid).or_default().push((table, is_ancestor))
                    });
            }
        }
        let mut leaks = Vec::new();
        for (way, tables) in by_way {
            host::check_for_interrupts();
            let way = catalog.relation(way);
            let approaches = self.approaches(way);
            leaks.extend(tables.into_iter().filter_map(|(table, up)| self.leak(way, &approaches, table, up)));
        }
        leaks
    }

    /// With the bound roles that take each, less those that another kind reports for this table.
    fn approaches(&self, way: &'a Relation) -> Vec<(Approach, Users)> {
        let sets = &self.sets;
        let mut all: HashMap<Approach, Vec<Users>> = HashMap::default();
        for usage in Use::ALL {
            let approach = Approach { usage, reader: None, reaches_children: true };
            all.entry(approach).or_default().push(self.ways.naming(way.oid, usage));
        }
        // A materialized view answers for what its owner reads of a protected table through a
        // security_invoker view.
        let is_a_refresh =
            |step: &Step| way.has_row_security && step.becomes == Use::Stored && step.reader.is_none();
        for entry in self.ways.entries_into(way.oid).filter(|entry| !is_a_refresh(&entry.step)) {
            let step = entry.step;
            let approach = Approach {
                usage: step.becomes,
                reader: step.reader,
                reaches_children: step.reaches_children,
            };
            all.entry(approach).or_default().push(self.ways.arriving(entry));
        }
        let as_its_owner = match way.exempt_owner() {
            Some(owner) if matches!(self.who_bypasses_as_owner(way), Bypass::TheApplication(_)) => {
                sets.with_rights_of(owner)
            }
            _ => Set::default(),
        };
        let is_replaced = |usage: Use| self.views.get(way.oid).is_some_and(|rules| rules.replaces(usage));
        let all =
            all.into_iter().filter(|(approach, _)| !is_replaced(approach.usage)).map(|(approach, users)| {
                let users = Users::together(sets, users.iter()).among(sets, self.grantees.bound);
                let reported = match approach.reader {
                    Some(reader) if way.has_row_security => {
                        self.gaining_as(users.all(sets), way, reader, approach.usage.command())
                    }
                    _ => as_its_owner,
                };
                (approach, users.among(sets, sets.difference(users.all(sets), reported)))
            });
        all.filter(|(_, users)| !users.is_empty()).collect()
    }

    fn leak(
        &self,
        way: &'a Relation,
        approaches: &[(Approach, Users)],
        table: &'a Relation,
        is_ancestor: bool,
    ) -> Option<RelativeLeak<'a>> {
        // Unlike a partitioned table, an inheritance parent routes no insert to its children.
        let routes = way.kind == RelationKind::PartitionedTable;
        let gets_there =
            |it: &Approach| !is_ancestor || it.reaches_children && (routes || it.usage != Use::Insert);
        let leaking =
            approaches.iter().filter(|(approach, _)| gets_there(approach)).map(|(approach, users)| {
                let applied = Applied { table: way, reader: approach.reader };
                (
                    approach,
                    users.among(
                        &self.sets,
                        self.policies.gaining(
                            users.all(&self.sets),
                            table,
                            applied,
                            approach.usage.command(),
                        ),
                    ),
                )
            });
        let leaking = leaking.filter(|(_, users)| !users.is_empty()).collect_vec();
        (!leaking.is_empty()).then(|| RelativeLeak {
            way,
            table,
            is_ancestor,
            users: Users::together(&self.sets, leaking.iter().map(|(_, users)| users)),
            commands: leaking.iter().map(|(approach, _)| approach.usage.command()).collect(),
            is_past_its_policies: leaking
                .iter()
                .any(|(it, _)| it.reader.is_some() || it.usage == Use::Stored),
        })
    }
}

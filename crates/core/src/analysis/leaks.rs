//! The ways in which a role that row security binds reaches protected rows with no policy applied.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use roaring::{MultiOps, RoaringBitmap};

use super::roles::{RoleSet, Roles};
use super::views::{self, Step, Use, View};
use super::ways::{Users, Ways};
use crate::catalog::{Catalog, Relation, RelationKind, class};
use crate::server::{Interrupts, Oid};

#[derive(Default)]
pub struct Leaks {
    pub by_view: Vec<ViewLeak>,
    pub by_relative: Vec<RelativeLeak>,
    /// The tables with idle policies whose rows some role can reach.
    pub exposed: HashSet<Oid>,
}

/// Who gets through a leak.
pub struct LeakUsers {
    pub roles: Rc<RoleSet>,
    /// Whether some name the leaking relation itself, and whether some come through a view over it.
    pub are_direct: bool,
    pub are_indirect: bool,
    /// Whether each has only a path on which some view screens the rows.
    pub are_screened: bool,
    pub outer_view: Option<Rc<str>>,
    pub outer_schemas: Rc<RoaringBitmap>,
}

/// A view that reads protected tables as an owner who bypasses their policies.
pub struct ViewLeak {
    pub view: Oid,
    pub tables: BTreeSet<Oid>,
    pub users: LeakUsers,
    /// Whether a materialized view, this one or one further up, holds a copy of the rows.
    pub is_copied: bool,
}

/// A partition, child or parent that lacks the policies of tables whose rows it shows.
pub struct RelativeLeak {
    pub relative: Relative,
    pub tables: Vec<Oid>,
    pub users: LeakUsers,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Relative {
    pub oid: Oid,
    pub is_ancestor: bool,
    /// What the owner of an unforced table can reach is `unenforced_rls`, and no other check's business.
    exempt_owner: Option<Oid>,
}

/// The tables that share rows with one: its children and its parents at any distance, and the other
/// parents of its children. Each comes with whether it is a parent.
pub fn relatives(catalog: &Catalog, table: Oid) -> Vec<(&Relation, bool)> {
    let family = &catalog.inheritance;
    if family.parents(table).is_empty() && family.children(table).is_empty() {
        return Vec::new();
    }
    let below = family.with_descendants([table]);
    let all = family.with_ancestors(below.iter().copied()).into_iter().filter(|oid| *oid != table);
    all.map(|oid| (catalog.relation(oid), !below.contains(&oid)))
        .filter(|(other, _)| !other.is_temporary())
        .collect()
}

/// For each relative that applies no policy, the protected tables whose rows it shows.
fn open_relatives(catalog: &Catalog, interrupts: Interrupts) -> BTreeMap<Relative, Vec<Oid>> {
    let mut found: BTreeMap<Relative, Vec<Oid>> = BTreeMap::new();
    for table in catalog.protected_tables() {
        interrupts.check();
        for (other, is_ancestor) in relatives(catalog, table.oid) {
            // A relative with idle policies of its own is `policy_without_rls`. Unforced row security with
            // no policy is only a gap, yet it lets the owner past a relative's policies.
            let lets_owner_past = !other.forces_row_security && catalog.policies.has_table(table.oid);
            if !catalog.policies.has_table(other.oid) && (!other.has_row_security || lets_owner_past) {
                let relative = Relative { oid: other.oid, is_ancestor, exempt_owner: table.exempt_owner() };
                found.entry(relative).or_default().push(table.oid);
            }
        }
    }
    found
}

impl Leaks {
    pub fn find(catalog: &Catalog, roles: &Roles, bound: &RoleSet, interrupts: Interrupts) -> Leaks {
        if bound.is_empty() {
            return Leaks::default();
        }
        let relatives = open_relatives(catalog, interrupts);
        let idle: Vec<Oid> = catalog.tables_with_idle_policies().map(|table| table.oid).collect();
        let mut open = catalog.inheritance.with_ancestors(idle.iter().copied());
        open.retain(|table| !catalog.relation(*table).has_row_security);
        open.extend(relatives.keys().map(|relative| relative.oid));
        let protected = catalog.protected_tables().map(|table| table.oid);
        let views = views::over(catalog, open.iter().copied().chain(protected).collect());
        let ways = Ways::new(catalog, roles, bound, (&views, &open), interrupts);
        let finder = Finder { catalog, ways };

        let is_exposed = |table: &Oid| {
            let entries = catalog.inheritance.with_ancestors([*table]).into_iter();
            let mut entries = entries.filter(|entry| !catalog.relation(*entry).has_row_security);
            entries.any(|entry| finder.uses(entry, entry != *table).any(|users| !users.is_empty()))
        };
        let as_caller = read_as_caller(catalog, &views);
        Leaks {
            exposed: idle.into_iter().filter(is_exposed).collect(),
            by_relative: relatives
                .into_iter()
                .filter_map(|(relative, tables)| finder.relative(relative, tables))
                .collect(),
            by_view: views
                .iter()
                .inspect(|_| interrupts.check())
                .filter_map(|view| finder.view(view, &as_caller))
                .collect(),
        }
    }
}

/// For each plain view, the tables that `security_invoker` views at or below it read as whoever asks.
fn read_as_caller(catalog: &Catalog, views: &[View]) -> HashMap<Oid, RoaringBitmap> {
    let mut found: HashMap<Oid, RoaringBitmap> = HashMap::default();
    if views.iter().any(View::is_materialized) {
        for view in views.iter().rev().filter(|view| !view.is_materialized()) {
            let own = view.sources.iter().filter(|source| {
                view.relation.is_security_invoker() && catalog.relation(**source).has_row_security
            });
            let below = view.sources.iter().filter_map(|source| found.get(source));
            found.insert(view.relation.oid, below.fold(own.collect(), |all, more| all | more));
        }
    }
    found
}

struct Finder<'a> {
    catalog: &'a Catalog,
    ways: Ways<'a>,
}

impl Finder<'_> {
    fn uses(&self, table: Oid, is_ancestor: bool) -> impl Iterator<Item = Users> {
        // Unlike a partitioned table, an inheritance parent routes no insert to its children.
        let inserts = !is_ancestor || self.catalog.relation(table).kind == RelationKind::PartitionedTable;
        let uses = Use::ALL.into_iter().filter(move |usage| inserts || *usage != Use::Insert);
        uses.map(move |usage| self.ways.users(table, usage))
    }

    fn without(&self, users: Users, exempt_owner: Option<Oid>) -> Users {
        let sets = &self.ways.sets;
        let exempt = exempt_owner.map(|owner| sets.with_rights_of(owner)).unwrap_or_default();
        users.map(|roles| sets.difference(roles, exempt))
    }

    fn summary(&self, users: Users) -> Option<LeakUsers> {
        let sets = &self.ways.sets;
        (!users.is_empty()).then(|| LeakUsers {
            roles: sets.get(sets.union([users.direct, users.through_views])),
            are_direct: !users.direct.is_empty(),
            are_indirect: !users.through_views.is_empty(),
            are_screened: users.unscreened.is_empty(),
            outer_view: users.outer_view,
            outer_schemas: users.outer_schemas,
        })
    }

    fn relative(&self, relative: Relative, tables: Vec<Oid>) -> Option<RelativeLeak> {
        let sets = &self.ways.sets;
        let mut users =
            self.ways.together(Vec::from_iter(self.uses(relative.oid, relative.is_ancestor)).iter());
        if let Some(owner) = self.catalog.relation(relative.oid).exempt_owner() {
            users = users.map(|roles| sets.intersection(roles, sets.with_rights_of(owner)));
        }
        Some(RelativeLeak {
            relative,
            tables,
            users: self.summary(self.without(users, relative.exempt_owner))?,
        })
    }

    /// A plain view reads as its owner only what it names itself. A materialized one also reads as its
    /// owner what `security_invoker` views below it name.
    fn view(&self, view: &View, as_caller: &HashMap<Oid, RoaringBitmap>) -> Option<ViewLeak> {
        let (catalog, oid) = (self.catalog, view.relation.oid);
        let is_users = |relation: Oid| !catalog.is_extension_member(class::RELATION, relation);
        let is_protected =
            |table: Oid| catalog.relations.get(&table).is_some_and(|table| table.has_row_security);
        let below =
            view.sources.iter().filter(|_| view.is_materialized()).filter_map(|source| as_caller.get(source));
        let below = below.union();
        let mut named = catalog.sources_of(oid);
        if !is_users(oid) || below.is_empty() && !named.any(|source| is_protected(source.relation)) {
            return None;
        }

        let mut steps = self.ways.steps(view);
        for usage in [Use::Select, Use::Stored].into_iter().filter(|_| !below.is_empty()) {
            let users = self.ways.users(oid, usage);
            let step = |step: Step| (self.ways.screened(users.clone(), step), step);
            steps.extend(below.iter().map(|table| step(view.step(table, Use::Stored))));
        }
        let (mut tables, mut all, mut is_copied) = (BTreeSet::new(), Vec::new(), false);
        for (users, step) in steps {
            if step.is_as_owner
                && is_protected(step.source)
                && is_users(step.source)
                && self.ways.owner_gets_past(view, step)
            {
                let users = self.without(users, catalog.relation(step.source).exempt_owner());
                if !users.is_empty() {
                    tables.insert(step.source);
                    all.push(users);
                    is_copied |= step.becomes == Use::Stored;
                }
            }
        }
        Some(ViewLeak { view: oid, tables, users: self.summary(self.ways.together(all.iter()))?, is_copied })
    }
}

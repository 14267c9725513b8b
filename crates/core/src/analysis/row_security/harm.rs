//! Whether a fix is known to take away nothing that the schema means to allow.
//!
//! Each test errs towards no. A finding then has no fix, and gives the choices in words.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, chain};

use super::RowSecurity;
use super::views::Use;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, Policy, Privilege, Relation};
use crate::graph::{self, Edges};
use crate::server::Oid;

pub struct Hazards {
    /// The roles as which SECURITY DEFINER functions use each relation, themselves or through views.
    definers: HashMap<Oid, Vec<Oid>>,
    /// Those whose functions put SQL together, and so may use any.
    dynamic_definers: Set,
    /// What materialized views read.
    copied: BTreeSet<Oid>,
    /// The relations that a policy or a function reads, at any distance.
    helpers: BTreeSet<Oid>,
    /// The tables whose policies, once applied, lead back to themselves or to others that do.
    recursive: BTreeSet<Oid>,
}

impl Hazards {
    fn new(model: &RowSecurity) -> Hazards {
        let (catalog, functions) = (model.catalog, &model.functions);
        let (mut definers, mut dynamic) = (HashMap::<Oid, Vec<Oid>>::default(), Vec::new());
        for (owner, bodies) in functions.by_definer() {
            let uses = bodies.into_iter().map(|function| functions.uses(function)).collect_vec();
            dynamic.extend(uses.iter().any(|it| it.is_dynamic).then(|| model.sets.only(owner)));
            let named = uses.iter().flat_map(|it| &it.relations).map(|(relation, _)| *relation);
            catalog
                .with_sources(named)
                .into_iter()
                .for_each(|it| definers.entry(it).or_default().push(owner));
        }

        let words: HashSet<String> = functions.relation_words();
        let views = model.views.iter().map(|view| view.relation);
        let in_functions = views.filter(|view| words.contains(&*view.name.plain())).map(|view| view.oid);
        let conditions = catalog.policies.iter().flat_map(Policy::conditions);
        let in_policies = conditions.flat_map(|condition| &condition.facts().reads).copied();
        Hazards {
            definers,
            dynamic_definers: model.sets.union(dynamic),
            copied: model.copied(),
            helpers: catalog.with_sources(chain(in_functions, in_policies)),
            recursive: recursive(model),
        }
    }
}

fn recursive(model: &RowSecurity) -> BTreeSet<Oid> {
    let (catalog, functions) = (model.catalog, &model.functions);
    let mut read_by_function: HashMap<Oid, Vec<Oid>> = HashMap::default();
    let mut readers = Edges::default();
    let mut add =
        |reader: Oid, reads: &mut dyn Iterator<Item = Oid>, calls: &mut dyn Iterator<Item = Oid>| {
            reads.for_each(|read| readers.add(read, reader));
            for function in calls {
                let reads = read_by_function.entry(function).or_insert_with(|| {
                    let bodies = functions.as_the_caller([function]).into_iter();
                    bodies.flat_map(|it| functions.uses(it).relations.clone()).map(|(read, _)| read).collect()
                });
                reads.iter().for_each(|read| readers.add(*read, reader));
            }
        };
    for policy in catalog.policies.iter() {
        for facts in policy.conditions().map(|condition| condition.facts()) {
            add(policy.table, &mut facts.reads.iter().copied(), &mut facts.calls.iter().copied());
        }
    }
    for view in model.views.iter().filter(|view| !view.is_materialized()) {
        let Relation { oid, owner, .. } = *view.relation;
        let bypasses =
            !view.relation.is_security_invoker() && model.sets.contains(model.policies.bypassing, owner);
        let applies_policies = |source: &Oid| !bypasses || model.views.get(*source).is_some();
        add(oid, &mut view.sources.iter().copied().filter(applies_policies), &mut catalog.calls_of(oid));
    }
    let mut nodes = readers.starts();
    nodes.extend(catalog.policies.tables());
    graph::circular(&graph::closure(nodes, |it| readers.from(it)), |it| readers.from(it))
}

impl RowSecurity<'_> {
    fn hazards(&self) -> &Hazards {
        self.hazards.get_or_init(|| Hazards::new(self))
    }

    /// The bound roles that only FORCE puts under a table's policies.
    pub fn bound_as_owner(&self, table: &Relation) -> Set {
        self.sets.intersection(self.sets.with_rights_of(table.owner), self.grantees.bound)
    }

    /// Whether a table's own policies can be applied to some more roles, and leave each a way in.
    pub fn can_bind(&self, table: &Relation, roles: Set) -> bool {
        let sets = &self.sets;
        let is_admitted = |clause: Clause| {
            // An owner that nobody logs in as still runs the migrations.
            let readers = sets.union([self.readers(table, clause.command()), sets.only(table.owner)]);
            let (readers, own) = (sets.intersection(readers, roles), self.policies.stated(table.oid, clause));
            // A dump reads each child, so one must not hide what its parent's policies leave open.
            let mut parents = self.catalog.inheritance.parents(table.oid).iter();
            let open = |parent: &Oid| sets.intersection(readers, self.policies.stated(*parent, clause).open);
            sets.is_within(readers, own.any) && parents.all(|parent| sets.is_within(open(parent), own.open))
        };
        roles.is_empty()
            || Clause::ALL.into_iter().all(is_admitted)
                && !self.hazards().recursive.contains(&table.oid)
                && self.can_bind_as(table, table, roles)
    }

    /// The same for the policies of `like`, a parent, which already say who is to get nothing.
    pub fn can_bind_as(&self, table: &Relation, like: &Relation, roles: Set) -> bool {
        let (sets, hazards) = (&self.sets, self.hazards());
        let readers =
            sets.intersection(sets.union(Privilege::COMMANDS.map(|it| self.readers(table, it))), roles);
        let can_be_applied = |policy: &Policy| {
            let facts = || policy.conditions().map(|condition| condition.facts());
            let reads = facts()
                .flat_map(|it| &it.reads)
                .map(|it| self.grantees.allowed_wholly(*it, Privilege::Select));
            let calls = facts().flat_map(|it| &it.calls).map(|it| self.grantees.allowed_to_call(*it));
            let under_it = sets.intersection(readers, self.policies.under(policy));
            chain(reads, calls).all(|allowed| sets.is_within(under_it, allowed))
                && !facts().any(|it| it.reads.contains(&table.oid))
        };
        let mut definers = hazards.definers.get(&table.oid).into_iter().flatten();
        self.catalog.policies.on(like.oid).all(can_be_applied)
            && !sets.overlap(hazards.dynamic_definers, roles)
            && !definers.any(|owner| sets.contains(roles, *owner))
            && self.dependents.from(table.oid).all(|view| self.view_bears(view, roles))
    }

    /// Whether nobody else loses rows of a view when the policies below it begin to apply to some roles.
    fn view_bears(&self, oid: Oid, roles: Set) -> bool {
        let Some(view) = self.views.get(oid) else { return true };
        let (relation, is_copied) = (view.relation, self.hazards().copied.contains(&oid));
        if view.is_plain() && relation.is_security_invoker() {
            return !is_copied;
        }
        let has_other_users = || {
            let users = self.sets.union(Use::ALL.map(|usage| self.ways.users(oid, usage).all(&self.sets)));
            !self.sets.is_within(users, self.sets.with_rights_of(relation.owner))
        };
        let is_meant = relation.is_declared_open() || relation.is_security_barrier();
        !self.sets.contains(roles, relation.owner)
            || view.is_plain() && !is_copied && !is_meant && !has_other_users()
    }

    /// Whether `security_invoker` ends a view's leaks, and leaves its users all that the policies give them.
    pub fn can_run_as_caller(&self, relation: &Relation) -> bool {
        let (sets, hazards, oid) = (&self.sets, self.hazards(), relation.oid);
        let Some(view) = self.views.get(oid).filter(|view| view.is_plain()) else { return false };
        let is_allowed = |usage: Use| {
            let users = self.ways.users(oid, usage).all(sets);
            let may = |source: Oid, command: Privilege| {
                sets.is_within(users, self.grantees.allowed_wholly(source, command))
            };
            users.is_empty()
                || self.catalog.sources_of(oid).all(|source| may(source, Privilege::Select))
                    && view.steps(usage).iter().all(|step| may(step.source, step.becomes.command()))
        };
        self.catalog.major >= 15
            && !hazards.copied.contains(&oid)
            && !hazards.helpers.contains(&oid)
            && self.dependents.from(oid).all(|above| !self.is_meant_to_be_open(above))
            && Use::ALL.into_iter().all(is_allowed)
    }

    fn is_meant_to_be_open(&self, view: Oid) -> bool {
        self.views
            .get(view)
            .is_some_and(|it| it.relation.is_declared_open() || it.relation.is_security_barrier())
    }
}

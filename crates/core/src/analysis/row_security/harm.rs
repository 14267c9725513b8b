//! Whether a fix is known to take away nothing that the schema means to allow.
//!
//! Each test errs towards no. A finding then has no fix, and gives the choices in words.

use itertools::{Itertools, chain};

use super::RowSecurity;
use super::hazards::Hazards;
use super::views::Use;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, Policy, Privilege, Relation};
use crate::server::Oid;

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
            let readers =
                sets.union([self.possible_readers(table, clause.command()), sets.only(table.owner)]);
            let (readers, own) = (sets.intersection(readers, roles), self.policies.stated(table.oid, clause));
            // A dump reads each child, so one must not hide what its parent's policies leave open.
            let mut parents = self.catalog.inheritance.parents(table.oid).iter();
            let open = |parent: &Oid| sets.intersection(readers, self.policies.stated(*parent, clause).open);
            sets.is_within(readers, own.any) && parents.all(|parent| sets.is_within(open(parent), own.open))
        };
        let finds_rows = |policy: &Policy| {
            let readers = || {
                sets.intersection(
                    sets.intersection(roles, self.policies.under(policy)),
                    self.possible_readers(table, Privilege::Select),
                )
            };
            let reads = policy
                .conditions()
                .flat_map(|it| &it.facts().reads)
                .filter(|it| self.catalog.is_protected(**it));
            reads
                .map(|it| self.policies.given(self.catalog.relation(*it), Clause::Select))
                .all(|given| sets.is_within(readers(), given.any))
        };
        roles.is_empty()
            || Clause::ALL.into_iter().all(is_admitted)
                && !self.hazards().unsure.contains(&table.oid)
                && self.catalog.policies.on(table.oid).all(finds_rows)
                && self.can_bind_as(table, table, roles)
    }

    /// With those that cannot name it, since another table's policy may read it for them.
    fn possible_readers(&self, table: &Relation, command: Privilege) -> Set {
        self.sets.union([self.readers(table, command), self.grantees.of(table, command)])
    }

    /// The same for the policies of `like`, a parent, which already say who is to get nothing.
    pub fn can_bind_as(&self, table: &Relation, like: &Relation, roles: Set) -> bool {
        let sets = &self.sets;
        let readers = sets.union(Privilege::COMMANDS.map(|command| self.possible_readers(table, command)));
        let mut conditions = self.catalog.policies.on(like.oid).flat_map(Policy::conditions);
        self.may_use_all_that_policies_do(sets.intersection(readers, roles), like.oid)
            && !conditions.any(|condition| condition.facts().reads.contains(&table.oid))
            && !self.hazards().is_used_as(self, table.oid, roles)
            && self.dependents.from(table.oid).all(|view| self.view_bears(view, roles))
    }

    /// A policy runs with the privileges of whoever it is applied to.
    fn may_use_all_that_policies_do(&self, roles: Set, table: Oid) -> bool {
        self.policies.applying_to(table, roles).into_iter().all(|policy| {
            let facts = || policy.conditions().map(|condition| condition.facts());
            let reads = facts()
                .flat_map(|it| &it.reads)
                .map(|it| self.grantees.allowed_wholly(*it, Privilege::Select));
            let calls = facts().flat_map(|it| &it.calls).map(|it| self.grantees.allowed_to_call(*it));
            let under_it = || self.sets.intersection(roles, self.policies.under(policy));
            chain(reads, calls).all(|allowed| self.sets.is_within(under_it(), allowed))
        })
    }

    /// Whether nobody else loses rows of a view when the policies below it begin to apply to some roles.
    fn view_bears(&self, oid: Oid, roles: Set) -> bool {
        let Some(view) = self.views.get(oid) else { return true };
        let has_other_users = || {
            let users = self.sets.union(Use::ALL.map(|usage| self.ways.users(oid, usage).all(&self.sets)));
            !self.sets.is_within(users, self.sets.with_rights_of(view.relation.owner))
        };
        !self.sets.contains(roles, view.relation.owner)
            || view.is_plain()
                && (view.relation.is_security_invoker() || !view.is_meant_to_be_open() && !has_other_users())
    }

    /// Whether `security_invoker` ends a view's leaks, and leaves its users all that the policies give them.
    pub fn can_run_as_caller(&self, relation: &Relation) -> bool {
        let (sets, hazards, oid) = (&self.sets, self.hazards(), relation.oid);
        let Some(view) = self.views.get(oid).filter(|view| view.is_plain() && !view.filters_by_who_asks())
        else {
            return false;
        };
        let is_allowed = |usage: Use| {
            let users = self.ways.users(oid, usage).all(sets);
            let may = |source: Oid, command: Privilege| {
                sets.is_within(users, self.grantees.allowed_wholly(source, command))
            };
            let can_be_bound = |table: &Oid| {
                !hazards.unsure.contains(table)
                    && self
                        .may_use_all_that_policies_do(sets.intersection(users, self.grantees.bound), *table)
            };
            let protected = || view.sources.iter().filter(|source| self.catalog.is_protected(**source));
            // A join is empty for a role that gets no row of one of its tables.
            let admitted = |table: &Oid| {
                sets.intersection(
                    users,
                    self.policies.given(self.catalog.relation(*table), Clause::Select).any,
                )
            };
            let is_joined_alike =
                || protected().nth(1).is_none() || protected().map(|it| sets.get(admitted(it))).all_equal();
            users.is_empty()
                || self.catalog.sources_of(oid).all(|source| may(source, Privilege::Select))
                    && view.steps(usage).iter().all(|step| may(step.source, step.becomes.command()))
                    && protected().all(can_be_bound)
                    && is_joined_alike()
        };
        // Over a table that is closed to all its users, the view is their only way in.
        let is_open_to_some = |source: &Oid| {
            let mut clauses = Clause::ALL.into_iter();
            clauses.any(|it| {
                sets.overlap(
                    self.policies.given(self.catalog.relation(*source), it).any,
                    self.users(oid, it.command()),
                )
            })
        };
        let definers = sets.intersection(hazards.dynamic_definers, self.grantees.bound);
        self.catalog.major >= 15
            && !hazards.copied.0.contains(&oid)
            && !hazards.relied_on.contains(&oid)
            && !sets.overlap(definers, self.grantees.allowed(oid, Privilege::Select))
            && view.sources.iter().all(is_open_to_some)
            && Use::ALL.into_iter().all(is_allowed)
    }
}

//! Whether a fix is known to take away nothing that the schema means to allow.
//!
//! Each test errs towards no. A finding then has no fix, and gives the choices in words.

use itertools::{Itertools, chain};

use super::RowSecurity;
use super::hazards::Hazards;
use super::views::{Use, View};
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
        roles.is_empty()
            || Clause::ALL.into_iter().all(|clause| self.admits(table, roles, clause))
                && !self.hazards().unsure.contains(&table.oid)
                && self.catalog.policies.on(table.oid).all(|policy| self.finds_rows(table, roles, policy))
                && self.can_bind_as(table, table, roles)
    }

    /// The same for the policies of `like`, a parent, which already say who is to get nothing.
    pub fn can_bind_as(&self, table: &Relation, like: &Relation, roles: Set) -> bool {
        let readers = Privilege::COMMANDS.map(|command| self.possible_readers(table, roles, command));
        let mut conditions = self.catalog.policies.on(like.oid).flat_map(Policy::conditions);
        self.may_use_all_that_policies_do(self.sets.union(readers), like.oid)
            && !conditions.any(|condition| condition.facts().reads.contains(&table.oid))
            && !self.hazards().is_used_as(self, table.oid, roles)
            && self.dependents.from(table.oid).all(|view| self.view_bears(view, roles))
    }

    /// Among some roles. Those that cannot name it count too, since another table's policy may read it for
    /// them.
    fn possible_readers(&self, table: &Relation, roles: Set, command: Privilege) -> Set {
        let readers = self.sets.union([self.readers(table, command), self.grantees.of(table, command)]);
        self.sets.intersection(readers, roles)
    }

    fn admits(&self, table: &Relation, roles: Set, clause: Clause) -> bool {
        let sets = &self.sets;
        // An owner that nobody logs in as still runs the migrations.
        let owner = sets.intersection(sets.only(table.owner), roles);
        let readers = sets.union([self.possible_readers(table, roles, clause.command()), owner]);
        sets.is_within(readers, self.policies.stated(table.oid, clause).any)
            && self.gives_what_its_parents_do(table.oid, readers, &[clause])
    }

    /// A dump or a view may read a child, which then must not hide what its parent's policies give.
    fn gives_what_its_parents_do(&self, table: Oid, roles: Set, clauses: &[Clause]) -> bool {
        self.catalog.inheritance.parents(table).iter().cartesian_product(clauses).all(|(parent, &clause)| {
            let [own, parents] = [table, *parent].map(|table| self.policies.stated(table, clause));
            let keeps = |had: Set, has: Set| self.sets.is_within(self.sets.intersection(roles, had), has);
            keeps(parents.any, own.any) && keeps(parents.open, own.open)
        })
    }

    /// Whether the tables that a policy looks into give its roles any row.
    fn finds_rows(&self, table: &Relation, roles: Set, policy: &Policy) -> bool {
        let mut reads = policy.conditions().flat_map(|condition| &condition.facts().reads);
        reads.all(|read| {
            let roles = self.sets.intersection(roles, self.policies.under(policy));
            let readers = self.possible_readers(table, roles, Privilege::Select);
            !self.catalog.is_protected(*read)
                || self.sets.is_within(readers, self.admitted(*read, Clause::Select))
        })
    }

    fn admitted(&self, table: Oid, clause: Clause) -> Set {
        self.policies.given(self.catalog.relation(table), clause).any
    }

    /// A policy runs with the privileges of whoever it is applied to.
    fn may_use_all_that_policies_do(&self, roles: Set, table: Oid) -> bool {
        self.policies.applying_to(table, roles).into_iter().all(|policy| {
            let facts = || policy.conditions().map(|condition| condition.facts());
            let (reads, calls) = (facts().flat_map(|it| &it.reads), facts().flat_map(|it| &it.calls));
            let may_read = reads.map(|read| self.grantees.allowed_wholly(*read, Privilege::Select));
            let may_call = calls.map(|function| self.grantees.allowed_to_call(*function));
            let under_it = || self.sets.intersection(roles, self.policies.under(policy));
            chain(may_read, may_call).all(|allowed| self.sets.is_within(under_it(), allowed))
        })
    }

    /// Whether nobody else loses rows of a view when the policies below it begin to apply to some roles.
    fn view_bears(&self, oid: Oid, roles: Set) -> bool {
        let Some(view) = self.views.get(oid) else { return true };
        let (sets, owner) = (&self.sets, view.relation.owner);
        let is_its_owners_alone =
            || sets.is_within(sets.union(self.ways.users_of_view(oid)), sets.only(owner));
        !sets.contains(roles, owner)
            || view.is_plain() && view.relation.is_security_invoker()
            || view.is_plain() && !view.is_meant_to_be_open() && is_its_owners_alone()
    }

    /// Whether `security_invoker` ends a view's leaks, and leaves its users all that the policies give them.
    pub fn can_run_as_caller(&self, oid: Oid) -> bool {
        let view = self.views.get(oid).filter(|view| view.is_plain() && !view.filters_by_who_asks());
        let Some(view) = view.filter(|_| self.catalog.major >= 15) else { return false };
        let (sets, hazards, users) = (&self.sets, self.hazards(), self.ways.users_of_view(oid));
        let definers = sets.intersection(hazards.dynamic_definers, self.grantees.bound);
        let mut uses = Use::ALL.into_iter().zip(users).filter(|(_, users)| !users.is_empty());
        !hazards.copied.0.contains(&oid)
            && !hazards.relied_on.contains(&oid)
            && (definers.is_empty() || !sets.overlap(definers, self.grantees.allowed(oid, Privilege::Select)))
            && uses.all(|(usage, users)| self.may_take_its_steps(view, usage, users))
            && self.still_gives_rows(view, sets.intersection(sets.union(users), self.grantees.bound))
    }

    fn may_take_its_steps(&self, view: &View, usage: Use, users: Set) -> bool {
        let reads = self.catalog.sources_of(view.relation.oid).map(|source| (source, Privilege::Select));
        let steps = view.steps(usage).into_iter().map(|step| (step.source, step.becomes.command()));
        chain(reads, steps).all(|(source, command)| {
            self.sets.is_within(users, self.grantees.allowed_wholly(source, command))
        })
    }

    /// Over a table that is closed to all its users, a view is their only way in. And a join is empty for a
    /// role that gets no row of one of its tables.
    fn still_gives_rows(&self, view: &View, users: Set) -> bool {
        let sets = &self.sets;
        let mut tables = view.sources.iter().copied().filter(|source| self.catalog.is_protected(*source));
        let mut readers = tables
            .clone()
            .map(|table| sets.get(sets.intersection(users, self.admitted(table, Clause::Select))));
        let are_read_alike = tables.clone().nth(1).is_none() || readers.all_equal();
        are_read_alike
            && tables.all(|table| {
                Clause::ALL.into_iter().any(|clause| sets.overlap(users, self.admitted(table, clause)))
                    && self.gives_what_its_parents_do(table, users, &Clause::ALL)
                    && !self.hazards().unsure.contains(&table)
                    && self.may_use_all_that_policies_do(users, table)
            })
    }
}

//! Whether an owner that gets past its tables' policies is the application, or only looks after them.

use foldhash::HashSet;

use super::RowSecurity;
use super::views::Views;
use crate::analysis::memo::Memo;
use crate::analysis::roles::Via;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Catalog, Clause, PUBLIC, Policy, Privilege, Relation};
use crate::graph::Edges;
use crate::host;
use crate::server::Oid;
use crate::tree::Rows;

/// Who gets past the policies of a table that is not forced.
pub enum Bypass {
    /// The roles that the policies are meant for.
    TheApplication(Set),
    /// The owner would under FORCE too, and nobody else uses its tables.
    EveryUser,
    OnlyTheOwner,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Question {
    OthersWrite,
    OthersUse,
    BoundRolesReach,
}

/// What is known of each owner's protected tables as a whole.
pub struct Owners {
    session_roles: Set,
    tables: Edges,
    of_views: HashSet<Oid>,
    answers: Memo<(Oid, Question), bool>,
    /// Those that have or can take on each role's rights.
    members: Memo<Oid, Set>,
}

impl Owners {
    pub fn new(catalog: &Catalog, views: &Views, session_roles: Set) -> Owners {
        let of_views = views.iter().map(|view| view.relation.owner).collect();
        let tables = catalog.protected_tables().map(|table| (table.owner, table.oid)).collect();
        Owners { session_roles, tables, of_views, answers: Memo::default(), members: Memo::default() }
    }
}

impl RowSecurity<'_> {
    /// For a table whose row security is on or off, as if it were on and not forced.
    pub fn who_bypasses_as_owner(&self, table: &Relation) -> Bypass {
        let (sets, policies) = (&self.sets, self.catalog.policies.on(table.oid));
        let narrowed_by = |among: Set, counts: &dyn Fn(&Policy) -> Set| {
            let with_its_rights = sets.intersection(sets.with_rights_of(table.owner), among);
            let in_clause = |clause: Clause| {
                let narrowing =
                    policies.clone().filter(|it| it.rows(clause).is_some_and(|rows| rows != Rows::All));
                sets.difference(
                    sets.union(narrowing.map(counts)),
                    self.policies.stated(table.oid, clause).all,
                )
            };
            if with_its_rights.is_empty() {
                return with_its_rights;
            }
            sets.intersection(with_its_rights, sets.union(Clause::ALL.map(in_clause)))
        };

        // Policies that give nobody a row only close the table to others, as having none does.
        let gives_rows = |it: &Policy| it.conditions().any(|condition| condition.rows() != Rows::None);
        // Requests may also SET ROLE to a role that a policy names, and that was made a member of the owner.
        let members = |policy: &Policy| {
            sets.union(policy.roles.iter().filter(|it| **it != table.owner).map(|it| sets.only(*it)))
        };
        let sessions = self.owners.session_roles;
        let named = narrowed_by(sessions, &|policy| self.named_by(policy, table.owner));
        let mut application = match named.is_empty() {
            true => narrowed_by(sets.intersection(self.grantees.reachable, self.grantees.bound), &members),
            false => named,
        };
        let unnamed = narrowed_by(sessions, &|policy| self.policies.under(policy));
        if !unnamed.is_empty()
            && policies.clone().any(gives_rows)
            && !self.holds(table, Question::OthersWrite)
        {
            application = unnamed;
        }
        if !application.is_empty() {
            Bypass::TheApplication(application)
        } else if sets.contains(self.policies.bypassing, table.owner)
            && policies.clone().any(Policy::narrows)
            && !self.holds(table, Question::OthersUse)
        {
            Bypass::EveryUser
        } else {
            Bypass::OnlyTheOwner
        }
    }

    /// A policy for a group names its members too, unless it serves others: it owns views, or logins without
    /// the owner's rights use it. A role that migrates is often a member of such a group, to hand objects
    /// over.
    fn named_by(&self, policy: &Policy, owner: Oid) -> Set {
        let (sets, roles) = (&self.sets, self.roles);
        sets.union(policy.roles.iter().filter(|role| **role != PUBLIC).map(|&role| {
            let members = || sets.add(roles.with_members(roles.set_of([role]), Via::InheritOrSet));
            let members = self.owners.members.get(role, members);
            let logins = sets.intersection(members, self.owners.session_roles);
            match sets.is_within(logins, sets.with_rights_of(owner))
                && (role == owner || !self.owners.of_views.contains(&role))
            {
                true => sets.with_rights_of(role),
                false => sets.only(role),
            }
        }))
    }

    /// Whether a bound role can reach any protected table of this one's owner, in any way.
    pub fn binds_anyone(&self, table: &Relation) -> bool {
        self.holds(table, Question::BoundRolesReach)
    }

    /// Of this table, or of any protected table of its owner.
    fn holds(&self, table: &Relation, question: Question) -> bool {
        let of_any = || {
            self.owners.tables.from(table.owner).any(|it| self.answer(self.catalog.relation(it), question))
        };
        self.owners.answers.get((table.owner, question), of_any)
            || !table.has_row_security && self.answer(table, question)
    }

    fn answer(&self, table: &Relation, question: Question) -> bool {
        host::check_for_interrupts();
        let (sets, family, bound) = (&self.sets, &self.catalog.inheritance, self.grantees.bound);
        let grantees = |table: &Relation| self.grantees.of_any(table, &Privilege::COMMANDS);
        match question {
            Question::OthersWrite => {
                let writers = sets.intersection(self.grantees.of_any(table, &Privilege::WRITES), bound);
                !sets.is_within(writers, sets.with_rights_of(table.owner))
            }
            // A child is seldom granted, since it is used through its parent.
            Question::OthersUse => family.with_ancestors([table.oid]).into_iter().any(|oid| {
                let grantees = grantees(self.catalog.relation(oid));
                !sets.is_within(grantees, sets.only(table.owner))
                    || self.catalog.relation_grants.on(oid).iter().any(|grant| grant.grantee == PUBLIC)
            }),
            Question::BoundRolesReach => {
                let relatives = || family.with_relatives([table.oid]).into_iter();
                let has_a_reader =
                    || Privilege::COMMANDS.iter().any(|it| !self.readers(table, *it).is_empty());
                sets.overlap(grantees(table), bound)
                    || has_a_reader()
                    || relatives().any(|relative| self.is_used(relative))
            }
        }
    }
}

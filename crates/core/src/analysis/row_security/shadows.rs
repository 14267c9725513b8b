//! Open policies, and the narrower ones that they make void.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::RowSecurity;
use super::policies::is_open;
use crate::analysis::memo::Memo;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, Policy, Privilege, Relation};
use crate::host;
use crate::server::Oid;
use crate::sql::Ident;
use crate::tree::Rows;

pub struct Shadow<'a> {
    pub narrow: &'a Policy,
    pub voiding: Rc<Voiding<'a>>,
    /// Whether restrictive policies keep the same roles to the narrow one's conditions.
    pub is_repeated: bool,
}

/// All that decides whether a policy is void. Many of a table's policies may share it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reach {
    roles: Set,
    /// Whether only a policy for PUBLIC can void it.
    needs_public: bool,
    /// Whether it is open in each of `Clause::ALL`, or None where it has no say.
    is_open: [Option<bool>; 5],
}

/// The open policies that void another, and the clauses in which they do.
#[derive(Default)]
pub struct Voiding<'a> {
    /// Sorted.
    pub names: Vec<&'a Ident>,
    policies: BTreeSet<Oid>,
    clauses: Vec<Clause>,
}

impl<'a> RowSecurity<'a> {
    /// Permissive policies are joined with OR, so one that is open leaves another nothing to stop.
    pub fn shadows(&self, table: &Relation) -> Vec<Shadow<'a>> {
        host::check_for_interrupts();
        let permissive = self.catalog.policies.on(table.oid).filter(|policy| policy.is_permissive);
        let open = permissive.clone().any(|it| it.conditions().any(|it| it.rows() == Rows::All));
        if !open {
            return Vec::new();
        }
        let readers = self.sets.union(Privilege::COMMANDS.map(|command| self.readers(table, command)));
        let readers = self.sets.difference(readers, self.policies.exempt(table));
        let known = Memo::default();
        let shadow = |narrow: &'a Policy| {
            host::check_for_interrupts();
            let reach @ Reach { roles, .. } = self.reach(narrow, readers);
            let voiding = known.get(reach, || self.voiding(table.oid, reach).map(Rc::new))?;
            let is_repeated = |clause: &Clause| {
                self.sets.is_within(roles, self.policies.kept_to(roles, table.oid, narrow, *clause))
            };
            Some(Shadow { narrow, is_repeated: voiding.clauses.iter().all(is_repeated), voiding })
        };
        permissive.filter_map(shadow).collect()
    }

    fn reach(&self, policy: &Policy, readers: Set) -> Reach {
        let under = self.policies.under(policy);
        let users = self.sets.intersection(readers, under);
        // While nobody that it is for can use the table, it is void only if that will hold for whoever comes.
        Reach {
            roles: if users.is_empty() { self.sets.intersection(under, self.grantees.bound) } else { users },
            needs_public: users.is_empty() && policy.is_for_everyone(),
            is_open: Clause::ALL.map(|clause| policy.rows(clause).map(|rows| rows == Rows::All)),
        }
    }

    /// None if such a policy still holds for some command and role.
    fn voiding(&self, table: Oid, reach: Reach) -> Option<Voiding<'a>> {
        let (sets, policies) = (&self.sets, &self.policies);
        let mut others = policies.applying_to(table, reach.roles);
        others.retain(|it| {
            (it.is_for_everyone() || !reach.needs_public) && sets.overlap(policies.under(it), reach.roles)
        });
        let mut voiding = Voiding::default();
        for command in Privilege::COMMANDS {
            let clauses = Clause::of(command).filter(|clause| reach.is_open[*clause as usize].is_some());
            let mut is_void = clauses.clone().next().is_none();
            for clause in clauses.filter(|clause| reach.is_open[*clause as usize] == Some(false)) {
                let open = others.iter().filter(|it| is_open(it, clause)).collect_vec();
                if !open.is_empty()
                    && sets.is_within(reach.roles, sets.union(open.iter().map(|it| policies.under(it))))
                {
                    is_void = true;
                    voiding.policies.extend(open.iter().map(|policy| policy.oid));
                    voiding.clauses.push(clause);
                }
            }
            is_void.then_some(())?;
        }
        voiding.names =
            voiding.policies.iter().map(|oid| &self.catalog.policies[*oid].name).sorted().collect();
        (!voiding.policies.is_empty()).then_some(voiding)
    }

    /// Whether an open policy has been blamed for a shadow.
    pub fn is_shadowing(&self, policy: &Policy) -> bool {
        let blamed = || {
            let shadows = self.shadows(self.catalog.relation(policy.table));
            let distinct = shadows.iter().map(|shadow| &shadow.voiding).unique_by(|it| Rc::as_ptr(it));
            Rc::new(distinct.flat_map(|voiding| voiding.policies.iter().copied()).collect())
        };
        self.shadowing.get(policy.table, blamed).contains(&policy.oid)
    }
}

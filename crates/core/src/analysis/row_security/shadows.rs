//! Open policies, and the narrower ones that they make void.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::RowSecurity;
use super::policies::is_open;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, PUBLIC, Policy, Privilege, Relation};
use crate::host;
use crate::server::Oid;
use crate::tree::Rows;

pub struct Shadow<'a> {
    pub narrow: &'a Policy,
    pub open: BTreeSet<Oid>,
    /// Whether restrictive policies keep the same roles to the narrow one's conditions.
    pub is_repeated: bool,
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
        permissive.filter_map(|narrow| self.shadow(narrow, readers)).collect()
    }

    /// None if the policy still holds for some command and role.
    fn shadow(&self, narrow: &'a Policy, readers: Set) -> Option<Shadow<'a>> {
        host::check_for_interrupts();
        let (sets, policies) = (&self.sets, &self.policies);
        let users = sets.intersection(readers, policies.under(narrow));
        // While nobody that it is for can use the table, it is void only if that will hold for whoever comes.
        let roles = if users.is_empty() {
            sets.intersection(policies.under(narrow), self.grantees.bound)
        } else {
            users
        };
        let may_cover =
            |wide: &Policy| !users.is_empty() || wide.is_for_everyone() || !narrow.roles.contains(&PUBLIC);

        let others = policies.applying_to(narrow.table, roles);
        let mut shadow = Shadow { narrow, open: BTreeSet::new(), is_repeated: true };
        for command in Privilege::COMMANDS {
            let clauses = Clause::of(command).filter(|clause| narrow.rows(*clause).is_some());
            let mut is_void = clauses.clone().next().is_none();
            for clause in clauses.filter(|clause| !is_open(narrow, *clause)) {
                let voids = |it: &&&Policy| {
                    is_open(it, clause) && may_cover(it) && sets.overlap(policies.under(it), roles)
                };
                let voiding = others.iter().filter(voids).collect_vec();
                if !voiding.is_empty()
                    && sets.is_within(roles, sets.union(voiding.iter().map(|it| policies.under(it))))
                {
                    is_void = true;
                    shadow.open.extend(voiding.iter().map(|policy| policy.oid));
                    shadow.is_repeated &=
                        sets.is_within(roles, policies.kept_to(roles, narrow.table, narrow, clause));
                }
            }
            is_void.then_some(())?;
        }
        (!shadow.open.is_empty()).then_some(shadow)
    }

    /// Whether an open policy has been blamed for a shadow.
    pub fn is_shadowing(&self, policy: &Policy) -> bool {
        let shadows = || self.shadows(self.catalog.relation(policy.table));
        let blamed = || Rc::new(shadows().into_iter().flat_map(|shadow| shadow.open).collect());
        self.shadowing.get(policy.table, blamed).contains(&policy.oid)
    }
}

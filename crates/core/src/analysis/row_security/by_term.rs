//! A table's policies by the terms of their conditions, and the roles that they keep to a condition.
//!
//! That is asked about each of a table's policies, of which there may be thousands. So no answer goes through them all.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::policies::{Policies, admits};
use crate::analysis::memo::Memo;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Clause, Policy};
use crate::host;
use crate::server::Oid;
use crate::tree::Outline;

/// Some roles, and the clause of the table in which their policies are looked at.
type Subject = (Set, Oid, Clause);

#[derive(Default)]
pub struct ByTerm<'a> {
    /// For a clause of a table, the policies that have each term.
    holders: Memo<(Oid, Clause), Rc<Holders<'a>>>,
    admitted: Memo<Subject, Rc<Admitted>>,
    escaping: Memo<(Subject, Outline), Set>,
}

type Holders<'a> = HashMap<Outline, Vec<&'a Policy>>;

/// Those of some roles to which a permissive policy gives any rows.
struct Admitted {
    all: Set,
    /// How many such policies are for each part of them.
    counts: HashMap<Set, usize>,
    /// How many policies `applying_to` gives for the roles.
    applying: usize,
}

impl<'a> Policies<'a> {
    /// Those of some roles that a table's policies keep to one policy's condition: by a restrictive policy,
    /// or by every permissive one.
    pub fn kept_to(&self, roles: Set, table: Oid, policy: &Policy, clause: Clause) -> Set {
        let subject = (roles, table, clause);
        self.terms(policy, clause).iter().fold(roles, |kept, term| {
            let escaping =
                self.by_term.escaping.get((subject, term.clone()), || self.escaping(subject, term));
            self.sets.difference(kept, escaping)
        })
    }

    /// Those that are admitted by a policy that lacks the term, and are under no restrictive one that has it.
    fn escaping(&self, subject @ (roles, _, clause): Subject, term: &Outline) -> Set {
        host::check_for_interrupts();
        let (sets, admitted, holders) = (&self.sets, self.admitted(subject), self.with_term(subject, term));
        let under = |policy: &&Policy| sets.intersection(roles, self.under(policy));
        let restricted = sets.union(holders.iter().filter(|it| !it.is_permissive).map(under));

        let with_term = holders.iter().filter(|it| admits(it, clause)).map(under).counts();
        let only_with_term =
            with_term.into_iter().filter(|(part, count)| admitted.counts.get(part) == Some(count));
        let only_with_term: HashSet<Set> = only_with_term.map(|(part, _)| part).collect();
        let admitted_without = match only_with_term.is_empty() {
            true => admitted.all,
            false => {
                sets.union(admitted.counts.keys().copied().filter(|part| !only_with_term.contains(part)))
            }
        };
        sets.difference(admitted_without, restricted)
    }

    /// The policies that have a term: at least those that some roles are under.
    fn with_term(&self, subject @ (roles, table, clause): Subject, term: &Outline) -> Vec<&'a Policy> {
        let holders = self.holders(table, clause);
        let holders = holders.get(term).map_or(&[][..], Vec::as_slice);
        if holders.len() <= self.admitted(subject).applying {
            // `SharedSets` would remember each pair of these roles and another policy's.
            let roles = self.sets.get(roles);
            let applies = |it: &&Policy| !self.sets.get(self.under(it)).is_disjoint(&roles);
            return holders.iter().copied().filter(applies).collect();
        }
        let has_term = |it: &&Policy| self.terms(it, clause).binary_search(term).is_ok();
        self.applying_to(table, roles).into_iter().filter(has_term).collect()
    }

    /// At least those of a table's policies that have the same terms as this one, and are for some of its roles.
    pub(super) fn with_the_terms_of(&self, policy: &Policy, table: Oid) -> Vec<&'a Policy> {
        let clause = Clause::ALL.into_iter().find(|clause| policy.rows(*clause).is_some());
        let found = clause.and_then(|clause| {
            let (terms, holders) = (self.terms(policy, clause), self.holders(table, clause));
            let rarest = terms.iter().min_by_key(|term| holders.get(*term).map_or(0, Vec::len))?;
            Some(self.with_term((self.under(policy), table, clause), rarest))
        });
        found.unwrap_or_else(|| self.applying_to(table, self.under(policy)))
    }

    fn admitted(&self, subject @ (roles, table, clause): Subject) -> Rc<Admitted> {
        self.by_term.admitted.get(subject, || {
            let applying = self.applying_to(table, roles);
            let admitting = applying.iter().filter(|policy| admits(policy, clause));
            let parts = admitting.map(|policy| self.sets.intersection(roles, self.under(policy)));
            let counts: HashMap<Set, usize> =
                parts.filter(|it| !it.is_empty()).counts().into_iter().collect();
            Rc::new(Admitted {
                all: self.sets.union(counts.keys().copied()),
                counts,
                applying: applying.len(),
            })
        })
    }

    fn holders(&self, table: Oid, clause: Clause) -> Rc<Holders<'a>> {
        self.by_term.holders.get((table, clause), || {
            let mut holders = Holders::default();
            for policy in self.catalog.policies.on(table) {
                for term in self.terms(policy, clause).iter().dedup() {
                    holders.entry(term.clone()).or_default().push(policy);
                }
            }
            Rc::new(holders)
        })
    }
}

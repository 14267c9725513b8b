//! Sets of roles that many relations have in common.
//!
//! Ten thousand views granted to one large group must not hold ten thousand copies of it. So a set is
//! stored once, and an operation on the same sets is done once.

use std::cell::RefCell;
use std::sync::Arc;

use itertools::Itertools;
use roaring::MultiOps;

use super::memo::Memo;
use super::roles::{RoleSet, Roles};
use crate::server::Oid;

/// The default is the empty set. Equal handles are equal sets, but not the other way round.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Set(usize);

impl Set {
    pub fn is_empty(self) -> bool {
        self == Set::default()
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Operation {
    Only(Oid),
    RightsOf(Oid),
    Union(Vec<Set>),
    Intersection(Set, Set),
    Difference(Set, Set),
}

pub struct SharedSets<'a> {
    roles: &'a Roles,
    sets: RefCell<Vec<Arc<RoleSet>>>,
    done: Memo<Operation, Set>,
}

impl<'a> SharedSets<'a> {
    pub fn new(roles: &'a Roles) -> SharedSets<'a> {
        SharedSets { roles, sets: vec![Arc::default()].into(), done: Memo::default() }
    }

    pub fn get(&self, set: Set) -> Arc<RoleSet> {
        Arc::clone(&self.sets.borrow()[set.0])
    }

    pub fn contains(&self, set: Set, role: Oid) -> bool {
        self.roles.contains(&self.sets.borrow()[set.0], role)
    }

    pub fn add(&self, mut roles: RoleSet) -> Set {
        if roles.is_empty() {
            return Set::default();
        }
        roles.optimize();
        let mut sets = self.sets.borrow_mut();
        sets.push(Arc::new(roles));
        Set(sets.len() - 1)
    }

    /// `nested` are the operands that contain the result or lie within it, and so equal it if they are as
    /// large.
    fn once(&self, operation: Operation, nested: &[Set], work: impl FnOnce() -> RoleSet) -> Set {
        self.done.get(operation, || {
            let roles = work();
            nested
                .iter()
                .copied()
                .find(|set| self.get(*set).len() == roles.len())
                .unwrap_or_else(|| self.add(roles))
        })
    }

    pub fn only(&self, role: Oid) -> Set {
        self.once(Operation::Only(role), &[], || self.roles.set_of([role]))
    }

    pub fn with_rights_of(&self, role: Oid) -> Set {
        self.once(Operation::RightsOf(role), &[], || self.roles.with_rights_of(role).clone())
    }

    pub fn union(&self, sets: impl IntoIterator<Item = Set>) -> Set {
        // Most unions have one distinct operand or none, and need no list.
        let mut sets = sets.into_iter().filter(|set| !set.is_empty());
        let first = sets.next().unwrap_or_default();
        let mut sets = sets.filter(|set| *set != first).collect_vec();
        if sets.is_empty() {
            return first;
        }
        sets.push(first);
        sets.sort_unstable();
        sets.dedup();
        self.once(Operation::Union(sets.clone()), &sets, || {
            sets.iter().map(|set| self.get(*set)).collect_vec().iter().map(Arc::as_ref).union()
        })
    }

    pub fn intersection(&self, a: Set, b: Set) -> Set {
        if a.is_empty() || b.is_empty() {
            return Set::default();
        }
        if a == b {
            return a;
        }
        self.once(Operation::Intersection(a, b), &[a, b], || &*self.get(a) & &*self.get(b))
    }

    pub fn overlap(&self, a: Set, b: Set) -> bool {
        !self.intersection(a, b).is_empty()
    }

    pub fn is_within(&self, a: Set, b: Set) -> bool {
        self.difference(a, b).is_empty()
    }

    pub fn difference(&self, a: Set, b: Set) -> Set {
        if a.is_empty() || b.is_empty() {
            return a;
        }
        self.once(Operation::Difference(a, b), &[a], || &*self.get(a) - &*self.get(b))
    }
}

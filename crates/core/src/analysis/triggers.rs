//! Triggers that do not fire in an ordinary session, each traced to the promise that it keeps.

use std::collections::BTreeMap;

use crate::catalog::{Catalog, Constraint, ConstraintKind, Firing, Trigger};
use crate::server::Oid;

/// What the user declared, with its idle triggers, however many partitions carry a copy.
pub struct Idle<'a, Declared> {
    pub declared: &'a Declared,
    pub triggers: Vec<&'a Trigger>,
}

fn idle(catalog: &Catalog) -> impl Iterator<Item = &Trigger> {
    catalog.triggers.iter().filter(|trigger| trigger.firing.is_idle())
}

/// Those that the server made for constraints of one kind.
pub fn of_constraints(catalog: &Catalog, kind: ConstraintKind) -> impl Iterator<Item = Idle<'_, Constraint>> {
    let mut found: BTreeMap<Oid, Idle<Constraint>> = BTreeMap::new();
    for trigger in idle(catalog).filter(|trigger| trigger.serves_a_constraint()) {
        if let Some(declared) = catalog.declared_constraint(trigger.constraint).filter(|key| key.kind == kind)
        {
            found
                .entry(declared.oid)
                .or_insert(Idle { declared, triggers: Vec::new() })
                .triggers
                .push(trigger);
        }
    }
    found.into_values()
}

/// The user's own.
pub fn of_users(catalog: &Catalog) -> impl Iterator<Item = Idle<'_, Trigger>> {
    let mut found: BTreeMap<Oid, Idle<Trigger>> = BTreeMap::new();
    for trigger in idle(catalog).filter(|trigger| !trigger.serves_a_constraint()) {
        let declared = catalog.declared_trigger(trigger);
        found.entry(declared.oid).or_insert(Idle { declared, triggers: Vec::new() }).triggers.push(trigger);
    }
    found.into_values()
}

impl<'a> Idle<'a, Trigger> {
    /// The copies that are idle otherwise than the trigger was declared to be.
    pub fn switched_off(&self) -> impl Iterator<Item = &'a Trigger> {
        let is_replica_only = self.declared.firing == Firing::Replica;
        self.triggers.iter().copied().filter(move |copy| copy.firing == Firing::Disabled || !is_replica_only)
    }
}

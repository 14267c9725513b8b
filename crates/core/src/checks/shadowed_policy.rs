use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::catalog::{PUBLIC, Policy};
use crate::server::Oid;
use crate::tree::is_always_true;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A permissive `true` policy makes a narrower one void.",
    severity: "breach.",
    cause: "Permissive policies are joined with OR, so `USING (true)` or `WITH CHECK (true)` for all the \
        commands and roles of another policy lets through all that the other would stop. The object is \
        the narrower policy.",
    repair: "Drop the open policy, or make the narrower one RESTRICTIVE. Which was meant is your \
        decision.",
};

/// A permissive policy. For USING and for WITH CHECK, it has no condition, an open one or a narrow one.
struct Permissive<'a> {
    policy: &'a Policy,
    is_open: [Option<bool>; 2],
}

pub fn check(cx: &Context, report: &mut Report) {
    for table in cx.catalog.protected_tables() {
        cx.interrupts.check();
        let policies = cx.catalog.policies.on(table.oid).filter(|policy| policy.is_permissive);
        if policies.clone().nth(1).is_none() {
            continue;
        }
        let is_open =
            |policy: &Policy| [policy.using.as_ref(), policy.check()].map(|tree| Some(is_always_true(tree?)));
        let policies = policies.map(|policy| Permissive { policy, is_open: is_open(policy) }).collect_vec();
        let open = policies.iter().filter(|policy| policy.is_open.contains(&Some(true))).collect_vec();
        for narrow in &policies {
            let names = shadowing(cx, narrow, &open);
            let Some(first) = names.first() else { continue };
            let draft = Draft::breach(
                "This policy stops no row, because all its commands and roles also come under the open policy",
            )
            .naming(&names)
            .evidence(format!("pg_policy has {first} as permissive, with a constant true for polqual or polwithcheck"));
            report.add(Subject::Policy(narrow.policy.oid), draft);
        }
    }
}

/// The names of the open policies that void this one, or none if it holds for some command and role.
fn shadowing(cx: &Context, narrow: &Permissive, open: &[&Permissive]) -> Vec<String> {
    let covers =
        |wide: Oid, role: Oid| wide == PUBLIC || role != PUBLIC && cx.roles.has_rights_of(role, wide);
    let mut names = BTreeSet::new();
    for (command, role) in iproduct!(narrow.policy.commands(), &narrow.policy.roles) {
        let voids = |wide: &&&Permissive| {
            wide.policy.commands().contains(command)
                && wide.is_open.into_iter().zip(narrow.is_open).contains(&(Some(true), Some(false)))
                && wide.policy.roles.iter().any(|wide| covers(*wide, *role))
        };
        let voiding = open.iter().filter(voids).map(|wide| wide.policy.name.to_string()).collect_vec();
        if voiding.is_empty() {
            return Vec::new();
        }
        names.extend(voiding);
    }
    names.into_iter().collect()
}

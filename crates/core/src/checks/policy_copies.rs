//! Reports a policy once, however many partitions have a copy.

use foldhash::HashSet;
use itertools::Itertools;

use super::wording::schemas_of;
use super::{Draft, Report, Subject};
use crate::analysis::Context;
use crate::catalog::Policy;
use crate::server::Oid;
use crate::sql::Ident;

/// A policy that was copied to partitions or children is one finding, on the topmost table.
pub fn report_once(cx: &Context, report: &mut Report, found: Vec<(&Policy, Draft)>) {
    let catalog = cx.catalog;
    let all: HashSet<(Oid, &Ident)> = found.iter().map(|(policy, _)| (policy.table, &policy.name)).collect();
    for (policy, draft) in found {
        let family = &catalog.inheritance;
        let ancestors = family.with_ancestors(family.parents(policy.table).iter().copied());
        let has_it = |table: &Oid| all.contains(&(*table, &policy.name));
        if !ancestors.iter().any(has_it) {
            let copies = family.with_descendants([policy.table]).into_iter().filter(has_it).collect_vec();
            report.add(
                Subject::Policy(policy.oid),
                draft.concerning(copies.iter().copied()).also_in(schemas_of(catalog, copies)),
            );
        }
    }
}

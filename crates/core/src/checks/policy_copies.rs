//! Reports a policy once, however many partitions have a copy.

use foldhash::{HashMap, HashSet};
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
    // Each looks upwards, since a table may have thousands of children and has few ancestors.
    let (mut copies, mut topmost) = (HashMap::<_, Vec<Oid>>::default(), Vec::new());
    for (policy, draft) in found {
        let mut holders = catalog.inheritance.with_ancestors([policy.table]);
        holders.retain(|table| all.contains(&(*table, &policy.name)));
        holders.iter().for_each(|table| copies.entry((*table, &policy.name)).or_default().push(policy.table));
        topmost.extend((holders.len() == 1).then_some((policy, draft)));
    }
    for (policy, draft) in topmost {
        let copies = copies[&(policy.table, &policy.name)].iter().copied().sorted();
        let draft = draft.concerning(copies.clone()).also_in(schemas_of(catalog, copies));
        report.add(Subject::Policy(policy.oid), draft);
    }
}

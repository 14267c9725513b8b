use itertools::Itertools;

use super::wording::schemas_of;
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::{Context, families};
use crate::catalog::{Policy, Relation};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A table has policies, but row security is off.",
    severity: "breach; gap on a partition or child that no role bound by row security can reach \
        unfiltered.",
    cause: "`CREATE POLICY` without `ENABLE ROW LEVEL SECURITY`, or `DISABLE` for some debugging. \
        `FORCE` alone does nothing. Partitions in the same state as their parent are one finding with \
        it.",
    repair: "Enable row security, and force it unless no policy would then let the owner in.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let is_exposed = |table: &Relation| {
        catalog.inheritance.parents(table.oid).is_empty() || cx.leaks().exposed.contains(&table.oid)
    };
    for family in families::of(catalog, catalog.tables_with_idle_policies()) {
        let also = if family.partitions.is_empty() { "" } else { "; it is also off on" };
        let draft = if family.tables().any(is_exposed) {
            Draft::breach(format!(
                "Row security is off, so the policies filter nothing and whoever may use the table reaches every row{also}"
            ))
        } else {
            Draft::gap(format!(
                "Row security is off, so the policies of this child will filter nothing \
                 once a role is granted access to it{also}"
            ))
        };
        let partitions = || family.partitions.iter().map(|table| table.oid);
        let tables = family.tables().sorted_by_cached_key(|table| catalog.name(table.oid));
        let draft = draft
            .naming(&catalog.names(partitions()))
            .evidence("pg_policy has rows for the table, and pg_class.relrowsecurity = false")
            .fix(Fix::from_iter(tables.map(|table| enable(cx, table))))
            .also_in(schemas_of(catalog, partitions()));
        report.add(Subject::Relation(family.root.oid), draft);
    }
}

fn enable(cx: &Context, table: &Relation) -> String {
    let admits_owner = |policy: &Policy| {
        policy.is_permissive && policy.roles.iter().any(|role| cx.roles.has_rights_of(table.owner, *role))
    };
    let force =
        if cx.catalog.policies.on(table.oid).any(admits_owner) { ", FORCE ROW LEVEL SECURITY" } else { "" };
    format!("ALTER TABLE {} ENABLE ROW LEVEL SECURITY{force};", cx.catalog.name(table.oid))
}

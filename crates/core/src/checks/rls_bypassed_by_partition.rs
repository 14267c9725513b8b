use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::wording::{MOST_ROLES, schemas_of, some_roles};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::Context;
use crate::analysis::leaks::RelativeLeak;
use crate::analysis::roles::RoleSet;
use crate::catalog::{Catalog, RelationKind};
use crate::server::Oid;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "Protected rows can be reached through an unprotected partition, child or parent.",
    severity: "breach.",
    cause: "A query obeys only the policies of the table that it names. `GRANT ... ON ALL TABLES`, \
        default privileges, `pg_read_all_data` or ownership gives a role the relative that has none. The \
        object is the family's root.",
    repair: "Enable row security on the children, which closes them to direct use and changes nothing \
        through the parent. An unprotected parent needs policies of its own, a foreign table a REVOKE, \
        and a view over the child another source: those are your decision.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let mut by_root: BTreeMap<Oid, Vec<(&RelativeLeak, Oid)>> = BTreeMap::new();
    for leak in &cx.leaks().by_relative {
        for &table in &leak.tables {
            let upper = if leak.relative.is_ancestor { leak.relative.oid } else { table };
            by_root.entry(root_of(catalog, upper)).or_default().push((leak, table));
        }
    }

    for (root, pairs) in by_root {
        let leaks = || pairs.iter().map(|(leak, _)| *leak).dedup_by(|a, b| a.relative == b.relative);
        let open = || leaks().map(|leak| leak.relative.oid);
        let roles = RoleSet::from_iter(leaks().flat_map(|leak| leak.users.roles.iter().take(MOST_ROLES)));
        let state = |oid: Oid| {
            let table = catalog.relation(oid);
            let (enabled, forced) = (table.has_row_security, table.forces_row_security);
            format!(
                "pg_class.relrowsecurity = {enabled}, relforcerowsecurity = {forced} on {}",
                catalog.name(oid)
            )
        };
        let can_close = |leak: &RelativeLeak| {
            !leak.users.are_indirect
                && !leak.relative.is_ancestor
                && catalog.relation(leak.relative.oid).kind != RelationKind::ForeignTable
        };
        let closing = pairs.iter().map(|(leak, table)| close(catalog, leak.relative.oid, *table));
        let draft = Draft::breach(format!(
            "Roles that row security binds (such as {}) reach protected rows, with no policy applied, through",
            some_roles(cx, &roles)
        ))
        .naming(&catalog.names(open()))
        .evidence(open().map(state).min().unwrap_or_default())
        .fix(if leaks().all(can_close) { closing.sorted().dedup().collect() } else { Fix::none() })
        .also_in(schemas_of(catalog, open().chain(pairs.iter().map(|(_, table)| *table))));
        report.add(Subject::Relation(root), draft);
    }
}

/// The farthest ancestor, and of several the oldest.
fn root_of(catalog: &Catalog, table: Oid) -> Oid {
    let parents = |level: &BTreeSet<Oid>| {
        let parents: BTreeSet<Oid> =
            level.iter().flat_map(|table| catalog.inheritance.parents(*table)).copied().collect();
        (!parents.is_empty()).then_some(parents)
    };
    std::iter::successors(Some([table].into()), parents)
        .last()
        .and_then(|mut top| top.pop_first())
        .unwrap_or(table)
}

fn close(catalog: &Catalog, child: Oid, protected: Oid) -> String {
    let protected = catalog.relation(protected);
    let binds_the_owner = protected.forces_row_security || catalog.relation(child).owner != protected.owner;
    let force = if binds_the_owner { ", FORCE ROW LEVEL SECURITY" } else { "" };
    format!("ALTER TABLE {} ENABLE ROW LEVEL SECURITY{force};", catalog.name(child))
}

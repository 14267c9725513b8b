use itertools::Itertools;

use super::policy_fixes::{bare_children, enable, protect_like};
use super::wording::schemas_of;
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::row_security::Bypass;
use crate::analysis::{Context, families};
use crate::catalog::{Privilege, Relation};
use crate::host;
use crate::server::Oid;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A table has policies, but row security is off.",
    severity: "breach; gap while no bound role can use the table.",
    cause: "`CREATE POLICY` without `ENABLE ROW LEVEL SECURITY`, or `DISABLE` for some debugging. \
        `FORCE` alone does nothing. Partitions in the same state as their parent are one finding with \
        it.",
    repair: "Enable row security. The fix also forces it where that harms nobody, and gives the policies to \
        the children that roles may use. There is none where some role may run a command that no policy \
        admits it to, or where a policy would recurse or needs a privilege that its roles lack.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    for family in families::of(catalog, catalog.tables_with_idle_policies()) {
        host::check_for_interrupts();
        let relatives = catalog.inheritance.with_relatives(family.tables().map(|table| table.oid));
        let is_open = |table: &Oid| {
            !catalog.relation(*table).has_row_security && !catalog.relation(*table).is_temporary()
        };
        let also = if family.partitions.is_empty() { "" } else { "; it is also off on" };
        let (model, open) = (cx.row_security(), relatives.into_iter().filter(is_open));
        let users =
            model.sets.union(open.flat_map(|table| Privilege::COMMANDS.map(|it| model.users(table, it))));
        let draft = if !users.is_empty() {
            Draft::breach(format!(
                "Row security is off, so the policies filter nothing and whoever may use the table \
                 reaches every row{also}"
            ))
        } else {
            Draft::gap(format!(
                "Row security is off, so the policies will filter nothing once a role is granted the table{also}"
            ))
        };
        let partitions = || family.partitions.iter().map(|table| table.oid);
        let tables = family.tables().sorted_by_cached_key(|table| catalog.name(table.oid));
        let fixes: Option<Vec<Fix>> = tables.map(|table| switch_on(cx, table)).collect();
        let draft = draft
            .naming(&catalog.names(partitions()))
            .evidence("pg_policy has rows for the table, and pg_class.relrowsecurity = false")
            .fix_or(
                fixes.map(Fix::all),
                "Drop the policies, or enable row security once they work for every role and command in use",
            )
            .concerning(family.tables().map(|table| table.oid))
            .open_to(model.sets.get(users))
            .also_in(schemas_of(catalog, partitions()));
        report.add(Subject::Relation(family.root.oid), draft);
    }
}

fn switch_on(cx: &Context, table: &Relation) -> Option<Fix> {
    let (catalog, model) = (cx.catalog, cx.row_security());
    let (sets, as_owner) = (&model.sets, model.bound_as_owner(table));
    let is_meant_for_the_owner = matches!(model.who_bypasses_as_owner(table), Bypass::TheApplication(_))
        || catalog
            .inheritance
            .parents(table.oid)
            .iter()
            .any(|parent| catalog.relation(*parent).forces_row_security);
    let may_force = is_meant_for_the_owner || !sets.overlap(as_owner, model.grantees.reachable);
    let force = table.forces_row_security || may_force && model.can_bind(table, as_owner);
    let roles = if force { model.grantees.bound } else { sets.difference(model.grantees.bound, as_owner) };
    (model.can_bind(table, roles) && !catalog.is_chunk(table.oid)).then_some(())?;
    // A child that lacks a restrictive policy of its parent would go from one leak to another.
    let ancestors = catalog.inheritance.with_ancestors([table.oid]).into_iter().filter(|it| *it != table.oid);
    let mut restrictive = ancestors.flat_map(|it| catalog.policies.on(it)).filter(|it| !it.is_permissive);
    restrictive
        .all(|it| catalog.policies.on(table.oid).any(|own| model.policies.are_the_same(own, it)))
        .then_some(())?;

    Some(Fix::all([
        enable(catalog, table, force).into(),
        protect_like(cx, table, force, &bare_children(cx, table, roles))?,
    ]))
}

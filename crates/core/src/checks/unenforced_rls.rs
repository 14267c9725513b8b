use itertools::Itertools;

use super::wording::{MOST_ROLES, schemas_of, some_roles};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::families::{self, Family};
use crate::analysis::roles::RoleSet;
use crate::analysis::{Context, leaks};
use crate::catalog::{Grant, Privilege, Relation};
use crate::object_type::ObjectType;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "Row security is enabled but not forced, so the table's owner bypasses it.",
    severity: "breach when the table has a policy, and either a login that row security would bind has \
        the owner's rights, or the owner bypasses it anyway and nobody else was granted anything; \
        otherwise gap.",
    cause: "`ENABLE ROW LEVEL SECURITY` without `FORCE`, while the application connects as the owner or \
        as a member of it. Unforced partitions of an unforced table are one finding with it.",
    repair: "`FORCE ROW LEVEL SECURITY`. There is no fix where that would lock the owner out (no \
        policy), or where a superuser or BYPASSRLS owner is the table's only user: give the application \
        a role of its own.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let has_policy = |table: &Relation| catalog.policies.has_table(table.oid);
    let unforced = catalog.protected_tables().filter(|table| !table.forces_row_security);
    for family in families::of(catalog, unforced) {
        let mut logins = RoleSet::new();
        for owner in family.tables().filter(|table| has_policy(table)).map(|table| table.owner).dedup() {
            logins |= cx.logins.starting_with_rights_of(&cx.roles, owner);
        }
        let with_policy = || family.tables().filter(|table| has_policy(table));
        let owner = cx.roles.name(family.root.owner);
        let also = if family.partitions.is_empty() { "" } else { "; it is not forced either on" };
        let draft = if !logins.is_empty() {
            let others = if logins.len() > MOST_ROLES as u64 { " and others" } else { "" };
            let logins = some_roles(cx, &logins);
            Draft::breach(format!(
                "Row security is not forced, so logins with the owner's rights ({logins}{others}) \
                 read and write every row{also}"
            ))
            .fix(force(cx, &family))
        } else if has_policy(family.root) && with_policy().all(|table| binds_nobody(cx, table)) {
            Draft::breach(format!(
                "Only the owner {owner} has any grant here, and it bypasses row security even under FORCE, so the \
                 policies filter nothing until the application connects as an ordinary role that is granted the table{also}"
            ))
        } else if with_policy().next().is_some() {
            Draft::gap(format!(
                "Row security is not forced, so the policies do not apply to the owner {owner}, \
                 though no login that they could bind starts with its rights{also}"
            ))
            .fix(force(cx, &family))
        } else {
            Draft::gap(format!(
                "Row security has no policy and is not forced, so the owner {owner} sees every row \
                 and the roles that it binds see none{also}"
            ))
        };
        let partitions = || family.partitions.iter().map(|table| table.oid);
        let draft = draft
            .naming(&catalog.names(partitions()))
            .evidence("pg_class.relrowsecurity = true, relforcerowsecurity = false")
            .also_in(schemas_of(catalog, partitions()));
        report.add(Subject::Relation(family.root.oid), draft);
    }
}

/// Whether the only role that can use a table is an owner whom no policy could ever bind.
fn binds_nobody(cx: &Context, table: &Relation) -> bool {
    let grants_to_others = |table: &Relation| {
        let owner = table.owner;
        cx.catalog.relation_grants.on(table.oid).iter().filter(move |grant| grant.grantee != owner)
    };
    let is_used_without_a_grant = |command: Privilege| {
        !cx.roles.holders(&cx.logins.bound, cx.roles.grants(ObjectType::Table, &[], command)).is_empty()
    };
    // A child is seldom granted, since it is used through its parent.
    let is_granted_parent = |(other, is_ancestor): (&Relation, bool)| {
        is_ancestor && grants_to_others(other).any(|grant: &Grant| grant.column.is_none())
    };
    cx.roles.get(table.owner).is_some_and(|owner| owner.ignores_policies())
        && grants_to_others(table).next().is_none()
        && ![Privilege::Select, Privilege::Update].into_iter().any(is_used_without_a_grant)
        && !leaks::relatives(cx.catalog, table.oid).into_iter().any(is_granted_parent)
}

/// Under a root with no policy, FORCE would lock the owner out of any table that has none.
fn force(cx: &Context, family: &Family) -> Fix {
    let has_policy = |table: &Relation| cx.catalog.policies.has_table(table.oid);
    let tables = family.tables().filter(|table| has_policy(family.root) || has_policy(table));
    tables
        .map(|table| format!("ALTER TABLE {} FORCE ROW LEVEL SECURITY;", cx.catalog.name(table.oid)))
        .collect()
}

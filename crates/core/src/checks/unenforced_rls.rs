use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use roaring::MultiOps;

use super::policy_fixes::{bare_children, protect_like};
use super::wording::{MOST_ROLES, schemas_of, some_roles};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::Context;
use crate::analysis::families::{self, Family};
use crate::analysis::roles::RoleSet;
use crate::analysis::row_security::Bypass;
use crate::catalog::Relation;
use crate::host;
use crate::server::Oid;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "Row security is enabled but not forced, so the table's owner bypasses it.",
    severity: "breach when a policy would narrow a login that has the owner's rights, and either names it \
        or no other bound role may write to any protected table of that owner. Also breach when the owner \
        bypasses row security anyway and nobody else may use any such table. Otherwise gap.",
    cause: "`ENABLE ROW LEVEL SECURITY` without `FORCE`, while the application connects as the owner or \
        as a member of it. The gap is the usual layout where the owner only runs migrations and jobs. \
        Unforced partitions of an unforced table are one finding with it.",
    repair: "`FORCE ROW LEVEL SECURITY`, or give the application a role of its own. There is no fix for a \
        gap, nor where FORCE would shut the owner out of a command, make a policy recurse, or change what \
        the owner's SECURITY DEFINER functions and views give others.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let unforced = catalog.protected_tables().filter(|table| !table.forces_row_security);
    let mut by_owner: HashMap<_, Arc<RoleSet>> = HashMap::default();
    for family in families::of(catalog, unforced) {
        host::check_for_interrupts();
        let owner = cx.roles.name(family.root.owner);
        let also = if family.partitions.is_empty() { "" } else { "; it is not forced either on" };
        let owners = family.tables().map(|table| table.owner).collect();
        let mut exempt =
            Arc::clone(by_owner.entry(owners).or_insert_with_key(|it| exempt_logins(cx, it).into()));
        let draft = match who_bypasses(cx, &family) {
            None => Draft::gap(format!(
                "Row security has no policy and is not forced, so the owner {owner} sees every row \
                 and the roles that it binds see none{also}"
            )),
            Some(Bypass::TheApplication(roles)) => {
                let logins = cx.logins.in_place_of(cx.roles, &cx.row_security().sets.get(roles));
                if !logins.is_subset(&exempt) {
                    exempt = Arc::new(&*exempt | &logins);
                }
                let others = if logins.len() > MOST_ROLES as u64 { " and others" } else { "" };
                let who = if logins.is_subset(&cx.roles.logins) { "logins" } else { "roles" };
                let logins = some_roles(cx, &logins);
                Draft::breach(format!(
                    "Row security is not forced, so {who} with the owner's rights ({logins}{others}) \
                     read and write every row{also}"
                ))
                .fix_or(
                    force(cx, &family),
                    "Connect the application as a role of its own, or FORCE once the owner's commands, views and \
                     SECURITY DEFINER functions work under the policies",
                )
            }
            Some(Bypass::EveryUser) => Draft::breach(format!(
                "Only the owner {owner} may use its protected tables, and it bypasses row security even under FORCE, so \
                 the policies filter nothing until the application connects as an ordinary role that is granted them{also}"
            )),
            Some(Bypass::OnlyTheOwner) => Draft::gap(format!(
                "Row security is not forced, so the policies do not apply to the owner {owner}, which is right \
                 unless the application's requests run with its rights{also}"
            )),
        };
        let partitions = || family.partitions.iter().map(|table| table.oid);
        let draft = draft
            .naming(&catalog.names(partitions()))
            .evidence("pg_class.relrowsecurity = true, relforcerowsecurity = false")
            .concerning(family.tables().map(|table| table.oid))
            .for_logins(exempt)
            .also_in(schemas_of(catalog, partitions()));
        report.add(Subject::Relation(family.root.oid), draft);
    }
}

/// Those whose sessions have an owner's rights, but for superusers.
fn exempt_logins(cx: &Context, owners: &BTreeSet<Oid>) -> RoleSet {
    let with_rights = owners.iter().map(|owner| cx.roles.with_rights_of(*owner)).union();
    let starting_so = cx.logins.in_place_of(cx.roles, &(&with_rights & cx.logins.session_roles()));
    ((with_rights & &cx.logins.all) - &cx.roles.superusers) | starting_so
}

/// None if there is no policy.
fn who_bypasses(cx: &Context, family: &Family) -> Option<Bypass> {
    let has_policy = |table: &&Relation| cx.catalog.policies.has_table(table.oid);
    let tables = family.tables().filter(has_policy);
    tables.map(|table| cx.row_security().who_bypasses_as_owner(table)).reduce(|so_far, next| {
        match (so_far, next) {
            (Bypass::TheApplication(a), Bypass::TheApplication(b)) => {
                Bypass::TheApplication(cx.row_security().sets.union([a, b]))
            }
            (application @ Bypass::TheApplication(_), _) | (_, application @ Bypass::TheApplication(_)) => {
                application
            }
            (Bypass::EveryUser, Bypass::EveryUser) => Bypass::EveryUser,
            _ => Bypass::OnlyTheOwner,
        }
    })
}

/// Children with no policy are given their parent's: FORCE alone would close them to the owner, or leave them
/// open.
fn force(cx: &Context, family: &Family) -> Option<Fix> {
    let (catalog, model) = (cx.catalog, cx.row_security());
    let force_one = |table: &Relation| {
        let roles = model.bound_as_owner(table);
        (model.can_bind(table, roles) && !catalog.is_chunk(table.oid)).then_some(())?;
        let force = format!("ALTER TABLE {} FORCE ROW LEVEL SECURITY;", catalog.name(table.oid));
        Some(Fix::all([force.into(), protect_like(cx, table, true, &bare_children(cx, table, roles))?]))
    };
    let tables = family.tables().filter(|table| catalog.policies.has_table(table.oid));
    tables.map(force_one).collect::<Option<Vec<Fix>>>().map(Fix::all)
}

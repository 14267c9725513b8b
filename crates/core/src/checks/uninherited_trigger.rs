use itertools::Itertools;

use super::wording::{schemas_of, some_roles};
use super::{Documentation, Draft, Report, Severity, Subject};
use crate::analysis::inherited::MAX_PROMISES;
use crate::analysis::shared_sets::Set;
use crate::analysis::{Context, triggers};
use crate::catalog::{Catalog, Privilege, Trigger};
use crate::host;
use crate::server::Oid;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A parent's trigger does not fire for the rows of a child or partition.",
    severity: "gap; breach where a chunk has lost its copy of a hypertable's row trigger.",
    cause: "`INHERITS` copies no trigger, so an UPDATE or DELETE of the parent skips its row triggers for a \
        child's rows. A statement trigger fires only for the table that the statement names, so a role other \
        than the owner that is granted a partition or child can go around it. A child's own trigger with the \
        same function counts as a copy.",
    repair: "Create the trigger on each child, or revoke the partitions. Whether its function suits them is \
        your decision, so there is no fix.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let counts = triggers::not_passed_down(catalog).counts_by(|(trigger, _)| trigger.table);
    for (trigger, mut commands) in triggers::not_passed_down(catalog) {
        host::check_for_interrupts();
        if counts[&trigger.table] > MAX_PROMISES {
            if !catalog.inheritance.children(trigger.table).is_empty() {
                report.add(Subject::Trigger(trigger.oid), one_of_too_many(catalog, trigger));
            }
            continue;
        }
        // A child's copy is judged with the parent's.
        let above =
            catalog.inheritance.with_ancestors(catalog.inheritance.parents(trigger.table).iter().copied());
        commands.retain(|command| !above.iter().any(|table| has_copy(catalog, *table, trigger, *command)));
        let mut below = catalog.inheritance.with_descendants([trigger.table]);
        below.retain(|child| !catalog.relation(*child).is_temporary() && !catalog.is_opaque_chunk(*child));
        let pairs = below.into_iter().cartesian_product(commands);
        let skipping =
            pairs.filter(|(child, command)| !has_copy(catalog, *child, trigger, *command)).collect_vec();
        let (tables, draft) = match trigger.is_for_each_row() {
            true => for_rows(severity(catalog, trigger), skipping),
            false => for_statements(cx, skipping),
        };
        let names = catalog.names(tables.iter().copied());
        let Some(first) = names.first() else { continue };
        // Each new chunk is granted as its hypertable is, and is no news to a waiver.
        let is_on_every_chunk = catalog.is_hypertable(trigger.table) && !trigger.is_for_each_row();
        let concerned = if is_on_every_chunk { vec![trigger.table] } else { tables.clone() };
        let draft = draft
            .naming(&names)
            .evidence(format!(
                "pg_inherits has {first} below the table, and pg_trigger has no such trigger on it"
            ))
            .concerning(concerned)
            .also_in(schemas_of(catalog, tables));
        report.add(Subject::Trigger(trigger.oid), draft);
    }
}

/// One that is switched off is `disabled_trigger`.
fn has_copy(catalog: &Catalog, table: Oid, trigger: &Trigger, command: Privilege) -> bool {
    catalog.triggers.on(table).any(|copy| {
        copy.function == trigger.function
            && copy.is_for_each_row() == trigger.is_for_each_row()
            && copy.is_on(command)
            && (command != Privilege::Update || copy.columns.is_empty() || !trigger.columns.is_empty())
    })
}

fn severity(catalog: &Catalog, trigger: &Trigger) -> Severity {
    if catalog.is_hypertable(trigger.table) && trigger.is_for_each_row() {
        Severity::Breach
    } else {
        Severity::Gap
    }
}

fn one_of_too_many(catalog: &Catalog, trigger: &Trigger) -> Draft {
    let detail =
        "The table's children may lack this trigger, as it has too many triggers to look for each on them";
    Draft::new(severity(catalog, trigger), detail)
        .choices("Drop the triggers that it does not need, or waive this")
        .evidence(format!("pg_trigger has over {MAX_PROMISES} triggers on the table"))
}

fn for_rows(severity: Severity, skipping: Vec<(Oid, Privilege)>) -> (Vec<Oid>, Draft) {
    let draft =
        Draft::new(severity, "Even a statement that names the parent skips this trigger for the rows of")
            .choices("Create it on those tables too, or waive this if it is not meant for them");
    (skipping.into_iter().map(|(child, _)| child).dedup().collect(), draft)
}

fn for_statements(cx: &Context, skipping: Vec<(Oid, Privilege)>) -> (Vec<Oid>, Draft) {
    let (sets, grantees) = (&cx.row_security().sets, &cx.row_security().grantees);
    let granted = skipping.into_iter().map(|(child, command)| {
        let child = cx.catalog.relation(child);
        (child.oid, sets.difference(grantees.direct(child, command), sets.with_rights_of(child.owner)))
    });
    let (tables, roles): (Vec<Oid>, Vec<Set>) = granted.filter(|(_, roles)| !roles.is_empty()).unzip();
    let roles = sets.get(sets.union(roles));
    let draft = Draft::gap(format!(
        "Roles (such as {}) skip this statement trigger by naming",
        some_roles(cx, &roles)
    ))
    .choices("Revoke those tables, create it on them too, or waive this if it is not meant for them")
    .open_to(roles);
    (tables, draft)
}

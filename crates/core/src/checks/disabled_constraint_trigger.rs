use super::wording::{schemas_of, wholly, with_trigger_repair};
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::{Context, triggers};
use crate::catalog::{ConstraintKind, Trigger};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "The trigger that rechecks a deferrable key does not fire.",
    severity: "breach; gap while another index enforces the same.",
    cause: "`DISABLE TRIGGER ALL`. A deferrable primary key, unique or exclusion constraint lets a \
        conflict into its index and leaves the refusal to that trigger.",
    repair: "Enable the trigger on each partition concerned, as a superuser. That does not recheck the \
        rows written meanwhile: look for duplicates with `find_violations()` first.",
};

const NEVER_RECHECKED: &str = "this deferrable constraint is never rechecked on";

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let is_covered = |trigger: &&Trigger| {
        catalog.indexes.get(trigger.index).is_some_and(|index| cx.keys.unguarded(index).is_empty())
    };
    for mut idle in triggers::of_constraints(catalog, ConstraintKind::Key) {
        let tables = wholly(catalog, idle.triggers.iter().map(|trigger| trigger.table));
        idle.triggers.retain(|trigger| !catalog.is_partitioned(trigger.table));
        let draft = if idle.triggers.is_empty() {
            continue;
        } else if idle.triggers.iter().all(is_covered) {
            Draft::gap(format!("Only another index keeps conflicting rows out: {NEVER_RECHECKED}"))
        } else {
            Draft::breach(format!(
                "Conflicting rows can go in, and the fix does not recheck rows written meanwhile: {NEVER_RECHECKED}"
            ))
        };
        let draft = with_trigger_repair(catalog, idle.declared, &idle.triggers, draft)
            .concerning(tables)
            .also_in(schemas_of(catalog, idle.triggers.iter().map(|trigger| trigger.table)));
        report.add(Subject::Constraint(idle.declared.oid), draft);
    }
}

use itertools::Itertools;

use super::wording::{schemas_of, with_trigger_repair};
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::{Context, triggers};
use crate::catalog::{ConstraintKind, Trigger};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A trigger that a foreign key needs does not fire, on either side.",
    severity: "breach.",
    cause: "`ALTER TABLE ... DISABLE TRIGGER ALL` for a load or a restore, never undone. The constraint \
        still reads as valid, and `pg_dump` does not show the difference.",
    repair: "Enable the triggers, as a superuser. That does not recheck the rows written meanwhile, and \
        neither does `VALIDATE CONSTRAINT`: look for orphans with `find_violations()` first.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    // On a partitioned table only the referenced side's update trigger ever fires, for a row that moves
    // to another partition.
    let matters = |trigger: &&Trigger| {
        !catalog.is_partitioned(trigger.table) || trigger.is_on_update() && !trigger.checks_a_reference()
    };
    for idle in triggers::of_constraints(catalog, ConstraintKind::ForeignKey) {
        let matter = idle.triggers.iter().copied().filter(matters).collect_vec();
        if matter.is_empty() {
            continue;
        }
        let referencing = idle.triggers.iter().filter(|trigger| trigger.checks_a_reference());
        let draft = Draft::breach(
            "Orphans can go in, and the fix does not recheck rows written meanwhile: \
             this foreign key's triggers do not fire on",
        )
        .concerning(idle.triggers.iter().map(|trigger| trigger.table))
        .also_in(schemas_of(catalog, referencing.map(|trigger| trigger.table)));
        report.add(
            Subject::Constraint(idle.declared.oid),
            with_trigger_repair(catalog, idle.declared, &matter, draft),
        );
    }
}

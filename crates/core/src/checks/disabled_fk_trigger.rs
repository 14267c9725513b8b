use foldhash::HashSet;
use itertools::Itertools;

use super::wording::{schemas_of, wholly, with_trigger_repair};
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::{Context, triggers};
use crate::catalog::{ConstraintKind, Trigger};
use crate::server::Oid;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A trigger that a foreign key needs does not fire, on either side.",
    severity: "breach; gap while a working foreign key of the same columns refuses the orphans.",
    cause: "`ALTER TABLE ... DISABLE TRIGGER ALL` for a load or a restore, never undone. The constraint \
        still reads as valid, and `pg_dump` does not show the difference.",
    repair: "Enable the triggers, as a superuser. That does not recheck the rows written meanwhile, and \
        neither does `VALIDATE CONSTRAINT`: look for orphans with `find_violations()` first.",
};

const DO_NOT_FIRE: &str = "this foreign key's triggers do not fire on";

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    // On a partitioned table only the referenced side's update trigger ever fires, for a row that moves
    // to another partition.
    let matters = |trigger: &&Trigger| {
        !catalog.is_partitioned(trigger.table) || trigger.is_on_update() && !trigger.checks_a_reference()
    };
    let all = triggers::of_constraints(catalog, ConstraintKind::ForeignKey).collect_vec();
    let idle_keys: HashSet<Oid> = all.iter().map(|idle| idle.declared.oid).collect();
    for idle in all {
        let matter = idle.triggers.iter().copied().filter(matters).collect_vec();
        if matter.is_empty() {
            continue;
        }
        let referencing = idle.triggers.iter().filter(|trigger| trigger.checks_a_reference());
        let mut others =
            catalog.constraints.on(idle.declared.table).filter(|it| !idle_keys.contains(&it.oid));
        let draft = match others.any(|other| other.stands_in_for(idle.declared)) {
            true => Draft::gap(format!("Only another foreign key keeps orphans out: {DO_NOT_FIRE}")),
            false => Draft::breach(format!(
                "Orphans can go in, and the fix does not recheck rows written meanwhile: {DO_NOT_FIRE}"
            )),
        }
        .concerning(wholly(catalog, idle.triggers.iter().map(|trigger| trigger.table)))
        .also_in(schemas_of(catalog, referencing.map(|trigger| trigger.table)));
        report.add(
            Subject::Constraint(idle.declared.oid),
            with_trigger_repair(catalog, idle.declared, &matter, draft),
        );
    }
}

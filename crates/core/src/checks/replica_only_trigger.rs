use super::wording::schemas_of;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::{Context, triggers};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A trigger fires only in replica mode.",
    severity: "gap.",
    cause: "`ENABLE REPLICA TRIGGER`, which is right on a logical replication subscriber and a slip \
        anywhere else.",
    repair: "If ordinary sessions should fire it, use `ENABLE TRIGGER` or `ENABLE ALWAYS TRIGGER`. That \
        is your decision.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for idle in triggers::of_users(cx.catalog).filter(|idle| idle.switched_off().next().is_none()) {
        let draft = Draft::gap(
            "The trigger is declared to fire only while session_replication_role is replica, \
             so ordinary writes can skip it",
        )
        .choices("Use ENABLE TRIGGER or ENABLE ALWAYS TRIGGER, or waive it if that is meant")
        .evidence("pg_trigger.tgenabled = R")
        .also_in(schemas_of(cx.catalog, idle.triggers.iter().map(|copy| copy.table)));
        report.add(Subject::Trigger(idle.declared.oid), draft);
    }
}

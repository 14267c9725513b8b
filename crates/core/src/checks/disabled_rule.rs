use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::catalog::Firing;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A rewrite rule is off.",
    severity: "breach; gap when it applies only in replica mode.",
    cause: "`ALTER TABLE ... DISABLE RULE` or `ENABLE REPLICA RULE`.",
    repair: "Enable it. Whether a replica-only rule is meant to be so is your decision.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for rule in cx.catalog.rules.iter() {
        let draft = match rule.firing {
            Firing::Disabled => Draft::breach(
                "Statements skip this rule, and the fix does not apply it to those that ran meanwhile",
            )
            .fix(format!(
                "ALTER TABLE {} ENABLE RULE {};",
                cx.catalog.name(rule.table),
                rule.name
            )),
            Firing::Replica => Draft::gap(
                "The rule applies only while session_replication_role is replica, so ordinary statements skip it",
            )
            .choices("Use ENABLE RULE or ENABLE ALWAYS RULE, or waive it if that is meant"),
            Firing::Origin | Firing::Always => continue,
        };
        report.add(
            Subject::Rule(rule.oid),
            draft.evidence(format!("pg_rewrite.ev_enabled = {}", rule.firing.letter())),
        );
    }
}

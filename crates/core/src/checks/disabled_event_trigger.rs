use itertools::Itertools;

use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::Context;
use crate::catalog::{EVENT_TRIGGERS, Firing};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "An event trigger is off.",
    severity: "breach; gap when it fires only in replica mode. Only a scan of the whole database lists \
        it.",
    cause: "`ALTER EVENT TRIGGER ... DISABLE`, or `event_triggers = off` (17 and later) stored for the \
        server, the database or a login role.",
    repair: "Enable it, and reset the setting.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let silences = cx.logins.silences(cx.catalog, cx.roles, EVENT_TRIGGERS);
    for trigger in cx.catalog.event_triggers.values() {
        let draft = match trigger.firing {
            _ if !silences.is_empty() => {
                Draft::breach("Commands skip this event trigger, because event_triggers is off for")
                    .naming(&silences.iter().map(|silence| silence.place.clone()).collect_vec())
            }
            Firing::Disabled => Draft::breach("Commands skip this event trigger, because it is disabled"),
            Firing::Replica => Draft::gap(
                "The event trigger fires only while session_replication_role is replica, so ordinary \
                 commands skip it",
            )
            .choices("Use ENABLE or ENABLE ALWAYS, or waive it if that is meant"),
            Firing::Origin | Firing::Always => continue,
        };
        let mut evidence = format!("pg_event_trigger.evtenabled = {}", trigger.firing.letter());
        evidence.extend(silences.iter().map(|silence| format!("; {}", silence.evidence)).min());
        let enable = (trigger.firing == Firing::Disabled)
            .then(|| format!("ALTER EVENT TRIGGER {} ENABLE;", trigger.name));
        let resets = silences.iter().filter_map(|silence| silence.fix.clone()).sorted();
        let fix: Fix = enable.into_iter().chain(resets).collect();
        report.add(Subject::EventTrigger(trigger.oid), draft.evidence(evidence).fix(fix));
    }
}

//! What the guard tells the session.

use pgrx::PgSqlErrorCode;
use promise_guard_core::guard::{Change, Event};

use super::log::Session;
use crate::error::Result;
use crate::pg::Report;
use crate::verdict::list;

const OVERRIDE: &str =
    "A role that may waive can let it through with SET LOCAL promise_guard.override = 'reason'.";

pub struct Objection {
    /// It completes "this transaction".
    claim: String,
    detail: Option<String>,
    hint: String,
}

/// `is_asked_in_vain` is for an override by a role that may not.
pub fn of(events: &Result<Vec<Event>>, session: &Session, is_asked_in_vain: bool) -> Option<Objection> {
    let last_resort = match is_asked_in_vain {
        true => "promise_guard.override is set, but counts only for a role that may waive.",
        false => OVERRIDE,
    };
    let events: Vec<&Event> = match events {
        Ok(events) => events.iter().filter(|event| event.is_an_objection()).collect(),
        Err(error) => {
            return Some(Objection {
                claim: format!("could not be judged: {error}"),
                detail: None,
                hint: last_resort.into(),
            });
        }
    };
    let count = match events.len() {
        0 => return None,
        1 => "a promise".into(),
        count => format!("{count} promises"),
    };
    let ways = [
        (
            events.iter().any(|it| it.change == Change::Broken && it.rows.is_none()),
            "Repair it or call promise_guard.waive() before the commit.",
        ),
        (
            events.iter().any(|it| it.change == Change::Lost),
            "State a lost promise again, or drop it by name first if that is meant.",
        ),
        (
            events.iter().any(|it| it.rows.is_some()),
            "Mend the rows first; promise_guard.examine() lists them.",
        ),
        (true, last_resort),
    ];
    Some(Objection {
        // Many migration tools show the message alone.
        claim: format!("breaks {count}: {}", list(&events, "; ", |event| event.finding.title())),
        detail: Some(list(&events, "\n", |event| describe(event, session))),
        hint: Vec::from_iter(ways.into_iter().filter_map(|(applies, way)| applies.then_some(way))).join(" "),
    })
}

fn describe(event: &Event, session: &Session) -> String {
    let mut text = format!("{}: {}", event.finding.title(), event.finding.detail);
    let keys = event.rows.as_ref().filter(|(table, _)| session.readable.contains(table));
    text.extend(keys.map(|(_, keys)| format!(" Among them: {}.", keys.join(", "))));
    text.extend(
        event.finding.fix.iter().filter(|fix| fix.lines().count() <= 5).map(|fix| format!("\nFix: {fix}")),
    );
    text
}

impl Objection {
    pub fn refusal(self) -> Report {
        self.report("pg_promise_guard refuses this transaction, which")
    }

    pub fn warning(self) -> Report {
        self.report("this transaction")
    }

    fn report(self, subject: &str) -> Report {
        Report {
            code: PgSqlErrorCode::ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE as i32,
            message: format!("{subject} {}", self.claim),
            detail: self.detail,
            hint: Some(self.hint),
            template: None,
        }
    }
}

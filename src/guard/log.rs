//! The lines of JSON for the server's log. docs/guard.md gives their keys.

use promise_guard_core::checks::Finding;
use promise_guard_core::guard::{Change, Event, Excuse, Statements};
use promise_guard_core::server::{Oid, Query};
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use crate::error::Result;
use crate::pg;

const MOST_STATEMENTS: usize = 5;

#[derive(Default, Deserialize, Serialize)]
pub struct Session {
    database: String,
    session_user: String,
    application: String,
    client: Option<String>,
    transaction: String,
    #[serde(skip_serializing)]
    pub may_waive: bool,
    /// Of the tables with bad rows, those that the current role may read whole.
    #[serde(skip_serializing)]
    pub readable: Vec<Oid>,
}

impl Session {
    pub fn load(events: &[Event]) -> Session {
        let tables = events.iter().filter_map(|event| Some(event.rows.as_ref()?.0));
        // No query is sent for an empty list.
        pg::select_one(Query::new(include_str!("session.sql")).oids(tables.chain([0])))
    }
}

#[derive(Serialize)]
struct Line<'a> {
    promise_guard: &'static str,
    time: &'a str,
    outcome: &'static str,
    kind: Option<&'static str>,
    object: Option<&'a str>,
    relation: Option<&'a str>,
    detail: String,
    reason: Option<&'a str>,
    role: &'a str,
    #[serde(flatten)]
    session: &'a Session,
    statement: String,
}

pub struct Log<'a> {
    pub journal: &'a Journal,
    pub statements: &'a Statements<'a>,
    pub session: &'a Session,
    pub outcome: &'static str,
    /// That of an override.
    pub reason: Option<&'a str>,
}

impl Log<'_> {
    pub fn lines(&self, events: &Result<Vec<Event>>) -> Vec<String> {
        let of_event = |event: &Event| {
            let (word, reason) = match (event.change, event.excuse) {
                _ if event.is_an_objection() && self.reason.is_some() => ("overridden", self.reason),
                (Change::Repaired, _) => ("repaired", None),
                (change, excuse) => (
                    if change == Change::Lost { "lost" } else { "broken" },
                    excuse.map(|excuse| match excuse {
                        Excuse::Waived => "waived",
                        Excuse::Meant => "meant",
                        Excuse::Old => "broken already",
                    }),
                ),
            };
            self.line(word, Some(&event.finding), event.finding.detail.clone(), reason)
        };
        match events {
            Ok(events) => events.iter().map(of_event).collect(),
            Err(error) => vec![self.line("failed", None, error.to_string(), self.reason)],
        }
    }

    fn line(
        &self,
        word: &'static str,
        finding: Option<&Finding>,
        detail: String,
        reason: Option<&str>,
    ) -> String {
        let entries = &self.journal.entries;
        let places =
            finding.map_or_else(|| vec![entries.len() - 1], |it| self.statements.about(it, MOST_STATEMENTS));
        let last = &entries[places.last().copied().unwrap_or_default()];
        let line = Line {
            promise_guard: word,
            time: &last.time,
            outcome: self.outcome,
            kind: finding.map(|finding| finding.kind.name()),
            object: finding.map(|finding| &*finding.object),
            relation: finding.and_then(|finding| finding.relation.as_deref()),
            detail,
            reason,
            role: &last.role,
            session: self.session,
            statement: Vec::from_iter(places.iter().map(|place| &*entries[*place].statement)).join("; "),
        };
        serde_json::to_string(&line).expect("it is all text")
    }
}

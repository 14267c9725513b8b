//! Foreign keys and deferrable keys that are switched back on, which PostgreSQL does without looking at a row.

use foldhash::HashMap;
use itertools::Itertools;
use serde::Deserialize;

use super::{Change, Event};
use crate::catalog::Firing;
use crate::checks::{Extent, Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::server::{Oid, Query, Server, on_snapshot, select};
use crate::violations::{self, DataServer, Promise, Tally};

const KEYS_SHOWN: i32 = 3;

#[derive(Deserialize)]
struct Trigger {
    oid: Oid,
    version: String,
    constraint: Oid,
    firing: Firing,
    /// All else that a command can change in its row.
    shape: String,
    is_as_created: bool,
}

/// The constraints on these tables. One that was switched off and on again looks as it did, but for its row's version.
pub fn switched_back_on(before: &mut dyn Server, after: &mut dyn Server, tables: &[Oid]) -> Result<Vec<Oid>> {
    let triggers = |server: &mut dyn Server| {
        let query = Query::new(include_str!("key_triggers.sql")).oids(tables.iter().copied());
        on_snapshot(server, |server| select::<Trigger>(server, query))
    };
    let old: HashMap<Oid, Trigger> =
        triggers(before)?.into_iter().map(|trigger| (trigger.oid, trigger)).collect();
    let is_switched = |now: &Trigger| match old.get(&now.oid) {
        Some(was) => was.firing.is_idle() || was.version != now.version && was.shape == now.shape,
        None => !now.is_as_created,
    };
    let switched = triggers(after)?.into_iter().filter(|now| !now.firing.is_idle() && is_switched(now));
    Ok(switched.map(|trigger| trigger.constraint).unique().collect())
}

/// The server must be able to read every row.
pub fn recheck(server: &mut dyn DataServer, constraints: &[Oid]) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for (promise, examination) in violations::examine_constraints(server, constraints, KEYS_SHOWN)? {
        let failure = |problem| Error::CannotExamine(format!("cannot recheck {}: {problem}", promise.object));
        let tally = examination.outcome.map_err(failure)?;
        events.extend((tally.violations > 0).then(|| event(promise, tally)));
    }
    Ok(events)
}

fn event(promise: Promise, Tally { violations, sample }: Tally) -> Event {
    let rows =
        if violations == 1 { "1 row that breaks".into() } else { format!("{violations} rows that break") };
    let finding = Finding {
        kind: if promise.is_a_foreign_key() {
            Kind::DisabledFkTrigger
        } else {
            Kind::DisabledConstraintTrigger
        },
        object: promise.object,
        relation: promise.relation,
        severity: Severity::Breach,
        detail: format!("It is switched back on over {rows} it."),
        evidence: "this transaction enabled its triggers".into(),
        fix: None,
        subject: None,
        extent: Extent::default(),
    };
    Event { rows: Some((promise.table, sample)), ..Event::new(Change::Broken, finding, None) }
}

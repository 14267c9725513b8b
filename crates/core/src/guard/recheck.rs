//! Foreign keys and deferrable keys that are switched back on, which PostgreSQL does without looking at a row.

use foldhash::HashSet;
use itertools::Itertools;
use serde::Deserialize;

use super::{Change, Event};
use crate::catalog::Firing;
use crate::checks::{Extent, Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::server::{Oid, Query, Server, select_now};
use crate::violations::{self, DataServer, Promise, Tally};

const KEYS_SHOWN: i32 = 3;

#[derive(Deserialize)]
struct Trigger {
    table: Oid,
    constraint: Oid,
    name: String,
    firing: Firing,
}

/// The constraints that fire now, and that were off before the transaction or on a table where it disabled them.
/// A change of a column's type also switches one on, by making it again under its name.
pub fn switched_back_on(
    before: &mut dyn Server,
    after: &mut dyn Server,
    relations: &[Oid],
    disabled_on: &[Oid],
) -> Result<Vec<Oid>> {
    let query = || Query::new(include_str!("key_triggers.sql"));
    let idle: Vec<Trigger> = select_now(before, query().by("idle", relations.iter().copied()))?;
    let tables = disabled_on.iter().copied().chain(idle.iter().map(|trigger| trigger.table));
    let now: Vec<Trigger> = select_now(after, query().oids(tables))?;

    let names: HashSet<_> = idle.iter().map(|trigger| (trigger.table, &trigger.name)).collect();
    let oids: HashSet<Oid> = idle.iter().map(|trigger| trigger.constraint).collect();
    let disabled_on: HashSet<&Oid> = disabled_on.iter().collect();
    let still_off: HashSet<Oid> =
        now.iter().filter(|it| it.firing.is_idle()).map(|it| it.constraint).collect();
    let was_off = |it: &&Trigger| {
        disabled_on.contains(&it.table)
            || oids.contains(&it.constraint)
            || names.contains(&(it.table, &it.name))
    };
    Ok(now
        .iter()
        .filter(was_off)
        .map(|it| it.constraint)
        .filter(|it| !still_off.contains(it))
        .unique()
        .collect())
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
        evidence: "its triggers were off, and fire again".into(),
        fix: None,
        subject: None,
        extent: Extent::default(),
    };
    Event { rows: Some((promise.table, sample)), ..Event::new(Change::Broken, finding, None) }
}

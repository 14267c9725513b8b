//! Judges what one transaction has done, by comparing the catalog with and without its own changes.
//!
//! Both sides show the same work of other sessions, so whatever differs is this transaction's.

mod breaches;
mod grants;
mod reach;
mod recheck;
mod statements;

pub use recheck::{recheck, switched_back_on};
pub use statements::Statements;

use foldhash::{HashMap, HashSet};

use crate::catalog::StoredWaiver;
use crate::checks::Finding;
use crate::error::Result;
use crate::lost::{Removal, lost_in_transaction};
use crate::server::{Oid, Server};
use crate::verdict::Verdict;

/// What the host has noted of it.
pub struct Transaction<'a> {
    /// Those whose definition it may have changed, dropped ones too.
    pub relations: Vec<Oid>,
    /// Of its commands, such as `CREATE VIEW`.
    pub tags: HashSet<&'a str>,
    pub statements: Statements<'a>,
    /// Each object that it dropped, and whether a statement named that one.
    pub dropped: HashMap<Oid, bool>,
    pub has_dropped_from_a_domain: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Broken,
    Lost,
    Repaired,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Excuse {
    Waived,
    /// A statement named what was lost.
    Meant,
}

pub struct Event {
    pub change: Change,
    pub finding: Finding,
    pub excuse: Option<Excuse>,
    /// For a promise that was switched back on over bad rows: their table, and some of their keys as JSON.
    pub rows: Option<(Oid, Vec<String>)>,
}

impl Event {
    fn new(change: Change, finding: Finding, excuse: Option<Excuse>) -> Event {
        Event { change, finding, excuse, rows: None }
    }

    pub fn is_an_objection(&self) -> bool {
        self.change != Change::Repaired && self.excuse.is_none()
    }
}

/// `before` shows the catalog without the transaction's changes. `rechecked` is what `recheck` has found.
pub fn judge(
    before: &mut dyn Server,
    after: &mut dyn Server,
    transaction: &Transaction,
    rechecked: Vec<Event>,
) -> Result<Vec<Event>> {
    let reach = reach::of(before, after, &transaction.relations)?;
    let (mut events, declared) = breaches::judge(before, after, reach.as_ref())?;
    events.extend(grants::judge(before, after, reach.as_ref(), &declared)?);
    events.extend(losses(before, after, transaction, declared.waivers)?);
    events.extend(rechecked);

    // A breach that has gone with its promise, or that left bad rows behind, is not repaired.
    let others = events.iter().filter(|event| event.change != Change::Repaired);
    let spoilt: HashSet<_> =
        others.map(|it| (it.finding.object.clone(), it.finding.relation.clone())).collect();
    events.retain(|Event { change, finding, .. }| {
        let names = [&finding.object].into_iter().chain(&finding.relation);
        *change != Change::Repaired
            || !names.cloned().any(|name| spoilt.contains(&(name, finding.relation.clone())))
    });
    events.sort_by(|a, b| a.finding.rank().cmp(&b.finding.rank()));
    Ok(events)
}

fn losses(
    before: &mut dyn Server,
    after: &mut dyn Server,
    transaction: &Transaction,
    waivers: Vec<StoredWaiver>,
) -> Result<Vec<Event>> {
    let with_every_domain =
        transaction.has_dropped_from_a_domain || transaction.tags.contains("ALTER DOMAIN");
    let lost = lost_in_transaction(before, after, &transaction.relations, with_every_domain)?;
    let showing =
        Verdict::on_lost(lost.iter().map(|(finding, _)| finding.clone()).collect(), waivers).findings;
    let showing: HashSet<_> = showing.iter().map(|finding| &finding.evidence).collect();
    let event = |(finding, removal): (Finding, Removal)| {
        let excuse = match transaction.is_meant(&finding, &removal) {
            true => Some(Excuse::Meant),
            false => (!showing.contains(&finding.evidence)).then_some(Excuse::Waived),
        };
        Event::new(Change::Lost, finding, excuse)
    };
    Ok(lost.into_iter().map(event).collect())
}

impl Transaction<'_> {
    fn is_meant(&self, finding: &Finding, removal: &Removal) -> bool {
        match *removal {
            Removal::Named => true,
            Removal::Constraint(oid) | Removal::Swap(oid) => self.dropped.get(&oid) == Some(&true),
            Removal::Object(oid) => self.dropped.get(&oid) != Some(&false),
            // CREATE OR REPLACE VIEW drops each option that it does not repeat.
            Removal::ViewOption { option, is_the_same_view } => {
                is_the_same_view && !self.tags.contains("CREATE VIEW")
                    || self.statements.mention_both(&finding.object, option)
            }
        }
    }
}

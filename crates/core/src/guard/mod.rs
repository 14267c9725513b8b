//! Judges what one transaction has done, by comparing the catalog with and without its own changes.
//!
//! Both sides show the same work of other sessions, so whatever differs is this transaction's. The waivers and
//! grant rules at the commit apply to both, so to declare or to withdraw one breaks nothing.

mod breaches;
mod grants;
mod reach;
mod recheck;
mod statements;

pub use recheck::{recheck, switched_back_on};
pub use statements::Statements;

use foldhash::{HashMap, HashSet};

use crate::checks::Finding;
use crate::error::Result;
use crate::load::{Region, Suspicion, suspicion};
use crate::lost::{Removal, lost_in_transaction};
use crate::name;
use crate::server::{Oid, Query, Server, select_oids};
use crate::verdict::Verdict;
use crate::waivers;

/// What the host has noted of it.
pub struct Transaction<'a> {
    /// Those whose definition it may have changed, dropped ones too.
    pub relations: Vec<Oid>,
    /// Of its commands, such as `CREATE VIEW`.
    pub tags: HashSet<&'a str>,
    pub statements: Statements<'a>,
    /// Each object that it dropped, and whether a statement named that one.
    pub dropped: HashMap<Oid, bool>,
    /// The names of those that a statement named. A change of type gives a constraint a new oid without a word.
    pub dropped_by_name: HashSet<&'a str>,
    pub has_dropped_from_a_domain: bool,
    /// Whether none of its commands can drop or weaken a promise.
    pub only_adds: bool,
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
    /// It was a breach already, on other tables.
    Old,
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
    let mut events = new_and_gone(before, after, transaction)?;
    if !transaction.only_adds {
        events.extend(losses(before, after, transaction)?);
    }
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

/// The breaches. Most migrations are of plain tables, and are cleared by a first look.
fn new_and_gone(
    before: &mut dyn Server,
    after: &mut dyn Server,
    transaction: &Transaction,
) -> Result<Vec<Event>> {
    let is_wide = !transaction.is_on_relations_alone()
        && !reach::altered_functions_and_schemas(before, after)?.is_empty();
    let rules = grants::stored_rules(after)?;
    let mut on_both_sides = |look: &dyn Fn(&mut dyn Server) -> Result<Suspicion>| -> Result<Suspicion> {
        let now = look(after)?;
        // Only a repair needs the other side, and to add something leaves the suspect in place.
        let is_enough = transaction.only_adds || now == Suspicion::Suspects;
        Ok(if is_enough { now } else { now.max(look(before)?) })
    };
    let touched = &transaction.relations;
    let mut found = on_both_sides(&|server| suspicion(server, (!is_wide).then_some(touched)))?;
    if found == Suspicion::Ways && !is_wide {
        found = on_both_sides(&|server| {
            let region = Region::around(server, touched)?;
            suspicion(server, region.as_ref().map(|region| &region.relations[..]))
        })?;
    }
    if found != Suspicion::Suspects && rules.is_empty() {
        return Ok(Vec::new());
    }
    let reach = if is_wide { None } else { reach::of(before, after, touched)? };
    let mut events = grants::judge(before, after, reach.as_ref(), &rules)?;
    if found == Suspicion::Suspects {
        events.extend(breaches::judge(before, after, reach.as_ref())?);
    }
    Ok(events)
}

fn losses(before: &mut dyn Server, after: &mut dyn Server, transaction: &Transaction) -> Result<Vec<Event>> {
    let with_every_domain =
        transaction.has_dropped_from_a_domain || transaction.tags.contains("ALTER DOMAIN");
    let mut relations = transaction.relations.clone();
    // To swap two schemas' names swaps all their tables, and touches none.
    if transaction.tags.contains("ALTER SCHEMA") {
        let altered = reach::altered_functions_and_schemas(before, after)?;
        relations.extend(select_oids(after, Query::new(include_str!("schema_relations.sql")).oids(altered))?);
    }
    let lost = lost_in_transaction(before, after, &relations, with_every_domain)?;
    let waivers = if lost.is_empty() { Vec::new() } else { waivers::stored(after)? };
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
    /// Whether each of its commands is about a table, an index, a sequence or a view.
    pub fn is_on_relations_alone(&self) -> bool {
        let endings = [" TABLE", " TABLE AS", "SELECT INTO", " INDEX", " SEQUENCE", " VIEW"];
        self.tags.iter().all(|tag| endings.iter().any(|ending| tag.ends_with(ending)))
    }

    fn is_meant(&self, finding: &Finding, removal: &Removal) -> bool {
        match *removal {
            Removal::Named => true,
            Removal::Swap(oid) => self.dropped.get(&oid) == Some(&true),
            Removal::Constraint(oid) => self.dropped.get(&oid).copied().unwrap_or_else(|| {
                let name = name::parts(&finding.object).and_then(|mut parts| parts.pop());
                name.is_some_and(|name| self.dropped_by_name.contains(&*name))
            }),
            Removal::Object(oid) => self.dropped.get(&oid) != Some(&false),
            // CREATE OR REPLACE VIEW drops each option that it does not repeat.
            Removal::ViewOption { option, is_the_same_view } => {
                is_the_same_view && !self.tags.contains("CREATE VIEW")
                    || self.statements.mention_both(&finding.object, option)
            }
        }
    }
}

//! Words the difference between two snapshots as findings.

use std::collections::BTreeMap;

use foldhash::HashMap;
use itertools::Itertools;

use super::compare::{Fate, Loss, difference};
use super::existing::{Existing, beside};
use super::fix::{Fixer, questions};
use super::promise::{Key, Promise, Spelled, Stated, Switch};
use super::snapshot::{Holder, Snapshot, halves};
use super::write::{line, phrase};
use crate::checks::{Extent, Finding, Kind, Severity, Subject};
use crate::error::{Error, Result};
use crate::host;
use crate::load::Schemas;
use crate::server::Server;
use crate::sql::{some_of, start_of};
use crate::steps::{self, MAX_STEPS};

/// A detail shows no more of a definition. The evidence has all of it.
const LONGEST_DEFINITION: usize = 240;

/// Of all the findings' text. A table may have left a parent with many promises, and so may each other table.
const MAX_FINDING_BYTES: usize = 256 << 20;
/// Of the names of the objects whose existence the fixes depend on.
const MAX_QUESTION_BYTES: usize = 32 << 20;

pub struct Comparison {
    /// Before waivers, in no order.
    pub findings: Vec<Finding>,
    /// How many promises only the new side has.
    pub added: usize,
    /// How many promises of providers' and extensions' objects the new side has, which are not compared.
    pub left_out: usize,
}

/// What became weaker in these schemas. The server, if there is one, is the new side's.
pub fn compare(
    old: &Snapshot,
    new: &Snapshot,
    schemas: &Schemas,
    server: Option<&mut dyn Server>,
) -> Result<Comparison> {
    let old = &*old.fitted_to(new);
    let new = &*new.with_unlisted_tables(old);
    let mut difference = difference(old, new, schemas);
    let mut room = Room(MAX_FINDING_BYTES);
    let mut findings: Vec<_> =
        difference.gone.iter().map(|(name, it)| room.admit(gone(name, it))).try_collect()?;
    if difference.losses.is_empty() {
        return Ok(Comparison { findings, added: difference.added, left_out: new.left_out() });
    }
    // A fix is checked against each promise of its table. Where that adds up to too much, there is none.
    let max_steps = MAX_STEPS + 10_000 * (old.count() + new.count()) as u64;
    let existing = &match server {
        Some(server) => {
            let (all, mut room) =
                (difference.losses.iter().flat_map(questions).unique(), Room(MAX_QUESTION_BYTES));
            let all = all.map(|name| room.take(size_of::<String>() + name.len()).map(|()| name));
            let all: Vec<String> = steps::within(max_steps, || all.try_collect()).ok_or_else(too_many)??;
            Existing::ask(server, all.into_iter())?
        }
        None => Existing::mentioned_in(new),
    };

    // Keys first, since a foreign key may need one of them.
    difference.losses.sort_by_key(|loss| !matches!(loss.stated.promise, Promise::Key(_)));
    let (fixer, mut restored) = (Fixer { old, new, existing }, HashMap::<&str, Vec<&Key>>::default());
    let mut by_name: BTreeMap<_, Finding> = BTreeMap::new();
    let last_step = steps::spent() + max_steps;
    for loss in &difference.losses {
        host::check_for_interrupts();
        let mut finding = finding(loss, existing);
        let target = if let Promise::ForeignKey(key) = &loss.stated.promise {
            restored.get(&*key.target)
        } else {
            None
        };
        let fix = || fixer.fix(loss, target.map_or(&[], Vec::as_slice));
        if finding.is_breach() && !matches!(loss.fate, Fate::Undecided) {
            finding.fix = steps::within(last_step.saturating_sub(steps::spent()), fix).flatten();
        }
        let finding = room.admit(finding)?;
        if let (Promise::Key(key), Some(_)) = (&loss.stated.promise, &finding.fix) {
            restored.entry(loss.holder).or_default().push(key);
        }
        match by_name.get_mut(&(finding.kind, finding.object.clone(), loss.holder)) {
            Some(first) => merge(first, finding),
            None => drop(by_name.insert((finding.kind, finding.object.clone(), loss.holder), finding)),
        }
    }
    findings.extend(by_name.into_values());
    Ok(Comparison { findings, added: difference.added, left_out: new.left_out() })
}

/// The bytes that are left.
struct Room(usize);

impl Room {
    fn take(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or_else(too_many)?;
        Ok(())
    }

    fn admit(&mut self, finding: Finding) -> Result<Finding> {
        let texts = [&finding.object, &finding.detail, &finding.evidence].into_iter();
        let texts = texts.chain(&finding.relation).chain(&finding.fix).chain(&finding.extent.names);
        self.take(size_of::<Finding>() + texts.map(String::len).sum::<usize>()).map(|()| finding)
    }
}

fn too_many() -> Error {
    Error::TooLarge("too many promises are lost to list them; compare one schema at a time".into())
}

/// A table's row security and FORCE, or a view's options, have one name and so make one finding.
fn merge(first: &mut Finding, other: Finding) {
    first.detail += &format!(" {}", other.detail);
    first.evidence += &format!("; {}", other.evidence);
    steps::spend(first.fix.as_ref().map_or(0, String::len));
    // FORCE comes before ENABLE, so that the owner is at no time exempt.
    first.fix = first.fix.take().zip(other.fix).map(|(first, other)| format!("{other}\n{first}"));
    first.extent.names.extend(other.extent.names);
}

pub(super) fn gone(name: &str, holder: &Holder) -> Finding {
    let (sort, count) = (holder.sort.words(), holder.promises.len());
    let promises = if count == 1 { "its one promise".into() } else { format!("its {count} promises") };
    Finding {
        kind: Kind::ChangedPromise,
        object: name.into(),
        relation: holder.is_a_relation().then(|| name.into()),
        severity: Severity::Gap,
        detail: format!("The {sort} is gone or has another name, and {promises} with it."),
        evidence: format!("was {}", line(name, holder)),
        fix: None,
        subject: Some(Subject::Stated { line: holder.line, is_fixed_last: false }),
        extent: Extent { names: vec![sort.into()], ..Extent::default() },
    }
}

pub(super) fn finding(loss: &Loss, existing: &Existing) -> Finding {
    let &Loss { holder, old, new, stated, fate } = loss;
    let (severity, successor) = match fate {
        Fate::Lost(successor) => (Severity::Breach, successor),
        Fate::Undecided => (Severity::Breach, None),
        Fate::Redirected(successor) if function_of(stated).is_some_and(|it| existing.has(it)) => {
            (Severity::Breach, Some(successor))
        }
        Fate::Changed(successor) | Fate::Redirected(successor) => (Severity::Gap, Some(successor)),
        Fate::LeftToPartitions | Fate::Retyped | Fate::Kept => (Severity::Gap, None),
    };
    let columns = stated.promise.names(halves(holder).1).into_iter().unique();
    let dropped = columns.filter(|column| old.has_column(column) && !new.has_column(column)).collect_vec();
    let (was, harm) = (definition(stated), harm(&stated.promise));
    let detail = match (severity, successor.map(definition)) {
        _ if stated.promise.is_unread() => {
            format!("{was} is too large or too deeply nested to compare, so it may be that {harm}.")
        }
        _ if matches!(fate, Fate::Undecided) => {
            format!("{was} is no longer stated, and too much has changed to tell whether {harm}.")
        }
        (Severity::Breach, None) if dropped.is_empty() => format!("{was} is gone, so {harm}."),
        (Severity::Breach, None) => format!("{was} went with column {}, so {harm}.", some_of(dropped, 5)),
        (Severity::Breach, Some(now)) => format!("{was} became {now}, so {harm}."),
        (Severity::Gap, Some(now)) => format!("{was} became {now}, which may or may not be weaker."),
        (Severity::Gap, None) if matches!(fate, Fate::Retyped) => {
            format!("{was} is gone, and its column has another type, which may or may not refuse as much.")
        }
        (Severity::Gap, None) => {
            format!("{was} is now only on each of today's partitions, so the next may lack it.")
        }
    };
    let object = match &stated.promise {
        Promise::NotNull(column) | Promise::Domain { column, .. } if old.is_a_relation() => {
            format!("{holder}.{column}")
        }
        _ if stated.name.is_empty() => holder.into(),
        _ => beside(holder, &stated.name),
    };
    let now = successor.map(|successor| format!(", and is {successor}")).unwrap_or_default();
    Finding {
        kind: if severity == Severity::Breach { Kind::LostPromise } else { Kind::ChangedPromise },
        object,
        relation: old.is_a_relation().then(|| holder.into()),
        severity,
        detail,
        evidence: format!("was {}{now}", line(holder, stated)),
        fix: None,
        subject: Some(Subject::Stated {
            line: stated.line,
            is_fixed_last: matches!(stated.promise, Promise::ForeignKey(_) | Promise::Policy(_)),
        }),
        extent: Extent {
            names: vec![phrase([stated.promise.label(), &stated.promise.body()])],
            ..Extent::default()
        },
    }
}

fn function_of(stated: &Stated) -> Option<&String> {
    match &stated.promise {
        Promise::Trigger(trigger) => Some(&trigger.function),
        Promise::EventTrigger(trigger) => Some(&trigger.function),
        _ => None,
    }
}

fn definition(stated: &Stated) -> String {
    let whole = phrase([stated.promise.label(), &stated.promise.body(), stated.firing.words()]);
    let start = start_of(&whole, LONGEST_DEFINITION);
    format!("{start}{}", if start.len() < whole.len() { "..." } else { "" })
}

fn harm(promise: &Promise) -> &'static str {
    match promise {
        Promise::Key(key) if key.elements.iter().any(|it| it.operator.is_some()) => {
            "conflicting rows can go in"
        }
        Promise::Key(_) => "duplicates can go in",
        Promise::ForeignKey(_) => "writes that it refused can get through",
        Promise::Check { .. } | Promise::Domain { .. } => "values that it refused can go in",
        Promise::NotNull(_) => "NULL can go in",
        Promise::Trigger(_) | Promise::Rule(_) => "writes can skip it",
        Promise::EventTrigger(_) => "commands can skip it",
        Promise::Policy(_) => "roles can use rows that it kept from them",
        Promise::Switch(Switch::RowSecurity) => "each role with a grant gets every row",
        Promise::Switch(Switch::Forced) => "the table's owner gets every row",
        Promise::Switch(Switch::Invoker) => "the view reads with its owner's rights",
        Promise::Switch(Switch::Barrier) => "a caller's functions can see rows that the view hides",
        Promise::Switch(Switch::CascadedCheck | Switch::LocalCheck) => {
            "the view takes rows that it does not show"
        }
    }
}

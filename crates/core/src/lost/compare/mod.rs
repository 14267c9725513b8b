//! Decides which of an old snapshot's promises a new one no longer keeps.

mod conditions;
mod foreign_keys;
mod keys;
mod pair;
mod policies;
mod triggers;

use foldhash::HashSet;

use super::expression::Expression;
use super::logic::{imply, terms};
use super::promise::{Firing, Promise, Sort, Stated, Switch};
use super::snapshot::{Holder, Snapshot, is_in};
use crate::error::{Error, Result};
use crate::host;
use crate::load::Schemas;
use crate::steps::{self, MAX_STEPS};
use pair::{Descendants, Pair, Successor, left_behind};

/// What became of a promise. A successor is the new promise that took its place.
#[derive(Clone, Copy)]
pub enum Fate<'a> {
    Kept,
    Lost(Option<&'a Stated>),
    /// The successor may or may not be weaker.
    Changed(&'a Stated),
    /// A trigger calls another function, or the same under a new name.
    Redirected(&'a Stated),
    /// A CHECK's column has another type, which may refuse as much, as an enum does.
    Retyped,
    /// Only today's partitions have it, each as its own.
    LeftToPartitions,
    /// It is too large to read, or its table has changed too much to judge. That counts as lost.
    Undecided,
}

/// How a new promise, or a part of one, stands to the old. The worst part decides.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    AsStrong,
    Doubtful,
    Weaker,
}

impl Standing {
    /// Of one that says to which rows a promise applies. `given` holds of each row that matters.
    fn of_a_condition(old: &[Expression], given: &[Expression], new: &Expression) -> Standing {
        let is_narrower = || new.to_string() == "false" || old.iter().all(|term| imply(&terms(new), term));
        match imply(&[old, given].concat(), new) {
            true => Standing::AsStrong,
            false if is_narrower() => Standing::Weaker,
            false => Standing::Doubtful,
        }
    }
}

impl<'a> Fate<'a> {
    fn of_the_best(rivals: impl Iterator<Item = (Standing, &'a Stated)>) -> Fate<'a> {
        match rivals.min_by_key(|(standing, _)| *standing) {
            Some((Standing::AsStrong, _)) => Fate::Kept,
            Some((Standing::Doubtful, successor)) => Fate::Changed(successor),
            weaker => Fate::Lost(weaker.map(|(_, successor)| successor)),
        }
    }
}

pub struct Loss<'a> {
    pub holder: &'a str,
    pub old: &'a Holder,
    pub new: &'a Holder,
    pub stated: &'a Stated,
    pub fate: Fate<'a>,
}

#[derive(Default)]
pub struct Difference<'a> {
    pub losses: Vec<Loss<'a>>,
    /// The tables, views and domains that had promises.
    pub gone: Vec<(&'a str, &'a Holder)>,
    /// How many promises only the new side has.
    pub added: usize,
}

impl Snapshot {
    /// The holder that is still what it was. A view that has a table's name is not that table.
    fn same(&self, name: &str, old: &Holder) -> Option<&Holder> {
        let class = |holder: &Holder| (holder.sort == Sort::View, holder.is_a_relation());
        self.holders.get(name).filter(|new| class(new) == class(old))
    }
}

pub fn difference<'a>(old: &'a Snapshot, new: &'a Snapshot, schemas: &Schemas) -> Difference<'a> {
    let (mut difference, descendants) = (Difference::default(), Descendants::default());
    // Each promise is tried against each other of its table. So that the whole stays linear, a table has steps by its
    // own size, and beyond those only what the tables before it have left.
    let mut steps_left = MAX_STEPS;
    for (name, before) in old.holders.iter().filter(|(name, _)| is_in(schemas, name)) {
        host::check_for_interrupts();
        match new.same(name, before) {
            // The guard sees this when a table is handed to an extension or a provider, which loses nothing.
            Some(now) if now.is_managed && !before.is_managed && !before.is_from_a_file() => {}
            Some(now)
                if before.ancestors == now.ancestors
                    && before.promises.iter().map(meaning).eq(now.promises.iter().map(meaning))
                    && !before.promises.iter().any(|stated| stated.promise.is_unread()) => {}
            Some(now) => {
                steps_left += steps::for_input(before.bytes() + now.bytes());
                let (start, limit) = (steps::spent(), steps_left.min(MAX_STEPS));
                let fates = steps::within(limit, || {
                    let pair = Pair::new(name, (old, before), (new, now), &descendants);
                    let fates = pair
                        .stated
                        .iter()
                        .zip(&pair.before)
                        .map(|(it, as_pair)| (*it, judge(&pair, it, as_pair)));
                    Vec::from_iter(fates.filter(|(_, fate)| !matches!(fate, Fate::Kept)))
                });
                steps_left -= limit.min(steps::spent() - start);
                for (stated, fate) in fates.unwrap_or_else(|| by_words(old, before, now)) {
                    difference.losses.push(Loss { holder: name, old: before, new: now, stated, fate });
                }
            }
            None if before.is_partition || before.promises.is_empty() => {}
            None => difference.gone.push((name, before)),
        }
    }
    for (name, now) in
        new.holders.iter().filter(|(name, _)| is_in(schemas, name) && is_in(&old.schemas, name))
    {
        let known: HashSet<&Promise> =
            old.holders.get(name).iter().flat_map(|it| &it.promises).map(|it| &it.promise).collect();
        difference.added += now.promises.iter().filter(|stated| !known.contains(&stated.promise)).count();
    }
    difference
}

/// With no proof at all: only what the new holder states in the same words is kept. What the old one had from a parent
/// that it has left is listed once, since any number of tables may have left one with any number of promises.
fn by_words<'a>(earlier: &'a Snapshot, old: &'a Holder, new: &'a Holder) -> Vec<(&'a Stated, Fate<'a>)> {
    let known: HashSet<_> = new.promises.iter().map(meaning).collect();
    let own = old.promises.iter().filter(|it| it.promise.is_unread() || !known.contains(&meaning(it)));
    own.chain(left_behind(earlier, old, new).next()).map(|stated| (stated, Fate::Undecided)).collect()
}

fn meaning(stated: &Stated) -> (&Promise, Firing) {
    (&stated.promise, stated.firing)
}

/// `promise` is the stated one as `Pair` has it.
fn judge<'a>(pair: &Pair<'a>, stated: &Stated, promise: &Promise) -> Fate<'a> {
    if stated.promise.is_unread() {
        return Fate::Undecided;
    }
    let fires = |it: &&Successor| triggers::fires_as_often(stated.firing, it.stated.firing);
    match pair.equal_to(promise) {
        [] if pair.are_all_columns_gone(&stated.promise) => return Fate::Kept,
        [] => {}
        equal if equal.iter().map(|place| &pair.now[*place]).any(|it| fires(&it)) => return Fate::Kept,
        [first, ..] => return Fate::Changed(pair.now[*first].stated),
    }
    steps::spend(pair.now.len() + pair.before.len());
    let fate = match promise {
        Promise::Key(key) => keys::judge(pair, key),
        Promise::ForeignKey(key) => foreign_keys::judge(pair, key),
        Promise::Check { condition, is_inherited } => conditions::check(pair, condition, *is_inherited),
        Promise::NotNull(column) => conditions::not_null(pair, column),
        Promise::Domain { column, domain } => conditions::domain(pair, column, domain),
        Promise::Trigger(trigger) => triggers::trigger(pair, &stated.name, trigger),
        Promise::Rule(rule) => triggers::rule(pair, rule),
        Promise::EventTrigger(trigger) => triggers::event_trigger(pair, trigger),
        Promise::Policy(policy) => policies::judge(pair, &stated.name, policy),
        Promise::Switch(switch) => judge_switch(pair, *switch),
    };
    if matches!(fate, Fate::Lost(_)) && pair.is_on_every_partition(&stated.promise) {
        Fate::LeftToPartitions
    } else {
        fate
    }
}

/// One that is not on any more.
fn judge_switch<'a>(pair: &Pair<'a>, switch: Switch) -> Fate<'a> {
    let (old, new) = (pair.old, pair.new);
    let is_kept = match switch {
        // While policies still state it, that it is off is the scan's policy_without_rls.
        Switch::RowSecurity => new.has_unlisted_row_security || !new.is_from_a_file() && new.has_a_policy(),
        Switch::Forced => !old.has(Switch::RowSecurity),
        Switch::LocalCheck => new.has(Switch::CascadedCheck),
        Switch::Invoker | Switch::Barrier | Switch::CascadedCheck => false,
    };
    let local = new.promises.iter().find(|it| it.promise == Promise::Switch(Switch::LocalCheck));
    if is_kept { Fate::Kept } else { Fate::Lost(local.filter(|_| switch == Switch::CascadedCheck)) }
}

/// Refuses what must be a snapshot of some other database. `sides` names the two.
pub fn require_a_shared_table(
    old: &Snapshot,
    new: &Snapshot,
    schemas: &Schemas,
    sides: [&str; 2],
) -> Result<()> {
    let mut tables =
        old.holders.iter().filter(|(name, it)| it.is_a_relation() && is_in(schemas, name)).peekable();
    let is_plausible = match tables.peek() {
        Some(_) => tables.any(|(name, holder)| new.same(name, holder).is_some()),
        None => old.tables() > 0 || new.tables() == 0,
    };
    if is_plausible { Ok(()) } else { Err(Error::NoSharedTable(sides.map(Into::into))) }
}

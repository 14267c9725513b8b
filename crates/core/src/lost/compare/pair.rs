//! One table, view or domain, as it was and as it is.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::policies::Widening;
use crate::lost::expression::Expression;
use crate::lost::logic::{imply, terms};
use crate::lost::promise::{Event, Key, Promise, Sort, Stated, VALUE};
use crate::lost::snapshot::{Holder, Snapshot, halves};

/// Stands for each column or table that only one side has, since one may be the other under a new name.
pub const RENAMED: &str = "\"?\"";

/// Domains over domains end long before, unless a lock file has a circle of them.
const DEEPEST_DOMAIN: usize = 20;

/// A promise of the new side's.
pub struct Successor<'a> {
    pub stated: &'a Stated,
    pub promise: Promise,
    /// Whether the old side had no such promise.
    pub is_fresh: bool,
}

pub struct Pair<'a> {
    name: &'a str,
    pub snapshots: (&'a Snapshot, &'a Snapshot),
    pub old: &'a Holder,
    pub new: &'a Holder,
    /// The old promises, with those of any parent that it has left.
    pub stated: Vec<&'a Stated>,
    /// The same, with `RENAMED` in them, as all that follows has.
    pub before: Vec<Promise>,
    /// With those that it inherits.
    pub now: Vec<Successor<'a>>,
    places: HashMap<Promise, Vec<usize>>,
    /// What holds of each new row, by CHECKs, NOT NULL and domains.
    facts: Vec<Expression>,
    pub widenings: OnceCell<Vec<Widening>>,
}

impl<'a> Pair<'a> {
    pub fn new(
        name: &'a str,
        (earlier, old): (&'a Snapshot, &'a Holder),
        (later, new): (&'a Snapshot, &'a Holder),
    ) -> Self {
        let table = halves(name).1;
        let masked =
            |stated: &Stated, own, other| stated.promise.renamed(table, &|column| mask(column, own, other));
        let known: HashSet<Promise> = with_inherited(earlier, old).map(|it| masked(it, old, new)).collect();
        let successor = |stated| {
            let promise = masked(stated, new, old);
            Successor { stated, is_fresh: !known.contains(&promise), promise }
        };
        let now = with_inherited(later, new).map(successor).collect_vec();
        let has_children = || later.holders.values().any(|it| it.ancestors.iter().any(|it| it == name));
        let binds_all = |it: &&Successor| {
            !matches!(it.promise, Promise::Check { is_inherited: false, .. }) || !has_children()
        };
        let left = old.ancestors.iter().filter(|parent| !old.is_partition && !new.ancestors.contains(parent));
        let left = left.filter_map(|parent| earlier.holders.get(parent)).flat_map(|parent| &parent.promises);
        let stated =
            old.promises.iter().chain(left.filter(|it| is_passed_to_children(&it.promise))).collect_vec();
        Pair {
            before: stated.iter().map(|stated| masked(stated, old, new)).collect(),
            stated,
            places: now
                .iter()
                .map(|it| it.promise.clone())
                .zip(0..)
                .into_grouping_map()
                .collect()
                .into_iter()
                .collect(),
            facts: now
                .iter()
                .filter(binds_all)
                .flat_map(|it| facts(later, &it.promise, DEEPEST_DOMAIN))
                .collect(),
            widenings: OnceCell::new(),
            snapshots: (earlier, later),
            name,
            old,
            new,
            now,
        }
    }

    /// Their places in `now`.
    pub fn equal_to(&self, promise: &Promise) -> &[usize] {
        self.places.get(promise).map_or(&[], Vec::as_slice)
    }

    pub fn fresh(&self) -> impl Iterator<Item = &Successor<'a>> {
        self.now.iter().filter(|successor| successor.is_fresh)
    }

    pub fn facts(&self) -> &[Expression] {
        &self.facts
    }

    pub fn is_not_null(&self, value: &Expression) -> bool {
        imply(&self.facts, &value.not_null())
    }

    /// Those that are columns on either side.
    pub fn columns(&self, names: Vec<String>) -> Vec<String> {
        names
            .into_iter()
            .filter(|it| it == RENAMED || self.old.has_column(it) || self.new.has_column(it))
            .collect()
    }

    pub fn columns_in(&self, expression: &Expression) -> Vec<String> {
        self.columns(expression.names(halves(self.name).1))
    }

    /// Less those that only its predicate names.
    pub fn key_columns(&self, key: &Key) -> Vec<String> {
        key.elements.iter().flat_map(|element| self.columns_in(&element.value)).collect()
    }

    pub fn columns_of(&self, promise: &Promise) -> Vec<String> {
        self.columns(promise.names(halves(self.name).1))
    }

    /// Whether nothing is left of what it was about.
    pub fn are_all_columns_gone(&self, promise: &Promise) -> bool {
        let columns = match promise {
            Promise::Key(key) => self.key_columns(key),
            // These guard whole rows, which are still there.
            Promise::Policy(_) => Vec::new(),
            Promise::Trigger(it) if it.events.contains(&Event::Delete) => Vec::new(),
            Promise::Trigger(it) if it.events != [Event::Update] && it.condition.is_none() => Vec::new(),
            _ => self.columns_of(promise),
        };
        !columns.is_empty() && !columns.iter().any(|column| self.new.has_column(column))
    }

    pub fn is_on_every_partition(&self, promise: &Promise) -> bool {
        if self.new.sort != Sort::PartitionedTable || !is_passed_to_partitions(promise) {
            return false;
        }
        let later = self.snapshots.1;
        let is_a_leaf =
            |it: &&Holder| it.sort != Sort::PartitionedTable && it.ancestors.iter().any(|it| it == self.name);
        let mut leaves = later.holders.values().filter(is_a_leaf).peekable();
        !self.new.is_from_a_file()
            && leaves.peek().is_some()
            && leaves.all(|leaf| with_inherited(later, leaf).any(|stated| stated.promise == *promise))
    }
}

pub fn mask(column: &mut String, own: &Holder, other: &Holder) {
    if own.has_column(column) && !other.has_column(column) {
        *column = RENAMED.into();
    }
}

fn is_passed_to_partitions(promise: &Promise) -> bool {
    match promise {
        Promise::Key(_) | Promise::ForeignKey(_) => true,
        Promise::Trigger(trigger) => trigger.is_for_each_row,
        _ => is_passed_to_children(promise),
    }
}

fn is_passed_to_children(promise: &Promise) -> bool {
    matches!(
        promise,
        Promise::Check { is_inherited: true, .. } | Promise::NotNull(_) | Promise::Domain { .. }
    )
}

fn with_inherited<'a>(snapshot: &'a Snapshot, holder: &'a Holder) -> impl Iterator<Item = &'a Stated> {
    let is_passed = if holder.is_partition { is_passed_to_partitions } else { is_passed_to_children };
    let ancestors = holder.ancestors.iter().filter_map(|name| snapshot.holders.get(name));
    holder
        .promises
        .iter()
        .chain(ancestors.flat_map(|it| &it.promises).filter(move |it| is_passed(&it.promise)))
}

/// What a promise says of each row.
fn facts(snapshot: &Snapshot, promise: &Promise, depth: usize) -> Vec<Expression> {
    match promise {
        Promise::Check { condition, .. } => terms(condition),
        Promise::NotNull(column) => vec![Expression::column(column).not_null()],
        Promise::Domain { column, domain } if depth > 0 => {
            let promises = snapshot.holders.get(domain).into_iter().flat_map(|domain| &domain.promises);
            let rename =
                |name: &mut String| *name = if name == VALUE { column.clone() } else { name.clone() };
            promises
                .flat_map(|it| facts(snapshot, &it.promise, depth - 1))
                .map(|it| it.plain().renamed("", &rename))
                .collect()
        }
        _ => Vec::new(),
    }
}

/// What a domain says of a column that has it.
pub fn facts_of_domain(snapshot: &Snapshot, column: &str, domain: &str) -> Vec<Expression> {
    facts(snapshot, &Promise::Domain { column: column.into(), domain: domain.into() }, DEEPEST_DOMAIN)
}

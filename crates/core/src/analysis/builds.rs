//! Tells an index that is being built or dropped from one that a failed command left behind.
//!
//! An ordinary role cannot see which index a backend works on, but it sees who builds, and their locks.
//! Those are read a moment after the snapshot, so a command that starts in between can make an older,
//! dead index of its table look like its own. A scan that cannot be sure is therefore repeated.

use std::collections::{BTreeMap, HashMap, HashSet};

use crate::catalog::{Catalog, Index, LockMode, RelationKind, Replacement};
use crate::server::Oid;

#[derive(Clone, PartialEq)]
pub enum Activity {
    /// With the builder's virtual transaction, if it still holds its locks.
    Building(Option<String>),
    Dropping,
    /// A transaction has changed or dropped it since the snapshot.
    Finished,
}

/// By the oid of each invalid index that is not at rest.
pub type Activities = HashMap<Oid, Activity>;

/// One backend's locks.
#[derive(Default)]
struct Worker<'a> {
    transaction: &'a str,
    builds: bool,
    /// Concurrent commands wait for other transactions only after their first commit.
    waits: bool,
    locks: HashSet<(Oid, LockMode)>,
}

struct Observation {
    activity: Activity,
    /// The worker's transaction, if it is surely past the start of its command.
    witness: Option<String>,
}

impl Worker<'_> {
    fn holds(&self, relation: Oid, mode: LockMode) -> bool {
        self.locks.contains(&(relation, mode))
    }

    fn observe(&self, catalog: &Catalog, index: &Index) -> Option<Observation> {
        // A new index stays locked exclusively for a moment after the commit that makes it visible.
        let writes =
            self.holds(index.oid, LockMode::RowExclusive) || self.holds(index.oid, LockMode::AccessExclusive);
        let is_held = self.holds(index.oid, LockMode::ShareUpdateExclusive);
        let building = || Activity::Building(Some(self.transaction.into()));
        let (activity, is_evident) = if !self.builds {
            is_held.then_some((Activity::Dropping, self.waits || writes))?
        } else if is_held {
            // REINDEX holds the original as well as its copy. CREATE INDEX holds only the table.
            let (_, suffix) = reindex_suffix(&catalog.relation(index.oid).name.plain())?;
            (suffix == Suffix::New).then(|| (building(), true))?
        } else if writes {
            (building(), true)
        } else {
            let is_on_another = |&(relation, mode): &(Oid, LockMode)| {
                relation != index.table
                    && matches!(mode, LockMode::ShareUpdateExclusive | LockMode::AccessExclusive)
            };
            (!self.locks.iter().any(is_on_another) && is_newest(catalog, index))
                .then(|| (building(), self.waits))?
        };
        Some(Observation { activity, witness: is_evident.then(|| self.transaction.into()) })
    }
}

/// By transaction id, since oids wrap around on a busy server.
fn is_newest(catalog: &Catalog, index: &Index) -> bool {
    let versions =
        catalog.indexes.on(index.table).filter_map(|other| catalog.maintenance.versions.get(&other.oid));
    versions.min_by_key(|version| version.age).is_some_and(|newest| newest.oid == index.oid)
}

#[derive(Clone, Copy, PartialEq)]
pub enum Suffix {
    New,
    Old,
}

/// REINDEX CONCURRENTLY names its copy after the original, and gives the original a suffix in the end.
pub fn reindex_suffix(name: &str) -> Option<(String, Suffix)> {
    let name = name.trim_end_matches(|c: char| c.is_ascii_digit());
    let stem = |ending: &str, suffix: Suffix| Some((name.strip_suffix(ending)?.to_owned(), suffix));
    stem("_ccnew", Suffix::New).or_else(|| stem("_ccold", Suffix::Old))
}

fn workers(catalog: &Catalog) -> BTreeMap<i32, Worker<'_>> {
    let mut workers: BTreeMap<i32, Worker> = BTreeMap::new();
    for lock in &catalog.maintenance.locks {
        let worker = workers.entry(lock.pid).or_default();
        worker.transaction = &lock.transaction;
        worker.builds = catalog.maintenance.builders.contains(&lock.pid);
        worker.waits |= lock.relation.is_none();
        worker.locks.extend(lock.relation.map(|relation| (relation, lock.mode)));
    }
    workers.retain(|_, worker| worker.locks.iter().any(|(_, mode)| *mode == LockMode::ShareUpdateExclusive));
    workers
}

/// A command lets go of its locks before its last commit. The transaction that is replacing the index's
/// row shows that it has not failed.
fn by_replacement(catalog: &Catalog, index: &Index) -> Option<Activity> {
    match catalog.maintenance.versions.get(&index.oid)?.replacement? {
        Replacement::Committed => Some(Activity::Finished),
        Replacement::InProgress if index.is_ready => Some(Activity::Building(None)),
        Replacement::InProgress if !index.is_live => Some(Activity::Dropping),
        Replacement::InProgress | Replacement::Aborted => None,
    }
}

/// What the scans of one call have seen.
#[derive(Default)]
pub struct Builds {
    /// The invalid indexes of the first scan. One that has turned up since is no old, dead one.
    first: Option<HashSet<Oid>>,
    witnesses: HashSet<(Oid, String)>,
}

impl Builds {
    /// The activities, and whether they can be believed: each index is new, or has been seen with the
    /// same transaction at work on it before this snapshot was taken.
    pub fn observe(&mut self, catalog: &Catalog) -> (Activities, bool) {
        let invalid = || {
            let is_plain = |index: &&Index| catalog.relation(index.oid).kind == RelationKind::Index;
            catalog.indexes.iter().filter(|index| !index.is_valid).filter(is_plain)
        };
        let first = self.first.get_or_insert_with(|| invalid().map(|index| index.oid).collect());
        let (workers, mut activities, mut is_sure) = (workers(catalog), Activities::new(), true);
        for index in invalid() {
            let on_table =
                workers.values().filter(|worker| worker.holds(index.table, LockMode::ShareUpdateExclusive));
            let is_confirmed = match on_table.filter_map(|worker| worker.observe(catalog, index)).next() {
                // With no evidence, a worker counts only for an index that is known not to be an old one.
                Some(Observation { witness: None, .. }) if first.contains(&index.oid) => false,
                Some(Observation { activity, witness }) => {
                    activities.insert(index.oid, activity);
                    witness.is_some_and(|witness| !self.witnesses.insert((index.oid, witness)))
                }
                None => {
                    activities.extend(by_replacement(catalog, index).map(|activity| (index.oid, activity)));
                    activities.get(&index.oid) != Some(&Activity::Finished)
                }
            };
            is_sure &= is_confirmed || !first.contains(&index.oid);
        }
        (activities, is_sure)
    }
}

//! Invalid indexes, with what is happening to each and the tables that it leaves unguarded.

use std::collections::BTreeMap;

use super::builds::{Activities, Activity, Suffix, reindex_suffix};
use super::keys::Keys;
use crate::catalog::{Catalog, Index, RelationKind};
use crate::host;
use crate::server::Oid;

/// The invalid indexes of a partition tree count as one, the topmost.
pub struct InvalidIndex<'a> {
    pub index: &'a Index,
    pub is_partitioned: bool,
    /// Those of the tree that have rows.
    pub leaves: Vec<Oid>,
    pub activity: Option<Activity>,
    /// A copy that REINDEX CONCURRENTLY left behind.
    pub is_leftover: bool,
    /// Whether a valid index can do all that this key could, for foreign keys and ON CONFLICT too.
    pub has_twin: bool,
    pub unguarded: Vec<Oid>,
}

pub fn find<'a>(keys: &Keys<'a>, activities: &Activities) -> Vec<InvalidIndex<'a>> {
    let catalog = keys.catalog;
    let invalid_parent = |index: &&Index| {
        let parent = catalog.indexes.get(*catalog.inheritance.parents(index.oid).first()?);
        parent.filter(|parent| !parent.is_valid)
    };
    let is_plain = |index: &Index| catalog.relation(index.oid).kind == RelationKind::Index;
    let mut trees: BTreeMap<Oid, Vec<Oid>> = BTreeMap::new();
    for index in catalog.indexes.iter().filter(|index| !index.is_valid) {
        let top = std::iter::successors(Some(index), invalid_parent).last().unwrap_or(index);
        trees.entry(top.oid).or_default().extend(is_plain(index).then_some(index.oid));
    }

    trees.retain(|top, _| activities.get(top) != Some(&Activity::Finished));
    let judge = |(top, leaves): (Oid, Vec<Oid>)| {
        host::check_for_interrupts();
        let (index, activity) = (&catalog.indexes[top], activities.get(&top).cloned());
        let is_leftover = is_plain(index) && is_leftover(catalog, index);
        let is_doubted = index.is_key() && !is_leftover && activity.is_none();
        let unguarded = if is_doubted { keys.unguarded(index) } else { Vec::new() };
        let has_twin = is_doubted && keys.has_twin(index);
        InvalidIndex {
            index,
            is_partitioned: !is_plain(index),
            leaves,
            activity,
            is_leftover,
            has_twin,
            unguarded,
        }
    };
    trees.into_iter().map(judge).collect()
}

/// A unique index may merely have such a name, so it counts only with its original beside it.
fn is_leftover(catalog: &Catalog, index: &Index) -> bool {
    let name = |index: &Index| catalog.relation(index.oid).name.plain();
    let Some((stem, suffix)) = reindex_suffix(&name(index)) else { return false };
    let is_original = |twin: &Index| {
        twin.is_unique
            && twin.columns == index.columns
            && name(twin).starts_with(&stem)
            && reindex_suffix(&name(twin)).is_none()
    };
    !index.is_unique
        || index.is_ready && suffix == Suffix::Old
        || catalog.indexes.on(index.table).any(is_original)
}

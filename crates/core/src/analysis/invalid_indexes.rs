//! Invalid indexes, with what is happening to each and the tables that it leaves unguarded.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::builds::{Activities, Activity, Suffix, reindex_suffix};
use super::inherited::MAX_PROMISES;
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
    /// Whether its table has too many invalid keys to look for a stand-in for each. The table then counts as unguarded.
    pub is_one_of_too_many: bool,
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
    let invalid_keys = trees.keys().map(|top| &catalog.indexes[*top]).filter(|index| index.is_key());
    let mut crowded = invalid_keys.counts_by(|index| index.table);
    crowded.retain(|table, count| *count > MAX_PROMISES && candidates(catalog, *table) > MAX_PROMISES);
    let judge = |(top, leaves): (Oid, Vec<Oid>)| {
        host::check_for_interrupts();
        let (index, activity) = (&catalog.indexes[top], activities.get(&top).cloned());
        let is_leftover = is_plain(index) && is_leftover(catalog, index);
        let is_doubted = index.is_key() && !is_leftover && activity.is_none();
        let is_one_of_too_many = is_doubted && crowded.contains_key(&index.table);
        let (unguarded, has_twin) = match is_doubted {
            _ if is_one_of_too_many => (vec![index.table], false),
            true => (keys.unguarded(index), keys.has_twin(index)),
            false => (Vec::new(), false),
        };
        InvalidIndex {
            index,
            is_partitioned: !is_plain(index),
            leaves,
            activity,
            is_leftover,
            has_twin,
            unguarded,
            is_one_of_too_many,
        }
    };
    trees.into_iter().map(judge).collect()
}

/// The partitions and valid keys that each of a table's invalid keys is compared with.
fn candidates(catalog: &Catalog, table: Oid) -> usize {
    let valid_keys = |table: Oid| catalog.indexes.on(table).filter(|it| it.is_key() && it.is_valid).count();
    catalog.partition_tree(table).into_iter().map(|table| 1 + valid_keys(table)).sum()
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

//! Tables in the same state, grouped so that a partition tree is one finding.

use std::collections::BTreeMap;

use crate::catalog::{Catalog, Relation};
use crate::server::Oid;

pub struct Family<'a> {
    /// The topmost table in that state.
    pub root: &'a Relation,
    /// Those below it, by name.
    pub partitions: Vec<&'a Relation>,
}

impl<'a> Family<'a> {
    pub fn tables(&self) -> impl Iterator<Item = &'a Relation> {
        std::iter::once(self.root).chain(self.partitions.iter().copied())
    }
}

pub fn of<'a>(
    catalog: &'a Catalog,
    tables: impl Iterator<Item = &'a Relation>,
) -> impl Iterator<Item = Family<'a>> {
    let tables: BTreeMap<Oid, &Relation> = tables.map(|table| (table.oid, table)).collect();
    let mut families: BTreeMap<Oid, Family> = BTreeMap::new();
    for &table in tables.values() {
        let root = catalog
            .partitioned_ancestors(table.oid)
            .filter_map(|oid| tables.get(&oid))
            .last()
            .unwrap_or(&table);
        let family = families.entry(root.oid).or_insert(Family { root, partitions: Vec::new() });
        family.partitions.extend((root.oid != table.oid).then_some(table));
    }
    families.into_values().map(|mut family| {
        family.partitions.sort_by_cached_key(|table| catalog.name(table.oid));
        family
    })
}

//! Rows that can be found by their oid or by their table.

use std::collections::BTreeMap;

use crate::server::Oid;

pub trait OnTable {
    fn oid(&self) -> Oid;
    fn table(&self) -> Oid;
}

/// Iterates in the order of oids, so that a scan gives the same answer however the rows arrived.
pub struct ByTable<Row> {
    rows: BTreeMap<Oid, Row>,
    by_table: BTreeMap<Oid, Vec<Oid>>,
}

impl<Row> Default for ByTable<Row> {
    fn default() -> Self {
        ByTable { rows: BTreeMap::new(), by_table: BTreeMap::new() }
    }
}

impl<Row: OnTable> ByTable<Row> {
    pub fn insert(&mut self, row: Row) {
        let oids = self.by_table.entry(row.table()).or_default();
        if let Err(place) = oids.binary_search(&row.oid()) {
            oids.insert(place, row.oid());
            self.rows.insert(row.oid(), row);
        }
    }

    pub fn get(&self, oid: Oid) -> Option<&Row> {
        self.rows.get(&oid)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Row> {
        self.rows.values()
    }

    pub fn on(&self, table: Oid) -> impl Iterator<Item = &Row> + Clone {
        self.by_table.get(&table).into_iter().flatten().map(|oid| &self.rows[oid])
    }

    pub fn tables(&self) -> impl Iterator<Item = Oid> {
        self.by_table.keys().copied()
    }

    pub fn has_table(&self, table: Oid) -> bool {
        self.by_table.contains_key(&table)
    }

    pub fn retain_tables(&mut self, keep: impl Fn(Oid) -> bool) {
        for (_, oids) in self.by_table.extract_if(.., |table, _| !keep(*table)) {
            oids.iter().for_each(|oid| drop(self.rows.remove(oid)));
        }
    }
}

impl<Row> std::ops::Index<Oid> for ByTable<Row> {
    type Output = Row;

    fn index(&self, oid: Oid) -> &Row {
        &self.rows[&oid]
    }
}

/// For a row with the fields `oid` and `table`.
macro_rules! on_table {
    ($row:ty) => {
        impl $crate::catalog::OnTable for $row {
            fn oid(&self) -> Oid {
                self.oid
            }

            fn table(&self) -> Oid {
                self.table
            }
        }
    };
}
pub(super) use on_table;

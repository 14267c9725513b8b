//! Rows that can be found by their oid or by their table.

use indexmap::IndexMap;

use crate::server::Oid;

/// It iterates in the order in which rows arrived, on which no finding may depend.
pub type ByOid<Row> = IndexMap<Oid, Row, foldhash::fast::RandomState>;

pub trait OnTable {
    fn oid(&self) -> Oid;
    fn table(&self) -> Oid;
}

pub struct ByTable<Row> {
    rows: ByOid<Row>,
    by_table: ByOid<Vec<Oid>>,
}

impl<Row> Default for ByTable<Row> {
    fn default() -> Self {
        ByTable { rows: ByOid::default(), by_table: ByOid::default() }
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

    /// In the order of their oids.
    pub fn on(&self, table: Oid) -> impl Iterator<Item = &Row> + Clone {
        self.by_table.get(&table).into_iter().flatten().map(|oid| &self.rows[oid])
    }

    pub fn count_on(&self, table: Oid) -> usize {
        self.by_table.get(&table).map_or(0, Vec::len)
    }

    pub fn tables(&self) -> impl Iterator<Item = Oid> {
        self.by_table.keys().copied()
    }

    pub fn has_table(&self, table: Oid) -> bool {
        self.by_table.contains_key(&table)
    }

    pub fn retain_tables(&mut self, keep: impl Fn(Oid) -> bool) {
        self.by_table.retain(|table, _| keep(*table));
        self.rows.retain(|_, row| self.by_table.contains_key(&row.table()));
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

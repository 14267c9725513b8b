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
    /// Places in `rows`, in the order of their oids.
    by_table: ByOid<Vec<usize>>,
}

impl<Row> Default for ByTable<Row> {
    fn default() -> Self {
        ByTable { rows: ByOid::default(), by_table: ByOid::default() }
    }
}

impl<Row: OnTable> ByTable<Row> {
    pub fn insert(&mut self, row: Row) {
        let places = self.by_table.entry(row.table()).or_default();
        if let Err(rank) = places.binary_search_by_key(&row.oid(), |place| self.rows[*place].oid()) {
            places.insert(rank, self.rows.insert_full(row.oid(), row).0);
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
        self.by_table.get(&table).into_iter().flatten().map(|place| &self.rows[*place])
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
        if !self.tables().all(&keep) {
            let rows = std::mem::take(self).rows.into_values();
            rows.filter(|row| keep(row.table())).for_each(|row| self.insert(row));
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

//! The queries that look for one promise's violations in one table.

use serde::Deserialize;

/// A column or expression that the search reports. Queries call them k0, k1 and so on.
#[derive(Clone, Deserialize)]
pub struct Column {
    pub label: String,
    pub expression: String,
}

/// Whom a query is written for.
#[derive(Clone, Copy, PartialEq)]
pub enum Reader {
    /// The extension, which turns index scans off, and needs no right to the rows' addresses.
    Tally,
    /// A user, under any settings. OFFSET 0 then keeps the planner from looking keys up in an index.
    User,
}

impl Reader {
    pub fn fence(self) -> &'static str {
        if self == Reader::User { " OFFSET 0" } else { "" }
    }
}

pub trait Search {
    fn columns(&self) -> Vec<&Column>;

    /// The stored expression trees that it evaluates.
    fn trees(&self) -> &str;

    /// The offending rows, with their keys, and for a user their `tableoid` and `ctid`.
    fn rows(&self, reader: Reader) -> String;

    /// The offending keys, each with the number of rows that it stands for as `weight`.
    fn offenders(&self) -> String {
        one_by_one(self.rows(Reader::Tally))
    }

    /// The query that the user is given.
    fn listing(&self) -> String {
        let quoted = |label: &str| label.replace('"', "\"\"");
        let columns = self.columns().into_iter().enumerate();
        let keys: String =
            columns.map(|(n, column)| format!(", k{n} AS \"{}\"", quoted(&column.label))).collect();
        format!(
            "SELECT tableoid::pg_catalog.regclass, ctid{keys}\nFROM ({}) offender",
            self.rows(Reader::User)
        )
    }

    /// The `tableoid` and `ctid` of the rows that have to go for the rest to keep the promise.
    fn surplus(&self) -> String {
        self.rows(Reader::User)
    }

    /// The query that counts and samples. It takes the labels as a JSON list, and the size of the sample.
    fn tally(&self) -> String {
        let entry = |n| {
            let value = format!(include_str!("sample_value.sql"), key = format!("k{n}"));
            format!(" || jsonb_build_object($1::jsonb ->> {n}, {value})")
        };
        let key = format!("'{{}}'::jsonb{}", (0..self.columns().len()).map(entry).collect::<String>());
        format!(include_str!("tally.sql"), offenders = self.offenders(), key = key)
    }
}

pub fn one_by_one(rows: String) -> String {
    format!("SELECT *, 1 AS weight FROM ({rows}) found")
}

/// Selects the keys from a table's rows that pass `condition`.
pub fn scan(columns: &[&Column], source: &str, condition: Option<&str>, reader: Reader) -> String {
    let address = (reader == Reader::User).then(|| "tableoid, ctid".to_owned());
    let keys = columns.iter().enumerate().map(|(n, column)| format!("{} AS k{n}", column.expression));
    let selected = address.into_iter().chain(keys).collect::<Vec<_>>().join(", ");
    let condition = condition.map(|condition| format!(" WHERE {condition}")).unwrap_or_default();
    format!("SELECT {selected} FROM {source}{condition}{}", reader.fence())
}

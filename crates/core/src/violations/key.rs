//! Rows that conflict under a unique index or an exclusion constraint.

use serde::Deserialize;

use super::search::{Column, Reader, Search, one_by_one, scan};
use crate::sql::array_literal;

#[derive(Deserialize)]
pub struct Key {
    #[serde(skip)]
    pub source: String,
    predicate: Option<String>,
    trees: String,
    nulls_conflict: bool,
    is_temporal: bool,
    columns: Vec<KeyColumn>,
    primary_keys: Vec<PrimaryKey>,
}

/// One list of columns, and those of the tables in hand whose primary key it is.
#[derive(Deserialize)]
struct PrimaryKey {
    columns: Vec<String>,
    tables: Vec<String>,
    /// Whether the index's own table is among them.
    is_own: bool,
}

#[derive(Deserialize)]
struct KeyColumn {
    #[serde(flatten)]
    column: Column,
    comparison: Comparison,
    /// The exclusion operator, or a unique index's "less than".
    operator: String,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Comparison {
    /// The type's default equality, which GROUP BY uses.
    Equal,
    /// The equality of another operator class: neither value sorts before the other.
    SortsEqual,
    /// `&&` on a built-in range type.
    Overlaps,
    Other,
}

impl Key {
    /// In the order of its trees. A plain column has no operator in it.
    pub fn expressions(&mut self) -> (&str, Vec<&mut String>) {
        let columns = self.columns.iter_mut().map(|key| &mut key.column.expression);
        (&self.trees, columns.chain(&mut self.predicate).collect())
    }

    fn keys(&self, comparison: Comparison) -> Vec<String> {
        let columns = self.columns.iter().enumerate().filter(|(_, column)| column.comparison == comparison);
        let key = |(n, column): (usize, &KeyColumn)| match comparison {
            Comparison::SortsEqual => format!("k{n} USING {}", column.operator),
            _ => format!("k{n}"),
        };
        columns.map(key).collect()
    }

    fn all_keys(&self) -> String {
        (0..self.columns.len()).map(|n| format!("k{n}")).collect::<Vec<_>>().join(", ")
    }

    /// The values that decide which of the conflicting rows stays: the table's primary key, and then that of its
    /// partitions or children. Where those differ, each row goes by that of its own table.
    fn primary_key(&self) -> Vec<Column> {
        let (own, below): (Vec<_>, Vec<_>) = self.primary_keys.iter().partition(|key| key.is_own);
        let values = |key: &&PrimaryKey| {
            if key.is_own || below.len() == 1 {
                return key.columns.clone();
            }
            let tables = format!("{}::pg_catalog.regclass[]::pg_catalog.oid[]", array_literal(&key.tables));
            let value =
                |name| format!("CASE WHEN tableoid OPERATOR(pg_catalog.=) ANY ({tables}) THEN {name} END");
            key.columns.iter().map(value).collect()
        };
        let expressions = own.iter().chain(&below).flat_map(values);
        expressions.map(|expression| Column { label: String::new(), expression }).collect()
    }

    fn candidates(&self, reader: Reader) -> String {
        // Opaque to the planner, which could otherwise take the rows from this very index.
        let predicate = self.predicate.as_ref().map(|predicate| format!("coalesce({predicate}, false)"));
        let primary_key = if reader == Reader::User { self.primary_key() } else { Vec::new() };
        let columns: Vec<&Column> = self.columns().into_iter().chain(&primary_key).collect();
        scan(&columns, &self.source, predicate.as_deref(), reader)
    }

    /// The order of conflicting rows, of which the first stays. An UPDATE moves a row, so its address only breaks ties.
    fn precedence(&self) -> Vec<String> {
        let primary_key = (0..self.primary_key().len()).map(|n| format!("k{}", self.columns.len() + n));
        primary_key.chain(["tableoid".into(), "ctid".into()]).collect()
    }

    /// The CASE keeps the test for NULL from being moved down, ahead of a partial index's predicate.
    fn unless_null(&self, conflict: &str) -> String {
        match self.nulls_conflict {
            true => conflict.into(),
            false => format!("CASE WHEN {conflict} THEN pg_catalog.num_nulls({}) = 0 END", self.all_keys()),
        }
    }

    fn marked(&self, conflict: &str, window: &str, reader: Reader) -> String {
        let candidates = self.candidates(reader);
        format!(
            "SELECT * FROM (SELECT *, {conflict} AS conflicts\n  FROM ({candidates}) candidate\n  \
             WINDOW w AS ({window})) marked WHERE conflicts"
        )
    }

    /// The window in which rows with the same key are peers, unless `then` orders them further.
    fn peers(&self, then: &[String]) -> String {
        let clause = |words: &str, keys: Vec<String>| match keys.is_empty() {
            true => String::new(),
            false => format!("{words} {} ", keys.join(", ")),
        };
        let order = self.keys(Comparison::SortsEqual).into_iter().chain(then.iter().cloned());
        clause("PARTITION BY", self.keys(Comparison::Equal)) + &clause("ORDER BY", order.collect())
    }

    fn duplicates(&self, reader: Reader) -> String {
        let window = format!("{}RANGE CURRENT ROW", self.peers(&[]));
        self.marked(&self.unless_null("pg_catalog.count(*) OVER w > 1"), &window, reader)
    }

    /// One sort instead of a join of all pairs. In the order of their starts, a range overlaps another
    /// exactly if it overlaps the next, or an earlier one has not ended when it starts.
    fn overlaps(&self, range: &str, reader: Reader) -> String {
        let partition =
            [self.keys(Comparison::Equal), vec![format!("pg_catalog.isempty({range})")]].concat().join(", ");
        let conflict = format!(
            include_str!("overlaps.sql"),
            range = range,
            keys = self.all_keys(),
            empty_conflicts = self.is_temporal
        );
        let window = format!(
            "PARTITION BY {partition} ORDER BY {range} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING"
        );
        self.marked(conflict.trim_end(), &window, reader)
    }

    /// Those rows `a` that conflict with a row `b` for which `condition` holds.
    fn pairs(&self, rows: &str, condition: &str) -> String {
        let columns = self.columns.iter().enumerate();
        let conflict: String =
            columns.map(|(n, column)| format!("a.k{n} {} b.k{n} AND ", column.operator)).collect();
        let empty = match self.is_temporal {
            true => format!(
                " UNION ALL SELECT * FROM ({rows}) a WHERE pg_catalog.isempty(k{})",
                self.columns.len() - 1
            ),
            false => String::new(),
        };
        format!(
            "SELECT * FROM ({rows}) a\n  WHERE EXISTS (SELECT FROM ({rows}) b\n    \
             WHERE {conflict}{condition}){empty}"
        )
    }
}

impl Search for Key {
    fn columns(&self) -> Vec<&Column> {
        self.columns.iter().map(|key| &key.column).collect()
    }

    fn trees(&self) -> &str {
        &self.trees
    }

    fn rows(&self, reader: Reader) -> String {
        match (self.keys(Comparison::Overlaps).as_slice(), self.keys(Comparison::Other).as_slice()) {
            ([], []) => self.duplicates(reader),
            ([range], []) => self.overlaps(range, reader),
            _ => self.pairs(&self.candidates(Reader::User), "(a.tableoid, a.ctid) <> (b.tableoid, b.ctid)"),
        }
    }

    fn surplus(&self) -> String {
        let rows = self.rows(Reader::User);
        if self.columns.iter().any(|key| matches!(key.comparison, Comparison::Overlaps | Comparison::Other)) {
            return format!(
                "WITH conflicting AS MATERIALIZED (\n  \
                 SELECT *, pg_catalog.row_number() OVER (ORDER BY {}) AS place FROM ({rows}) found)\n{}",
                self.precedence().join(", "),
                self.pairs("TABLE conflicting", "a.place > b.place")
            );
        }
        format!(
            "SELECT * FROM (SELECT tableoid, ctid, pg_catalog.rank() OVER ({}) > pg_catalog.rank() OVER ({}) AS is_later\n  \
             FROM ({rows}) duplicate) ranked WHERE is_later",
            self.peers(&self.precedence()),
            self.peers(&[]),
        )
    }

    fn offenders(&self) -> String {
        if self.keys(Comparison::Equal).len() < self.columns.len() {
            return one_by_one(self.rows(Reader::Tally));
        }
        let (keys, candidates) = (self.all_keys(), self.candidates(Reader::Tally));
        let condition = self.unless_null("count(*) > 1");
        // Without OFFSET 0 the planner drops columns from the GROUP BY on the word of a narrower unique index.
        format!(
            "SELECT {keys}, count(*) AS weight FROM ({candidates} OFFSET 0) candidate GROUP BY {keys} \
             HAVING {condition}"
        )
    }
}

//! The statements that mend a finding.

use crate::sql::do_block;

/// With no step, the repair is the user's decision.
#[derive(Clone, Default)]
pub struct Fix(String);

impl Fix {
    pub fn none() -> Fix {
        Fix::default()
    }

    /// One after the other.
    pub fn all(fixes: impl IntoIterator<Item = Fix>) -> Fix {
        fixes.into_iter().filter_map(Fix::into_text).collect()
    }

    /// An expression for the path on which a block deparses an object and creates it again. `IS DISTINCT FROM`,
    /// `NULLIF` and `CASE` cannot name their operator's schema, and would otherwise come back with another.
    pub fn operator_path(class: &str, object: &str) -> String {
        format!(include_str!("fixes/operator_path.sql"), class = class, object = object).trim_end().into()
    }

    /// Adds a statement, with its semicolon.
    pub fn then(mut self, statement: impl AsRef<str>) -> Fix {
        self.0.extend([if self.0.is_empty() { "" } else { "\n" }, statement.as_ref()]);
        self
    }

    /// Adds a PL/pgSQL block, for what takes deparsing: that locks the table, so the scan cannot do it.
    pub fn then_block(self, block: &str) -> Fix {
        self.then(do_block(block))
    }

    pub(super) fn into_text(self) -> Option<String> {
        Some(self.0).filter(|text| !text.is_empty())
    }
}

impl From<String> for Fix {
    fn from(statement: String) -> Fix {
        Fix(statement)
    }
}

impl FromIterator<String> for Fix {
    fn from_iter<Statements: IntoIterator<Item = String>>(statements: Statements) -> Fix {
        statements.into_iter().fold(Fix::none(), Fix::then)
    }
}

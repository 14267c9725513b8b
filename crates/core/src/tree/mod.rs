//! Stored node trees (`pg_node_tree`). Deparsing one would lock its table, so the scan reads the tree itself.

mod expression;
mod parse;
mod rule;
mod view;

pub use expression::{Expression, is_always_true};
pub use parse::{Unreadable, parse};
pub use rule::{RuleActions, Write};
pub use view::{Updatable, ViewQuery};

use crate::server::Oid;

/// Text keeps the escapes that the server wrote.
#[derive(Debug, PartialEq)]
pub enum Tree<'a> {
    Null,
    Token(&'a str),
    /// Also the several tokens of one field, as a constant's bytes are.
    List(Vec<Tree<'a>>),
    Node(&'a str, Vec<(&'a str, Tree<'a>)>),
}

impl<'a> Tree<'a> {
    pub fn is(&self, wanted: &str) -> bool {
        matches!(self, Tree::Node(tag, _) if *tag == wanted)
    }

    /// Null if there is no such field, so that a path through a tree of another shape simply ends.
    pub fn field(&self, name: &str) -> &Tree<'a> {
        let Tree::Node(_, fields) = self else { return &Tree::Null };
        fields.iter().find(|(field, _)| *field == name).map_or(&Tree::Null, |(_, value)| value)
    }

    pub fn items(&self) -> &[Tree<'a>] {
        if let Tree::List(items) = self { items } else { &[] }
    }

    pub fn token(&self) -> Option<&'a str> {
        if let Tree::Token(token) = self { Some(token) } else { None }
    }

    pub fn number<T: std::str::FromStr>(&self) -> Option<T> {
        self.token()?.parse().ok()
    }

    pub fn is_set(&self) -> bool {
        !matches!(self, Tree::Null | Tree::Token("false"))
    }

    /// This and all that is below it.
    pub fn walk(&self) -> impl Iterator<Item = &Tree<'a>> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let tree = pending.pop()?;
            match tree {
                Tree::List(items) => pending.extend(items),
                Tree::Node(_, fields) => pending.extend(fields.iter().map(|(_, value)| value)),
                Tree::Null | Tree::Token(_) => {}
            }
            Some(tree)
        })
    }

    /// Whether any expression in it yields or compares under this collation.
    pub fn uses_collation(&self, collation: Oid) -> bool {
        self.walk().any(|tree| match tree {
            Tree::Node(_, fields) => fields
                .iter()
                .any(|(name, value)| name.ends_with("collid") && value.number() == Some(collation)),
            _ => false,
        })
    }
}

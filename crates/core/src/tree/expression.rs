//! What can be said of a stored expression without running it.

use super::{Tree, parse};
use crate::sql::Ident;

/// An expression in a form that compares across partitions and children, whose column numbers differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression(String);

/// Where the expression stood in its statement, and how it was spelt there.
fn is_about_spelling(field: &str) -> bool {
    field.ends_with("location") || field.ends_with("format") || ["list_start", "list_end"].contains(&field)
}

impl Expression {
    pub fn new<'a>(tree: &Tree, column: &dyn Fn(i16) -> Option<&'a Ident>) -> Expression {
        let mut expression = Expression(String::new());
        expression.write(tree, column);
        expression
    }

    fn write<'a>(&mut self, tree: &Tree, column: &dyn Fn(i16) -> Option<&'a Ident>) {
        match tree {
            Tree::Null => self.0.push_str("<>"),
            Tree::Token(token) => self.0.push_str(token),
            Tree::List(items) => {
                self.0.push('(');
                items.iter().for_each(|item| self.write(item, column));
                self.0.push(')');
            }
            Tree::Node("VAR", _) => {
                let name = tree.field("varattno").number().and_then(column);
                self.0.extend(["{VAR ", name.map_or("*", Ident::quoted), "}"]);
            }
            Tree::Node(tag, fields) => {
                self.0.extend(["{", tag, " "]);
                for (_, value) in fields.iter().filter(|(name, _)| !is_about_spelling(name)) {
                    self.write(value, column);
                }
                self.0.push('}');
            }
        }
        self.0.push(' ');
    }
}

/// The bytes of a constant that is not NULL.
fn constant<'a>(tree: &'a Tree<'a>) -> Option<&'a [Tree<'a>]> {
    tree.is("CONST").then(|| tree.field("constvalue").items().get(1..))?
}

/// Whether a condition is `true`, or an integer that equals itself as in `1 = 1`.
pub fn is_always_true(condition: &str) -> bool {
    const INTEGERS_ARE_EQUAL: &str = "96";
    let Ok(tree) = parse(condition) else { return false };
    match tree.field("args").items() {
        [left, right] if tree.is("OPEXPR") && tree.field("opno").token() == Some(INTEGERS_ARE_EQUAL) => {
            constant(left).is_some() && constant(left) == constant(right)
        }
        _ => constant(&tree).is_some_and(|bytes| bytes.iter().any(|byte| byte.token() != Some("0"))),
    }
}

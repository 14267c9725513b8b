//! An index's stored expressions, in a form that can be compared.

use super::Tree;
use crate::sql::Ident;

/// An expression in a form that compares across partitions and children, whose column numbers differ.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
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

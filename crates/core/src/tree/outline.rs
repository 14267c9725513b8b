//! What a condition uses, and in what order, without the casts and aliases that differ between two copies of
//! it.

use itertools::Itertools;

use super::{STEPS_PER_NODE, Tree};
use crate::server::Oid;
use crate::sql::Ident;
use crate::steps;

/// The `=` of booleans, integers, text, names and uuids, whose oids never change.
pub(super) const EQUALS: &[Oid] = &[15, 91, 93, 94, 96, 98, 254, 260, 410, 416, 2972];

/// The fields that say what a node does.
const TELLING: &[&str] = &[
    "opno",
    "funcid",
    "aggfnoid",
    "op",
    "boolop",
    "useOr",
    "nulltesttype",
    "booltesttype",
    "subLinkType",
    "jointype",
    "relid",
    "constvalue",
    "fieldnum",
    "varno",
    "varattno",
    "varlevelsup",
];

/// Nodes that only relabel a value, or that depend on how a query was spelt.
const SILENT: &[&str] = &["RELABELTYPE", "ARRAYCOERCEEXPR", "CASETESTEXPR", "CONVERTROWTYPEEXPR", "ALIAS"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Outline(String);

impl Outline {
    /// `column` names those of the row that it is about, where partitions may number them differently.
    pub fn new<'a>(tree: &Tree, column: &dyn Fn(i16) -> Option<&'a Ident>) -> Outline {
        let mut outline = Outline(String::new());
        outline.write(tree, 0, column);
        outline
    }

    fn write<'a>(&mut self, tree: &Tree, depth: usize, column: &dyn Fn(i16) -> Option<&'a Ident>) {
        steps::spend(tree.token().map_or(STEPS_PER_NODE, str::len));
        match (tree, tree.row_column(depth).and_then(column)) {
            (_, Some(name)) => self.0.push_str(name.quoted()),
            (Tree::Null, _) => {}
            (Tree::Token(token), _) => self.0.extend([token, " "]),
            (Tree::List(items), _) => items.iter().for_each(|item| self.write(item, depth, column)),
            (Tree::Node("OPEXPR", _), _)
                if tree.field("opno").number().is_some_and(|it| EQUALS.contains(&it)) =>
            {
                let side = |side: &Tree| {
                    let mut outline = Outline(String::new());
                    outline.write(side, depth, column);
                    steps::spend(outline.0.len());
                    outline.0
                };
                self.0 += &format!("({})", tree.field("args").items().iter().map(side).sorted().format("="));
            }
            (Tree::Node(tag, fields), _) => {
                let is_telling = !SILENT.contains(tag);
                self.0.extend(["{", tag, " "].into_iter().filter(|_| is_telling));
                for (name, value) in fields {
                    if TELLING.contains(name)
                        || matches!(value.items().first().unwrap_or(value), Tree::Node(..) | Tree::List(_))
                    {
                        self.write(value, depth + usize::from(*tag == "QUERY"), column);
                    }
                }
                self.0.extend(is_telling.then_some('}'));
            }
        }
    }
}

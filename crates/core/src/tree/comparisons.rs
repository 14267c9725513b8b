//! The comparisons whose operator is not in the deparsed text: `IS DISTINCT FROM`, `NULLIF` and `CASE x WHEN`.

use super::Tree;
use crate::server::{FIRST_USER_OID, Oid};

/// Nodes that are deparsed in the order in which they are stored.
const IN_ORDER: &[&str] = &[
    "ARRAYEXPR",
    "BOOLEXPR",
    "CASEEXPR",
    "CASEWHEN",
    "COALESCEEXPR",
    "DISTINCTEXPR",
    "MINMAXEXPR",
    "NULLIFEXPR",
    "OPEXPR",
    "ROWEXPR",
    "SCALARARRAYOPEXPR",
];

#[derive(Default)]
pub struct Comparisons {
    /// In the order in which the comparisons end in the text.
    pub operators: Vec<Oid>,
    /// Whether the text may have them in another order, as where `a AT TIME ZONE b` stands for `timezone(b, a)`.
    pub is_order_unsure: bool,
    /// Whether rows are compared by operators of which only some are the system's. The text names just the first.
    pub has_mixed_rows: bool,
    /// Whether a column is of a type that another path could find other operators for.
    pub has_user_types: bool,
}

impl Comparisons {
    pub fn of(tree: &Tree) -> Comparisons {
        let mut found = Comparisons::default();
        found.add(tree);
        found
    }

    pub fn are_all_built_in(&self) -> bool {
        self.operators.iter().all(|operator| *operator < FIRST_USER_OID)
    }

    fn add(&mut self, tree: &Tree) {
        let Tree::Node(tag, fields) = tree else {
            return tree.items().iter().for_each(|item| self.add(item));
        };
        self.has_user_types |= tree.field("vartype").number() >= Some(FIRST_USER_OID);
        let start = self.operators.len();
        let mut branches = 0;
        for value in fields.iter().map(|(_, value)| value) {
            for branch in if value.items().is_empty() { std::slice::from_ref(value) } else { value.items() } {
                let before = self.operators.len();
                match branch.is("CASEWHEN") && tree.field("arg").is_set() {
                    true => self.add_arm(branch),
                    false => self.add(branch),
                }
                branches += usize::from(self.operators.len() > before);
            }
        }
        // Format 3 is that of a call written in SQL's own syntax.
        let is_in_order =
            IN_ORDER.contains(tag) || *tag == "FUNCEXPR" && tree.field("funcformat").token() != Some("3");
        let differ = || self.operators[start..].iter().any(|operator| *operator != self.operators[start]);
        self.is_order_unsure |= !is_in_order && branches > 1 && differ();

        let of_rows = || tree.field("opnos").items().iter().filter_map(Tree::number::<Oid>);
        self.has_mixed_rows |=
            of_rows().any(|it| it < FIRST_USER_OID) && of_rows().any(|it| it >= FIRST_USER_OID);
        if ["DISTINCTEXPR", "NULLIFEXPR"].contains(tag) {
            self.operators.extend(tree.field("opno").number::<Oid>());
        }
    }

    /// One `WHEN v THEN r` of a `CASE x`.
    fn add_arm(&mut self, arm: &Tree) {
        self.add(arm.field("expr"));
        self.operators.extend(arm.field("expr").field("opno").number::<Oid>());
        self.add(arm.field("result"));
    }
}

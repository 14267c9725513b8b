//! A column that is compared with itself, as when a bare name in a subquery means the inner table's column.

use super::{Asks, Outline, Tree};
use crate::server::Oid;

/// The operators of all such comparisons.
pub fn operators(tree: &Tree) -> impl Iterator<Item = Oid> {
    tree.walk().filter_map(operator)
}

/// A column as its range table entry, its number and how many queries up it is.
fn column(mut tree: &Tree) -> Option<[i32; 3]> {
    while tree.is("RELABELTYPE") {
        tree = tree.field("arg");
    }
    let number = |field: &str| tree.field(field).number().filter(|_| tree.is("VAR"));
    Some([number("varno")?, number("varattno")?, number("varlevelsup")?])
}

/// That of `a = a`, of `f(a) IS NOT DISTINCT FROM f(a)`, or of `a IN (SELECT a FROM t)` where `t` has no `a`.
fn operator(tree: &Tree) -> Option<Oid> {
    let test = match tree.field("args").items() {
        [negated] if tree.field("boolop").token() == Some("not") && negated.is("DISTINCTEXPR") => negated,
        _ if tree.field("subLinkType").token() == Some("2") => tree.field("testexpr"),
        _ if tree.is("OPEXPR") => tree,
        _ => return None,
    };
    let [left, right] = test.field("args").items() else { return None };
    let columns = |side: &Tree| side.walk().filter_map(column).collect::<Vec<_>>();
    let is_the_same = match tree.field("subselect").field("targetList").items().first() {
        Some(target) => {
            column(left).map(|[entry, number, up]| [entry, number, up + 1])? == column(target.field("expr"))?
        }
        None => {
            let used = columns(left);
            !used.is_empty()
                && used == columns(right)
                && Outline::new(left, &|_| None) == Outline::new(right, &|_| None)
        }
    };
    test.field("opno").number().filter(|_| is_the_same)
}

/// The conditions of a query's WHERE and ON clauses, as far as they are joined with AND.
fn filters<'a>(from: &'a Tree<'a>) -> Vec<&'a Tree<'a>> {
    let sides = [from.field("larg"), from.field("rarg")].into_iter().filter(|side| side.is_set());
    let below = from.field("fromlist").items().iter().chain(sides).flat_map(filters);
    from.field("quals").terms().into_iter().chain(below).collect()
}

/// Judges one condition of a policy.
pub struct Search<'a> {
    pub is_equality: &'a dyn Fn(Oid) -> bool,
    /// In a WITH CHECK, who wrote a row and where it goes are two tests, and neither makes up for the other.
    pub each_term_counts: bool,
}

impl Search<'_> {
    /// Whether a condition lets any row through because of one. `depth` counts the subqueries around it.
    pub fn decides(&self, tree: &Tree, depth: usize) -> bool {
        match tree.field("boolop").token() {
            Some("or") => tree.field("args").items().iter().any(|arm| self.decides(arm, depth)),
            Some("and") => self.decides_among(&tree.terms(), depth),
            _ if operator(tree).is_some_and(self.is_equality) => true,
            // Under NOT it stops too many rows, which nobody overlooks.
            Some(_) => false,
            None => self.has_lost_its_row(tree, depth),
        }
    }

    /// Whether it tests nothing but subqueries, one of which was meant to be about the row.
    fn has_lost_its_row(&self, tree: &Tree, depth: usize) -> bool {
        let parts = || tree.walk_while(|node| !node.is("QUERY"));
        let is_lost = |query: &Tree| {
            let mut columns = query.field("targetList").items().iter();
            self.decides_among(&filters(query.field("jointree")), depth + 1)
                || !query.field("rtable").is_set()
                    && columns.any(|it| self.decides(it.field("expr"), depth + 1))
        };
        !parts().any(|node| node.row_column(depth).is_some())
            && parts().any(|node| node.is("QUERY") && is_lost(node))
    }

    /// In `id = id AND owner = current_user` it is the second term that decides.
    fn decides_among(&self, terms: &[&Tree], depth: usize) -> bool {
        let (void, others): (Vec<&Tree>, Vec<&Tree>) =
            terms.iter().partition(|term| self.decides(term, depth));
        // A test of membership that has lost its row is not made up for by a term such as `NOT deleted`.
        let is_a_lookup = depth > 0 || void.iter().any(|term| term.relations().next().is_some());
        let ties_the_row = |term: &&Tree| {
            let may_ask = term.asks() != Asks::Nothing
                || term.calls().next().is_some()
                || term.relations().next().is_some();
            let joins = term
                .walk_with_depth(depth)
                .any(|(node, depth)| node.is("VAR") && node.row_column(depth).is_none());
            term.row_columns(depth).next().is_some() && (!is_a_lookup || may_ask || joins)
        };
        !void.is_empty()
            && (self.each_term_counts && depth == 0 && is_a_lookup || !others.iter().any(ties_the_row))
    }
}

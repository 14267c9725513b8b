//! A column that is compared with itself, as when a bare name in a subquery means the inner table's column.

use super::{Asks, Tree};
use crate::server::Oid;

/// The operators of all such comparisons.
pub fn operators(tree: &Tree) -> impl Iterator<Item = Oid> {
    tree.walk().filter_map(operator)
}

/// A column as its range table entry, its number and how many queries up it is.
fn column(mut tree: &Tree) -> Option<[i32; 3]> {
    while tree.is("RELABELTYPE") || tree.is("COERCEVIAIO") {
        tree = tree.field("arg");
    }
    let number = |field: &str| tree.field(field).number().filter(|_| tree.is("VAR"));
    Some([number("varno")?, number("varattno")?, number("varlevelsup")?])
}

/// That of `a = a`, of `a IS NOT DISTINCT FROM a`, or of `a IN (SELECT a FROM t)` where `t` has no `a`.
fn operator(tree: &Tree) -> Option<Oid> {
    let test = match tree.field("args").items() {
        [negated] if tree.field("boolop").token() == Some("not") && negated.is("DISTINCTEXPR") => negated,
        _ if tree.field("subLinkType").token() == Some("2") => tree.field("testexpr"),
        _ if tree.is("OPEXPR") => tree,
        _ => return None,
    };
    let [left, right] = test.field("args").items() else { return None };
    let left = column(left)?;
    let right = match tree.field("subselect").field("targetList").items().first() {
        Some(target) => column(target.field("expr")).map(|[entry, number, up]| [entry, number, up - 1])?,
        None => column(right)?,
    };
    test.field("opno").number().filter(|_| left == right)
}

/// The conditions of a query's WHERE and ON clauses, as far as they are joined with AND.
fn filters<'a>(from: &'a Tree<'a>) -> Vec<&'a Tree<'a>> {
    let sides = [from.field("larg"), from.field("rarg")].into_iter().filter(|side| side.is_set());
    let below = from.field("fromlist").items().iter().chain(sides).flat_map(filters);
    from.field("quals").terms().into_iter().chain(below).collect()
}

/// Whether a condition lets any row through because of one. `depth` counts the subqueries around it.
pub fn decides(tree: &Tree, depth: usize, is_equality: &dyn Fn(Oid) -> bool) -> bool {
    match tree.field("boolop").token() {
        Some("or") => tree.field("args").items().iter().any(|arm| decides(arm, depth, is_equality)),
        Some("and") => decides_among(&tree.terms(), depth, is_equality),
        _ if operator(tree).is_some_and(is_equality) => true,
        // EXISTS, IN or a scalar subquery that tests nothing of the row outside.
        _ if tree.is("SUBLINK") && tree.field("testexpr").row_columns(depth).next().is_none() => {
            decides_among(&filters(tree.field("subselect").field("jointree")), depth + 1, is_equality)
        }
        _ => false,
    }
}

/// In `id = id AND owner = current_user` it is the second term that decides.
fn decides_among(terms: &[&Tree], depth: usize, is_equality: &dyn Fn(Oid) -> bool) -> bool {
    let (void, others): (Vec<&Tree>, Vec<&Tree>) =
        terms.iter().partition(|term| decides(term, depth, is_equality));
    // A test of membership that has lost its row is not made up for by a term such as `NOT deleted`.
    let lost_a_lookup = depth == 0 && void.iter().any(|term| term.is("SUBLINK"));
    let may_ask = |term: &Tree| {
        term.asks() != Asks::Nothing || term.calls().next().is_some() || term.relations().next().is_some()
    };
    let ties_the_row =
        |term: &&Tree| term.row_columns(depth).next().is_some() && (!lost_a_lookup || may_ask(term));
    !void.is_empty() && !others.iter().any(ties_the_row)
}

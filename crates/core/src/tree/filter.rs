//! Which of a view's sources show their rows whoever asks.

use std::collections::BTreeSet;

use super::condition::is_always_true;
use super::{Asks, Tree, parse};
use crate::server::Oid;

/// What is known of a query, or of one item of its FROM clause.
#[derive(Clone, Default)]
pub struct Filter {
    /// The relations whose rows come out with no condition on who asks.
    pub unfiltered: BTreeSet<Oid>,
    /// Whether its rows or values depend on who asks.
    pub asks: bool,
}

/// What a query's tree cannot tell of the things that it uses.
pub struct Surroundings<'a> {
    pub function_asks: &'a dyn Fn(Oid) -> bool,
    /// None for what is no view.
    pub view: &'a dyn Fn(Oid) -> Option<&'a Filter>,
}

impl Filter {
    /// From `pg_rewrite.ev_action`. None if that cannot be read.
    pub fn read(action: &str, around: &Surroundings) -> Option<Filter> {
        let tree = parse(action).ok()?;
        Some(Reader { around, ctes: Vec::new() }.query(tree.items().first().filter(|it| it.is("QUERY"))?))
    }

    fn beside(mut self, other: Filter) -> Filter {
        self.unfiltered.extend(other.unfiltered);
        Filter { asks: self.asks || other.asks, ..self }
    }

    fn filtered() -> Filter {
        Filter { unfiltered: BTreeSet::new(), asks: true }
    }
}

struct Reader<'a, 'b> {
    around: &'a Surroundings<'b>,
    /// Those in sight, the innermost last.
    ctes: Vec<(&'a str, Filter)>,
}

impl<'a> Reader<'a, '_> {
    fn query(&mut self, query: &Tree<'a>) -> Filter {
        let outer_ctes = self.ctes.len();
        for cte in query.field("cteList").items() {
            let filter = self.query(cte.field("ctequery"));
            self.ctes.push((cte.field("ctename").token().unwrap_or_default(), filter));
        }
        let entries: Vec<Filter> = query.field("rtable").items().iter().map(|it| self.entry(it)).collect();
        let rows = match query.field("setOperations") {
            Tree::Null => self.from(query.field("jointree"), &entries),
            operation => self.from(operation, &entries),
        };
        let rows = self.under(query.field("havingQual"), rows, &entries);
        // A subquery among the columns runs for rows that have passed the filter, and is taken to be about them.
        let columns = self.expression(query.field("targetList"));
        self.ctes.truncate(outer_ctes);
        if rows.asks && rows.unfiltered.is_empty() { rows } else { rows.beside(columns) }
    }

    fn entry(&mut self, entry: &Tree<'a>) -> Filter {
        if let Some(relation) = entry.relation() {
            return match (self.around.view)(relation) {
                Some(view) if view.asks && view.unfiltered.is_empty() => Filter::filtered(),
                view => Filter { unfiltered: [relation].into(), asks: view.is_some_and(|view| view.asks) },
            };
        }
        match entry.field("ctename").token() {
            // A recursive reference adds no rows that the CTE's other arm has not read.
            Some(name) => {
                self.ctes.iter().rfind(|cte| cte.0 == name).map(|cte| cte.1.clone()).unwrap_or_default()
            }
            None => self.expression(entry),
        }
    }

    /// Any part of a tree, with its subqueries.
    fn expression(&mut self, tree: &Tree<'a>) -> Filter {
        let mut found = Filter::default();
        for node in tree.walk_while(|node| !node.is("QUERY")) {
            if node.is("QUERY") {
                found = found.beside(self.query(node));
            }
        }
        let asks = tree.asks() != Asks::Nothing || tree.calls().any(self.around.function_asks);
        Filter { asks: found.asks || asks, ..found }
    }

    /// A FROM list, a join, a set operation, or a reference to one entry.
    fn from(&mut self, item: &Tree<'a>, entries: &[Filter]) -> Filter {
        const INNER: Option<&str> = Some("0");
        const LEFT: Option<&str> = Some("1");
        const RIGHT: Option<&str> = Some("3");
        let condition = item.field("quals");
        if item.is("RANGETBLREF") {
            return entry_at(entries, item.field("rtindex")).cloned().unwrap_or_default();
        }
        if !item.field("larg").is_set() {
            let items = item.field("fromlist").items().iter();
            let rows = items.fold(Filter::default(), |all, item| all.beside(self.from(item, entries)));
            return self.under(condition, rows, entries);
        }
        let [left, right] = ["larg", "rarg"].map(|side| self.from(item.field(side), entries));
        // An outer join keeps every row of its outer side, whatever ON says.
        match item.field("jointype").token() {
            INNER => self.under(condition, left.beside(right), entries),
            LEFT => left.beside(self.under(condition, right, entries)),
            RIGHT => right.beside(self.under(condition, left, entries)),
            _ => left.beside(right),
        }
    }

    fn under(&mut self, condition: &Tree<'a>, rows: Filter, entries: &[Filter]) -> Filter {
        let is_of_an_entry_that_asks = |(node, depth): (&Tree, usize)| {
            node.field("varlevelsup").number() == Some(depth)
                && entry_at(entries, node.field("varno")).is_some_and(|entry| entry.asks)
        };
        let own = self.expression(condition);
        let asks = own.asks || condition.walk_with_depth(0).any(is_of_an_entry_that_asks);
        if asks && !is_always_true(condition) { Filter::filtered() } else { rows.beside(own) }
    }
}

fn entry_at<'a>(entries: &'a [Filter], position: &Tree) -> Option<&'a Filter> {
    entries.get(position.number::<usize>()?.checked_sub(1)?)
}

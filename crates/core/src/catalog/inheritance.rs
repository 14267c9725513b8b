//! `pg_inherits`: partitions and children, of tables and of indexes.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use crate::graph::{self, Edges};
use crate::server::{Oid, Query};

/// Several checks compare a table with each of its ancestors, which is linear work only while those are few.
pub const MAX_ANCESTORS: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub struct Link {
    pub parent: Oid,
    pub child: Oid,
    is_detaching: bool,
}

impl Link {
    pub fn query() -> Query {
        Query::new(include_str!("inheritance.sql"))
    }
}

/// A partition that is being detached no longer shows its rows through its parent, so it is no child here.
#[derive(Default)]
pub struct Inheritance {
    parents: HashMap<Oid, Vec<Oid>>,
    children: HashMap<Oid, Vec<Oid>>,
    detaching: HashSet<Link>,
    /// The children that have been taken from their parents, as they had over `MAX_ANCESTORS`.
    cut_off: HashSet<Oid>,
    /// The tables that were above any of those, and so have children that no check sees.
    pub above_cut_off: BTreeSet<Oid>,
    /// From each parent to the children that were taken from it.
    cut_links: Edges,
}

impl Inheritance {
    pub fn insert(&mut self, link: Link) {
        if link.is_detaching {
            self.detaching.insert(link);
        } else if !self.parents(link.child).contains(&link.parent) {
            self.parents.entry(link.child).or_default().push(link.parent);
            self.children.entry(link.parent).or_default().push(link.child);
        }
    }

    /// Takes from their parents those of these children that have too many ancestors.
    pub fn cut_off_beyond_the_limit(&mut self, children: HashSet<Oid>) {
        self.cut_off = children.into_iter().filter(|child| self.has_too_many_ancestors(*child)).collect();
        if !self.cut_off.is_empty() {
            self.above_cut_off =
                self.with_ancestors(self.cut_off.iter().flat_map(|child| self.parents(*child)).copied());
            let links = |child: Oid| self.parents(child).iter().map(move |parent| (*parent, child));
            self.cut_links = self.cut_off.iter().copied().flat_map(links).collect();
            self.parents.retain(|child, _| !self.cut_off.contains(child));
            self.children.values_mut().for_each(|all| all.retain(|child| !self.cut_off.contains(child)));
            self.children.retain(|_, children| !children.is_empty());
        }
    }

    /// Those that were cut off from any of these tables, at any distance.
    pub fn cut_off_below(&self, tables: impl IntoIterator<Item = Oid>) -> impl Iterator<Item = Oid> {
        let children = |table: Oid| self.children(table).iter().copied().chain(self.cut_links.from(table));
        graph::closure(tables, children).into_iter().filter(|table| self.cut_off.contains(table))
    }

    /// The walk stops at the limit, since the whole of it for each child is the work that the limit is against.
    fn has_too_many_ancestors(&self, child: Oid) -> bool {
        let mut visited = 0;
        let found = graph::closure([child], |table| {
            visited += 1;
            let most = if visited > MAX_ANCESTORS + 1 { 0 } else { MAX_ANCESTORS + 1 };
            self.parents(table).iter().copied().take(most)
        });
        found.len() > MAX_ANCESTORS + 1
    }

    pub fn parents(&self, child: Oid) -> &[Oid] {
        self.parents.get(&child).map_or(&[], Vec::as_slice)
    }

    pub fn children(&self, parent: Oid) -> &[Oid] {
        self.children.get(&parent).map_or(&[], Vec::as_slice)
    }

    pub fn has_relatives(&self, table: Oid) -> bool {
        self.parents.contains_key(&table) || self.children.contains_key(&table)
    }

    pub fn detaching(&self) -> impl Iterator<Item = &Link> {
        self.detaching.iter()
    }

    pub fn with_ancestors(&self, tables: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        closure(tables, |table| self.parents(table))
    }

    pub fn with_descendants(&self, tables: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        closure(tables, |table| self.children(table))
    }

    /// The tables that share rows with these: their children, and every parent of either, at any distance.
    pub fn with_relatives(&self, tables: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        self.with_ancestors(self.with_descendants(tables))
    }
}

fn closure<'a>(start: impl IntoIterator<Item = Oid>, next: impl Fn(Oid) -> &'a [Oid]) -> BTreeSet<Oid> {
    graph::closure(start, |oid| next(oid).iter().copied())
}

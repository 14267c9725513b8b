//! Walks over graphs of oids. None recurses, since a chain of views or roles can be of any length.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use crate::server::Oid;

/// The start, and all that can be reached from it.
pub fn closure<Next: IntoIterator<Item = Oid>>(
    start: impl IntoIterator<Item = Oid>,
    mut next: impl FnMut(Oid) -> Next,
) -> BTreeSet<Oid> {
    let (mut found, mut pending) = (HashSet::default(), Vec::from_iter(start));
    while let Some(oid) = pending.pop() {
        if found.insert(oid) {
            pending.extend(next(oid));
        }
    }
    found.into_iter().collect()
}

/// The nodes, each before those that it leads to. Those on or after a circle come last.
pub fn in_order<Next: IntoIterator<Item = Oid>>(
    nodes: &BTreeSet<Oid>,
    next: impl Fn(Oid) -> Next,
) -> Vec<Oid> {
    let (mut order, circular) = sort(nodes, next);
    order.extend(circular);
    order
}

/// The nodes on or after a circle.
pub fn circular<Next: IntoIterator<Item = Oid>>(
    nodes: &BTreeSet<Oid>,
    next: impl Fn(Oid) -> Next,
) -> BTreeSet<Oid> {
    sort(nodes, next).1
}

fn sort<Next: IntoIterator<Item = Oid>>(
    nodes: &BTreeSet<Oid>,
    next: impl Fn(Oid) -> Next,
) -> (Vec<Oid>, BTreeSet<Oid>) {
    let mut waiting: HashMap<Oid, usize> = HashMap::default();
    nodes.iter().flat_map(|node| next(*node)).for_each(|target| *waiting.entry(target).or_default() += 1);
    let mut order: Vec<Oid> = nodes.iter().copied().filter(|node| !waiting.contains_key(node)).collect();
    let mut done = 0;
    while let Some(&node) = order.get(done) {
        done += 1;
        for target in next(node) {
            let count = waiting.entry(target).or_default();
            *count -= 1;
            order.extend((*count == 0 && nodes.contains(&target)).then_some(target));
        }
    }
    let is_left = |node: &Oid| waiting.get(node).is_some_and(|count| *count > 0);
    (order, nodes.iter().copied().filter(is_left).collect())
}

/// Edges, to be looked up by where they start.
#[derive(Default)]
pub struct Edges(HashMap<Oid, Vec<Oid>>);

impl Edges {
    pub fn from(&self, node: Oid) -> impl Iterator<Item = Oid> + Clone {
        self.0.get(&node).into_iter().flatten().copied()
    }

    pub fn starts(&self) -> BTreeSet<Oid> {
        self.0.keys().copied().collect()
    }

    pub fn add(&mut self, from: Oid, to: Oid) {
        self.0.entry(from).or_default().push(to);
    }
}

impl FromIterator<(Oid, Oid)> for Edges {
    fn from_iter<Pairs: IntoIterator<Item = (Oid, Oid)>>(pairs: Pairs) -> Edges {
        let mut edges = Edges::default();
        pairs.into_iter().for_each(|(from, to)| edges.add(from, to));
        edges
    }
}

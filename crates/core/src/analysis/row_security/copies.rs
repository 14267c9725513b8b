//! The protected tables of which a materialized view stores rows, through plain views and functions.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexSet;
use itertools::Itertools;
use roaring::RoaringBitmap;

use super::RowSecurity;
use super::views::View;
use crate::catalog::Privilege;
use crate::graph;
use crate::server::Oid;

/// Whose policies are applied to a table during a refresh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reader {
    Refresher,
    ViewOwner(Oid),
    FunctionOwner(Oid),
}

/// Each view is visited once, and holds places in one list of reads.
#[derive(Default)]
pub struct Copies {
    reads: IndexSet<(Oid, Reader)>,
    by_view: HashMap<Oid, RoaringBitmap>,
    by_function: HashMap<Oid, RoaringBitmap>,
}

impl Copies {
    pub fn new(model: &RowSecurity) -> Copies {
        let (mut copies, below) = (Copies::default(), model.copied());
        for view in model.views.iter().rev().filter(|view| below.contains(&view.relation.oid)) {
            model.interrupts.check();
            let reads = copies.of_view(model, view);
            copies.by_view.insert(view.relation.oid, reads);
        }
        copies
    }

    pub fn reads(&self, view: Oid) -> impl Iterator<Item = (Oid, Reader)> {
        self.by_view.get(&view).into_iter().flatten().map(|place| self.reads[place as usize])
    }

    fn place(&mut self, table: Oid, reader: Reader) -> u32 {
        self.reads.insert_full((table, reader)).0 as u32
    }

    fn of_view(&mut self, model: &RowSecurity, view: &View) -> RoaringBitmap {
        let is_as_caller = view.is_materialized() || view.relation.is_security_invoker();
        let reader = if is_as_caller { Reader::Refresher } else { Reader::ViewOwner(view.relation.owner) };
        let mut reads = RoaringBitmap::new();
        for &source in &view.sources {
            if model.catalog.is_protected(source) {
                reads.insert(self.place(source, reader));
            } else if model.views.get(source).is_some_and(|below| !below.is_materialized()) {
                reads |= self.by_view.get(&source).unwrap_or(&RoaringBitmap::new());
            }
        }
        for function in model.catalog.calls_of(view.relation.oid) {
            if !self.by_function.contains_key(&function) {
                let found = self.of_function(model, function);
                self.by_function.insert(function, found);
            }
            reads |= &self.by_function[&function];
        }
        reads
    }

    fn of_function(&mut self, model: &RowSecurity, function: Oid) -> RoaringBitmap {
        let functions = &model.functions;
        let all =
            functions.with_callees([function]).into_iter().filter_map(|it| model.catalog.functions.get(&it));
        let as_definers = all.filter(|it| it.is_definer).map(|definer| {
            let mut bodies = functions.as_the_caller(functions.uses(definer.oid).calls.clone());
            bodies.insert(definer.oid);
            (Reader::FunctionOwner(definer.owner), bodies)
        });
        let mut reads = RoaringBitmap::new();
        for (reader, bodies) in as_definers.chain([(Reader::Refresher, functions.as_the_caller([function]))])
        {
            for (table, command) in bodies.into_iter().flat_map(|it| functions.uses(it).relations.clone()) {
                if command == Privilege::Select && model.catalog.is_protected(table) {
                    reads.insert(self.place(table, reader));
                }
            }
        }
        reads
    }
}

impl RowSecurity<'_> {
    /// The materialized views, and all that they read.
    pub(super) fn copied(&self) -> BTreeSet<Oid> {
        let materialized = self.views.iter().filter(|view| view.is_materialized());
        graph::closure(materialized.map(|view| view.relation.oid), |oid| {
            self.views.get(oid).into_iter().flat_map(|view| view.sources.iter().copied()).collect_vec()
        })
    }
}

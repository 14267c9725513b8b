//! The protected tables of which a materialized view stores rows, through plain views and functions.

use std::collections::BTreeSet;

use foldhash::HashMap;
use indexmap::IndexSet;
use roaring::RoaringBitmap;

use super::RowSecurity;
use super::views::{Use, View};
use crate::graph;
use crate::host;
use crate::server::Oid;

/// One table that a refresh reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Read {
    pub table: Oid,
    /// The role whose policies apply. None for the one that refreshes.
    pub reader: Option<Oid>,
    /// Whether a plain view on the way makes it, and so answers for what that role gets.
    pub is_by_a_plain_view: bool,
}

/// Each view is visited once, and holds places in one list of reads.
#[derive(Default)]
pub struct Copies {
    reads: IndexSet<Read>,
    by_view: HashMap<Oid, RoaringBitmap>,
}

impl Copies {
    pub fn new(model: &RowSecurity) -> Copies {
        let (mut copies, below) = (Copies::default(), model.copied());
        for view in model.views.iter().rev().filter(|view| below.contains(&view.relation.oid)) {
            host::check_for_interrupts();
            let reads = copies.of_view(model, view);
            copies.by_view.insert(view.relation.oid, reads);
        }
        copies
    }

    pub fn reads(&self, view: Oid) -> impl Iterator<Item = Read> {
        self.by_view.get(&view).into_iter().flatten().map(|place| self.reads[place as usize])
    }

    fn of_view(&mut self, model: &RowSecurity, view: &View) -> RoaringBitmap {
        let mut reads = RoaringBitmap::new();
        for step in view.steps(Use::Stored) {
            if model.catalog.is_protected(step.source) {
                let is_by_a_plain_view = !view.is_materialized() && step.reader.is_some();
                let read = Read { table: step.source, reader: step.reader, is_by_a_plain_view };
                reads.insert(self.reads.insert_full(read).0 as u32);
            } else if model.views.get(step.source).is_some_and(|below| !below.is_materialized()) {
                reads |= self.by_view.get(&step.source).unwrap_or(&RoaringBitmap::new());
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
            self.views.get(oid).into_iter().flat_map(|view| view.steps(Use::Stored)).map(|step| step.source)
        })
    }
}

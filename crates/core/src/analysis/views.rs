//! The views around protected tables: what each reads, and what it lets pass.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::catalog::{Catalog, Privilege, Relation, RelationKind, Rule};
use crate::graph;
use crate::server::Oid;
use crate::tree::ViewQuery;

pub struct View<'a> {
    pub relation: &'a Relation,
    /// What its query reads, among the protected tables, their relatives and the views over them.
    pub sources: Vec<Oid>,
    catalog: &'a Catalog,
    query: OnceCell<Option<ViewQuery>>,
}

/// The views over these tables, at any distance, each before those that it reads.
pub fn over(catalog: &Catalog, tables: BTreeSet<Oid>) -> Vec<View<'_>> {
    let relations = catalog.with_dependents(tables);
    let is_view =
        |relation: &&Relation| matches!(relation.kind, RelationKind::View | RelationKind::MaterializedView);
    let views = relations.iter().filter_map(|oid| catalog.relations.get(oid)).filter(is_view);
    let views = views.filter(|view| !view.is_temporary());
    let mut views: HashMap<Oid, View> =
        views.map(|view| (view.oid, View::new(catalog, view, &relations))).collect();
    let order =
        graph::in_order(&views.keys().copied().collect(), |view| views[&view].sources.iter().copied());
    order.iter().filter_map(|view| views.remove(view)).collect()
}

impl<'a> View<'a> {
    fn new(catalog: &'a Catalog, relation: &'a Relation, of_interest: &BTreeSet<Oid>) -> View<'a> {
        let mut view = View { relation, sources: Vec::new(), catalog, query: OnceCell::new() };
        let sources = view.rules_for(Privilege::Select).flat_map(|rule| catalog.sources(rule));
        view.sources = sources
            .filter(|source| of_interest.contains(&source.relation))
            .filter(|source| {
                source.uses_columns || view.query().is_none_or(|query| query.reads.contains(&source.relation))
            })
            .map(|source| source.relation)
            .collect();
        view
    }

    /// None if it cannot be read. Each caller then takes the answer under which more gets through.
    fn query(&self) -> Option<&ViewQuery> {
        self.query.get_or_init(|| ViewQuery::read(self.catalog.view_trees.get(&self.relation.oid)?)).as_ref()
    }

    pub fn is_materialized(&self) -> bool {
        self.relation.kind == RelationKind::MaterializedView
    }

    pub fn rules_for(&self, command: Privilege) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.catalog.rules.on(self.relation.oid).filter(move |rule| rule.command() == command)
    }

    /// Whether a command on the view reaches one of its sources.
    pub fn passes(&self, command: Privilege, source: Oid) -> bool {
        let is_rewritten = |query: &ViewQuery| {
            let updatable = query.updatable.as_ref();
            updatable
                .is_some_and(|to| to.base == source && (to.has_plain_column || command == Privilege::Delete))
        };
        // A SELECT passes by the view's own rule.
        self.rules_for(command).next().is_some()
            || !self.is_materialized() && self.query().is_none_or(is_rewritten)
    }

    /// Whether the view's own filter, or its emptiness, stands between a command and the rows.
    pub fn screens(&self, command: Privilege) -> bool {
        let view = self.relation;
        let is_filtered = || match command {
            Privilege::Select => true,
            // A rule need not pass the filter at all, and a filter does not look at new rows.
            _ if self.rules_for(command).next().is_some() => false,
            _ => command == Privilege::Delete || view.has_check_option(),
        };
        !view.is_populated
            || view.is_security_barrier()
                && is_filtered()
                && self.query().is_some_and(|query| query.has_filter)
    }
}

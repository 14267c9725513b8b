//! The views around protected tables, and what a command on each becomes further down.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;

use crate::catalog::{Catalog, Privilege, Relation, RelationKind, Rule};
use crate::graph;
use crate::server::Oid;
use crate::tree::{RuleActions, ViewQuery, Write};

/// What is done with a relation.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Use {
    Select,
    Insert,
    Update,
    Delete,
    /// Reading what a materialized view further up has stored.
    Stored,
}

impl Use {
    pub const ALL: [Use; 5] = [Use::Select, Use::Insert, Use::Update, Use::Delete, Use::Stored];
    const WRITES: [Use; 3] = [Use::Insert, Use::Update, Use::Delete];

    pub fn command(self) -> Privilege {
        match self {
            Use::Select | Use::Stored => Privilege::Select,
            Use::Insert => Privilege::Insert,
            Use::Update => Privilege::Update,
            Use::Delete => Privilege::Delete,
        }
    }
}

impl From<Write> for Use {
    fn from(write: Write) -> Use {
        match write {
            Write::Insert => Use::Insert,
            Write::Update => Use::Update,
            Write::Delete => Use::Delete,
        }
    }
}

/// One use of a view leading to one use of a relation below it.
#[derive(Clone, Copy)]
pub struct Step {
    pub source: Oid,
    pub becomes: Use,
    /// If not, the privileges and policies are those of whoever asks.
    pub is_as_owner: bool,
    pub screen: Screen,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    None,
    /// The view's own filter, or its emptiness, stands between the command and the rows.
    Raised,
    /// A rule need not pass any filter or CHECK OPTION further up.
    Removed,
}

pub struct View<'a> {
    pub relation: &'a Relation,
    /// What its query reads, among the protected tables, their relatives and the views over them.
    pub sources: Vec<Oid>,
    catalog: &'a Catalog,
    query: OnceCell<Option<ViewQuery>>,
}

/// The views over these tables, at any distance, each before those that it depends on.
pub fn over(catalog: &Catalog, tables: BTreeSet<Oid>) -> Vec<View<'_>> {
    let relations = catalog.with_dependents(tables);
    let is_view =
        |relation: &&Relation| matches!(relation.kind, RelationKind::View | RelationKind::MaterializedView);
    let views = relations.iter().filter_map(|oid| catalog.relations.get(oid)).filter(is_view);
    let views = views.filter(|view| !view.is_temporary());
    let mut views: HashMap<Oid, View> =
        views.map(|view| (view.oid, View::new(catalog, view, &relations))).collect();
    let below = |view: Oid| catalog.sources_of(view).map(|source| source.relation);
    let order = graph::in_order(&views.keys().copied().collect(), below);
    order.iter().filter_map(|view| views.remove(view)).collect()
}

impl<'a> View<'a> {
    fn new(catalog: &'a Catalog, relation: &'a Relation, of_interest: &BTreeSet<Oid>) -> View<'a> {
        let mut view = View { relation, sources: Vec::new(), catalog, query: OnceCell::new() };
        let sources = view.rules_for(Use::Select).flat_map(|rule| catalog.sources(rule));
        view.sources = sources
            .filter(|source| of_interest.contains(&source.relation))
            .filter(|source| {
                source.uses_columns || view.query().is_none_or(|query| query.reads.contains(&source.relation))
            })
            .map(|source| source.relation)
            .collect();
        view
    }

    fn rules_for(&self, usage: Use) -> impl Iterator<Item = &'a Rule> + use<'a> {
        self.catalog.rules.on(self.relation.oid).filter(move |rule| rule.command() == usage.command())
    }

    /// None if it cannot be read. Each caller then takes the answer under which more gets through.
    fn query(&self) -> Option<&ViewQuery> {
        let read = || ViewQuery::read(self.catalog.rule_trees.get(&self.rules_for(Use::Select).next()?.oid)?);
        self.query.get_or_init(read).as_ref()
    }

    pub fn is_materialized(&self) -> bool {
        self.relation.kind == RelationKind::MaterializedView
    }

    pub fn steps(&self, usage: Use) -> Vec<Step> {
        let mut steps = Vec::new();
        match usage {
            Use::Select | Use::Stored => {
                let becomes = if self.is_materialized() { Use::Stored } else { usage };
                steps.extend(self.sources.iter().map(|source| self.step(*source, becomes)));
            }
            _ if self.is_materialized() => {}
            _ => {
                self.rules_for(usage).for_each(|rule| self.add_rule_steps(rule, &mut steps));
                if !self.rules_for(usage).any(|rule| rule.replaces_the_command) {
                    let bases = self.sources.iter().filter(|source| self.is_written_through(usage, **source));
                    steps.extend(bases.map(|base| self.step(*base, usage)));
                }
            }
        }
        steps
    }

    /// A step through the view's own query.
    pub fn step(&self, source: Oid, becomes: Use) -> Step {
        let view = self.relation;
        // A filter does not look at new rows.
        let is_covered = !matches!(becomes, Use::Insert | Use::Update) || view.has_check_option();
        let screens = !view.is_populated
            || view.is_security_barrier() && is_covered && self.query().is_some_and(|query| query.has_filter);
        let screen = if screens { Screen::Raised } else { Screen::None };
        Step { source, becomes, is_as_owner: !view.is_security_invoker(), screen }
    }

    fn is_written_through(&self, usage: Use, source: Oid) -> bool {
        self.query().is_none_or(|query| {
            let updatable = query.updatable.as_ref();
            updatable.is_some_and(|to| to.base == source && (to.has_plain_column || usage == Use::Delete))
        })
    }

    /// A rule runs as the view's owner even under `security_invoker`.
    fn add_rule_steps(&self, rule: &Rule, steps: &mut Vec<Step>) {
        let actions = self.catalog.rule_trees.get(&rule.oid).and_then(|tree| RuleActions::read(tree));
        for source in self.catalog.sources(rule).map(|source| source.relation) {
            let uses: Vec<Use> = match &actions {
                Some(actions) => {
                    let writes = actions.writes.iter().filter(|(_, target)| *target == source);
                    let writes = writes.map(|(write, _)| Use::from(*write));
                    writes.chain(actions.reads.contains(&source).then_some(Use::Select)).collect()
                }
                None => [Use::Select].into_iter().chain(Use::WRITES).collect(),
            };
            steps.extend(uses.into_iter().map(|becomes| Step {
                source,
                becomes,
                is_as_owner: true,
                screen: Screen::Removed,
            }));
        }
        // Its OLD rows come from the view's query.
        if rule.command() != Privilege::Insert && actions.is_none_or(|actions| !actions.does_nothing) {
            steps.extend(self.sources.iter().map(|source| self.step(*source, Use::Select)));
        }
    }
}

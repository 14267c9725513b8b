//! The views around protected tables, and what a command on each becomes further down.
//!
//! A table with rules counts as a view that has no query.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use foldhash::HashMap;
use itertools::Itertools;

use super::functions::Functions;
use crate::catalog::{ByOid, Catalog, Policy, Privilege, Relation, RelationKind, Rule, Trigger};
use crate::graph;
use crate::host;
use crate::server::Oid;
use crate::tree::{Asks, Filter, RuleActions, Surroundings, ViewQuery, Write};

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
    /// The role whose privileges and policies apply. None for whoever asks.
    pub reader: Option<Oid>,
    pub screen: Screen,
    pub reaches_children: bool,
}

/// What the schema puts between a command and the rows, in place of the policies.
#[derive(Clone, Copy, PartialEq)]
pub enum Screen {
    None,
    /// The view filters by who asks, is declared open, or is empty.
    Raised,
    /// A rule or trigger need not pass any filter or CHECK OPTION further up.
    Removed,
}

pub struct View<'a> {
    pub relation: &'a Relation,
    /// What its query reads, among the relations around row security.
    pub sources: Vec<Oid>,
    /// Those of them that a `security_barrier` view filters by who asks.
    filtered: Vec<Oid>,
    /// Those of them that it filters with a condition of its own, and not only by that of a view below.
    filtered_here: Vec<Oid>,
    /// What the functions that it calls read, and as whom. That matters only for a copy of its rows.
    function_reads: Vec<(Oid, Option<Oid>)>,
    /// What the SECURITY DEFINER functions of its INSTEAD OF triggers write, for each command.
    trigger_steps: Vec<(Use, Step)>,
    catalog: &'a Catalog,
    query: OnceCell<Option<ViewQuery>>,
}

/// Each comes before those that it depends on.
pub struct Views<'a>(ByOid<View<'a>>);

impl<'a> Views<'a> {
    pub fn new(catalog: &'a Catalog, functions: &Functions, around: &BTreeSet<Oid>) -> Self {
        let oids: BTreeSet<Oid> =
            around.iter().copied().filter(|oid| catalog.rules.has_table(*oid)).collect();
        let filters = filters(catalog, functions, &oids);
        let has_copies = oids.iter().any(|oid| catalog.relation(*oid).kind == RelationKind::MaterializedView);
        let callers = oids.iter().filter(|oid| has_copies && catalog.relation(**oid).kind.is_view());
        let mut reads: HashMap<Oid, _> =
            callers.map(|oid| (*oid, functions.reads(&catalog.calls_of(*oid).collect_vec()))).collect();
        let through_functions = |oid: Oid| reads.get(&oid).into_iter().flatten().map(|(source, _)| *source);
        let order = graph::in_order(&oids, |oid| catalog.sources_of(oid).chain(through_functions(oid)));
        let view = |oid: Oid| {
            host::check_for_interrupts();
            let view = View::new(catalog, functions, catalog.relation(oid), around, &filters);
            (oid, View { function_reads: reads.remove(&oid).unwrap_or_default(), ..view })
        };
        Views(order.into_iter().map(view).collect())
    }

    pub fn get(&self, oid: Oid) -> Option<&View<'a>> {
        self.0.get(&oid)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &View<'a>> {
        self.0.values()
    }

    pub fn place(&self, oid: Oid) -> Option<usize> {
        self.0.get_index_of(&oid)
    }

    pub fn at(&self, place: usize) -> &View<'a> {
        &self.0[place]
    }
}

fn query_text(catalog: &Catalog, view: Oid) -> Option<&str> {
    let rule = catalog.rules.on(view).find(|rule| rule.command() == Privilege::Select)?;
    catalog.rule_trees.get(&rule.oid).map(String::as_str)
}

/// Those of the `security_barrier` views, and of the plain views below them.
fn filters(catalog: &Catalog, functions: &Functions, views: &BTreeSet<Oid>) -> HashMap<Oid, Filter> {
    let barriers = views.iter().copied().filter(|view| catalog.relation(*view).is_security_barrier());
    let mut filters: HashMap<Oid, Filter> = HashMap::default();
    for oid in
        graph::in_order(&catalog.with_sources(barriers), |view| catalog.sources_of(view)).into_iter().rev()
    {
        let Some(view) = catalog.relations.get(&oid).filter(|it| it.kind == RelationKind::View) else {
            continue;
        };
        // The first answer takes a pass over many bodies, which is not this view's work.
        catalog.calls_of(oid).take(1).for_each(|function| _ = functions.asks(function));
        let around = Surroundings {
            function_asks: &|function| functions.asks(function) != Asks::Nothing,
            view: &|source| filters.get(&source),
        };
        // The policies of a table are such a filter too.
        let is_under_policies =
            view.is_security_invoker() && catalog.sources_of(oid).any(|it| catalog.is_protected(it));
        let filter = query_text(catalog, oid).and_then(|text| Filter::read(text, &around));
        filters.extend(filter.map(|it| {
            (oid, if is_under_policies && !view.is_security_barrier() { Filter::filtered() } else { it })
        }));
    }
    filters
}

impl<'a> View<'a> {
    fn new(
        catalog: &'a Catalog,
        functions: &Functions,
        relation: &'a Relation,
        around: &BTreeSet<Oid>,
        filters: &HashMap<Oid, Filter>,
    ) -> View<'a> {
        let (sources, filtered, filtered_here, function_reads, trigger_steps) = Default::default();
        let mut view = View {
            relation,
            sources,
            filtered,
            filtered_here,
            function_reads,
            trigger_steps,
            catalog,
            query: OnceCell::new(),
        };
        if let Some(rule) = view.rules_for(Use::Select).next() {
            let is_read = |source: &Oid| {
                (!catalog.may_merely_mention(rule) || view.query().is_none_or(|it| it.reads.contains(source)))
                    && (view.reaches_children(*source) || !catalog.is_partitioned(*source))
            };
            view.sources = catalog.sources(rule).filter(|it| around.contains(it)).filter(is_read).collect();
        }
        if let Some(filter) = filters.get(&relation.oid).filter(|_| relation.is_security_barrier()) {
            view.filtered =
                view.sources.iter().copied().filter(|it| !filter.unfiltered.contains(it)).collect();
            view.filtered_here = view
                .filtered
                .iter()
                .copied()
                .filter(|it| !filters.get(it).is_some_and(Filter::is_filtered))
                .collect();
        }
        for usage in Use::WRITES.into_iter().filter(|_| catalog.triggers.has_table(relation.oid)) {
            let steps =
                view.triggers_for(usage).flat_map(|trigger| view.steps_of_trigger(functions, trigger));
            let steps = steps.map(|step| (usage, step)).collect_vec();
            view.trigger_steps.extend(steps);
        }
        view
    }

    fn rules_for(&self, usage: Use) -> impl Iterator<Item = &'a Rule> + use<'a> {
        let rules = self.catalog.rules.on(self.relation.oid);
        rules.filter(move |rule| rule.command() == usage.command() && !rule.firing.is_idle())
    }

    fn triggers_for(&self, usage: Use) -> impl Iterator<Item = &'a Trigger> + use<'a> {
        self.catalog.triggers.on(self.relation.oid).filter(move |trigger| trigger.replaces(usage.command()))
    }

    /// None if it cannot be read. Each caller then takes the answer under which more gets through.
    fn query(&self) -> Option<&ViewQuery> {
        self.query.get_or_init(|| ViewQuery::read(query_text(self.catalog, self.relation.oid)?)).as_ref()
    }

    fn reaches_children(&self, source: Oid) -> bool {
        self.catalog.inheritance.children(source).is_empty()
            || self.query().is_none_or(|query| query.reads_with_children.contains(&source))
    }

    pub fn is_materialized(&self) -> bool {
        self.relation.kind == RelationKind::MaterializedView
    }

    /// Whether every step is that of its own query, so that `security_invoker` decides as whom it is taken.
    pub fn is_plain(&self) -> bool {
        self.relation.kind == RelationKind::View
            && self.catalog.rules.count_on(self.relation.oid) == 1
            && self.trigger_steps.is_empty()
    }

    /// Whether a rule runs in place of this command.
    pub fn replaces(&self, usage: Use) -> bool {
        Use::WRITES.contains(&usage) && self.rules_for(usage).any(|rule| rule.replaces_the_command)
    }

    pub fn steps(&self, usage: Use) -> Vec<Step> {
        let mut steps = Vec::new();
        match usage {
            Use::Select | Use::Stored => {
                let becomes = if self.is_materialized() { Use::Stored } else { usage };
                steps.extend(self.sources.iter().map(|source| self.step(*source, becomes)));
                let reads = self.function_reads.iter().filter(|_| becomes == Use::Stored);
                steps.extend(reads.map(|&(source, definer)| {
                    let reader = definer.or(self.is_materialized().then_some(self.relation.owner));
                    Step { reader, reaches_children: true, ..self.step(source, becomes) }
                }));
            }
            _ if self.is_materialized() => {}
            _ => {
                self.rules_for(usage).for_each(|rule| self.add_rule_steps(rule, &mut steps));
                if self.replaces(usage) {
                    return steps;
                }
                if self.triggers_for(usage).next().is_some() {
                    steps.extend(
                        self.trigger_steps.iter().filter(|(on, _)| *on == usage).map(|(_, step)| *step),
                    );
                } else {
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
        // A filter does not look at new rows, and a copy keeps what it let through for somebody else.
        let is_covered = !matches!(becomes, Use::Insert | Use::Update)
            || view.has_cascaded_check_option()
            || view.has_check_option() && self.filtered_here.contains(&source);
        let filters = is_covered && becomes != Use::Stored && self.filtered.contains(&source);
        Step {
            source,
            becomes,
            reader: (!view.is_security_invoker()).then_some(view.owner),
            screen: if filters || view.is_declared_open() || !view.is_populated {
                Screen::Raised
            } else {
                Screen::None
            },
            reaches_children: self.reaches_children(source),
        }
    }

    /// For a `security_barrier` view that filters a source, the only columns by which an UPDATE can move a
    /// row out of sight.
    pub fn tested_columns(&self, source: Oid) -> Option<&[i16]> {
        self.filtered_here
            .contains(&source)
            .then(|| Some(&self.query()?.updatable.as_ref()?.tested_columns[..]))?
    }

    pub fn filters_by_who_asks(&self) -> bool {
        !self.filtered.is_empty()
    }

    pub fn is_meant_to_be_open(&self) -> bool {
        self.relation.is_declared_open() || self.relation.is_security_barrier()
    }

    /// A step that a rule or a trigger takes.
    fn action(&self, source: Oid, becomes: Use, reader: Oid) -> Step {
        let screen = if self.relation.is_declared_open() { Screen::Raised } else { Screen::Removed };
        Step { source, becomes, reader: Some(reader), screen, reaches_children: true }
    }

    fn is_written_through(&self, usage: Use, source: Oid) -> bool {
        self.query().is_none_or(|query| {
            let updatable = query.updatable.as_ref();
            updatable.is_some_and(|to| to.base == source && (to.has_plain_column || usage == Use::Delete))
        })
    }

    /// An ordinary trigger function runs as the caller, under its policies.
    fn steps_of_trigger(&self, functions: &Functions, trigger: &Trigger) -> Vec<Step> {
        let function = self.catalog.functions.get(&trigger.function);
        let function = function.filter(|it| it.is_definer && functions.asks(it.oid) != Asks::Session);
        let Some(function) = function else { return Vec::new() };
        let uses = functions.uses(function.oid);
        let writes = self.sources.iter().cartesian_product(Use::WRITES);
        let writes = writes.filter(|(source, write)| uses.relations.contains(&(**source, write.command())));
        writes.map(|(source, write)| self.action(*source, write, function.owner)).collect()
    }

    /// Whether rows that equal one of a table's in these columns are that row, or given to the same roles. With no
    /// key declared, any column may be one.
    fn keeps_to_old_rows(&self, matched: &BTreeSet<i16>) -> bool {
        let (catalog, table) = (self.catalog, self.relation.oid);
        let mut keys = catalog.indexes.on(table).filter(|index| index.is_unique).peekable();
        let conditions = || catalog.policies.on(table).flat_map(Policy::conditions);
        !matched.is_empty()
            && (keys.peek().is_none()
                || keys.any(|key| {
                    key.columns[..key.operator_classes.len()].iter().all(|it| matched.contains(it))
                })
                || conditions()
                    .filter(|it| catalog.may_ask(it) != Asks::Nothing)
                    .all(|it| it.facts().columns.is_subset(matched)))
    }

    /// A rule runs as the view's owner even under `security_invoker`.
    fn add_rule_steps(&self, rule: &Rule, steps: &mut Vec<Step>) {
        let actions = self.catalog.rule_trees.get(&rule.oid).and_then(|tree| RuleActions::read(tree));
        // A table's OLD rows are those that the user's own policies gave.
        let is_free = self.relation.kind.can_have_policies()
            && (rule.command() == Privilege::Insert
                || actions
                    .as_ref()
                    .is_none_or(|it| !it.matched_columns.iter().all(|it| self.keeps_to_old_rows(it))));
        for source in self.catalog.sources(rule).chain(is_free.then_some(rule.table)) {
            let uses: Vec<Use> = match &actions {
                Some(actions) => {
                    let writes = actions.writes.iter().filter(|(_, target)| *target == source);
                    let reads = source != rule.table && actions.reads.contains(&source);
                    writes.map(|(write, _)| Use::from(*write)).chain(reads.then_some(Use::Select)).collect()
                }
                None => [Use::Select].into_iter().chain(Use::WRITES).collect(),
            };
            steps.extend(uses.into_iter().map(|becomes| self.action(source, becomes, self.relation.owner)));
        }
        // Its OLD rows come from the view's query.
        if rule.command() != Privilege::Insert && actions.is_none_or(|actions| !actions.does_nothing) {
            steps.extend(self.sources.iter().map(|source| self.step(*source, Use::Select)));
        }
    }
}

//! The catalog as typed rows: a struct beside one flat query for each sort.
//!
//! It holds what `load` chose to fetch, which is seldom everything.

mod by_table;
mod collation;
mod column;
mod constraint;
mod database;
mod declarations;
mod domain;
mod function;
mod grant;
mod hypertable;
mod index;
mod inheritance;
mod installation;
mod maintenance;
mod managed;
mod policy;
mod provider;
mod relation;
mod role;
mod rule;
mod setting;
mod trigger;

pub use by_table::{ByOid, ByTable, OnTable};
pub use collation::CollationVersion;
pub use column::Column;
pub use constraint::{Constraint, ConstraintKind};
pub use database::{Database, Schema};
pub use declarations::{StoredRule, StoredWaiver};
pub use domain::Domain;
pub use function::{Function, ReplicaFunction};
pub use grant::{AclItem, Grant, Grants, PUBLIC, Privilege};
pub use hypertable::{Hypertable, Hypertables, TimescaleDb};
pub use index::Index;
pub use inheritance::{Inheritance, Link, MAX_ANCESTORS};
pub use installation::{Declarations, Installation, OWN_SCHEMA};
pub use maintenance::{IndexVersion, Lock, LockMode, Maintenance, Replacement};
pub use managed::Manager;
pub use policy::{Clause, Policy, PolicyShape};
pub use provider::{PROVIDERS, is_providers_event_trigger};
pub use relation::{Options, Persistence, Relation, RelationKind};
pub use role::{Membership, Role, RoleRows};
pub use rule::{Rule, RuleSource};
pub use setting::{EVENT_TRIGGERS, REPLICATION_ROLE, ServerSetting, StoredSetting};
pub use trigger::{EventTrigger, Firing, Trigger};

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use crate::graph::{self, Edges};
use crate::server::Oid;
use crate::sql::Ident;
use crate::tree::{Asks, Condition};

/// With fewer tables under policies, a schema has no habit that one more table could break.
pub const FEWEST_PROTECTED_TABLES: usize = 3;

#[derive(Default)]
pub struct Catalog {
    pub major: u32,
    pub database: Database,
    pub schemas: HashMap<Oid, Schema>,
    pub relations: ByOid<Relation>,
    pub inheritance: Inheritance,
    pub hypertables: Hypertables,
    pub partition_keys: HashMap<Oid, Vec<i16>>,
    pub toast_owners: HashMap<Oid, Oid>,
    pub columns: HashMap<Oid, Vec<Column>>,

    pub indexes: ByTable<Index>,
    /// The equality operator of each B-tree operator class.
    pub equalities: HashMap<Oid, Oid>,
    pub nondeterministic_collations: HashSet<Oid>,
    pub collation_versions: Vec<CollationVersion>,
    pub maintenance: Maintenance,

    pub constraints: ByTable<Constraint>,
    /// Among the functions of the CHECKs that have a NULL in them.
    pub strict_functions: HashSet<Oid>,
    /// What the operators in the CHECKs of inheritance children mean in a B-tree.
    pub strategies: HashMap<Oid, i16>,
    pub domains: HashMap<Oid, Domain>,
    pub triggers: ByTable<Trigger>,
    /// The text of the functions that run before each insert into an inheritance parent.
    pub trigger_sources: HashMap<Oid, String>,
    /// Whether every foreign key is here with all its triggers. Otherwise a checksum has shown that none is
    /// missing.
    pub has_foreign_key_triggers: bool,
    pub event_triggers: ByOid<EventTrigger>,

    pub rules: ByTable<Rule>,
    /// What each rule depends on.
    pub rule_sources: HashMap<Oid, Vec<RuleSource>>,
    /// The stored actions of each rule. That of a view's own rule is its query.
    pub rule_trees: HashMap<Oid, String>,
    /// The tables whose row type some column has.
    pub used_row_types: HashSet<Oid>,
    pub policies: ByTable<Policy>,
    /// The operators named `=`, among those with which a policy compares a column with itself.
    pub equals_operators: HashSet<Oid>,
    pub functions: ByOid<Function>,
    pub replica_functions: ByOid<ReplicaFunction>,

    pub roles: RoleRows,
    pub relation_grants: Grants,
    pub function_grants: Grants,
    pub schema_grants: Grants,
    pub database_grants: Grants,
    pub stored_settings: Vec<StoredSetting>,
    pub server_settings: Vec<ServerSetting>,

    /// What belongs to a provider or to an extension that a superuser owns, by the oids of its catalog and of itself.
    pub managers: HashMap<(Oid, Oid), Manager>,
    pub installation: Installation,
    pub waivers: Vec<StoredWaiver>,
    pub grant_rules: Vec<StoredRule>,
}

/// An oid is unique only within its catalog, so an object is known by both.
#[derive(Clone, Copy, PartialEq, Eq, Hash, serde::Deserialize)]
pub struct ObjectAddress {
    pub class: Oid,
    pub oid: Oid,
}

/// The oids of catalogs, which are the same on every server.
pub mod class {
    use crate::server::Oid;

    pub const CONSTRAINT: Oid = 2606;
    pub const DATABASE: Oid = 1262;
    pub const EVENT_TRIGGER: Oid = 3466;
    pub const FUNCTION: Oid = 1255;
    pub const POLICY: Oid = 3256;
    pub const RELATION: Oid = 1259;
    pub const RULE: Oid = 2618;
    pub const SCHEMA: Oid = 2615;
    pub const TRIGGER: Oid = 2620;
    pub const TYPE: Oid = 1247;
}

impl Catalog {
    pub fn relation(&self, oid: Oid) -> &Relation {
        self.relations
            .get(&oid)
            .unwrap_or_else(|| panic!("the catalog refers to relation {oid}, and has no such row"))
    }

    /// A relation's name, with its schema.
    pub fn name(&self, relation: Oid) -> String {
        self.name_beside(relation, &self.relation(relation).name)
    }

    /// The name of something on a table, with the table's schema.
    pub fn name_beside(&self, table: Oid, name: &Ident) -> String {
        self.qualified(self.relation(table).schema, name)
    }

    pub fn qualified(&self, schema: Oid, name: &Ident) -> String {
        // A CREATE that raced with DROP SCHEMA can leave an object with no schema.
        [self.schemas.get(&schema).map_or("?", |schema| schema.name.quoted()), name.quoted()].join(".")
    }

    /// Sorted, and each once.
    pub fn names(&self, relations: impl IntoIterator<Item = Oid>) -> Vec<String> {
        let names: BTreeSet<String> = relations.into_iter().map(|oid| self.name(oid)).collect();
        names.into_iter().collect()
    }

    /// Whether a table's rows are all in partitions or chunks. Every such table is loaded, so this can be asked of
    /// any oid.
    pub fn is_partitioned(&self, oid: Oid) -> bool {
        self.relations.get(&oid).is_some_and(|relation| relation.kind == RelationKind::PartitionedTable)
            || self.is_hypertable(oid)
    }

    pub fn is_hypertable(&self, oid: Oid) -> bool {
        self.hypertables.get(oid).is_some()
    }

    pub fn is_chunk(&self, oid: Oid) -> bool {
        self.hypertables.of_chunk(oid).is_some()
    }

    /// Whether a chunk is compressed or tiered. TimescaleDB then keeps the hypertable's promises by means that the
    /// chunk's own constraints and triggers do not show.
    pub fn is_opaque_chunk(&self, oid: Oid) -> bool {
        self.hypertables.compressed_chunks.contains(&oid)
            || self.is_chunk(oid)
                && self.relations.get(&oid).is_some_and(|it| it.kind == RelationKind::ForeignTable)
    }

    /// The tables that a partition is part of, the nearest first.
    pub fn partitioned_ancestors(&self, partition: Oid) -> impl Iterator<Item = Oid> {
        let parent = |child: &Oid| {
            self.inheritance.parents(*child).iter().copied().find(|oid| self.is_partitioned(*oid))
        };
        std::iter::successors(Some(partition), parent).skip(1)
    }

    /// A table, and if it is partitioned, all that is below it.
    pub fn partition_tree(&self, root: Oid) -> BTreeSet<Oid> {
        if self.is_partitioned(root) { self.inheritance.with_descendants([root]) } else { [root].into() }
    }

    /// The tables with children by `INHERITS`. Hypertables are among them, since PostgreSQL lets a chunk lose its copy
    /// of a key or a trigger.
    pub fn inheritance_parents(&self) -> impl Iterator<Item = &Relation> {
        let is_parent = |table: &&Relation| table.has_children && table.kind.can_be_inherited_from();
        self.relations.values().filter(is_parent).filter(|table| !table.is_temporary())
    }

    /// Those, and the partitioned tables.
    pub fn parents(&self) -> impl Iterator<Item = &Relation> {
        let partitioned =
            self.relations.values().filter(|it| it.has_children && it.kind == RelationKind::PartitionedTable);
        self.inheritance_parents().chain(partitioned.filter(|table| !table.is_temporary()))
    }

    /// The tables under row security.
    pub fn protected_tables(&self) -> impl Iterator<Item = &Relation> {
        self.relations.values().filter(|table| table.has_row_security && !table.is_temporary())
    }

    /// The schemas in which tables usually have policies.
    pub fn schemas_with_policies(&self) -> HashSet<Oid> {
        let tables = self.protected_tables().filter(|table| self.policies.has_table(table.oid));
        let counts = tables.counts_by(|table| table.schema).into_iter();
        counts.filter(|(_, count)| *count >= FEWEST_PROTECTED_TABLES).map(|(schema, _)| schema).collect()
    }

    /// The tables that have policies while row security is off.
    pub fn tables_with_idle_policies(&self) -> impl Iterator<Item = &Relation> {
        let tables = self.policies.tables().map(|table| self.relation(table));
        tables.filter(|table| !table.has_row_security && !table.is_temporary())
    }

    /// The objects in one catalog that a rule depends on.
    fn dependencies<'a>(&'a self, rule: &Rule, class: Oid) -> impl Iterator<Item = &'a RuleSource> + use<'a> {
        self.rule_sources.get(&rule.oid).into_iter().flatten().filter(move |source| source.class == class)
    }

    /// The other relations that a rule depends on.
    pub fn sources<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = Oid> {
        self.dependencies(rule, class::RELATION).map(|source| source.oid).filter(|oid| *oid != rule.table)
    }

    /// Those of any of a relation's rules.
    pub fn sources_of(&self, relation: Oid) -> impl Iterator<Item = Oid> {
        self.rules.on(relation).flat_map(|rule| self.sources(rule))
    }

    /// The user's functions that any of a relation's rules calls.
    pub fn calls_of(&self, relation: Oid) -> impl Iterator<Item = Oid> {
        let functions = self.rules.on(relation).flat_map(|rule| self.dependencies(rule, class::FUNCTION));
        functions.map(|function| function.oid).filter(|oid| self.functions.contains_key(oid))
    }

    /// Whether only its tree can tell that a rule reads all its sources, and not just their names or row types.
    pub fn may_merely_mention(&self, rule: &Rule) -> bool {
        let is_doubted = |source: &RuleSource| {
            source.class != class::RELATION
                || source.oid != rule.table && !source.uses_columns
                || self.used_row_types.contains(&source.oid) && self.sources(rule).nth(1).is_some()
        };
        self.rule_sources.get(&rule.oid).into_iter().flatten().any(is_doubted)
    }

    /// From each relation to those with a rule that depends on it.
    pub fn dependents(&self) -> Edges {
        self.rules.iter().flat_map(|rule| self.sources(rule).map(|source| (source, rule.table))).collect()
    }

    /// These relations, and what their rules depend on, at any distance.
    pub fn with_sources(&self, relations: impl IntoIterator<Item = Oid>) -> BTreeSet<Oid> {
        graph::closure(relations, |relation| self.sources_of(relation))
    }

    /// The tables with row security or policies, the tables that share their rows, and the views and rules over
    /// any of these or over a function.
    pub fn around_row_security(&self, dependents: &Edges) -> BTreeSet<Oid> {
        let tables = self.protected_tables().map(|table| table.oid).chain(self.policies.tables());
        let (in_families, alone): (Vec<_>, Vec<_>) =
            tables.partition(|table| self.inheritance.has_relatives(*table));
        let tables = self.inheritance.with_relatives(in_families).into_iter().chain(alone);
        let callers = self.rules.tables().filter(|view| self.calls_of(*view).next().is_some());
        graph::closure(tables.chain(callers), |relation| dependents.from(relation))
    }

    pub fn is_protected(&self, table: Oid) -> bool {
        self.relations.get(&table).is_some_and(|table| table.has_row_security && !table.is_temporary())
    }

    /// The most that a condition may ask of who runs it, since a function or another table's policy could ask
    /// anything.
    pub fn may_ask(&self, condition: &Condition) -> Asks {
        let facts = condition.facts();
        let is_opaque =
            !facts.reads.is_empty() || facts.calls.iter().any(|it| self.functions.contains_key(it));
        if is_opaque { Asks::Session } else { facts.asks }
    }

    pub fn definers(&self) -> impl Iterator<Item = &Function> {
        self.functions.values().filter(|function| function.is_definer)
    }

    /// As GRANT takes it.
    pub fn signature(&self, function: &Function) -> String {
        let arguments = function.arguments.as_deref().unwrap_or_default();
        format!("{}({arguments})", self.qualified(function.schema, &function.name))
    }

    pub fn columns(&self, table: Oid) -> &[Column] {
        self.columns.get(&table).map_or(&[], Vec::as_slice)
    }

    pub fn column(&self, table: Oid, number: i16) -> Option<&Column> {
        self.columns(table).iter().find(|column| column.number == number)
    }

    /// The constraint that the user declared, for the copy that a partition has of it.
    pub fn declared_constraint(&self, oid: Oid) -> Option<&Constraint> {
        let parent = |copy: &&Constraint| self.constraints.get(copy.parent);
        std::iter::successors(self.constraints.get(oid), parent).last()
    }

    /// The hypertable's constraint of which this is a chunk's copy. Only their names link the two.
    pub fn hypertable_constraint(&self, copy: &Constraint) -> Option<&Constraint> {
        self.constraints.on(self.hypertables.of_chunk(copy.table)?.oid).find(|original| {
            (original.kind, original.referenced) == (copy.kind, copy.referenced)
                && hypertable::is_named_after(&copy.name.plain(), &original.name.plain())
        })
    }

    /// The trigger that the user declared, for the copy that a partition or chunk has of it.
    pub fn declared_trigger<'a>(&'a self, trigger: &'a Trigger) -> &'a Trigger {
        let original = |copy: &&Trigger| match self.hypertables.of_chunk(copy.table) {
            Some(hypertable) => self.triggers.on(hypertable.oid).find(|it| it.name == copy.name),
            None => self.triggers.get(copy.parent),
        };
        std::iter::successors(Some(trigger), original).last().unwrap_or(trigger)
    }

    /// The table that a TOAST table serves, or any other table itself.
    pub fn toast_owner(&self, table: Oid) -> Oid {
        self.toast_owners.get(&table).copied().unwrap_or(table)
    }

    pub fn is_system_schema(&self, schema: Oid) -> bool {
        self.schemas.get(&schema).is_some_and(|schema| is_system_schema(&schema.name.plain()))
    }
}

pub fn is_system_schema(name: &str) -> bool {
    name.starts_with("pg_") || name == "information_schema"
}

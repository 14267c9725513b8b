//! The catalog's rows behind a snapshot, in three round trips.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use itertools::{Itertools, chain};
use serde::Deserialize;

use crate::catalog::{Catalog, Link, Relation, class, is_system_schema};
use crate::error::Result;
use crate::load::{Schemas, Wave};
use crate::lost::promise::{Action, Deferral, Event, Firing};
use crate::server::{Batch, Oid, Query, Server};

#[derive(Deserialize)]
pub struct Column {
    pub table: Oid,
    pub number: i16,
    pub name: String,
    pub is_not_null: bool,
    pub type_oid: Oid,
}

#[derive(Deserialize)]
pub struct Domain {
    pub oid: Oid,
    pub name: String,
    pub schema: Oid,
    pub is_not_null: bool,
    pub base: Oid,
}

#[derive(Deserialize)]
pub struct Constraint {
    pub oid: Oid,
    pub name: String,
    pub kind: String,
    pub table: Oid,
    pub domain: Oid,
    pub index: Oid,
    pub deferral: Deferral,
    pub is_local: bool,
    pub columns: Vec<i16>,
    pub target: Oid,
    pub target_columns: Vec<i16>,
    pub is_full: bool,
    pub on_update: Option<Action>,
    pub on_delete: Option<Action>,
    pub set_columns: Vec<i16>,
    pub has_period: bool,
    pub operators: Vec<Oid>,
    pub tree: Option<String>,
}

#[derive(Deserialize)]
struct Deparsed {
    oid: Oid,
    text: Option<String>,
}

#[derive(Deserialize)]
pub struct Index {
    pub oid: Oid,
    pub table: Oid,
    /// The columns after these are only included.
    pub width: usize,
    /// 0 for each expression.
    pub columns: Vec<i16>,
    pub classes: Vec<Oid>,
    pub collations: Vec<Oid>,
    pub are_nulls_distinct: bool,
    pub has_expressions: bool,
    pub expressions: Option<String>,
    pub is_partial: bool,
    pub predicate: Option<String>,
}

#[derive(Deserialize)]
pub struct Trigger {
    pub name: String,
    pub table: Oid,
    pub bits: i16,
    pub firing: Firing,
    pub function: Oid,
    pub columns: Vec<i16>,
    pub old_table: Option<String>,
    pub new_table: Option<String>,
    pub deferral: Option<Deferral>,
    pub definition: Option<String>,
}

#[derive(Deserialize)]
pub struct Rule {
    pub name: String,
    pub table: Oid,
    pub event: Event,
    pub firing: Firing,
    pub is_instead: bool,
    pub definition: Option<String>,
}

#[derive(Deserialize)]
pub struct Policy {
    pub name: String,
    pub table: Oid,
    pub command: Event,
    pub is_permissive: bool,
    pub roles: Vec<Oid>,
    pub has_using: bool,
    pub using: Option<String>,
    pub has_check: bool,
    pub with_check: Option<String>,
}

#[derive(Deserialize)]
pub struct EventTrigger {
    pub oid: Oid,
    pub name: String,
    pub event: String,
    pub firing: Firing,
    pub function: Oid,
    pub tags: Vec<String>,
}

#[derive(Deserialize)]
pub struct Named {
    oid: Oid,
    pub name: Arc<str>,
    #[serde(default)]
    pub schema: Oid,
}

#[derive(Default)]
pub struct Loaded {
    /// Only its schemas, relations, inheritance and extension members.
    pub catalog: Catalog,
    /// The relations and domains that the snapshot is of. Others are loaded for their names.
    pub wanted_relations: BTreeSet<Oid>,
    pub wanted_domains: BTreeSet<Oid>,
    pub domains: HashMap<Oid, Domain>,
    pub columns: HashMap<Oid, Vec<Column>>,
    pub constraints: Vec<Constraint>,
    /// For each CHECK, the first that is sure to have the same text.
    pub models: HashMap<Oid, Oid>,
    /// The text of those.
    pub conditions: HashMap<Oid, String>,
    pub indexes: Vec<Index>,
    pub triggers: Vec<Trigger>,
    pub rules: Vec<Rule>,
    pub policies: Vec<Policy>,
    pub event_triggers: Vec<EventTrigger>,
    /// By the filter of names.sql.
    pub names: HashMap<(&'static str, Oid), Named>,
}

impl Loaded {
    pub fn load(server: &mut dyn Server, schemas: &Schemas) -> Result<Loaded> {
        let mut loaded = Loaded::default();
        let mut wave = Wave::default();
        wave.schemas();
        wave.relations(Relation::query().filter("users"));
        wave.extension_members();
        let mut batch = wave.0.within(|loaded: &mut Loaded| &mut loaded.catalog);
        batch.add(Query::new(include_str!("domains.sql")), |it, row: Domain| {
            drop(it.domains.insert(row.oid, row))
        });
        if schemas.only.is_empty() {
            batch.add(Query::new(include_str!("event_triggers.sql")), |it, row| it.event_triggers.push(row));
        }
        batch.run(server, &mut loaded)?;
        loaded.choose(schemas);
        loaded.promises().run(server, &mut loaded)?;
        loaded.models = loaded.models();
        loaded.names().run(server, &mut loaded)?;
        Ok(loaded)
    }

    /// As for a scan, what the system or an extension holds is not the user's to answer for.
    fn choose(&mut self, schemas: &Schemas) {
        let catalog = &self.catalog;
        let is_wanted = |name: &str| schemas.include(name) && !is_system_schema(name);
        let schemas: HashSet<Oid> = catalog
            .schemas
            .values()
            .filter(|schema| is_wanted(&schema.name.plain()))
            .map(|it| it.oid)
            .collect();
        let is_users =
            |class, oid, schema| schemas.contains(&schema) && !catalog.is_extension_member(class, oid);
        let relations = catalog.relations.values().filter(|it| is_users(class::RELATION, it.oid, it.schema));
        self.wanted_relations = relations.map(|relation| relation.oid).collect();
        let domains = self.domains.values().filter(|it| is_users(class::TYPE, it.oid, it.schema));
        self.wanted_domains = domains.map(|domain| domain.oid).collect();
        self.event_triggers.retain(|it| !catalog.is_extension_member(class::EVENT_TRIGGER, it.oid));
    }

    fn promises(&self) -> Batch<'static, Loaded> {
        let tables = || self.wanted_relations.iter().copied();
        let of_tables = |sql| Query::new(sql).oids(tables());
        let parents =
            self.catalog.relations.values().filter(|table| table.has_children).map(|table| table.oid);
        let constraints = || Query::new(include_str!("constraints.sql"));
        let mut batch = Batch::<Loaded>::default();
        add_columns(&mut batch, tables());
        batch.add(Link::query().by("parent", parents), |it, row| it.catalog.inheritance.insert(row));
        batch.add(constraints().by("table", tables()), |it, row| it.constraints.push(row));
        batch
            .add(constraints().by("domain", self.wanted_domains.clone()), |it, row| it.constraints.push(row));
        batch.add(of_tables(include_str!("keys.sql")), |it, row| it.indexes.push(row));
        batch.add(of_tables(include_str!("triggers.sql")), |it, row| it.triggers.push(row));
        batch.add(of_tables(include_str!("rules.sql")), |it, row| it.rules.push(row));
        batch.add(of_tables(include_str!("policies.sql")), |it, row| it.policies.push(row));
        batch
    }

    /// Deparsing opens the table, which is most of the server's work, and tenants' tables are all alike.
    fn models(&self) -> HashMap<Oid, Oid> {
        let mut first = HashMap::default();
        let models = self.constraints.iter().filter(|constraint| constraint.tree.is_some()).map(|check| {
            // One on the whole row prints its table's name.
            let columns = self.column_names(check.table, &check.columns).map_err(|_| check.table);
            (check.oid, *first.entry((check.tree.as_ref(), check.table == 0, columns)).or_insert(check.oid))
        });
        models.collect()
    }

    fn names(&self) -> Batch<'static, Loaded> {
        let mut batch = Batch::<Loaded>::default();
        let conditions = Query::new(include_str!("conditions.sql")).oids(self.models.values().copied());
        batch
            .add(conditions, |it, Deparsed { oid, text }| it.conditions.extend(text.map(|text| (oid, text))));
        let parents =
            self.wanted_relations.iter().flat_map(|table| self.catalog.inheritance.parents(*table)).copied();
        let others = chain(parents, self.constraints.iter().map(|constraint| constraint.target));
        add_columns(&mut batch, others.filter(|table| *table != 0 && !self.wanted_relations.contains(table)));

        let mut add = |sort: &'static str, query: Query| {
            batch.add(query, move |it, row: Named| drop(it.names.insert((sort, row.oid), row)));
        };
        // A key's constraint has its index's name.
        let constraints = self.constraints.iter().filter(|constraint| constraint.target == 0);
        let with_a_constraint: HashSet<Oid> = constraints.map(|constraint| constraint.index).collect();
        let bare = self.indexes.iter().map(|index| index.oid).filter(|oid| !with_a_constraint.contains(oid));
        add("index", Query::new(include_str!("index_names.sql")).oids(bare));
        let classes = self.indexes.iter().flat_map(|index| &index.classes).copied().unique().collect_vec();
        let functions = chain(
            self.triggers.iter().map(|it| it.function),
            self.event_triggers.iter().map(|it| it.function),
        );
        for (sort, oids) in [
            ("function", functions.collect()),
            ("role", self.policies.iter().flat_map(|policy| &policy.roles).copied().collect()),
            ("operator", self.constraints.iter().flat_map(|it| &it.operators).copied().collect()),
            ("collation", self.indexes.iter().flat_map(|index| &index.collations).copied().collect()),
            ("type", self.columns.values().flatten().map(|column| column.type_oid).unique().collect()),
            ("method", classes.clone()),
            ("class", classes),
        ] {
            add(sort, Query::new(include_str!("names.sql")).by(sort, oids));
        }
        batch
    }
}

fn add_columns(batch: &mut Batch<Loaded>, tables: impl Iterator<Item = Oid>) {
    let query = Query::new(include_str!("columns.sql")).oids(tables);
    batch.add(query, |loaded, row: Column| loaded.columns.entry(row.table).or_default().push(row));
}

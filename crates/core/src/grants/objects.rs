//! The objects that rules can select.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;
use serde::Deserialize;

use super::rule::{ObjectSelector, Rule};
use crate::catalog::{class, is_system_schema};
use crate::object_type::{ObjectType, Unknown};
use crate::server::{Batch, Oid, Query};
use crate::sql::Ident;

#[derive(Deserialize)]
struct Row {
    oid: Oid,
    schema: Oid,
    name: Ident,
    #[serde(default)]
    arguments: String,
    owner: Oid,
    is_in_use: Option<bool>,
}

pub struct Object {
    pub oid: Oid,
    pub schema: Option<Rc<Object>>,
    pub name: Ident,
    /// A function's argument types, in brackets.
    pub arguments: String,
    pub owner: Oid,
    /// Whether it is this extension's own.
    pub is_ours: bool,
    /// False for a database that takes no connections.
    is_in_use: bool,
}

impl Object {
    /// As GRANT takes it.
    pub fn qualified(&self) -> String {
        match &self.schema {
            Some(schema) => format!("{}.{}{}", schema.name, self.name, self.arguments),
            None => self.name.to_string(),
        }
    }

    pub fn schema_oid(&self) -> Option<Oid> {
        self.schema.as_ref().map(|schema| schema.oid)
    }
}

/// The rows, as they arrive.
#[derive(Default)]
pub struct ObjectRows {
    by_type: HashMap<ObjectType, Vec<Row>>,
    ours: HashSet<(Oid, Oid)>,
}

impl ObjectRows {
    /// One pass for each sort of object that some rule is about, however many rules there are.
    pub fn load<'a, State: 'a>(
        batch: &mut Batch<'a, State>,
        rules: &[Rule],
        rows: fn(&mut State) -> &mut ObjectRows,
    ) {
        #[derive(Deserialize)]
        struct Member {
            class: Oid,
            oid: Oid,
        }

        let wants_system =
            rules.iter().flat_map(|rule| &rule.objects.schemas).any(|name| is_system_schema(name));
        for object_type in
            rules.iter().map(|rule| rule.objects.object_type).chain([ObjectType::Schema]).unique()
        {
            let query = Query::new(include_str!("objects.sql")).filter(object_type.name());
            let query =
                if object_type.is_in_schema() && !wants_system { query.filter("user") } else { query };
            batch.add(query, move |state, row| rows(state).by_type.entry(object_type).or_default().push(row));
        }
        batch.add(Query::new(include_str!("own_objects.sql")), move |state, Member { class, oid }| {
            rows(state).ours.insert((class, oid));
        });
    }
}

/// Those of each sort, by schema and name.
pub struct Objects(HashMap<ObjectType, Vec<Rc<Object>>>);

impl Objects {
    pub fn new(ObjectRows { mut by_type, ours }: ObjectRows) -> Objects {
        let objects = |object_type: ObjectType, rows: Vec<Row>, schemas: &HashMap<Oid, Rc<Object>>| {
            let class = match object_type {
                ObjectType::Database => class::DATABASE,
                ObjectType::Schema => class::SCHEMA,
                ObjectType::Table | ObjectType::Sequence => class::RELATION,
                ObjectType::Function => class::FUNCTION,
            };
            let object = |row: Row| Object {
                oid: row.oid,
                schema: schemas.get(&row.schema).cloned(),
                name: row.name,
                arguments: row.arguments,
                owner: row.owner,
                is_ours: ours.contains(&(class, row.oid)),
                is_in_use: row.is_in_use.unwrap_or(true),
            };
            let mut objects = rows.into_iter().map(object).map(Rc::new).collect_vec();
            objects.sort_by(|a, b| sort_key(a).cmp(&sort_key(b)));
            objects
        };
        let schemas = objects(
            ObjectType::Schema,
            by_type.remove(&ObjectType::Schema).unwrap_or_default(),
            &HashMap::new(),
        );
        let by_oid = schemas.iter().map(|schema| (schema.oid, Rc::clone(schema))).collect();
        let others =
            by_type.into_iter().map(|(object_type, rows)| (object_type, objects(object_type, rows, &by_oid)));
        Objects(others.chain([(ObjectType::Schema, schemas)]).collect())
    }

    fn of_type(&self, object_type: ObjectType) -> &[Rc<Object>] {
        self.0.get(&object_type).map_or(&[], Vec::as_slice)
    }

    /// The objects that a rule selects, and its words that name nothing.
    pub fn select(&self, selector: &ObjectSelector) -> (Vec<Rc<Object>>, Vec<Unknown>) {
        let object_type = selector.object_type;
        let (schemas, names) = (words(selector.named_schemas()), words(&selector.names));
        let is_selected_schema = |schema: &Object| match schemas.is_empty() {
            true => !is_system_schema(&schema.name.plain()),
            false => schemas.contains(&*schema.name.plain()),
        };
        let is_selected = |object: &&Rc<Object>| {
            let is_named =
                if names.is_empty() { object.is_in_use } else { names.contains(&*object.name.plain()) };
            is_named
                && match object_type {
                    ObjectType::Database => true,
                    ObjectType::Schema => is_selected_schema(object),
                    _ => object.schema.as_deref().is_some_and(is_selected_schema),
                }
        };
        let selected = self.of_type(object_type).iter().filter(is_selected).cloned().collect_vec();
        let unknown = unknown(ObjectType::Schema, &selector.schemas, self.of_type(ObjectType::Schema))
            .into_iter()
            .chain(unknown(object_type, &selector.names, &selected))
            .collect();
        (selected, unknown)
    }
}

fn sort_key(object: &Object) -> impl Ord {
    (object.schema.as_ref().map(|schema| schema.name.plain()), object.name.plain(), &object.arguments)
}

fn words(list: &[String]) -> HashSet<&str> {
    list.iter().map(String::as_str).collect()
}

fn unknown(object_type: ObjectType, names: &[String], objects: &[Rc<Object>]) -> Vec<Unknown> {
    let known: HashSet<_> =
        objects.iter().filter(|_| !names.is_empty()).map(|object| object.name.plain()).collect();
    let unknown = names.iter().filter(|name| !known.contains(name.as_str()));
    unknown.map(|name| Unknown { object_type: Some(object_type), name: name.clone() }).collect()
}

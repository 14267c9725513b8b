//! What a subject is called, and where it belongs.

use super::Subject;
use crate::catalog::{Catalog, ReplicaFunction, class};
use crate::server::Oid;
use crate::sql::Ident;

pub struct Place {
    pub object: String,
    pub table: Option<Oid>,
    pub schema: Option<Oid>,
    /// What an extension may own of it, with the oid of its catalog.
    owner: (Oid, Oid),
}

impl Place {
    /// `table` stands in for the subject's own. None if a damaged catalog lacks the subject.
    pub fn of(catalog: &Catalog, subject: Subject, table: Option<Oid>) -> Option<Place> {
        let beside = |table: Oid, name: &Ident| (catalog.name_beside(table, name), table);
        let (object, own_table) = match subject {
            Subject::Relation(oid) => (catalog.name(oid), oid),
            Subject::Column(table, number) => {
                (format!("{}.{}", catalog.name(table), catalog.column(table, number)?.name), table)
            }
            Subject::Index(oid) => (catalog.name(oid), catalog.toast_owner(catalog.indexes[oid].table)),
            Subject::Trigger(oid) => beside(catalog.triggers[oid].table, &catalog.triggers[oid].name),
            Subject::Rule(oid) => beside(catalog.rules[oid].table, &catalog.rules[oid].name),
            Subject::Policy(oid) => beside(catalog.policies[oid].table, &catalog.policies[oid].name),
            Subject::Constraint(oid) => match &catalog.constraints[oid] {
                constraint if constraint.table != 0 => beside(constraint.table, &constraint.name),
                constraint => {
                    let domain = catalog.domains.get(&constraint.domain)?;
                    let object = catalog.qualified(domain.schema, &constraint.name);
                    let owner = (class::TYPE, domain.oid);
                    return Some(Place { object, table: None, schema: Some(domain.schema), owner });
                }
            },
            Subject::Function(oid) => {
                let function = &catalog.functions[&oid];
                let (object, schema) = (catalog.signature(function), Some(function.schema));
                return Some(Place { object, table, schema, owner: (class::FUNCTION, oid) });
            }
            Subject::FunctionSetting(oid) => {
                let ReplicaFunction { schema, name, arguments, .. } = &catalog.replica_functions[&oid];
                let object = format!("function {}({arguments})", catalog.qualified(*schema, name));
                return Some(Place { object, table, schema: Some(*schema), owner: (class::FUNCTION, oid) });
            }
            Subject::Stated { .. } => return None,
            Subject::EventTrigger(oid) => {
                let object = catalog.event_triggers[&oid].name.to_string();
                return Some(Place { object, table: None, schema: None, owner: (class::EVENT_TRIGGER, oid) });
            }
        };
        let table = table.unwrap_or(own_table);
        let (schema, owner) = (Some(catalog.relation(table).schema), (class::RELATION, table));
        Some(Place { object, table: Some(table), schema, owner })
    }

    /// Whether it is the user's to answer for, and not the system's or an extension's.
    pub fn is_users(&self, catalog: &Catalog) -> bool {
        !self.schema.is_some_and(|schema| catalog.is_system_schema(schema))
            && !catalog.is_extension_member(self.owner.0, self.owner.1)
    }
}

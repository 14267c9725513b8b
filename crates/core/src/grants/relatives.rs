//! The partitions, children and parents through which a table's rows can be reached.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::objects::Object;
use crate::catalog::{Privilege, is_system_schema};
use crate::graph::{self, Edges};
use crate::server::Oid;

pub struct Relative<'a> {
    pub table: &'a Rc<Object>,
    pub is_parent: bool,
}

impl Relative<'_> {
    /// Whether this privilege on it acts on the rows of the other table.
    pub fn passes(&self, privilege: Privilege) -> bool {
        match privilege {
            // An inheritance parent routes no insert to its children.
            Privilege::Insert => !self.is_parent || self.table.is_partitioned,
            Privilege::Select | Privilege::Update | Privilege::Delete | Privilege::Truncate => true,
            _ => false,
        }
    }
}

/// The tables that have a parent or a child.
pub struct Families {
    tables: HashMap<Oid, Rc<Object>>,
    parents: Edges,
}

impl Families {
    pub fn new(tables: &[Rc<Object>]) -> Families {
        let links = tables.iter().flat_map(|table| table.children.iter().map(|child| (*child, table.oid)));
        let parents: Edges = links.collect();
        let is_temporary =
            |table: &Object| table.schema.as_ref().is_some_and(|it| is_system_schema(&it.name.plain()));
        let related =
            tables.iter().filter(|it| !it.children.is_empty() || parents.from(it.oid).next().is_some());
        let tables = related.filter(|table| !is_temporary(table)).map(|table| (table.oid, Rc::clone(table)));
        Families { tables: tables.collect(), parents }
    }

    pub fn contains(&self, table: Oid) -> bool {
        self.tables.contains_key(&table)
    }

    pub fn is_partition_of_any(&self, table: Oid, among: &HashSet<Oid>) -> bool {
        let is_partitioned = |parent: &Oid| self.tables.get(parent).is_some_and(|it| it.is_partitioned);
        let parent = |child: &Oid| self.parents.from(*child).find(is_partitioned);
        std::iter::successors(parent(&table), parent).any(|above| among.contains(&above))
    }

    /// Below a table and above it, by name, up to those that a rule selects and so judges for themselves.
    pub fn relatives(&self, table: Oid, selected: &HashSet<Oid>) -> Vec<Relative<'_>> {
        if !self.contains(table) {
            return Vec::new();
        }
        let is_open = |oid: &Oid| self.contains(*oid) && !selected.contains(oid);
        let below = graph::closure([table], |oid| self.tables[&oid].children.iter().copied().filter(is_open));
        let above = graph::closure([table], |oid| self.parents.from(oid).filter(is_open));
        let all = below.into_iter().map(|oid| (oid, false)).chain(above.into_iter().map(|oid| (oid, true)));
        all.filter(|(oid, _)| *oid != table)
            .map(|(oid, is_parent)| Relative { table: &self.tables[&oid], is_parent })
            .sorted_by_cached_key(|relative| relative.table.qualified())
            .collect()
    }
}

//! A privilege on a view is of no use unless its tables can be used too: by the caller where the view is
//! `security_invoker`, and otherwise by its owner.

use std::collections::BTreeSet;

use foldhash::HashMap;
use serde::Deserialize;

use super::privileges::Privileges;
use crate::analysis::roles::RoleSet;
use crate::catalog::{Options, Privilege};
use crate::graph;
use crate::host;
use crate::object_type::ObjectType;
use crate::server::{Oid, Query};
use crate::sql::Ident;
use crate::tree::ViewQuery;

#[derive(Deserialize)]
pub struct ViewSource {
    view: Oid,
    owner: Oid,
    options: Options,
    /// The writes for which a trigger or rule stands in.
    #[serde(default)]
    replaced: Vec<Privilege>,
    /// Whether it is the table to which the server sends a write.
    #[serde(skip)]
    is_base: bool,
    source: Oid,
    name: String,
    columns: Vec<Ident>,
    tree: Option<String>,
}

#[derive(Default)]
pub struct Views {
    sources: HashMap<Oid, Vec<ViewSource>>,
    /// The view whose tree came last, with its query if that is readable.
    last: (Oid, Option<ViewQuery>),
}

impl Views {
    pub fn query(with_writes: bool) -> Query {
        let query = Query::new(include_str!("view_sources.sql"));
        if with_writes { query.filter("writes") } else { query }
    }

    pub fn insert(&mut self, mut row: ViewSource) {
        if let Some(tree) = row.tree.take() {
            self.last = (row.view, ViewQuery::read(&tree));
        }
        let query = self.last.1.as_ref().filter(|_| self.last.0 == row.view);
        if query.is_none_or(|query| query.reads.contains(&row.source)) {
            // A write may go to any source of a view that is unreadable.
            row.is_base =
                query.is_none_or(|it| it.updatable.as_ref().is_some_and(|it| it.base == row.source));
            self.sources.entry(row.view).or_default().push(row);
        }
    }

    fn sources(&self, view: Oid, privilege: Privilege) -> impl Iterator<Item = &ViewSource> {
        let is_written = move |it: &ViewSource| {
            it.is_base && Privilege::WRITES.contains(&privilege) && !it.replaced.contains(&privilege)
        };
        self.sources
            .get(&view)
            .into_iter()
            .flatten()
            .filter(move |it| privilege == Privilege::Select || is_written(it))
    }

    /// The views among these, and all that they read.
    pub fn with_sources(&self, objects: impl Iterator<Item = Oid>) -> BTreeSet<Oid> {
        let views = objects.filter(|oid| self.sources.contains_key(oid));
        graph::closure(views, |view| self.sources(view, Privilege::Select).map(|it| it.source))
    }
}

/// For one privilege, the roles for which each view fails on something below it.
pub struct Blocked {
    privilege: Privilege,
    by_view: HashMap<Oid, RoleSet>,
}

impl Blocked {
    pub fn new(
        privileges: &Privileges,
        relations: &BTreeSet<Oid>,
        among: &RoleSet,
        privilege: Privilege,
    ) -> Blocked {
        let mut blocked = Blocked { privilege, by_view: HashMap::default() };
        let sources = |view: Oid| privileges.views.sources(view, privilege);
        for view in graph::in_order(relations, |view| sources(view).map(|it| it.source)).into_iter().rev() {
            host::check_for_interrupts();
            let mut roles = RoleSet::new();
            for source in sources(view) {
                roles |= blocked.at(privileges, source, among);
                roles |= blocked.on(source.source).unwrap_or(&RoleSet::new());
            }
            blocked.by_view.extend((!roles.is_empty()).then_some((view, roles)));
        }
        blocked
    }

    pub fn on(&self, view: Oid) -> Option<&RoleSet> {
        self.by_view.get(&view)
    }

    /// Those among some callers that this one step stops.
    fn at(&self, privileges: &Privileges, step: &ViewSource, among: &RoleSet) -> RoleSet {
        let roles = &privileges.roles;
        let lacking = |among: &RoleSet| {
            let grants = privileges.grants(ObjectType::Table, step.source, self.privilege);
            let having = |column: &Ident| {
                roles.holders(
                    among,
                    grants.clone().filter(|it| it.column.as_ref().is_none_or(|it| it == column)),
                )
            };
            let without_any = among - roles.holders(among, grants.clone());
            // Which columns a write needs is up to the statement.
            let needed = step.columns.iter().filter(|_| self.privilege == Privilege::Select);
            let needed = needed.filter(|_| grants.clone().any(|grant| grant.column.is_some()));
            needed.fold(without_any, |lacking, column| lacking | (among - having(column)))
        };
        match step.options.is_security_invoker() {
            true => lacking(among),
            false if lacking(&(roles.set_of([step.owner]) - &roles.superusers)).is_empty() => RoleSet::new(),
            false => among.clone(),
        }
    }

    /// What stops one role in a view.
    pub fn cause(&self, privileges: &Privileges, view: Oid, role: Oid, name: &str) -> Option<String> {
        let (roles, alone) = (&privileges.roles, privileges.roles.set_of([role]));
        let is_blocked = |view: &Oid| self.on(*view).is_some_and(|blocked| roles.contains(blocked, role));
        let steps = |view: Oid| privileges.views.sources(view, self.privilege);
        let views = graph::closure([view].into_iter().filter(is_blocked), |view| {
            steps(view).map(|step| step.source).find(is_blocked)
        });
        let stopping =
            views.into_iter().flat_map(steps).filter(|it| !self.at(privileges, it, &alone).is_empty());
        let step = stopping.min_by_key(|step| &step.name)?;
        Some(match step.options.is_security_invoker() {
            true => format!("no {name} on {}, which a security_invoker view uses", step.name),
            false => format!("view owner {} has no {name} on {}", roles.name(step.owner), step.name),
        })
    }
}

//! Loads what some rules are about, in two round trips.

use std::collections::HashMap;
use std::rc::Rc;

use foldhash::HashSet;
use itertools::{Itertools, izip};
use roaring::RoaringBitmap;

use super::audit::{Audit, Selection};
use super::objects::{ObjectRows, Objects};
use super::privileges::{Privileges, select_roles};
use super::relatives::Families;
use super::rule::{Mode, Rule};
use super::views::Views;
use crate::analysis::logins::starting_roles;
use crate::analysis::roles::{RoleSet, Roles};
use crate::catalog::{AclItem, Grants, Privilege, RoleRows, StoredSetting};
use crate::error::Result;
use crate::host;
use crate::load::Schemas;
use crate::object_type::ObjectType;
use crate::server::{Batch, Oid, Query, Server};

#[derive(Default)]
struct Rows {
    roles: RoleRows,
    objects: ObjectRows,
    settings: Vec<StoredSetting>,
    views: Views,
}

/// Which of the objects that a rule selects are to be judged.
#[derive(Clone, Copy)]
pub struct Narrowing<'a> {
    pub schemas: &'a Schemas,
    /// Whether a wildcard leaves out the extension's own objects, which it grants to PUBLIC itself.
    pub spares_ours: bool,
    /// The only relations to load. A rule's names of others then count as unknown.
    pub region: Option<&'a [Oid]>,
}

impl Narrowing<'_> {
    pub fn apply(self, query: Query) -> Query {
        match self.region {
            Some(region) => query.by("region", region.iter().copied()),
            None => query,
        }
    }
}

pub fn audits(server: &mut dyn Server, rules: Vec<Rule>, narrowing: Narrowing) -> Result<Vec<Rc<Audit>>> {
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let Rows { roles, objects, settings, views } = fetch(server, &rules, narrowing)?;
    let (roles, objects) = (Roles::new(&roles), Objects::new(objects));
    let families = Families::new(objects.of_type(ObjectType::Table));

    let mut selections = Vec::new();
    let mut wanted: HashMap<ObjectType, RoaringBitmap> = HashMap::new();
    for rule in &rules {
        host::check_for_interrupts();
        let selection = select(rule, &objects, &families, narrowing);
        let oids = || selection.objects.iter().map(|object| object.oid);
        let of_its_type = wanted.entry(rule.objects.object_type).or_default();
        of_its_type.extend(oids());
        if rule.mode == Mode::Deny {
            let relatives = oids().flat_map(|oid| families.relatives(oid, &selection.with_relatives));
            of_its_type.extend(relatives.map(|relative| relative.table.oid));
        } else {
            of_its_type.extend(views.with_sources(oids()));
            let schemas = selection.objects.iter().filter_map(|object| object.schema_oid());
            wanted.entry(ObjectType::Schema).or_default().extend(schemas);
        }
        selections.push(selection);
    }
    let (mut batch, mut grants) = (Batch::<HashMap<ObjectType, Grants>>::default(), HashMap::new());
    for (object_type, oids) in wanted {
        batch.add(AclItem::query(object_type, oids), move |grants, item| {
            grants.entry(object_type).or_default().insert(item)
        });
    }
    batch.run(server, &mut grants)?;

    let starts_as = starting_roles(&settings, &roles, &roles.logins).into_iter().collect();
    Ok(assemble(rules, selections, Rc::new(Privileges { roles, starts_as, families, views, grants })))
}

fn fetch(server: &mut dyn Server, rules: &[Rule], narrowing: Narrowing) -> Result<Rows> {
    let (mut batch, mut rows) = (Batch::<Rows>::default(), Rows::default());
    RoleRows::load(&mut batch, |rows| &mut rows.roles);
    ObjectRows::load(&mut batch, rules, narrowing, |rows| &mut rows.objects);
    let required = || rules.iter().filter(|rule| rule.mode == Mode::Require);
    if required().next().is_some() {
        batch.add(StoredSetting::query(), |rows, setting| rows.settings.push(setting));
    }
    let on_tables = required().filter(|rule| rule.objects.object_type == ObjectType::Table);
    let privileges =
        on_tables.flat_map(|rule| &rule.privileges).map(|(privilege, _)| privilege).collect_vec();
    if !privileges.is_empty() {
        let with_writes = privileges.iter().any(|privilege| Privilege::WRITES.contains(privilege));
        batch.add(narrowing.apply(Views::query(with_writes)), |rows, source| rows.views.insert(source));
    }
    batch.run(server, &mut rows)?;
    rows.objects.mark_hypertables(server)?;
    Ok(rows)
}

fn select(rule: &Rule, all: &Objects, families: &Families, narrowing: Narrowing) -> Selection {
    let selector = &rule.objects;
    let (mut objects, unknown) = all.select(selector);
    let ours = objects.iter().filter(|object| object.is_ours);
    let mut partly_selected: HashSet<_> = ours.map(|object| object.schema_oid()).collect();
    let names_ours =
        !selector.names.is_empty() || selector.schemas.iter().any(|name| name == "promise_guard");
    objects.retain(|object| !object.is_ours || names_ours || !narrowing.spares_ours);
    // That no table is without row security is what such a rule hopes for.
    let is_empty = objects.is_empty();
    objects
        .retain(|object| selector.row_security.is_none() || object.has_row_security == selector.row_security);

    let with_relatives =
        objects.iter().map(|object| object.oid).filter(|oid| families.contains(*oid)).collect();
    // A partition is used through its parent, and to grant it would open a way around the parent's policies.
    if rule.mode == Mode::Require && selector.names.is_empty() {
        let partitions = objects.extract_if(.., |it| families.is_partition_of_any(it.oid, &with_relatives));
        partly_selected.extend(partitions.map(|partition| partition.schema_oid()));
    }
    if selector.object_type != ObjectType::Database {
        objects.retain(|object| {
            narrowing.schemas.include(&object.schema.as_deref().unwrap_or(object).name.plain())
        });
    }
    Selection { objects, is_empty, unknown, with_relatives, partly_selected }
}

fn assemble(rules: Vec<Rule>, selections: Vec<Selection>, privileges: Rc<Privileges>) -> Vec<Rc<Audit>> {
    let selected_roles = rules.iter().map(|rule| select_roles(&privileges.roles, &rule.roles)).collect_vec();
    // For each sort of object, the roles that one such rule selects, and those that several do.
    let mut denied: HashMap<ObjectType, (RoleSet, RoleSet)> = HashMap::new();
    for (rule, (roles, _)) in rules.iter().zip(&selected_roles).filter(|(rule, _)| rule.mode == Mode::Deny) {
        let (once, again) = denied.entry(rule.objects.object_type).or_default();
        *again |= &*once & roles;
        *once |= roles;
    }
    let audits = izip!(rules, selections, selected_roles).map(|(rule, mut selection, (roles, unknown))| {
        selection.unknown.splice(..0, unknown);
        let denied = denied.get(&rule.objects.object_type);
        let mut denied_elsewhere = denied.map(|(once, again)| (once - &roles) | again).unwrap_or_default();
        denied_elsewhere.optimize();
        Rc::new(Audit::new(rule, roles, selection, Rc::clone(&privileges), denied_elsewhere))
    });
    audits.collect()
}

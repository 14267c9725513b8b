//! Which roles can get a command run on a relation, by naming it or through the views over it.
//!
//! The sets of roles flow down from each view to its sources, so a view is visited once however many
//! paths lead through it.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use roaring::RoaringBitmap;

use super::roles::{RoleSet, Roles};
use super::views::View;
use crate::catalog::{Catalog, Privilege, Relation};
use crate::object_type::ObjectType;
use crate::server::{Interrupts, Oid};

#[derive(Clone, Copy, PartialEq)]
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

    pub fn command(self) -> Privilege {
        match self {
            Use::Select | Use::Stored => Privilege::Select,
            Use::Insert => Privilege::Insert,
            Use::Update => Privilege::Update,
            Use::Delete => Privilege::Delete,
        }
    }
}

/// The roles that can use a relation in one way.
#[derive(Clone, Default, PartialEq)]
pub struct Users {
    pub direct: RoleSet,
    pub through_views: RoleSet,
    /// Those with a path on which no view screens the rows.
    pub unscreened: RoleSet,
    /// Of the views that they name, the first by name and the schemas of all.
    pub outer_view: Option<Rc<str>>,
    pub outer_schemas: RoaringBitmap,
}

impl Users {
    pub fn is_empty(&self) -> bool {
        self.direct.is_empty() && self.through_views.is_empty()
    }

    pub fn roles(&self) -> RoleSet {
        &self.direct | &self.through_views
    }

    pub fn add(&mut self, other: &Users) {
        self.direct |= &other.direct;
        self.through_views |= &other.through_views;
        self.unscreened |= &other.unscreened;
        self.outer_view = self.outer_view.iter().chain(&other.outer_view).min().cloned();
        self.outer_schemas |= &other.outer_schemas;
    }

    pub fn change(mut self, change: impl Fn(&mut RoleSet)) -> Users {
        [&mut self.direct, &mut self.through_views, &mut self.unscreened].into_iter().for_each(change);
        self
    }
}

pub struct Ways<'a> {
    catalog: &'a Catalog,
    roles: &'a Roles,
    users: HashMap<Oid, [Users; Use::ALL.len()]>,
}

impl<'a> Ways<'a> {
    /// Finds the users, among some roles, of these views and tables.
    pub fn new(
        catalog: &'a Catalog,
        roles: &'a Roles,
        among: &RoleSet,
        (views, tables): (&[View], &BTreeSet<Oid>),
        interrupts: Interrupts,
    ) -> Ways<'a> {
        let mut ways = Ways { catalog, roles, users: HashMap::default() };
        let mut schema_users: HashMap<Oid, RoleSet> = HashMap::default();
        for relation in
            views.iter().map(|view| view.relation).chain(tables.iter().map(|oid| catalog.relation(*oid)))
        {
            interrupts.check();
            let usage =
                roles.grants(ObjectType::Schema, catalog.schema_grants.on(relation.schema), Privilege::Usage);
            let among = schema_users.entry(relation.schema).or_insert_with(|| roles.holders(among, usage));
            let users = Use::ALL.map(|usage| {
                let direct =
                    if usage == Use::Stored { RoleSet::new() } else { ways.holders(among, relation, usage) };
                Users { unscreened: direct.clone(), direct, ..Users::default() }
            });
            ways.users.insert(relation.oid, users);
        }

        // A view comes up again only on a circle, which CREATE OR REPLACE can close.
        let places: HashMap<Oid, usize> = views.iter().map(|view| view.relation.oid).zip(0..).collect();
        let mut pending: BTreeSet<usize> = (0..views.len()).collect();
        while let Some(place) = pending.pop_first() {
            interrupts.check();
            for &source in &views[place].sources {
                if ways.users.contains_key(&source) && ways.flow(&views[place], catalog.relation(source)) {
                    pending.extend(places.get(&source));
                }
            }
        }
        ways
    }

    /// A grant on any one column counts.
    fn holders(&self, among: &RoleSet, relation: &Relation, usage: Use) -> RoleSet {
        let acl = self.catalog.relation_grants.on(relation.oid);
        self.roles.holders(among, self.roles.grants(ObjectType::Table, acl, usage.command()))
    }

    pub fn may(&self, role: Oid, relation: &Relation, usage: Use) -> bool {
        let acl = self.catalog.relation_grants.on(relation.oid);
        let mut grants = self.roles.grants(ObjectType::Table, acl, usage.command());
        self.roles.get(role).is_some_and(|role| role.is_superuser)
            || grants.any(|grant| self.roles.has_rights_of(role, grant.grantee))
    }

    /// Whether no policy of this table applies to a role.
    pub fn bypasses(&self, role: Oid, table: &Relation) -> bool {
        !table.has_row_security
            || self.roles.get(role).is_some_and(|role| role.ignores_policies())
            || table.exempt_owner().is_some_and(|owner| self.roles.has_rights_of(role, owner))
    }

    pub fn users(&self, relation: Oid, usage: Use) -> &Users {
        &self.users[&relation][usage as usize]
    }

    /// The users of a view whose command goes on to one of its sources, whatever their privileges there.
    pub fn passing(&self, view: &View, usage: Use, source: Oid) -> Option<Users> {
        let users = self.users(view.relation.oid, usage);
        let mut users = (!users.is_empty() && view.passes(usage.command(), source)).then(|| users.clone())?;
        if view.screens(usage.command()) {
            users.unscreened.clear();
        }
        Some(users)
    }

    /// Passes a view's users on to one of its sources. Returns whether that gained any.
    fn flow(&mut self, view: &View, source: &Relation) -> bool {
        let (owner, mut has_gained) = (view.relation.owner, false);
        for usage in Use::ALL {
            let Some(mut users) = self.passing(view, usage, source.oid) else { continue };
            if !view.relation.is_security_invoker() {
                let is_allowed = view.is_materialized() || self.may(owner, source, usage);
                if !is_allowed || !self.bypasses(owner, source) {
                    continue;
                }
            } else if usage != Use::Stored {
                let allowed = self.holders(&users.roles(), source, usage);
                users = users.change(|roles| *roles &= &allowed);
            }
            if users.is_empty() {
                continue;
            }
            if !users.direct.is_empty() {
                let through_views = std::mem::take(&mut users.direct);
                let outer_view = Some(self.catalog.name(view.relation.oid).into());
                let outer_schemas = [view.relation.schema].into();
                users.add(&Users { through_views, outer_view, outer_schemas, ..Users::default() });
            }

            let usage = if view.is_materialized() { Use::Stored } else { usage };
            if let Some(below) = self.users.get_mut(&source.oid).map(|users| &mut users[usage as usize]) {
                users.add(below);
                has_gained |= users != *below;
                *below = users;
            }
        }
        has_gained
    }
}

//! Which roles can get a command run on a relation, by naming it or through the views over it.
//!
//! The sets of roles flow down from each view to its sources, so a view is visited once however many
//! paths lead through it.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use roaring::{MultiOps, RoaringBitmap};

use super::roles::{RoleSet, Roles};
use super::shared_sets::{Set, SharedSets};
use super::views::{Screen, Step, Use, View};
use crate::catalog::{Catalog, Privilege, Relation};
use crate::object_type::ObjectType;
use crate::server::{Interrupts, Oid};

/// The roles that can use a relation in one way.
#[derive(Clone, Default)]
pub struct Users {
    pub direct: Set,
    pub through_views: Set,
    /// Those with a path on which no view screens the rows.
    pub unscreened: Set,
    /// Of the views that they name, the first by name and the schemas of all.
    pub outer_view: Option<Rc<str>>,
    pub outer_schemas: Rc<RoaringBitmap>,
}

impl Users {
    pub fn is_empty(&self) -> bool {
        self.direct.is_empty() && self.through_views.is_empty()
    }

    pub fn map(self, change: impl Fn(Set) -> Set) -> Users {
        let [direct, through_views, unscreened] =
            [self.direct, self.through_views, self.unscreened].map(change);
        Users { direct, through_views, unscreened, ..self }
    }
}

pub struct Ways<'a> {
    pub sets: SharedSets<'a>,
    catalog: &'a Catalog,
    roles: &'a Roles,
    among: Set,
    holders: RefCell<HashMap<(ObjectType, Oid, Privilege), Set>>,
    /// Those that come to each relation from each step above it.
    arrivals: HashMap<(Oid, Use), Vec<Users>>,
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
        let sets = SharedSets::new(roles);
        let among = sets.add(among.clone());
        let mut ways =
            Ways { sets, catalog, roles, among, holders: RefCell::default(), arrivals: HashMap::default() };

        // A view comes up again only on a circle, which CREATE OR REPLACE or a rule can close.
        let places: HashMap<Oid, usize> = views.iter().map(|view| view.relation.oid).zip(0..).collect();
        let is_followed = |source: Oid| places.contains_key(&source) || tables.contains(&source);
        let mut pending: BTreeSet<usize> = (0..views.len()).collect();
        while let Some(place) = pending.pop_first() {
            interrupts.check();
            let view = &views[place];
            if !catalog.sources_of(view.relation.oid).any(|to| is_followed(to.relation)) {
                continue;
            }
            for (users, step) in ways.steps(view).into_iter().filter(|(_, step)| is_followed(step.source)) {
                let users = ways.arriving(view, users, step);
                let is_visited = places.get(&step.source).is_some_and(|place| !pending.contains(place));
                if users.is_empty()
                    || is_visited && !ways.adds_to(&ways.users(step.source, step.becomes), &users)
                {
                    continue;
                }
                ways.arrivals.entry((step.source, step.becomes)).or_default().push(users);
                pending.extend(places.get(&step.source));
            }
        }
        ways
    }

    /// A grant on any one column counts.
    fn holders(&self, object_type: ObjectType, object: Oid, privilege: Privilege) -> Set {
        *self.holders.borrow_mut().entry((object_type, object, privilege)).or_insert_with(|| {
            let catalog = self.catalog;
            let grants = if object_type == ObjectType::Schema {
                &catalog.schema_grants
            } else {
                &catalog.relation_grants
            };
            let grants = self.roles.grants(object_type, grants.on(object), privilege);
            self.sets.union(grants.map(|grant| self.sets.with_rights_of(grant.grantee)))
        })
    }

    /// Whether a view's owner may take a step, and no policy applies to it there.
    pub fn owner_gets_past(&self, view: &View, step: Step) -> bool {
        let (source, roles) = (self.catalog.relation(step.source), self.roles);
        let Some(owner) = roles.get(view.relation.owner) else { return false };
        let is_allowed = || {
            let holders = self.holders(ObjectType::Table, source.oid, step.becomes.command());
            // What a materialized view has stored stays when its owner loses the privilege.
            owner.is_superuser || view.is_materialized() || roles.contains(&self.sets.get(holders), owner.oid)
        };
        let is_exempt = || source.exempt_owner().is_some_and(|exempt| roles.has_rights_of(owner.oid, exempt));
        (!source.has_row_security || owner.ignores_policies() || is_exempt()) && is_allowed()
    }

    pub fn users(&self, relation: Oid, usage: Use) -> Users {
        let Relation { schema, .. } = *self.catalog.relation(relation);
        let direct = if usage == Use::Stored {
            Set::default()
        } else {
            let in_schema = self
                .sets
                .intersection(self.among, self.holders(ObjectType::Schema, schema, Privilege::Usage));
            self.sets.intersection(in_schema, self.holders(ObjectType::Table, relation, usage.command()))
        };
        let own = Users { direct, unscreened: direct, ..Users::default() };
        match self.arrivals.get(&(relation, usage)) {
            Some(arrivals) => self.together(arrivals.iter().chain([&own])),
            None => own,
        }
    }

    pub fn together<'u>(&self, all: impl Iterator<Item = &'u Users> + Clone) -> Users {
        let union = |part: fn(&Users) -> Set| self.sets.union(all.clone().map(part));
        let schemas = all.clone().map(|users| &users.outer_schemas).filter(|schemas| !schemas.is_empty());
        Users {
            direct: union(|users| users.direct),
            through_views: union(|users| users.through_views),
            unscreened: union(|users| users.unscreened),
            outer_view: all.clone().filter_map(|users| users.outer_view.as_ref()).min().cloned(),
            outer_schemas: match schemas.clone().all_equal_value() {
                Ok(schemas) => Rc::clone(schemas),
                Err(_) => Rc::new(schemas.map(Rc::as_ref).union()),
            },
        }
    }

    fn adds_to(&self, known: &Users, more: &Users) -> bool {
        !self.sets.difference(more.through_views, known.through_views).is_empty()
            || !self.sets.difference(more.unscreened, known.unscreened).is_empty()
            || !more.outer_schemas.is_subset(&known.outer_schemas)
            || more.outer_view < known.outer_view
    }

    /// Each step from a view that somebody can take, with those users as its screen leaves them.
    pub fn steps(&self, view: &View) -> Vec<(Users, Step)> {
        let mut steps = Vec::new();
        for usage in Use::ALL {
            let users = self.users(view.relation.oid, usage);
            if !users.is_empty() {
                steps.extend(
                    view.steps(usage).into_iter().map(|step| (self.screened(users.clone(), step), step)),
                );
            }
        }
        steps
    }

    pub fn screened(&self, users: Users, step: Step) -> Users {
        match step.screen {
            Screen::None => users,
            Screen::Raised => Users { unscreened: Set::default(), ..users },
            Screen::Removed => {
                Users { unscreened: self.sets.union([users.direct, users.through_views]), ..users }
            }
        }
    }

    /// Those of a view's users that a step takes to its source.
    fn arriving(&self, view: &View, mut users: Users, step: Step) -> Users {
        if step.is_as_owner && !self.owner_gets_past(view, step) {
            return Users::default();
        }
        if !step.is_as_owner && step.becomes != Use::Stored {
            let allowed = self.holders(ObjectType::Table, step.source, step.becomes.command());
            users = users.map(|roles| self.sets.intersection(roles, allowed));
        }
        if users.direct.is_empty() {
            return users;
        }
        let entering = Users {
            through_views: std::mem::take(&mut users.direct),
            outer_view: Some(self.catalog.name(view.relation.oid).into()),
            outer_schemas: Rc::new([view.relation.schema].into()),
            ..Users::default()
        };
        self.together([&users, &entering].into_iter())
    }
}

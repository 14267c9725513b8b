//! Which roles can get a command run on a relation, by naming it or through the views over it.
//!
//! The sets of roles flow down from each view to its sources, so a view is visited once however many
//! paths lead through it.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;
use roaring::{MultiOps, RoaringBitmap};

use super::grantees::Grantees;
use super::views::{Screen, Step, Use, View, Views};
use crate::analysis::shared_sets::{Set, SharedSets};
use crate::catalog::{Catalog, Grant, Privilege};
use crate::host;
use crate::server::Oid;

/// The roles that can use a relation in one way.
#[derive(Clone, Default)]
pub struct Users {
    pub direct: Set,
    pub through_views: Set,
    /// Those with a path on which no view screens the rows.
    pub unscreened: Set,
    /// Of the views that bound roles name, the first by name and the schemas of all.
    pub outer_view: Option<Rc<str>>,
    pub outer_schemas: Option<Rc<RoaringBitmap>>,
}

impl Users {
    pub fn is_empty(&self) -> bool {
        self.direct.is_empty() && self.through_views.is_empty()
    }

    pub fn all(&self, sets: &SharedSets) -> Set {
        sets.union([self.direct, self.through_views])
    }

    pub fn among(&self, sets: &SharedSets, roles: Set) -> Users {
        let [direct, through_views, unscreened] =
            [self.direct, self.through_views, self.unscreened].map(|users| sets.intersection(users, roles));
        Users { direct, through_views, unscreened, ..self.clone() }
    }

    pub fn together<'u>(sets: &SharedSets, all: impl Iterator<Item = &'u Users> + Clone) -> Users {
        let all = all.filter(|users| !users.is_empty());
        if let Ok(only) = all.clone().exactly_one() {
            return only.clone();
        }
        let union = |part: fn(&Users) -> Set| sets.union(all.clone().map(part));
        let schemas = all.clone().filter_map(|users| users.outer_schemas.as_ref());
        Users {
            direct: union(|users| users.direct),
            through_views: union(|users| users.through_views),
            unscreened: union(|users| users.unscreened),
            outer_view: all.clone().filter_map(|users| users.outer_view.as_ref()).min().cloned(),
            outer_schemas: match schemas.clone().all_equal() {
                true => schemas.clone().next().cloned(),
                false => Some(Rc::new(schemas.map(Rc::as_ref).union())),
            },
        }
    }

    pub fn schemas(&self) -> impl Iterator<Item = Oid> {
        self.outer_schemas.iter().flat_map(|schemas| schemas.iter())
    }

    pub fn screened(self, sets: &SharedSets, screen: Screen) -> Users {
        match screen {
            Screen::None => self,
            Screen::Raised => Users { unscreened: Set::default(), ..self },
            Screen::Removed => Users { unscreened: self.all(sets), ..self },
        }
    }
}

/// A step from a view into a table, with those of the view's users who can take it.
pub struct Entry {
    pub view: Oid,
    pub step: Step,
    pub users: Users,
}

pub struct Ways<'a> {
    catalog: &'a Catalog,
    grantees: Rc<Grantees<'a>>,
    /// Those that come to each view from each step above it.
    arrivals: HashMap<(Oid, Use), Vec<Users>>,
    /// For each view, all its users in the order of `Use::ALL`.
    of_views: HashMap<Oid, [Set; 5]>,
    /// For each view.
    entries: HashMap<Oid, Vec<Entry>>,
    /// For each table, its entries' views and their places there.
    into: HashMap<Oid, Vec<(Oid, usize)>>,
}

impl<'a> Ways<'a> {
    pub fn new(catalog: &'a Catalog, grantees: Rc<Grantees<'a>>, views: &Views) -> Self {
        let (arrivals, of_views, entries, into) = Default::default();
        let mut ways = Ways { catalog, grantees, arrivals, of_views, entries, into };
        // A view comes up again only on a circle, which CREATE OR REPLACE or a rule can close.
        let mut pending: BTreeSet<usize> = (0..views.iter().count()).collect();
        while let Some(place) = pending.pop_first() {
            host::check_for_interrupts();
            let view = views.at(place);
            let users = Use::ALL.map(|usage| ways.arrived(view.relation.oid, usage));
            ways.of_views.insert(view.relation.oid, users.each_ref().map(|it| it.all(&ways.grantees.sets)));
            let mut entries = ways.steps(view, users);
            for entry in &entries {
                let Step { source, becomes, .. } = entry.step;
                let Some(below) = views.place(source) else { continue };
                let users = ways.arriving(entry);
                if pending.contains(&below) || ways.adds_to(&ways.arrived(source, becomes), &users) {
                    ways.arrivals.entry((source, becomes)).or_default().push(users);
                    pending.insert(below);
                }
            }
            entries.retain(|Entry { step, .. }| {
                catalog.relations.get(&step.source).is_some_and(|source| !source.kind.is_view())
                    && !views.get(step.source).is_some_and(|rules| rules.replaces(step.becomes))
            });
            entries.shrink_to_fit();
            ways.entries.insert(view.relation.oid, entries);
        }
        for (view, entries) in &ways.entries {
            for (place, entry) in entries.iter().enumerate() {
                ways.into.entry(entry.step.source).or_default().push((*view, place));
            }
        }
        ways
    }

    pub fn users_of_view(&self, view: Oid) -> [Set; 5] {
        self.of_views.get(&view).copied().unwrap_or_default()
    }

    pub fn entries_from(&self, view: Oid) -> &[Entry] {
        self.entries.get(&view).map_or(&[], Vec::as_slice)
    }

    /// In no order.
    pub fn entries_into(&self, table: Oid) -> impl Iterator<Item = &Entry> {
        self.into.get(&table).into_iter().flatten().map(|(view, place)| &self.entries[view][*place])
    }

    pub fn naming(&self, relation: Oid, usage: Use) -> Users {
        let direct = match usage {
            Use::Stored => Set::default(),
            _ => self.grantees.direct(self.catalog.relation(relation), usage.command()),
        };
        Users { direct, unscreened: direct, ..Users::default() }
    }

    /// Those of a view, as far as they are known.
    fn arrived(&self, view: Oid, usage: Use) -> Users {
        let own = self.naming(view, usage);
        match self.arrivals.get(&(view, usage)) {
            Some(arrivals) => Users::together(&self.grantees.sets, arrivals.iter().chain([&own])),
            None => own,
        }
    }

    /// Those of a view or a table.
    pub fn users(&self, relation: Oid, usage: Use) -> Users {
        let entries = self.entries_into(relation).filter(|entry| entry.step.becomes == usage);
        let all = entries.map(|entry| self.arriving(entry)).chain([self.arrived(relation, usage)]);
        Users::together(&self.grantees.sets, all.collect_vec().iter())
    }

    fn adds_to(&self, known: &Users, more: &Users) -> bool {
        let sets = &self.grantees.sets;
        !sets.is_within(more.through_views, known.through_views)
            || !sets.is_within(more.unscreened, known.unscreened)
            || more.schemas().any(|schema| !known.schemas().contains(&schema))
            || more.outer_view.is_some() && more.outer_view < known.outer_view
    }

    /// Each step from a view that somebody can take.
    fn steps(&self, view: &View, users: [Users; 5]) -> Vec<Entry> {
        let (oid, sets) = (view.relation.oid, &self.grantees.sets);
        let mut entries = Vec::new();
        for (usage, users) in Use::ALL.into_iter().zip(users).filter(|(_, users)| !users.is_empty()) {
            for step in view.steps(usage) {
                let command = step.becomes.command();
                let users = match step.reader {
                    // What a materialized view has stored stays when a privilege is lost.
                    _ if step.becomes == Use::Stored => users.clone(),
                    Some(reader) if self.grantees.allows(reader, step.source, command) => users.clone(),
                    Some(_) => continue,
                    None => users.among(sets, self.grantees.allowed(step.source, command)),
                };
                if !users.is_empty() {
                    let mut users = users.screened(sets, step.screen);
                    if let (Use::Update, Screen::None, Some(tested)) =
                        (step.becomes, step.screen, view.tested_columns(step.source))
                    {
                        users.unscreened =
                            sets.intersection(users.unscreened, self.updating(view, tested, &users));
                    }
                    entries.push(Entry { view: oid, step, users });
                }
            }
        }
        entries
    }

    /// Those that may update one of these columns of a view.
    fn updating(&self, view: &View, columns: &[i16], users: &Users) -> Set {
        let name = |number: &i16| self.catalog.column(view.relation.oid, *number).map(|column| &column.name);
        let is_on_one = |grant: &Grant| columns.iter().any(|number| name(number) == grant.column.as_ref());
        let direct = self.grantees.of_columns(view.relation, Privilege::Update, is_on_one);
        self.grantees.sets.union([direct, users.through_views].into_iter().filter(|_| !columns.is_empty()))
    }

    /// An entry's users as its source sees them.
    pub fn arriving(&self, Entry { view, users, .. }: &Entry) -> Users {
        let sets = &self.grantees.sets;
        let is_named = sets.overlap(users.direct, self.grantees.bound);
        let entering = Users {
            through_views: users.direct,
            outer_view: is_named.then(|| self.catalog.name(*view).into()),
            outer_schemas: is_named.then(|| Rc::new([self.catalog.relation(*view).schema].into())),
            ..Users::default()
        };
        let users = Users { direct: Set::default(), through_views: users.all(sets), ..users.clone() };
        Users::together(sets, [&users, &entering].into_iter())
    }
}

//! Which rows a table's policies give each role, and who gets more by another way.

use std::cell::RefCell;
use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use crate::analysis::roles::Roles;
use crate::analysis::shared_sets::{Set, SharedSets};
use crate::catalog::{Catalog, Clause, PUBLIC, Policy, PolicyShape, Privilege, Relation};
use crate::server::Oid;
use crate::tree::{Asks, Expression, Rows};

/// The roles that get rows of one table in one clause. Each set lies within the next.
#[derive(Clone, Copy)]
pub struct Given {
    pub all: Set,
    /// All but those that a restrictive policy hides from them whoever they are.
    shared: Set,
    /// All but those that any restrictive policy hides.
    pub open: Set,
    pub any: Set,
}

/// The table whose policies a way applies, and for whom. None is for each user itself.
#[derive(Clone, Copy)]
pub struct Applied<'a> {
    pub table: &'a Relation,
    pub reader: Option<Oid>,
}

type GainKey = (Oid, Oid, Option<Oid>, Privilege);

pub struct Policies<'a> {
    sets: Rc<SharedSets<'a>>,
    catalog: &'a Catalog,
    everyone: Set,
    /// Superusers and BYPASSRLS roles.
    pub bypassing: Set,
    /// For each table, the first one that was seen to have the same policies.
    models: RefCell<HashMap<Oid, Oid>>,
    shapes: RefCell<HashMap<Vec<PolicyShape<'a>>, Oid>>,
    given: RefCell<HashMap<(Oid, Clause), Given>>,
    gains: RefCell<HashMap<GainKey, Set>>,
    terms: RefCell<HashMap<(Oid, Clause), Rc<[Expression]>>>,
}

impl<'a> Policies<'a> {
    pub fn new(catalog: &'a Catalog, roles: &Roles, sets: Rc<SharedSets<'a>>) -> Self {
        Policies {
            everyone: sets.with_rights_of(PUBLIC),
            bypassing: sets.add(roles.matching(|role| role.ignores_policies())),
            models: RefCell::default(),
            shapes: RefCell::default(),
            given: RefCell::default(),
            gains: RefCell::default(),
            terms: RefCell::default(),
            sets,
            catalog,
        }
    }

    /// Those that a policy is for.
    pub fn under(&self, policy: &Policy) -> Set {
        self.sets.union(policy.roles.iter().map(|role| self.sets.with_rights_of(*role)))
    }

    /// Those under any of a table's policies that pass a test.
    pub fn under_any(&self, table: Oid, test: impl Fn(&Policy) -> bool) -> Set {
        self.sets.union(self.catalog.policies.on(table).filter(|it| test(it)).map(|it| self.under(it)))
    }

    /// Those to whom no policy of a table is applied.
    pub fn exempt(&self, table: &Relation) -> Set {
        match table.exempt_owner() {
            _ if !table.has_row_security => self.everyone,
            Some(owner) => self.sets.union([self.bypassing, self.sets.with_rights_of(owner)]),
            None => self.bypassing,
        }
    }

    fn alike(&self, table: Oid) -> Oid {
        let shape = || self.catalog.policies.on(table).map(Policy::shape).collect();
        *self
            .models
            .borrow_mut()
            .entry(table)
            .or_insert_with(|| *self.shapes.borrow_mut().entry(shape()).or_insert(table))
    }

    /// What the policies would give if nobody were exempt.
    pub fn stated(&self, table: Oid, clause: Clause) -> Given {
        *self.given.borrow_mut().entry((self.alike(table), clause)).or_insert_with(|| {
            let sets = &self.sets;
            let passing = |clause: Clause| {
                let admits =
                    |it: &Policy| it.is_permissive && it.rows(clause).is_some_and(|rows| rows != Rows::None);
                let shuts = |it: &Policy| !it.is_permissive && it.rows(clause) == Some(Rows::None);
                sets.difference(self.under_any(table, admits), self.under_any(table, shuts))
            };
            // An UPDATE has to pass both of its clauses.
            let any =
                Clause::of(clause.command()).map(passing).fold(self.everyone, |a, b| sets.intersection(a, b));
            let open = sets.intersection(any, self.under_any(table, |it| is_open(it, clause)));
            let restricted = self.under_any(table, |it| restricts(it, clause));
            let by_caller =
                self.under_any(table, |it| restricts(it, clause) && may_ask(it, clause) != Asks::Nothing);
            Given {
                all: sets.difference(open, restricted),
                shared: sets.difference(open, by_caller),
                open,
                any,
            }
        })
    }

    pub fn given(&self, table: &Relation, clause: Clause) -> Given {
        let (Given { all, shared, open, any }, exempt) = (self.stated(table.oid, clause), self.exempt(table));
        let [all, shared, open, any] = [all, shared, open, any].map(|roles| self.sets.union([roles, exempt]));
        Given { all, shared, open, any }
    }

    /// The roles for which a way gives rows that the table's own policies surely do not.
    pub fn gaining(&self, table: &Relation, way: Applied, command: Privilege) -> Set {
        let key = (table.oid, way.table.oid, way.reader, command);
        *self.gains.borrow_mut().entry(key).or_insert_with(|| {
            self.sets.union(Clause::of(command).map(|clause| self.gaining_in(table, way, clause)))
        })
    }

    fn gaining_in(&self, table: &Relation, way: Applied, clause: Clause) -> Set {
        let (sets, own, there) = (&self.sets, self.given(table, clause), self.given(way.table, clause));
        let users_of = |readers: Set| match way.reader {
            Some(reader) if sets.contains(readers, reader) => self.everyone,
            Some(_) => Set::default(),
            None => readers,
        };
        let get_all = sets.difference(users_of(there.all), own.all);
        let narrowed = sets.difference(there.any, there.all);
        if users_of(narrowed).is_empty() {
            return get_all;
        }

        // A restrictive policy such as `NOT deleted` does not keep anyone to rows of its own.
        let is_impersonal = |it: &Policy| {
            it.is_permissive && it.rows(clause) == Some(Rows::Some) && may_ask(it, clause) == Asks::Nothing
        };
        let may_have_them = sets.union([own.open, self.under_any(table.oid, is_impersonal)]);
        let get_others = sets.difference(users_of(there.shared), may_have_them);

        let applies = |it: &&Policy| !users_of(self.under(it)).is_empty();
        let applied = self.catalog.policies.on(way.table.oid).filter(applies).collect_vec();
        let restrictive = self.catalog.policies.on(table.oid).filter(|it| restricts(it, clause));
        let escape = restrictive.map(|policy| {
            let free = users_of(sets.difference(narrowed, self.repeating(policy, &applied, clause)));
            sets.intersection(free, sets.difference(self.under(policy), self.exempt(table)))
        });
        sets.union(escape.chain([get_all, get_others]))
    }

    /// The roles that some policies keep to a restrictive policy's condition.
    fn repeating(&self, policy: &Policy, others: &[&Policy], clause: Clause) -> Set {
        let sets = &self.sets;
        let under = |test: &dyn Fn(&Policy) -> bool| {
            sets.union(others.iter().filter(|other| test(other)).map(|other| self.under(other)))
        };
        // A copy that was made from the deparsed text need not have the same tree.
        let by_name = under(&|other| other.name == policy.name && restricts(other, clause));
        if others.iter().any(|other| other.oid == policy.oid) && sets.is_within(under(&|_| true), by_name) {
            return by_name;
        }
        let terms = self.terms(policy, clause);
        let by_terms = terms.iter().map(|term| {
            let has_term = |other: &Policy| self.terms(other, clause).contains(term);
            let admits =
                |other: &Policy| other.is_permissive && other.rows(clause).is_some_and(|it| it != Rows::None);
            let admitted_without = under(&|other| admits(other) && !has_term(other));
            let restricted = under(&|other| !other.is_permissive && has_term(other));
            sets.union([restricted, sets.difference(self.everyone, admitted_without)])
        });
        sets.union([by_name, by_terms.fold(self.everyone, |a, b| sets.intersection(a, b))])
    }

    /// The conditions that a policy joins with AND.
    pub fn terms(&self, policy: &Policy, clause: Clause) -> Rc<[Expression]> {
        let column = |number: i16| Some(&self.catalog.column(policy.table, number)?.name);
        let read = || policy.condition(clause).map(|it| it.terms(&column)).unwrap_or_default().into();
        Rc::clone(self.terms.borrow_mut().entry((policy.oid, clause)).or_insert_with(read))
    }

    /// The roles that read rows which are not theirs, once `refresher` has stored what `reader` gets of a table.
    pub fn gaining_from_a_copy(&self, table: &Relation, reader: Oid, refresher: Oid) -> Set {
        let (sets, clause) = (&self.sets, Clause::Select);
        let (given, way) = (self.given(table, clause), Applied { table, reader: Some(reader) });
        let plainly = self.gaining(table, way, Privilege::Select);
        if !sets.contains(sets.difference(given.any, given.all), reader) {
            return plainly;
        }
        let matters = |it: &Policy| match it.is_permissive {
            true => {
                it.rows(clause)
                    == Some(if sets.contains(given.open, reader) { Rows::All } else { Rows::Some })
            }
            false => restricts(it, clause),
        };
        let applied = self.catalog.policies.on(table.oid).filter(|it| matters(it));
        let strangers = applied.filter(|it| sets.contains(self.under(it), reader)).map(|policy| {
            let have_the_same = match may_ask(policy, clause) {
                Asks::Nothing if !policy.is_permissive => self.everyone,
                Asks::Nothing => self.under(policy),
                Asks::CurrentRole => sets.only(refresher),
                Asks::Session => Set::default(),
            };
            let have_more = if policy.is_permissive {
                given.open
            } else {
                sets.difference(given.open, self.under(policy))
            };
            sets.difference(self.everyone, sets.union([have_the_same, have_more, given.all]))
        });
        sets.union(strangers.chain([plainly]))
    }

    /// The topmost ancestor whose policies a child merely repeats, if it has any at all; or else the table itself.
    pub fn stated_by(&self, table: &'a Relation) -> &'a Relation {
        let catalog = self.catalog;
        let repeats = |own: &Policy, other: &Policy| {
            let is_same = |clause: Clause| {
                own.rows(clause) == other.rows(clause)
                    && (own.is_permissive
                        || own.name == other.name
                        || self.terms(own, clause) == self.terms(other, clause))
            };
            own.is_permissive == other.is_permissive
                && self.sets.is_within(self.under(own), self.under(other))
                && Clause::ALL.into_iter().filter(|clause| own.rows(*clause).is_some()).all(is_same)
        };
        let original = |child: &&'a Relation| {
            let ancestors =
                catalog.inheritance.with_ancestors(catalog.inheritance.parents(child.oid).iter().copied());
            let is_repeated = |parent: &Oid| {
                let mut own = catalog.policies.on(child.oid);
                own.all(|own| catalog.policies.on(*parent).any(|other| repeats(own, other)))
            };
            let mut protected = ancestors.into_iter().filter(|parent| catalog.is_protected(*parent));
            protected.find(is_repeated).map(|parent| catalog.relation(parent))
        };
        std::iter::successors(Some(table), original).last().unwrap_or(table)
    }
}

pub fn is_open(policy: &Policy, clause: Clause) -> bool {
    policy.is_permissive && policy.rows(clause) == Some(Rows::All)
}

pub fn restricts(policy: &Policy, clause: Clause) -> bool {
    !policy.is_permissive && policy.rows(clause).is_some_and(|rows| rows != Rows::All)
}

fn may_ask(policy: &Policy, clause: Clause) -> Asks {
    policy.condition(clause).map_or(Asks::Nothing, |condition| condition.facts().may_ask())
}

//! Which rows a table's policies give each role, and who gets more by another way.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::Itertools;

use super::by_term::ByTerm;
use crate::analysis::memo::Memo;
use crate::analysis::roles::{Roles, Via};
use crate::analysis::shared_sets::{Set, SharedSets};
use crate::catalog::{Catalog, Clause, PUBLIC, Policy, PolicyShape, Privilege, Relation};
use crate::server::Oid;
use crate::tree::{Asks, Outline, Rows};

/// The roles that get rows of one table in one clause. Each of the first four sets lies within the next.
#[derive(Clone, Copy)]
pub struct Given {
    pub all: Set,
    /// All but those that a restrictive policy hides from them whoever they are.
    shared: Set,
    /// All but those that any restrictive policy hides.
    pub open: Set,
    pub any: Set,
    /// The roles under a permissive policy that gives some rows whoever asks.
    impersonal: Set,
}

/// The table whose policies a way applies, and for whom. None is for each user itself.
#[derive(Clone, Copy)]
pub struct Applied<'a> {
    pub table: &'a Relation,
    pub reader: Option<Oid>,
}

pub struct Policies<'a> {
    pub(super) sets: Rc<SharedSets<'a>>,
    pub(super) catalog: &'a Catalog,
    roles: &'a Roles,
    everyone: Set,
    /// Superusers and BYPASSRLS roles.
    pub bypassing: Set,
    /// For each table, the first one that was seen to have the same policies.
    models: Memo<Oid, Oid>,
    shapes: Memo<Vec<PolicyShape<'a>>, Oid>,
    stated: Memo<(Oid, Clause), Given>,
    given: Memo<(Oid, Set, Clause), Given>,
    /// For a table with many policies, those that name each role.
    by_role: Memo<Oid, Rc<HashMap<Oid, Vec<&'a Policy>>>>,
    terms: Memo<(Oid, Clause), Rc<[Outline]>>,
    originals: Memo<Oid, &'a Relation>,
    pub(super) by_term: ByTerm<'a>,
}

impl<'a> Policies<'a> {
    pub fn new(catalog: &'a Catalog, roles: &'a Roles, sets: Rc<SharedSets<'a>>) -> Self {
        Policies {
            everyone: sets.with_rights_of(PUBLIC),
            bypassing: sets.add(roles.matching(|role| role.ignores_policies())),
            models: Memo::default(),
            shapes: Memo::default(),
            stated: Memo::default(),
            given: Memo::default(),
            by_role: Memo::default(),
            terms: Memo::default(),
            originals: Memo::default(),
            by_term: ByTerm::default(),
            sets,
            catalog,
            roles,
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

    /// At least those of a table's policies that some roles are under. A table may have one for each tenant.
    pub fn applying_to(&self, table: Oid, roles: Set) -> Vec<&'a Policy> {
        const FEW: usize = 16;
        let (policies, roles) = (self.catalog.policies.on(table), self.sets.get(roles));
        let count = self.catalog.policies.count_on(table);
        if count <= FEW.max(roles.len() as usize) {
            return policies.collect();
        }
        let by_role = self.by_role.get(table, || {
            let pairs = policies.flat_map(|policy| policy.roles.iter().map(move |role| (*role, policy)));
            Rc::new(pairs.into_group_map().into_iter().collect())
        });
        let groups = self.roles.with_groups((*roles).clone(), Via::InheritOrSet);
        let groups = self.roles.list(&groups).map(|role| role.oid).chain([PUBLIC]);
        groups
            .filter_map(|role| by_role.get(&role))
            .flatten()
            .copied()
            .unique_by(|policy| policy.oid)
            .collect()
    }

    fn may_ask(&self, policy: &Policy, clause: Clause) -> Asks {
        policy.condition(clause).map_or(Asks::Nothing, |condition| self.catalog.may_ask(condition))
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
        self.models.get(table, || self.shapes.get(shape(), || table))
    }

    /// What the policies would give if nobody were exempt.
    pub fn stated(&self, table: Oid, clause: Clause) -> Given {
        self.stated.get((self.alike(table), clause), || {
            let sets = &self.sets;
            let passing = |clause: Clause| {
                let shuts = |it: &Policy| !it.is_permissive && it.rows(clause) == Some(Rows::None);
                sets.difference(self.under_any(table, |it| admits(it, clause)), self.under_any(table, shuts))
            };
            // An UPDATE has to pass both of its clauses.
            let any =
                Clause::of(clause.command()).map(passing).fold(self.everyone, |a, b| sets.intersection(a, b));
            let open = sets.intersection(any, self.under_any(table, |it| is_open(it, clause)));
            let restricted = self.under_any(table, |it| restricts(it, clause));
            let by_caller = self
                .under_any(table, |it| restricts(it, clause) && self.may_ask(it, clause) != Asks::Nothing);
            let is_impersonal = |it: &Policy| {
                it.is_permissive
                    && it.rows(clause) == Some(Rows::Some)
                    && self.may_ask(it, clause) == Asks::Nothing
            };
            Given {
                impersonal: self.under_any(table, is_impersonal),
                all: sets.difference(open, restricted),
                shared: sets.difference(open, by_caller),
                open,
                any,
            }
        })
    }

    pub fn given(&self, table: &Relation, clause: Clause) -> Given {
        let (alike, exempt) = (self.alike(table.oid), self.exempt(table));
        self.given.get((alike, exempt, clause), || {
            let stated = self.stated(alike, clause);
            let [all, shared, open, any] = [stated.all, stated.shared, stated.open, stated.any]
                .map(|roles| self.sets.union([roles, exempt]));
            Given { all, shared, open, any, ..stated }
        })
    }

    /// Those of some users for whom a way gives rows that the table's own policies surely do not.
    pub fn gaining(&self, users: Set, table: &Relation, way: Applied, command: Privilege) -> Set {
        self.sets.union(Clause::of(command).map(|clause| self.gaining_in(users, table, way, clause)))
    }

    fn gaining_in(&self, users: Set, table: &Relation, way: Applied, clause: Clause) -> Set {
        let (sets, own) = (&self.sets, self.given(table, clause));
        let users = sets.difference(users, own.all);
        if users.is_empty() {
            return users;
        }
        let there = if way.table.oid == table.oid { own } else { self.given(way.table, clause) };
        let users_of = |readers: Set| match way.reader {
            Some(reader) if sets.contains(readers, reader) => users,
            Some(_) => Set::default(),
            None => sets.intersection(users, readers),
        };
        let narrowed = sets.difference(users_of(there.any), users_of(there.all));
        if narrowed.is_empty() {
            return users_of(there.all);
        }

        // A restrictive policy such as `NOT deleted` does not keep anyone to rows of its own.
        let get_others = sets.difference(users_of(there.shared), sets.union([own.open, own.impersonal]));
        let restrictive =
            self.applying_to(table.oid, narrowed).into_iter().filter(|it| restricts(it, clause));
        let escape = restrictive.map(|policy| {
            let under_it = sets.intersection(narrowed, self.under(policy));
            let readers = way.reader.map_or(under_it, |reader| sets.only(reader));
            sets.difference(under_it, users_of(self.kept_to(readers, way.table.oid, policy, clause)))
        });
        sets.union(escape.chain([users_of(there.all), get_others]))
    }

    /// The conditions that a policy joins with AND, sorted.
    pub fn terms(&self, policy: &Policy, clause: Clause) -> Rc<[Outline]> {
        let column = |number: i16| Some(&self.catalog.column(policy.table, number)?.name);
        let read = || policy.condition(clause).map(|it| it.terms(&column)).unwrap_or_default().into();
        self.terms.get((policy.oid, clause), read)
    }

    /// Those of some users that read rows which `table` does not give them, once `refresher` has stored the
    /// few that `reader` gets of `way`. That is the table itself, or one of its children.
    pub fn strangers_to_a_copy(
        &self,
        users: Set,
        table: &Relation,
        way: &Relation,
        [reader, refresher]: [Oid; 2],
    ) -> Set {
        let (sets, clause) = (&self.sets, Clause::Select);
        let (own, there) = (self.given(table, clause), self.given(way, clause));
        if !sets.contains(there.any, reader) || sets.contains(there.all, reader) {
            return Set::default();
        }
        let mut applied = self.applying_to(way.oid, sets.only(reader));
        applied.retain(|policy| sets.contains(self.under(policy), reader));
        let users = sets.difference(users, own.shared);
        let strangers = |policy: &&Policy| match self.may_ask(policy, clause) {
            Asks::Nothing => sets.difference(users, self.under(policy)),
            Asks::CurrentRole => sets.difference(users, sets.only(refresher)),
            Asks::Session => users,
        };
        // A restrictive policy that asks who reads decides whose the rows are, whichever policy admits them.
        let personal =
            applied.iter().filter(|it| restricts(it, clause) && self.may_ask(it, clause) != Asks::Nothing);
        let admitting = Some(if sets.contains(there.open, reader) { Rows::All } else { Rows::Some });
        match personal.clone().next() {
            Some(_) => sets.union(personal.map(strangers)),
            None => sets.union(
                applied.iter().filter(|it| it.is_permissive && it.rows(clause) == admitting).map(strangers),
            ),
        }
    }

    /// Whether two tables of a family have the same policy under one name.
    pub fn are_the_same(&self, a: &Policy, b: &Policy) -> bool {
        (&a.name, a.is_permissive, &a.roles) == (&b.name, b.is_permissive, &b.roles)
            && Clause::ALL.into_iter().all(|clause| self.terms(a, clause) == self.terms(b, clause))
    }

    /// The topmost ancestor whose policies a child merely repeats, if it has any at all; or else the table
    /// itself.
    pub fn stated_by(&self, table: &'a Relation) -> &'a Relation {
        let catalog = self.catalog;
        let repeats = |own: &Policy, other: &Policy| {
            let is_same = |clause: Clause| {
                own.rows(clause) == other.rows(clause)
                    && (own.is_permissive || self.terms(own, clause) == self.terms(other, clause))
            };
            own.is_permissive == other.is_permissive
                && self.sets.is_within(self.under(own), self.under(other))
                && Clause::ALL.into_iter().filter(|clause| own.rows(*clause).is_some()).all(is_same)
        };
        let original = |child: &&'a Relation| {
            let ancestors =
                catalog.inheritance.with_ancestors(catalog.inheritance.parents(child.oid).iter().copied());
            let is_repeated = |parent: &Oid| {
                let candidates = |own: &Policy| match own.is_permissive {
                    true => self.applying_to(*parent, self.under(own)),
                    false => self.with_the_terms_of(own, *parent),
                };
                // Of a permissive policy, `repeats` looks only at its roles and at how many rows it gives.
                let likeness = |own: &&Policy| {
                    let restrictive = (!own.is_permissive).then_some(own.oid);
                    (restrictive, self.under(own), Clause::ALL.map(|clause| own.rows(clause)))
                };
                let mut own = catalog.policies.on(child.oid).unique_by(likeness);
                own.all(|own| candidates(own).into_iter().any(|other| repeats(own, other)))
            };
            let mut protected = ancestors.into_iter().filter(|parent| catalog.is_protected(*parent));
            protected.find(is_repeated).map(|parent| catalog.relation(parent))
        };
        if catalog.inheritance.parents(table.oid).is_empty() {
            return table;
        }
        self.originals.get(table.oid, || std::iter::successors(Some(table), original).last().unwrap_or(table))
    }
}

pub fn is_open(policy: &Policy, clause: Clause) -> bool {
    policy.is_permissive && policy.rows(clause) == Some(Rows::All)
}

pub fn admits(policy: &Policy, clause: Clause) -> bool {
    policy.is_permissive && policy.rows(clause).is_some_and(|rows| rows != Rows::None)
}

pub fn restricts(policy: &Policy, clause: Clause) -> bool {
    !policy.is_permissive && policy.rows(clause).is_some_and(|rows| rows != Rows::All)
}

//! What each role gets from each table, what each way to its rows gives, and the difference.
//!
//! docs/row-security.md states the model. Everything here works on sets of roles.

mod by_term;
mod copies;
mod function_leaks;
mod functions;
mod grantees;
mod harm;
mod hazards;
mod owners;
mod policies;
mod relative_leaks;
mod shadows;
mod view_leaks;
mod views;
mod ways;

pub use function_leaks::FunctionLeak;
pub use owners::Bypass;
pub use relative_leaks::RelativeLeak;
pub use view_leaks::{Cause, ViewLeak};

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use super::logins::Logins;
use super::memo::Memo;
use super::roles::Roles;
use super::shared_sets::{Set, SharedSets};
use crate::catalog::{Catalog, Privilege, Relation};
use crate::graph::Edges;
use crate::server::Oid;
use functions::Functions;
use grantees::Grantees;
use policies::Policies;
use views::{Use, Views};
use ways::Ways;

pub struct RowSecurity<'a> {
    pub sets: Rc<SharedSets<'a>>,
    pub grantees: Rc<Grantees<'a>>,
    pub policies: Policies<'a>,
    pub functions: Functions<'a>,
    catalog: &'a Catalog,
    roles: &'a Roles,
    around: Rc<BTreeSet<Oid>>,
    views: Views<'a>,
    ways: Ways<'a>,
    /// From each relation to those whose rules depend on it.
    dependents: Edges,
    owners: owners::Owners,
    hazards: OnceCell<hazards::Hazards>,
    /// For each table, the open policies that void others.
    shadowing: Memo<Oid, Rc<BTreeSet<Oid>>>,
}

impl<'a> RowSecurity<'a> {
    pub fn new(catalog: &'a Catalog, roles: &'a Roles, logins: &Logins) -> Self {
        let sets = Rc::new(SharedSets::new(roles));
        let grantees = Rc::new(Grantees::new(catalog, roles, logins, Rc::clone(&sets)));
        let dependents = catalog.dependents();
        let mut around = catalog.around_row_security(&dependents);
        around.retain(|oid| catalog.relations.get(oid).is_some_and(|relation| !relation.is_temporary()));
        let around = Rc::new(around);
        let functions = Functions::new(catalog, roles, Rc::clone(&around));
        let views = Views::new(catalog, &functions, &around);
        RowSecurity {
            policies: Policies::new(catalog, roles, Rc::clone(&sets)),
            ways: Ways::new(catalog, Rc::clone(&grantees), &views),
            dependents,
            owners: owners::Owners::new(catalog, &views, sets.add(logins.session_roles())),
            hazards: OnceCell::new(),
            shadowing: Memo::default(),
            sets,
            grantees,
            functions,
            catalog,
            roles,
            around,
            views,
        }
    }

    /// The bound roles that can run a command on a table, by naming it or through views.
    pub fn users(&self, table: Oid, command: Privilege) -> Set {
        let uses = Use::ALL.into_iter().filter(|usage| usage.command() == command);
        let users = self.sets.union(uses.map(|usage| self.ways.users(table, usage).all(&self.sets)));
        self.sets.intersection(users, self.grantees.bound)
    }

    /// Whether a relation has or shares rows that policies are about, or has rules over such.
    pub fn is_around(&self, relation: Oid) -> bool {
        self.around.contains(&relation)
    }

    pub fn is_used(&self, table: Oid) -> bool {
        Privilege::COMMANDS.into_iter().any(|command| !self.users(table, command).is_empty())
    }

    /// The bound roles whose policies are looked up when a command runs on a table: those that name it, and
    /// the owners of the views and functions that do.
    pub fn readers(&self, table: &Relation, command: Privilege) -> Set {
        let sets = &self.sets;
        let entries =
            self.ways.entries_into(table.oid).filter(|entry| entry.step.becomes.command() == command);
        let through_views = entries.map(|entry| match entry.step.reader {
            Some(owner) => sets.only(owner),
            None => entry.users.all(sets),
        });
        let through_functions = self.functions.definers_of(table.oid, command).map(|owner| sets.only(owner));
        let all = through_views.chain(through_functions).chain([self.grantees.direct(table, command)]);
        sets.intersection(sets.union(all), self.grantees.bound)
    }
}

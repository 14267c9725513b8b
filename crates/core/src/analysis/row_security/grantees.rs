//! Who counts as able to use an object.
//!
//! A role counts once it has been granted something, whether or not a login reaches it yet. Ownership alone
//! counts only for a role that a login does reach. Superusers and predefined roles never count.

use std::rc::Rc;

use crate::analysis::logins::Logins;
use crate::analysis::memo::Memo;
use crate::analysis::roles::{Roles, Via};
use crate::analysis::shared_sets::{Set, SharedSets};
use crate::catalog::{Catalog, Function, Grant, PUBLIC, Privilege, Relation};
use crate::object_type::ObjectType;
use crate::server::Oid;

pub struct Grantees<'a> {
    pub sets: Rc<SharedSets<'a>>,
    pub bound: Set,
    /// Those that a login is or can become.
    pub reachable: Set,
    counted: Set,
    by_public: Set,
    by_predefined_roles: Set,
    catalog: &'a Catalog,
    roles: &'a Roles,
    schemas: Memo<Oid, Set>,
    /// By a relation's list of grants, and the command.
    answers: Memo<(Option<usize>, Privilege, Question), Set>,
}

#[derive(PartialEq, Eq, Hash)]
enum Question {
    Counting { owner: Oid },
    Allowed,
    AllowedWholly,
}

impl<'a> Grantees<'a> {
    pub fn new(catalog: &'a Catalog, roles: &'a Roles, logins: &Logins, sets: Rc<SharedSets<'a>>) -> Self {
        let counted = &roles.everyone - &roles.superusers - &roles.system_roles;
        // A managed server puts its administrator into pg_read_all_data, often by way of a group of its own.
        let administrators = roles.matching(|role| role.is_administrator && !role.is_superuser);
        let others = &(&roles.logins & &roles.bound) - &administrators;
        let their_own = roles.with_groups(administrators.clone(), Via::InheritOrSet)
            - roles.with_groups(others, Via::InheritOrSet);
        Grantees {
            bound: sets.add(roles.bound.clone()),
            reachable: sets.add(&counted & &logins.reachable),
            by_public: sets.add(&counted - (&roles.logins - &logins.reachable)),
            by_predefined_roles: sets.add(&counted - their_own - administrators),
            counted: sets.add(counted),
            schemas: Memo::default(),
            answers: Memo::default(),
            sets,
            catalog,
            roles,
        }
    }

    fn counting<'g>(&self, owner: Oid, grants: impl Iterator<Item = &'g Grant>) -> Set {
        self.sets.union(grants.map(|grant| {
            let among = match grant.grantee {
                PUBLIC => self.by_public,
                grantee if grantee == owner => self.reachable,
                _ if grant.grantor == 0 => self.by_predefined_roles,
                _ => self.counted,
            };
            self.sets.intersection(self.sets.with_rights_of(grant.grantee), among)
        }))
    }

    /// With those that do not count, but for superusers.
    fn having<'g>(&self, grants: impl Iterator<Item = &'g Grant>) -> Set {
        self.sets.union(grants.map(|grant| self.sets.with_rights_of(grant.grantee)))
    }

    fn grants(&self, relation: Oid, command: Privilege) -> impl Iterator<Item = &'a Grant> + use<'a> {
        self.roles.grants(ObjectType::Table, self.catalog.relation_grants.on(relation), command)
    }

    fn once(&self, relation: Oid, command: Privilege, question: Question, work: impl FnOnce() -> Set) -> Set {
        let key = (self.catalog.relation_grants.list_of(relation), command, question);
        self.answers.get(key, work)
    }

    pub fn in_schema(&self, schema: Oid) -> Set {
        self.schemas.get(schema, || {
            let acl = self.catalog.schema_grants.on(schema);
            self.having(self.roles.grants(ObjectType::Schema, acl, Privilege::Usage))
        })
    }

    /// Those that count as having a privilege on a relation, or on any one of its columns.
    pub fn of(&self, relation: &Relation, command: Privilege) -> Set {
        let question = Question::Counting { owner: relation.owner };
        self.once(relation.oid, command, question, || self.of_columns(relation, command, |_| true))
    }

    pub fn of_columns(
        &self,
        relation: &Relation,
        command: Privilege,
        counts: impl Fn(&Grant) -> bool,
    ) -> Set {
        let grants = self.grants(relation.oid, command);
        self.counting(relation.owner, grants.filter(|grant| grant.column.is_none() || counts(grant)))
    }

    pub fn of_any(&self, relation: &Relation, commands: &[Privilege]) -> Set {
        self.sets.union(commands.iter().map(|command| self.of(relation, *command)))
    }

    /// Those of them that can name it.
    pub fn direct(&self, relation: &Relation, command: Privilege) -> Set {
        let grantees = self.of(relation, command);
        if grantees.is_empty() {
            grantees
        } else {
            self.sets.intersection(grantees, self.in_schema(relation.schema))
        }
    }

    pub fn of_function(&self, function: &Function) -> Set {
        self.counting(function.owner, self.catalog.function_grants.on(function.oid).iter())
    }

    /// Whether the server would let a role run a command on some column.
    pub fn allows(&self, role: Oid, relation: Oid, command: Privilege) -> bool {
        self.roles.contains(&self.roles.superusers, role)
            || self.grants(relation, command).any(|grant| self.roles.has_rights_of(role, grant.grantee))
    }

    /// All such roles, but for superusers.
    pub fn allowed(&self, relation: Oid, command: Privilege) -> Set {
        self.once(relation, command, Question::Allowed, || self.having(self.grants(relation, command)))
    }

    /// The same, for every column.
    pub fn allowed_wholly(&self, relation: Oid, command: Privilege) -> Set {
        let grants = || self.grants(relation, command).filter(|grant| grant.column.is_none());
        self.once(relation, command, Question::AllowedWholly, || self.having(grants()))
    }

    pub fn allowed_to_call(&self, function: Oid) -> Set {
        self.having(self.catalog.function_grants.on(function).iter())
    }
}

//! Applies rules to the catalog.
//!
//! One mistaken GRANT can break a rule for every role on every table. So who breaks it is a set of roles
//! for each run of alike objects, and a single violation is spelt out only when it is to be shown.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use itertools::{Itertools, izip};
use roaring::RoaringBitmap;

use super::objects::{Object, ObjectRows, Objects};
use super::rule::{Mode, RoleSelector, Rule};
use crate::analysis::roles::{RoleSet, Roles, Via};
use crate::catalog::{AclItem, Grant, Grants, PUBLIC, Privilege, RoleRows};
use crate::checks::Kind;
use crate::error::Result;
use crate::object_type::{ObjectType, Sort, Unknown};
use crate::server::{Batch, Interrupts, Oid, Server};

/// What all the rules of one call are judged against.
pub struct Privileges {
    pub roles: Roles,
    grants: HashMap<ObjectType, Grants>,
    interrupts: Interrupts,
}

pub struct Audit {
    pub rule: Rule,
    pub unknown: Vec<Unknown>,
    pub objects: Vec<Rc<Object>>,
    /// The schemas in which it selects one of this extension's own objects, kept or not.
    pub schemas_of_ours: HashSet<Option<Oid>>,
    pub privileges: Rc<Privileges>,
    /// The roles that other `deny` rules on the same sort of object select.
    pub denied_elsewhere: RoleSet,
    roles: RoleSet,
}

/// Objects next to each other on which the same roles break a rule in the same way.
#[derive(Clone)]
pub struct Run {
    pub objects: Vec<Rc<Object>>,
    /// For each of the rule's privileges.
    pub offenders: Vec<RoleSet>,
    /// Those that have anything otherwise than through PUBLIC.
    pub individual: RoleSet,
}

impl Run {
    pub fn roles(&self) -> RoleSet {
        self.offenders.iter().fold(RoleSet::new(), |all, more| all | more)
    }
}

/// Loads what the rules are about, in two round trips. `keep` narrows each to some of its objects.
pub fn audit(
    server: &mut dyn Server,
    rules: Vec<Rule>,
    keep: impl Fn(&Rule, &Object) -> bool,
) -> Result<Vec<Rc<Audit>>> {
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let (mut batch, mut rows) = (Batch::<(RoleRows, ObjectRows)>::default(), Default::default());
    RoleRows::load(&mut batch, |rows| &mut rows.0);
    ObjectRows::load(&mut batch, &rules, |rows| &mut rows.1);
    batch.run(server, &mut rows)?;
    let (roles, objects) = (Roles::new(&rows.0), Objects::new(rows.1));

    let mut selections = Vec::new();
    let mut wanted: HashMap<ObjectType, RoaringBitmap> = HashMap::new();
    for rule in &rules {
        server.interrupts().check();
        let (mut selected, unknown) = objects.select(&rule.objects);
        let ours: HashSet<_> =
            selected.iter().filter(|object| object.is_ours).map(|object| object.schema_oid()).collect();
        selected.retain(|object| keep(rule, object));
        wanted.entry(rule.objects.object_type).or_default().extend(selected.iter().map(|object| object.oid));
        let schemas =
            selected.iter().filter(|_| rule.mode == Mode::Require).filter_map(|object| object.schema_oid());
        wanted.entry(ObjectType::Schema).or_default().extend(schemas);
        selections.push((selected, ours, unknown));
    }
    let (mut batch, mut grants) = (Batch::<HashMap<ObjectType, Grants>>::default(), HashMap::new());
    for (object_type, oids) in wanted {
        batch.add(AclItem::query(object_type, oids), move |grants, item| {
            grants.entry(object_type).or_default().insert(item)
        });
    }
    batch.run(server, &mut grants)?;

    let privileges = Rc::new(Privileges { roles, grants, interrupts: server.interrupts() });
    let selected_roles = rules.iter().map(|rule| select_roles(&privileges.roles, &rule.roles)).collect_vec();
    // For each sort of object, the roles that one such rule selects, and those that several do.
    let mut denied: HashMap<ObjectType, (RoleSet, RoleSet)> = HashMap::new();
    for (rule, (roles, _)) in rules.iter().zip(&selected_roles).filter(|(rule, _)| rule.mode == Mode::Deny) {
        let (once, again) = denied.entry(rule.objects.object_type).or_default();
        *again |= &*once & roles;
        *once |= roles;
    }
    let mut audits = Vec::new();
    for (rule, selection, (roles, mut unknown)) in izip!(rules, selections, selected_roles) {
        let (objects, schemas_of_ours, unknown_objects) = selection;
        unknown.extend(unknown_objects);
        let denied = denied.get(&rule.objects.object_type);
        let mut denied_elsewhere = denied.map(|(once, again)| (once - &roles) | again).unwrap_or_default();
        denied_elsewhere.optimize();
        let privileges = Rc::clone(&privileges);
        audits.push(Rc::new(Audit {
            rule,
            unknown,
            objects,
            schemas_of_ours,
            privileges,
            denied_elsewhere,
            roles,
        }));
    }
    Ok(audits)
}

fn select_roles(roles: &Roles, selector: &RoleSelector) -> (RoleSet, Vec<Unknown>) {
    let named = |names: &[String]| roles.set_of(names.iter().filter_map(|name| Some(roles.named(name)?.oid)));
    // As for pg_has_role, a superuser is a member of every role.
    let members = |names: &[String]| roles.with_members(named(names), Via::Any) | &roles.superusers;
    let mut selected =
        if selector.names.is_empty() { roles.everyone.clone() } else { named(&selector.names) };
    match selector.login {
        Some(true) => selected &= &roles.logins,
        Some(false) => selected -= &roles.logins,
        None => {}
    }
    if !selector.include_system_roles {
        selected -= &roles.system_roles;
    }
    for group in selector.member_of.chunks(1) {
        selected &= members(group);
    }
    if !selector.exclude_member_of.is_empty() {
        selected -= members(&selector.exclude_member_of);
    }
    selected -= named(&selector.exclude);

    let lists = [&selector.names, &selector.member_of, &selector.exclude_member_of, &selector.exclude];
    let unknown = lists.into_iter().flatten().filter(|name| roles.named(name).is_none());
    (selected, unknown.map(|name| Unknown { sort: Sort::Role, name: name.clone() }).collect())
}

impl Privileges {
    pub fn grants(
        &self,
        object_type: ObjectType,
        object: Oid,
        privilege: Privilege,
    ) -> impl Iterator<Item = &Grant> + Clone {
        let acl = self.grants.get(&object_type).map_or(&[][..], |grants| grants.on(object));
        self.roles.grants(object_type, acl, privilege)
    }

    /// As `has_table_privilege` and its like judge: on the whole object, with no SET ROLE.
    pub fn lacking(
        &self,
        among: &RoleSet,
        object_type: ObjectType,
        object: Oid,
        privilege: Privilege,
    ) -> RoleSet {
        let whole = self.grants(object_type, object, privilege).filter(|grant| grant.column.is_none());
        among - self.roles.holders(among, whole)
    }
}

impl Audit {
    pub fn kind(&self) -> Kind {
        match self.rule.mode {
            Mode::Deny => Kind::ForbiddenPrivilege,
            Mode::Require => Kind::MissingPrivilege,
        }
    }

    /// A finding's `relation`.
    pub fn relation(&self, object: &Object) -> Option<String> {
        (self.rule.objects.object_type == ObjectType::Table).then(|| object.qualified())
    }

    /// The runs that have a violation, in the order of the objects. Each is worked out when it is asked for.
    pub fn runs(self: &Rc<Audit>) -> impl Iterator<Item = Run> + use<> {
        let (audit, roles) = (Rc::clone(self), &self.privileges.roles);
        let superusers = roles.superusers.clone();
        let ordinary = &self.roles - &superusers;
        let almighty = roles.with_members(superusers, Via::SetRole) & &self.roles;
        let mut users = HashMap::new();
        let lengths = self.objects.chunk_by(|a, b| self.are_alike(a, b)).map(<[_]>::len).collect_vec();
        let mut start = 0;
        lengths.into_iter().filter_map(move |length| {
            audit.privileges.interrupts.check();
            let objects = &audit.objects[start..][..length];
            start += length;
            let (offenders, individual) = match audit.rule.mode {
                Mode::Deny => audit.holding(&objects[0], &almighty, &mut users),
                Mode::Require => (audit.lacking(&objects[0], &ordinary), ordinary.clone()),
            };
            offenders.iter().any(|roles| !roles.is_empty()).then(|| Run {
                objects: objects.to_vec(),
                offenders,
                individual,
            })
        })
    }

    fn grants(
        &self,
        object: &Object,
        privilege: Privilege,
    ) -> impl Iterator<Item = &Grant> + Clone + use<'_> {
        self.privileges.grants(self.rule.objects.object_type, object.oid, privilege)
    }

    fn are_alike(&self, a: &Object, b: &Object) -> bool {
        a.owner == b.owner
            && (self.rule.mode == Mode::Deny || a.schema_oid() == b.schema_oid())
            && self
                .rule
                .privileges
                .iter()
                .all(|(privilege, _)| self.grants(a, *privilege).eq(self.grants(b, *privilege)))
    }

    /// For a `deny` rule every way counts, a single column and SET ROLE too. `users` remembers each grantee's.
    fn holding(
        &self,
        object: &Object,
        almighty: &RoleSet,
        users: &mut HashMap<Oid, RoleSet>,
    ) -> (Vec<RoleSet>, RoleSet) {
        let roles = &self.privileges.roles;
        let (mut offenders, mut individual) = (Vec::new(), RoleSet::new());
        for (privilege, _) in &self.rule.privileges {
            let (mut holders, mut is_public) = (almighty.clone(), false);
            for grant in self.grants(object, *privilege) {
                let reaching = || {
                    roles.with_members(roles.with_rights_of(grant.grantee).clone(), Via::SetRole)
                        & &self.roles
                };
                match grant.grantee {
                    PUBLIC => is_public = true,
                    grantee => holders |= &*users.entry(grantee).or_insert_with(reaching),
                }
            }
            individual |= &holders;
            offenders.push(if is_public { self.roles.clone() } else { holders });
        }
        (offenders, individual)
    }

    /// For a `require` rule a role also needs USAGE on the object's schema.
    fn lacking(&self, object: &Object, among: &RoleSet) -> Vec<RoleSet> {
        let lacking =
            |object_type, oid, privilege| self.privileges.lacking(among, object_type, oid, privilege);
        let shut_out =
            object.schema_oid().map(|schema| lacking(ObjectType::Schema, schema, Privilege::Usage));
        let shut_out = shut_out.unwrap_or_default();
        let privileges = self.rule.privileges.iter();
        privileges
            .map(|(privilege, _)| lacking(self.rule.objects.object_type, object.oid, *privilege) | &shut_out)
            .collect()
    }
}

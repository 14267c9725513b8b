//! One role breaking one rule on one object: how it comes about, and what would end it.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::audit::{Audit, Run};
use super::objects::Object;
use super::rule::Mode;
use crate::analysis::roles::{RoleSet, Via};
use crate::catalog::{PUBLIC, Privilege, Role};
use crate::object_type::ObjectType;
use crate::sql::{Ident, some_of};

/// A fix that had to name more would be past reading.
const MOST_BYSTANDERS: u64 = 20;

pub struct Violation<'a> {
    pub audit: &'a Audit,
    pub role: &'a Role,
    pub object: &'a Object,
    pub privileges: Vec<WrongPrivilege<'a>>,
}

/// One privilege that is held, or lacking, against the rule.
pub struct WrongPrivilege<'a> {
    pub name: &'static str,
    pub via: Option<String>,
    /// As a waiver records it: `SELECT`, or `SELECT (a)` for each column, with `on t` where it is held on a
    /// relative.
    pub parts: Vec<String>,
    /// The relatives on which it is held, if it is not held on the object itself.
    pub relatives: Vec<&'a Object>,
    /// The role that must have it, which for a login with a stored `role` is that one.
    pub holder: &'a Role,
    /// False if that role lacks the grant on the object itself.
    pub is_granted: bool,
    /// The plain statements that together end it; empty if that takes a person's decision.
    pub remedies: Vec<Remedy>,
    /// The roles that may keep it, and have it through PUBLIC alone.
    pub bystanders: RoleSet,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Remedy {
    RevokeFromRole,
    GrantToBystanders,
    RevokeFromPublic,
    Grant,
    GrantSchemaUsage,
}

impl<'a> Violation<'a> {
    /// `object` is one of the run's.
    pub fn new(audit: &'a Audit, run: &Run, object: &'a Object, role: &'a Role) -> Violation<'a> {
        let mut violation = Violation { audit, role, object, privileges: Vec::new() };
        for (&(privilege, name), offenders) in audit.rule.privileges.iter().zip(&run.offenders) {
            if audit.privileges.roles.contains(offenders, role.oid) {
                violation.privileges.push(match audit.rule.mode {
                    Mode::Deny => match violation.held(object, privilege, name) {
                        Some(held) => violation.sparing(held, privilege, offenders),
                        None => violation.held_on_relatives(privilege, name),
                    },
                    Mode::Require => violation.lacking(privilege, name),
                });
            }
        }
        violation
    }

    /// Those on one of a run's objects, by role.
    pub fn all(audit: &'a Audit, run: &Run, object: &'a Object) -> Vec<Violation<'a>> {
        audit
            .privileges
            .roles
            .list(&run.roles())
            .map(|role| Violation::new(audit, run, object, role))
            .collect()
    }

    pub fn relation(&self) -> Option<String> {
        self.audit.relation(self.object)
    }

    fn wrong(&self, name: &'static str, via: Option<String>, remedies: Vec<Remedy>) -> WrongPrivilege<'a> {
        let (relatives, bystanders) = Default::default();
        WrongPrivilege {
            name,
            via,
            parts: vec![name.into()],
            relatives,
            holder: self.role,
            is_granted: true,
            remedies,
            bystanders,
        }
    }

    fn lacking(&self, privilege: Privilege, name: &'static str) -> WrongPrivilege<'a> {
        let privileges = &self.audit.privileges;
        let holder = privileges.roles.get(privileges.acting(self.role.oid, privilege)).unwrap_or(self.role);
        let role = privileges.roles.set_of([holder.oid]);
        let lacks =
            |object_type, oid, privilege| !privileges.lacking(&role, object_type, oid, privilege).is_empty();
        let closed = self
            .object
            .schema
            .as_ref()
            .filter(|schema| lacks(ObjectType::Schema, schema.oid, Privilege::Usage));
        let grant =
            lacks(self.audit.rule.objects.object_type, self.object.oid, privilege).then_some(Remedy::Grant);
        let need = self.audit.needs().iter().find(|need| need.privilege == privilege);
        let below = need.and_then(|need| need.blocked.cause(privileges, self.object.oid, holder.oid, name));
        // To grant a view's table, or a group that others are denied, would give more than the rule asks for.
        let members = || privileges.roles.with_members(role.clone(), Via::InheritOrSet);
        let is_plain = below.is_none()
            && (holder.oid == self.role.oid || members().is_disjoint(&self.audit.denied_elsewhere));
        let remedies =
            grant.into_iter().chain(closed.map(|_| Remedy::GrantSchemaUsage)).filter(|_| is_plain).collect();
        let causes = [
            (holder.oid != self.role.oid).then(|| format!("its sessions start as {}", holder.name)),
            closed.map(|schema| format!("no USAGE on schema {}", schema.name)),
            below,
        ];
        let via = Some(causes.into_iter().flatten().join("; ")).filter(|via| !via.is_empty());
        WrongPrivilege { holder, is_granted: grant.is_none(), ..self.wrong(name, via, remedies) }
    }

    /// Only a child's own grant has a remedy: a parent has other rows, for which it may be meant.
    fn held_on_relatives(&self, privilege: Privilege, name: &'static str) -> WrongPrivilege<'a> {
        let relatives = self.audit.relatives(self.object).into_iter().filter(|it| it.passes(privilege));
        let held = relatives.filter_map(|it| Some((self.held(it.table, privilege, name)?, it))).collect_vec();
        let is_plain =
            held.iter().all(|(held, it)| !it.is_parent && held.remedies == [Remedy::RevokeFromRole]);
        let via = held.iter().map(|(held, it)| {
            let relation = if it.is_parent { "parent" } else { "child" };
            format!("{relation} {} ({})", it.table.qualified(), held.via.as_deref().unwrap_or_default())
        });
        let parts = held.iter().flat_map(|(held, it)| {
            held.parts.iter().map(|part| format!("{part} on {}", it.table.qualified()))
        });
        WrongPrivilege {
            parts: parts.collect(),
            relatives: held.iter().map(|(_, it)| &**it.table).collect(),
            ..self.wrong(
                name,
                Some(some_of(via, 5)),
                is_plain.then_some(Remedy::RevokeFromRole).into_iter().collect(),
            )
        }
    }

    /// None if the role has no way to it on this object.
    fn held(&self, object: &Object, privilege: Privilege, name: &'static str) -> Option<WrongPrivilege<'a>> {
        let (role, owner, privileges) = (self.role, object.owner, &self.audit.privileges);
        if role.is_superuser {
            return Some(self.wrong(name, Some("superuser".into()), Vec::new()));
        }
        let roles = &privileges.roles;
        let targets = roles.with_groups(roles.set_of([role.oid]), Via::SetRole);
        let grants = privileges.grants(self.audit.rule.objects.object_type, object.oid, privilege);

        // Each way with the columns that it covers, None standing for the whole object.
        let mut ways: BTreeMap<String, BTreeSet<Option<&Ident>>> = BTreeMap::new();
        let mut remedies = BTreeSet::new();
        for grant in grants.clone() {
            let (way, remedy) = match grant.grantee {
                PUBLIC => ("PUBLIC".into(), Some(Remedy::RevokeFromPublic)),
                grantee if grantee == role.oid && grantee == owner => ("ownership".into(), None),
                grantee if grantee == role.oid => ("direct grant".into(), Some(Remedy::RevokeFromRole)),
                grantee if roles.has_rights_of(role.oid, grantee) => {
                    (format!("role {}", roles.name(grantee)), None)
                }
                grantee if roles.contains(&targets, grantee) => {
                    (format!("SET ROLE {}", roles.name(grantee)), None)
                }
                grantee => match roles.list(&(&targets & roles.with_rights_of(grantee))).next() {
                    Some(target) => (format!("SET ROLE {}", target.name), None),
                    None => continue,
                },
            };
            ways.entry(way).or_default().insert(grant.column.as_ref());
            // A plain REVOKE removes only the owner's grants, and fails if the grantee has passed one on.
            let is_plain = || grant.grantor == owner && grants.clone().all(|other| other.grantor != role.oid);
            remedies.insert(remedy.filter(|_| is_plain()));
        }
        if let Some(superuser) = roles.list(&targets).find(|target| target.is_superuser) {
            ways.entry(format!("SET ROLE {}", superuser.name)).or_default().insert(None);
            remedies.insert(None);
        }

        let describe = |(way, columns): (&String, &BTreeSet<Option<&Ident>>)| match columns.contains(&None) {
            true => way.clone(),
            false => format!("{way} on column {}", columns.iter().flatten().format(", ")),
        };
        let remedies = remedies.into_iter().collect::<Option<_>>().unwrap_or_default();
        let mut held = self.wrong(name, Some(ways.iter().map(describe).join("; ")), remedies);
        if let Some(columns) = ways.values().flatten().copied().collect::<Option<BTreeSet<_>>>() {
            held.parts = columns.iter().map(|column| format!("{name} ({column})")).collect();
        }
        (!ways.is_empty()).then_some(held)
    }

    /// Revoking from PUBLIC must take the privilege from the offenders, and from nobody else.
    fn sparing(
        &self,
        mut held: WrongPrivilege<'a>,
        privilege: Privilege,
        offenders: &RoleSet,
    ) -> WrongPrivilege<'a> {
        if !held.remedies.contains(&Remedy::RevokeFromPublic) {
            return held;
        }
        let (audit, roles) = (self.audit, &self.audit.privileges.roles);
        let grants = audit.privileges.grants(audit.rule.objects.object_type, self.object.oid, privilege);
        let others = &roles.everyone - &roles.superusers - &roles.system_roles - offenders;
        let named = grants.clone().filter(|grant| grant.grantee != PUBLIC && grant.column.is_none());
        let bystanders = &others - roles.holders(&others, named);
        let is_safe = || {
            bystanders.len() <= MOST_BYSTANDERS
                && grants.clone().all(|grant| grant.grantee != PUBLIC || grant.column.is_none())
                && roles
                    .with_members(bystanders.clone(), Via::InheritOrSet)
                    .is_disjoint(&(offenders | &audit.denied_elsewhere))
        };
        if bystanders.is_empty() {
            return held;
        }
        match is_safe() {
            true => held.remedies.push(Remedy::GrantToBystanders),
            false => held.remedies.clear(),
        }
        WrongPrivilege { bystanders, ..held }
    }
}

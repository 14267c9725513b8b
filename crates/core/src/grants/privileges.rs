//! What all the rules of one call are judged against.

use std::collections::HashMap;

use roaring::MultiOps;

use super::relatives::Families;
use super::rule::RoleSelector;
use super::views::Views;
use crate::analysis::roles::{RoleSet, Roles, Via};
use crate::catalog::{Grant, Grants, Privilege};
use crate::object_type::{ObjectType, Sort, Unknown};
use crate::server::Oid;

pub struct Privileges {
    pub roles: Roles,
    /// For each login with a stored `role`, the role that its sessions start as.
    pub starts_as: HashMap<Oid, Oid>,
    pub families: Families,
    pub views: Views,
    pub grants: HashMap<ObjectType, Grants>,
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

    /// The role whose privilege counts in a role's sessions. The setting takes effect only after CONNECT.
    pub fn acting(&self, role: Oid, privilege: Privilege) -> Oid {
        self.starts_as.get(&role).filter(|_| privilege != Privilege::Connect).copied().unwrap_or(role)
    }
}

/// Some roles, and those that act for them.
pub struct Sessions {
    /// With no superuser.
    pub acting: RoleSet,
    as_themselves: RoleSet,
    as_another: HashMap<Oid, RoleSet>,
}

impl Sessions {
    pub fn new(privileges: &Privileges, selected: &RoleSet, privilege: Privilege) -> Sessions {
        let (roles, mut as_another) = (&privileges.roles, HashMap::<Oid, RoleSet>::new());
        for &login in privileges.starts_as.keys().filter(|login| roles.contains(selected, **login)) {
            *as_another.entry(privileges.acting(login, privilege)).or_default() |= roles.set_of([login]);
        }
        let as_themselves = selected - as_another.values().union();
        let acting = (&as_themselves | roles.set_of(as_another.keys().copied())) - &roles.superusers;
        Sessions { acting, as_themselves, as_another }
    }

    /// Those for whom some of the acting roles act.
    pub fn of(&self, roles: &Roles, acting: RoleSet) -> RoleSet {
        let others = self.as_another.iter().filter(|(role, _)| roles.contains(&acting, **role));
        others.map(|(_, logins)| logins).union() | (acting & &self.as_themselves)
    }
}

/// The roles that a rule selects, and its words that name none.
pub fn select_roles(roles: &Roles, selector: &RoleSelector) -> (RoleSet, Vec<Unknown>) {
    let named = |names: &[String]| roles.set_of(names.iter().filter_map(|name| Some(roles.named(name)?.oid)));
    // As for pg_has_role, a superuser is a member of every role. ADMIN alone, which whoever creates a role gets,
    // gives none of its rights.
    let members = |names: &[String]| roles.with_members(named(names), Via::InheritOrSet) | &roles.superusers;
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

    let lists = [
        (&selector.names, Sort::Role),
        (&selector.member_of, Sort::Role),
        (&selector.exclude_member_of, Sort::ExcludedRole),
        (&selector.exclude, Sort::ExcludedRole),
    ];
    let unknown = lists.into_iter().flat_map(|(names, sort)| {
        names
            .iter()
            .filter(|name| roles.named(name).is_none())
            .map(move |name| Unknown { sort, name: name.clone() })
    });
    (selected, unknown.collect())
}

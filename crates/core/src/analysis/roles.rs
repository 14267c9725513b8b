//! Who has whose rights, and so which privileges. Row security and grant rules both ask here.
//!
//! The server's `pg_has_role` and `has_table_privilege` ignore the snapshot, and answer for one role at
//! a time. This answers with sets, so that nothing has to loop over roles times tables.

use std::cell::OnceCell;

use foldhash::HashMap;
use roaring::RoaringBitmap;

use crate::catalog::Privilege::{self, Delete, Insert, Maintain, Select, Update, Usage};
use crate::catalog::{Grant, PUBLIC, Role, RoleRows};
use crate::object_type::ObjectType;
use crate::server::Oid;

/// Holds places in the list of roles, which is sorted by name.
pub type RoleSet = RoaringBitmap;

/// What the predefined roles may do is in no ACL.
const PREDEFINED: &[(&str, ObjectType, &[Privilege])] = &[
    ("pg_read_all_data", ObjectType::Schema, &[Usage]),
    ("pg_read_all_data", ObjectType::Table, &[Select]),
    ("pg_read_all_data", ObjectType::Sequence, &[Select]),
    ("pg_write_all_data", ObjectType::Schema, &[Usage]),
    ("pg_write_all_data", ObjectType::Table, &[Insert, Update, Delete]),
    ("pg_write_all_data", ObjectType::Sequence, &[Update]),
    ("pg_maintain", ObjectType::Table, &[Maintain]),
];

/// Which memberships a chain may pass through.
#[derive(Clone, Copy)]
pub enum Via {
    SetRole,
    /// Those that give the group's rights, at once or after SET ROLE.
    InheritOrSet,
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    inherits: bool,
    can_set: bool,
}

pub struct Roles {
    roles: Vec<Role>,
    places: HashMap<Oid, u32>,
    members: Vec<Vec<Edge>>,
    groups: Vec<Vec<Edge>>,
    pub everyone: RoleSet,
    pub superusers: RoleSet,
    pub logins: RoleSet,
    pub system_roles: RoleSet,
    /// Those that policies can apply to: no superuser, BYPASSRLS or predefined role.
    pub bound: RoleSet,
    nobody: RoleSet,
    inheritors: Vec<OnceCell<RoleSet>>,
    predefined: Vec<(ObjectType, Grant)>,
}

impl Roles {
    pub fn new(rows: &RoleRows) -> Roles {
        let mut roles = rows.roles.clone();
        roles.sort_by(|a, b| a.name.plain().cmp(&b.name.plain()));
        let places: HashMap<Oid, u32> = roles.iter().map(|role| role.oid).zip(0..).collect();
        let (mut members, mut groups) = (vec![Vec::new(); roles.len()], vec![Vec::new(); roles.len()]);
        for link in &rows.memberships {
            if let (Some(&member), Some(&group)) = (places.get(&link.member), places.get(&link.role)) {
                let inherits = link.inherits.unwrap_or(roles[member as usize].inherits);
                members[group as usize].push(Edge { to: member, inherits, can_set: link.can_set });
                groups[member as usize].push(Edge { to: group, inherits, can_set: link.can_set });
            }
        }
        let mut graph = Roles {
            everyone: places.values().copied().collect(),
            superusers: matching(&roles, |role| role.is_superuser),
            logins: matching(&roles, |role| role.can_login),
            system_roles: matching(&roles, Role::is_predefined),
            bound: matching(&roles, |role| !role.ignores_policies() && !role.is_predefined()),
            nobody: RoleSet::new(),
            inheritors: vec![OnceCell::new(); roles.len()],
            predefined: Vec::new(),
            roles,
            places,
            members,
            groups,
        };
        let grant = |&(name, object_type, privileges): &(&str, ObjectType, &[Privilege])| {
            Some((object_type, Grant::new(graph.named(name)?.oid, 0, privileges)))
        };
        graph.predefined = PREDEFINED.iter().filter_map(grant).collect();
        graph
    }

    pub fn get(&self, oid: Oid) -> Option<&Role> {
        self.places.get(&oid).map(|place| &self.roles[*place as usize])
    }

    /// For a finding's text. An object can outlive its owner, if it was made while the role was being dropped.
    pub fn name(&self, oid: Oid) -> &str {
        self.get(oid).map_or("?", |role| role.name.quoted())
    }

    pub fn named(&self, name: &str) -> Option<&Role> {
        let place = self.roles.binary_search_by(|role| role.name.plain().as_ref().cmp(name)).ok()?;
        Some(&self.roles[place])
    }

    /// In the order of their names.
    pub fn list<'a>(&'a self, set: &RoleSet) -> impl Iterator<Item = &'a Role> {
        set.iter().map(|place| &self.roles[place as usize])
    }

    pub fn set_of(&self, oids: impl IntoIterator<Item = Oid>) -> RoleSet {
        oids.into_iter().filter_map(|oid| self.places.get(&oid)).collect()
    }

    pub fn matching(&self, test: impl Fn(&Role) -> bool) -> RoleSet {
        matching(&self.roles, test)
    }

    pub fn contains(&self, set: &RoleSet, oid: Oid) -> bool {
        self.places.get(&oid).is_some_and(|place| set.contains(*place))
    }

    /// These roles, and those that reach one of them by a chain of memberships.
    pub fn with_members(&self, roles: RoleSet, via: Via) -> RoleSet {
        closure(&self.members, roles, via)
    }

    /// These roles, and those that one of them reaches.
    pub fn with_groups(&self, roles: RoleSet, via: Via) -> RoleSet {
        closure(&self.groups, roles, via)
    }

    /// Those of a set that inherit from no other role in it.
    pub fn topmost<'a>(&'a self, set: &'a RoleSet) -> impl Iterator<Item = &'a Role> {
        let inherits =
            |place: &u32| self.groups[*place as usize].iter().any(|it| it.inherits && set.contains(it.to));
        set.iter().filter(move |place| !inherits(place)).map(|place| &self.roles[place as usize])
    }

    /// Those that have a role's rights with no SET ROLE, itself included. Being a superuser does not count.
    pub fn with_rights_of(&self, role: Oid) -> &RoleSet {
        match self.places.get(&role) {
            Some(&place) => self.inheritors(place),
            None if role == PUBLIC => &self.everyone,
            None => &self.nobody,
        }
    }

    fn inheritors(&self, role: u32) -> &RoleSet {
        // A group this large is worked out once, however many roles it is a member of.
        const LARGE: usize = 32;
        self.inheritors[role as usize].get_or_init(|| {
            let (mut found, mut pending) = (RoleSet::from([role]), vec![role]);
            while let Some(group) = pending.pop() {
                for Edge { to: member, .. } in
                    self.members[group as usize].iter().filter(|edge| edge.inherits)
                {
                    if !found.insert(*member) {
                        continue;
                    }
                    match self.members[*member as usize].len() {
                        LARGE.. => found |= self.inheritors(*member),
                        _ => pending.push(*member),
                    }
                }
            }
            found.optimize();
            found
        })
    }

    /// As `pg_has_role` with USAGE.
    pub fn has_rights_of(&self, member: Oid, role: Oid) -> bool {
        self.get(member).is_some_and(|member| member.is_superuser)
            || self.contains(self.with_rights_of(role), member)
    }

    /// An object's grants of one privilege, with those that predefined roles have on every such object.
    pub fn grants<'a>(
        &'a self,
        object_type: ObjectType,
        acl: &'a [Grant],
        privilege: Privilege,
    ) -> impl Iterator<Item = &'a Grant> + Clone {
        let predefined = self.predefined.iter().filter(move |(on, _)| *on == object_type);
        acl.iter().chain(predefined.map(|(_, grant)| grant)).filter(move |grant| grant.gives(privilege))
    }

    /// Those among some roles that have one of these grants with no SET ROLE.
    pub fn holders<'a>(&self, among: &RoleSet, grants: impl Iterator<Item = &'a Grant>) -> RoleSet {
        grants.fold(RoleSet::new(), |found, grant| found | (self.with_rights_of(grant.grantee) & among))
    }
}

fn matching(roles: &[Role], test: impl Fn(&Role) -> bool) -> RoleSet {
    roles.iter().zip(0..).filter(|(role, _)| test(role)).map(|(_, place)| place).collect()
}

fn closure(edges: &[Vec<Edge>], mut found: RoleSet, via: Via) -> RoleSet {
    let passes = |edge: &&Edge| match via {
        Via::SetRole => edge.can_set,
        Via::InheritOrSet => edge.inherits || edge.can_set,
    };
    let mut pending: Vec<u32> = found.iter().collect();
    while let Some(place) = pending.pop() {
        let next = edges[place as usize].iter().filter(passes).map(|edge| edge.to);
        pending.extend(next.filter(|to| found.insert(*to)));
    }
    found
}

//! Applies rules to the catalog.
//!
//! One mistaken GRANT can break a rule for every role on every table. So who breaks it is a set of roles
//! for each run of alike objects, and a single violation is spelt out only when it is to be shown.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::iter::once;
use std::rc::Rc;

use foldhash::HashSet;
use itertools::Itertools;

use super::objects::Object;
use super::privileges::{Privileges, Sessions};
use super::relatives::Relative;
use super::rule::{Mode, Rule};
use super::views::Blocked;
use crate::analysis::roles::{RoleSet, Via};
use crate::catalog::{Grant, PUBLIC, Privilege};
use crate::checks::Kind;
use crate::host;
use crate::object_type::{ObjectType, Unknown};
use crate::server::Oid;

/// What a rule's selectors come to.
pub struct Selection {
    /// Those to be judged.
    pub objects: Vec<Rc<Object>>,
    /// Whether it selects no object in any schema.
    pub is_empty: bool,
    pub unknown: Vec<Unknown>,
    /// The tables of any schema that it selects, and that have a parent or a child.
    pub with_relatives: HashSet<Oid>,
    /// The schemas in which `ALL TABLES` and its like would take in objects that a fix must leave alone.
    pub partly_selected: HashSet<Option<Oid>>,
}

pub struct Audit {
    pub rule: Rule,
    pub selection: Selection,
    pub privileges: Rc<Privileges>,
    /// The roles that other `deny` rules on the same sort of object select.
    pub denied_elsewhere: RoleSet,
    roles: RoleSet,
    needs: OnceCell<Vec<Need>>,
}

/// What a `require` rule works out once for each of its privileges.
pub struct Need {
    pub privilege: Privilege,
    sessions: Sessions,
    pub blocked: Blocked,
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

impl Audit {
    pub fn new(
        rule: Rule,
        roles: RoleSet,
        selection: Selection,
        privileges: Rc<Privileges>,
        denied_elsewhere: RoleSet,
    ) -> Audit {
        Audit { rule, selection, privileges, denied_elsewhere, roles, needs: OnceCell::new() }
    }

    /// The sort of thing of which it selects none, if so it checks nothing.
    pub fn lacks(&self) -> Option<&'static str> {
        let object_type = self.selection.is_empty.then(|| self.rule.objects.object_type.name());
        self.roles.is_empty().then_some("role").or(object_type)
    }

    /// Those through which a `deny` rule follows a table's rows.
    pub fn relatives(&self, object: &Object) -> Vec<Relative<'_>> {
        let mut relatives = self.privileges.families.relatives(object.oid, &self.selection.with_relatives);
        // Such a rule forbids a way to the rows that no policy guards.
        if self.rule.objects.row_security == Some(false) {
            relatives.retain(|relative| relative.table.has_row_security == Some(false));
        }
        relatives
    }

    pub fn needs(&self) -> &[Need] {
        self.needs.get_or_init(|| {
            let views = self.privileges.views.with_sources(self.selection.objects.iter().map(|it| it.oid));
            let need = |&(privilege, _): &(Privilege, &str)| {
                let sessions = Sessions::new(&self.privileges, &self.roles, privilege);
                let blocked = Blocked::new(&self.privileges, &views, &sessions.acting, privilege);
                Need { privilege, sessions, blocked }
            };
            self.rule.privileges.iter().map(need).collect()
        })
    }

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
        let almighty = roles.with_members(roles.superusers.clone(), Via::SetRole) & &self.roles;
        let mut users = HashMap::new();
        let lengths =
            self.selection.objects.chunk_by(|a, b| self.are_alike(a, b)).map(<[_]>::len).collect_vec();
        let mut start = 0;
        lengths.into_iter().filter_map(move |length| {
            host::check_for_interrupts();
            let objects = &audit.selection.objects[start..][..length];
            start += length;
            let (offenders, individual) = match audit.rule.mode {
                Mode::Deny => audit.holding(&objects[0], &almighty, &mut users),
                Mode::Require => (audit.lacking(&objects[0]), audit.roles.clone()),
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
        let is_plain = |object: &Object| match self.rule.mode {
            Mode::Deny => self.relatives(object).is_empty(),
            Mode::Require => self.needs().iter().all(|need| need.blocked.on(object.oid).is_none()),
        };
        a.owner == b.owner
            && (self.rule.mode == Mode::Deny || a.schema_oid() == b.schema_oid())
            && is_plain(a)
            && is_plain(b)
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
        let (roles, relatives) = (&self.privileges.roles, self.relatives(object));
        let (mut offenders, mut individual) = (Vec::new(), RoleSet::new());
        for (privilege, _) in &self.rule.privileges {
            let (mut holders, mut is_public) = (almighty.clone(), false);
            let ways = relatives.iter().filter(|it| it.passes(*privilege)).map(|it| &**it.table);
            for grant in once(object).chain(ways).flat_map(|way| self.grants(way, *privilege)) {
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

    /// For a `require` rule a role also needs USAGE on the object's schema, and what a view needs.
    fn lacking(&self, object: &Object) -> Vec<RoleSet> {
        let offenders = |Need { privilege, sessions, blocked }: &Need| {
            let lacking = |object_type, oid, wanted| {
                self.privileges.lacking(&sessions.acting, object_type, oid, wanted)
            };
            let shut_out =
                object.schema_oid().map(|schema| lacking(ObjectType::Schema, schema, Privilege::Usage));
            let acting = lacking(self.rule.objects.object_type, object.oid, *privilege)
                | shut_out.unwrap_or_default()
                | blocked.on(object.oid).cloned().unwrap_or_default();
            sessions.of(&self.privileges.roles, acting)
        };
        self.needs().iter().map(offenders).collect()
    }
}

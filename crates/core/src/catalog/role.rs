//! `pg_roles` and `pg_auth_members`.

use serde::Deserialize;

use crate::server::{Batch, Oid, Query};
use crate::sql::Ident;

#[derive(Clone, Default, Deserialize)]
pub struct Role {
    pub oid: Oid,
    pub name: Ident,
    pub is_superuser: bool,
    pub can_login: bool,
    pub bypasses_row_security: bool,
    pub inherits: bool,
    /// With CREATEROLE and CREATEDB, as a managed server gives in place of a superuser.
    pub is_administrator: bool,
}

impl Role {
    pub fn is_predefined(&self) -> bool {
        self.name.plain().starts_with("pg_")
    }

    pub fn ignores_policies(&self) -> bool {
        self.is_superuser || self.bypasses_row_security
    }
}

#[derive(Clone, Deserialize)]
pub struct Membership {
    pub member: Oid,
    pub role: Oid,
    /// Before 16 the member's own attribute decides.
    pub inherits: Option<bool>,
    pub can_set: bool,
}

#[derive(Clone, Default)]
pub struct RoleRows {
    pub roles: Vec<Role>,
    pub memberships: Vec<Membership>,
}

impl RoleRows {
    pub fn load<'a, State: 'a>(batch: &mut Batch<'a, State>, rows: fn(&mut State) -> &mut RoleRows) {
        batch.add(Query::new(include_str!("role.sql")), move |state, role| rows(state).roles.push(role));
        batch.add(Query::new(include_str!("membership.sql")), move |state, link| {
            rows(state).memberships.push(link)
        });
    }
}

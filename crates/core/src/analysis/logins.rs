//! Who can log in to this database, and what their sessions start with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;
use roaring::MultiOps;

use super::roles::{RoleSet, Roles, Via};
use crate::catalog::{Catalog, EVENT_TRIGGERS, Privilege, StoredSetting};
use crate::object_type::ObjectType;
use crate::server::Oid;
use crate::sql::is_true;

pub struct Logins {
    pub all: RoleSet,
    /// The roles that some login other than a superuser is or can become.
    pub reachable: RoleSet,
    bound_logins: RoleSet,
    /// The bound roles that a `role` setting makes some logins start as.
    started_as: RoleSet,
    /// Those logins, by that role.
    starting_as: HashMap<Oid, RoleSet>,
}

/// A setting under which triggers do not fire.
pub struct Silence {
    pub place: String,
    pub evidence: String,
    pub fix: Option<String>,
}

/// The stored values of one setting, for each role, with the strongest first. Role 0 has those for every role.
fn stored<'a>(settings: &'a [StoredSetting], name: &str) -> HashMap<Oid, Vec<(&'a StoredSetting, &'a str)>> {
    let values = settings.iter().filter_map(|setting| Some((setting, setting.value_of(name)?)));
    values
        .sorted_by_key(|(setting, _)| Reverse(setting.precedence()))
        .into_group_map_by(|(setting, _)| setting.role)
}

fn for_login<Value>(stored: &HashMap<Oid, Vec<Value>>, login: Oid) -> impl Iterator<Item = &Value> {
    [login, 0].into_iter().filter_map(|role| stored.get(&role)).flatten()
}

/// Those of some logins that a `role` setting makes start as another role, each with that role.
pub fn starting_roles(settings: &[StoredSetting], roles: &Roles, logins: &RoleSet) -> Vec<(Oid, Oid)> {
    let settings = stored(settings, "role");
    let starting = roles.list(logins).filter_map(|login| {
        let role = roles.named(for_login(&settings, login.oid).next()?.1)?.oid;
        let may_become = || roles.contains(&roles.with_groups(roles.set_of([login.oid]), Via::SetRole), role);
        (login.is_superuser || may_become()).then_some((login.oid, role))
    });
    starting.collect()
}

impl Logins {
    pub fn new(catalog: &Catalog, roles: &Roles) -> Logins {
        let (superusers, can_login) = (&roles.superusers, &roles.logins);
        let acl = catalog.database_grants.on(catalog.database.oid);
        let connect = roles.grants(ObjectType::Database, acl, Privilege::Connect);
        let all = roles.holders(can_login, connect) | (can_login & superusers);

        let reachable = roles.with_groups(&all - superusers, Via::SetRole);

        let mut starting_as = HashMap::<Oid, RoleSet>::new();
        for (login, role) in starting_roles(&catalog.stored_settings, roles, &all) {
            *starting_as.entry(role).or_default() |= roles.set_of([login]);
        }
        let started_as = roles.set_of(starting_as.keys().copied()) & &roles.bound;
        Logins { reachable, bound_logins: &all & &roles.bound, all, started_as, starting_as }
    }

    /// The bound roles that sessions start as.
    pub fn session_roles(&self) -> RoleSet {
        &self.bound_logins | &self.started_as
    }

    /// Some bound roles, with each that a setting makes logins start as replaced by those logins.
    pub fn in_place_of(&self, roles: &Roles, bound: &RoleSet) -> RoleSet {
        let started_as = bound & &self.started_as;
        let switching = roles.list(&started_as).map(|role| &self.starting_as[&role.oid]).union();
        (bound - (started_as - &self.bound_logins)) | switching
    }

    /// Where this setting silences triggers for at least one login, since nothing harmless overrides it.
    pub fn silences(&self, catalog: &Catalog, roles: &Roles, name: &str) -> Vec<Silence> {
        let silences = |value: &str| match name {
            EVENT_TRIGGERS => !is_true(value),
            _ => value.eq_ignore_ascii_case("replica"),
        };
        let (settings, mut found, mut reaches_server) =
            (stored(&catalog.stored_settings, name), BTreeMap::new(), false);
        for login in roles.list(&self.all) {
            let values = || for_login(&settings, login.oid);
            let in_force = values().take_while(|(_, value)| silences(value));
            found.extend(
                in_force.map(|(setting, _)| ((setting.role, setting.is_for_this_database), *setting)),
            );
            reaches_server |= values().all(|(_, value)| silences(value));
        }

        let on_server = catalog.server_settings.iter().filter(|setting| setting.name == name);
        let on_server =
            on_server.filter(|setting| reaches_server && silences(&setting.value)).map(|setting| {
                // RESET would not undo a line in postgresql.conf.
                let harmless = if name == EVENT_TRIGGERS { "on" } else { "origin" };
                let fix =
                    format!("ALTER SYSTEM SET {name} = {harmless};\nSELECT pg_catalog.pg_reload_conf();");
                Silence {
                    place: "server".into(),
                    evidence: format!(
                        "pg_settings has {name} = {} from the {}",
                        setting.value, setting.source
                    ),
                    fix: (setting.source == "configuration file").then_some(fix),
                }
            });
        let stored = found.into_values().map(|setting| stored_silence(catalog, roles, name, setting));
        stored.chain(on_server).sorted_by(|a, b| a.place.cmp(&b.place)).collect()
    }
}

fn stored_silence(catalog: &Catalog, roles: &Roles, name: &str, setting: &StoredSetting) -> Silence {
    let (role, database) = (roles.name(setting.role), &catalog.database.name);
    let (place, altered) = match setting.precedence() {
        (true, true) => {
            (format!("role {role} in database {database}"), format!("ROLE {role} IN DATABASE {database}"))
        }
        (true, false) => (format!("role {role}"), format!("ROLE {role}")),
        (false, true) => (format!("database {database}"), format!("DATABASE {database}")),
        (false, false) => ("every role".into(), "ROLE ALL".into()),
    };
    Silence {
        place,
        evidence: format!("pg_db_role_setting.setconfig has {}", setting.entry),
        fix: Some(format!("ALTER {altered} RESET {name};")),
    }
}

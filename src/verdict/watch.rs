//! Registers the scan with pg_living_assertions, which remembers its verdicts.

use promise_guard_core::catalog::Installation;
use promise_guard_core::load::{Schemas, Scope};
use promise_guard_core::server::{Query, on_snapshot};

use crate::error::{Error, Result};
use crate::pg::{self, Spi};

#[derive(serde::Deserialize)]
struct Assertion {
    registry_is_installed: bool,
    name: String,
    claim: String,
    check_sql: String,
}

#[derive(serde::Deserialize)]
struct Live {
    id: i64,
    check_sql: String,
}

#[derive(serde::Deserialize)]
struct Missing {
    privilege: String,
    is_for_reading: bool,
}

pub fn watch(schema: Option<&str>) -> Result<i64> {
    Installation::load(&mut Spi::default())?;
    on_snapshot(&mut Spi::default(), |server| Scope::resolve(server, &Schemas::one(schema)))?;
    let assertion: Assertion = pg::select_one(Query::new(include_str!("assertion.sql")).text(schema));
    if !assertion.registry_is_installed {
        return Err(Error::NoLivingAssertions);
    }
    let missing: Vec<Missing> = pg::select(Query::new(include_str!("missing_rights.sql")));
    let refusal = || Error::CannotWatch(Vec::from_iter(missing.iter().map(|it| &*it.privilege)).join(", "));
    if missing.iter().any(|missing| missing.is_for_reading) {
        return Err(refusal());
    }
    let name = Some(assertion.name.as_str());

    // declare() is not idempotent. The snapshot is taken after the lock, so that even under
    // REPEATABLE READ it shows what the lock's last holder declared.
    pg::execute(include_str!("lock_assertion.sql"), &[name]);
    match pg::select::<Live>(Query::new(include_str!("live_assertion.sql")).text(name)).pop() {
        Some(live) if live.check_sql == assertion.check_sql => Ok(live.id),
        Some(_) => Err(Error::AssertionTaken(assertion.name)),
        None if !missing.is_empty() => Err(refusal()),
        None => {
            let arguments = [name, Some(&assertion.claim), Some(&assertion.check_sql)];
            let id = pg::execute(include_str!("declare_assertion.sql"), &arguments);
            Ok(id.and_then(|id| id.parse().ok()).expect("declare() returns a bigint"))
        }
    }
}

//! `promise-guard accept`.

use promise_guard_core::error::{Error, Result};
use promise_guard_core::name::blanket_schema;
use promise_guard_core::waivers::{self, Choice, Target};

use super::{Exit, print};
use crate::arguments::{Accept, SCAN_SECONDS};
use crate::config::{Config, time};
use crate::connection::Connection;
use crate::terminal::{count, inline};

pub fn run(arguments: &Accept) -> Result<Exit> {
    waivers::check_reason(&arguments.reason)?;
    let until = arguments.until.as_deref().map(time::future).transpose().map_err(Error::BadArgument)?;
    let _lock = Config::lock(arguments.common.config.as_deref())?;
    let config = Config::load(arguments.common.config.as_deref(), true)?;
    let (place, connection) =
        Connection::open(&arguments.common.address(arguments.database.as_ref(), SCAN_SECONDS));
    let (server, mut request) =
        (&mut connection?, config.request(&place.database, arguments.common.schemas()));
    if let Some(lock) = arguments.locking.load()? {
        request.lost = lock.compare(server, &request.schemas)?.findings;
    }

    let choice = Choice { kind: arguments.kind.as_deref(), object: arguments.object.as_deref() };
    let change = match (choice.object.filter(|object| blanket_schema(object).is_some()), choice.kind) {
        (Some(schema), Some(kind)) => Target::new(kind, schema, None)?.to_waive(server, &request)?,
        (Some(_), None) => return Err(Error::BadArgument("a waiver for a whole schema needs --kind".into())),
        (None, _) => waivers::to_waive_all(server, &request, &choice)?,
    };
    if change.waivers.is_empty() {
        return print(|out| writeln!(out, "There is no finding to accept.")).map(|()| Exit::Kept);
    }
    config.add(&change, &arguments.reason, until)?;
    print(|out| {
        for waiver in &change.waivers {
            let table = waiver
                .relation
                .as_ref()
                .filter(|table| **table != waiver.object)
                .map(|it| format!(" on {it}"));
            let role = waiver.role.as_ref().map(|role| format!(" for {role}"));
            let names = [Some(&waiver.object), table.as_ref(), role.as_ref()].into_iter().flatten();
            writeln!(
                out,
                "{} {}: {}",
                waiver.severity.name(),
                waiver.kind,
                inline(&String::from_iter(names.cloned()))
            )?;
        }
        writeln!(
            out,
            "Wrote {} to {}, {}.",
            count(change.waivers.len(), "waiver", "waivers"),
            config.path.display(),
            until.map_or("with no end".into(), |until| format!("until {until}"))
        )
    })?;
    Ok(Exit::Kept)
}

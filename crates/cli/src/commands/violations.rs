//! `promise-guard violations`.

use promise_guard_core::error::{Error, Result};
use promise_guard_core::violations;
use serde_json::value::RawValue;

use super::{Exit, describe, print, without_panic};
use crate::arguments::{RowFormat, Violations};
use crate::connection::Connection;
use crate::report::{self, Examined, Row};
use crate::terminal;

pub fn run(arguments: &Violations) -> Result<Exit> {
    let (place, connection) = Connection::open(&arguments.common.address(arguments.database.as_ref(), 0));
    let outcome = without_panic(|| rows(&mut connection?, arguments));
    terminal::PROGRESS.finish_and_clear();
    let error = outcome.as_ref().err().map(describe);
    let examined = Examined { name: place.database, error, violations: outcome.unwrap_or_default() };
    print(|out| match arguments.format {
        RowFormat::Text => report::rows(out, &examined, arguments),
        RowFormat::Json => report::json(out, std::slice::from_ref(&examined)),
    })?;
    let exit = |row: &Row| match row.violations {
        None => Exit::Unjudged,
        Some(0) => Exit::Kept,
        Some(_) => Exit::Broken,
    };
    let exits = examined.violations.iter().map(exit).chain(examined.error.map(|_| Exit::Unjudged));
    Ok(exits.max().unwrap_or(Exit::Kept))
}

fn rows(server: &mut Connection, arguments: &Violations) -> Result<Vec<Row>> {
    let found = match &arguments.object {
        Some(object) => violations::examine(server, object, arguments.relation.as_deref(), arguments.sample)?,
        None => violations::find(server, &arguments.common.schemas(), arguments.all, arguments.sample)?,
    };
    let row = |(promise, examination): (violations::Promise, violations::Examination)| {
        let violations = examination.outcome.as_ref().ok().map(|tally| tally.violations);
        let is_of_use = arguments.object.is_some() || violations > Some(0);
        let quarantine = if is_of_use { promise.quarantine(server, &examination)? } else { None };
        let error = examination.outcome.as_ref().err().cloned();
        let keys = examination
            .outcome
            .ok()
            .map(|tally| tally.sample.into_iter().map(RawValue::from_string).collect());
        let sample =
            keys.transpose().map_err(|error: serde_json::Error| Error::UnreadableRow(error.to_string()))?;
        let (object, relation, query) = (promise.object, promise.relation, examination.query);
        Ok(Row { object, relation, violations, sample, query, error, quarantine })
    };
    found.into_iter().map(row).collect()
}

//! `promise-guard scan`.

use std::collections::HashSet;

use promise_guard_core::catalog::StoredWaiver;
use promise_guard_core::checks::Finding;
use promise_guard_core::error::Result;

use super::{Exit, print};
use crate::arguments::{FailOn, Format, Scan};
use crate::config::Config;
use crate::fleet::{self, Scanned};
use crate::report::{self, Report};
use crate::terminal;

pub fn run(arguments: &Scan) -> Result<Exit> {
    let config = Config::load(arguments.common.config.as_deref(), false)?;
    let scanned = fleet::scan(arguments, &config);
    let schemas = arguments.common.schemas();
    let notes = idle_waivers(&scanned, &config, schemas.only.is_empty() && schemas.except.is_empty());
    let report = Report::new(scanned, notes, arguments.gaps || arguments.fail_on == FailOn::Gap);

    if !matches!(arguments.format, Format::Text | Format::Markdown) {
        report.notes.iter().for_each(|note| terminal::note(&terminal::inline(note)));
    }
    // These two are read by no person.
    if matches!(arguments.format, Format::Sarif | Format::Prometheus) {
        report.failures().for_each(|(database, error)| {
            terminal::note(&format!("{}: {error}", terminal::inline(&database.name)))
        });
    }
    print(|out| match arguments.format {
        Format::Text => report::text(out, &report),
        Format::Json => report::json(out, &report.databases),
        Format::Markdown => report::markdown(out, &report),
        Format::Sarif => report::sarif(out, &report, &config.path),
        Format::Prometheus => report::prometheus(out, &report),
    })?;

    let fails = |finding: &Finding| match arguments.fail_on {
        FailOn::Breach => finding.is_breach(),
        FailOn::Gap => true,
        FailOn::Never => false,
    };
    Ok(if report.databases.is_empty() || report.failures().next().is_some() {
        Exit::Unjudged
    } else if report.findings().any(|(_, finding)| fails(finding)) {
        Exit::Broken
    } else {
        Exit::Kept
    })
}

/// Those that have expired, and those that hide nothing. That is known only of a scan that has left nothing out.
fn idle_waivers(scanned: &[Scanned], config: &Config, has_every_schema: bool) -> Vec<String> {
    let counted = || {
        let verdicts = scanned.iter().filter_map(|it| Some((&it.place.database, it.outcome.as_ref().ok()?)));
        verdicts.flat_map(|(database, verdict)| {
            verdict.waivers.iter().map(move |(it, count)| (database, it, *count))
        })
    };
    let note = |place: String, waiver: &StoredWaiver, is_unused: bool| {
        let state = match waiver.is_in_force {
            false => "has expired",
            true if is_unused && has_every_schema => "is unused: it hides nothing",
            true => return None,
        };
        let table = waiver.relation.as_ref().filter(|table| **table != waiver.object);
        let table = table.map(|table| format!(" (table {table})")).unwrap_or_default();
        Some(format!("{place}: the waiver of {} on {}{table} {state}.", waiver.kind, waiver.object))
    };
    let from_the_file = || counted().filter(|(_, waiver, _)| waiver.is_from_a_file);
    let applied: HashSet<&String> = from_the_file().map(|(_, waiver, _)| &waiver.id).collect();
    let used: HashSet<&String> =
        from_the_file().filter(|(.., count)| *count > 0).map(|(_, it, _)| &it.id).collect();
    let is_all_judged = scanned.iter().all(|database| database.outcome.is_ok());
    let written = config.waivers.iter().filter_map(|entry| {
        let is_unused = is_all_judged && applied.contains(&entry.value.id) && !used.contains(&entry.value.id);
        note(format!("{}, line {}", config.path.display(), entry.line), &entry.value, is_unused)
    });
    let stored = counted().filter(|(_, waiver, _)| !waiver.is_from_a_file);
    let stored =
        stored.filter_map(|(database, it, count)| note(format!("Stored in {database}"), it, count == 0));
    written.chain(stored).collect()
}

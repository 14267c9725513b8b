//! `promise-guard scan`.

use std::path::Path;

use promise_guard_core::checks::Finding;
use promise_guard_core::error::Result;

use super::{Exit, print};
use crate::arguments::{FailOn, Format, Reporting, Scan};
use crate::config::Config;
use crate::fleet::{self, Scanned};
use crate::lock::Lock;
use crate::report::{self, Report};
use crate::terminal::{self, count};

pub fn run(arguments: &Scan) -> Result<Exit> {
    let config = arguments.reporting.or_failed(Config::load(arguments.common.config.as_deref(), false))?;
    let lock = arguments.reporting.or_failed(arguments.locking.load())?;
    let scanned = fleet::scan(arguments, &config, lock.as_ref());
    let schemas = arguments.common.schemas();
    let mut notes =
        config.notes(&scanned, schemas.only.is_empty() && schemas.except.is_empty(), lock.is_some());
    notes.extend(lock.iter().flat_map(|lock| not_locked_yet(&scanned, lock)));
    let lock_path = lock.as_ref().and_then(|lock| lock.path.as_ref()).unwrap_or(&config.path);
    conclude(scanned, notes, &arguments.reporting, [&config.path, lock_path])
}

fn not_locked_yet(scanned: &[Scanned], lock: &Lock) -> Option<String> {
    let most =
        scanned.iter().max_by_key(|database| database.unlocked).filter(|database| database.unlocked > 0)?;
    let place =
        if scanned.len() > 1 { format!(" of database {}", most.place.database) } else { String::new() };
    let (promises, are) =
        (count(most.unlocked, "promise", "promises"), if most.unlocked == 1 { "is" } else { "are" });
    Some(format!(
        "{promises}{place} {are} not locked yet; \"promise-guard lock\" writes {} again.",
        lock.name
    ))
}

impl Reporting {
    /// The collector's file is replaced by this program's output, and an empty one would raise no alert.
    pub(super) fn or_failed<T>(&self, outcome: Result<T>) -> Result<T> {
        if outcome.is_err() && self.format == Format::Prometheus {
            print(|out| report::prometheus(out, &Report::new(Vec::new(), Vec::new(), false)))?;
        }
        outcome
    }
}

/// Prints the report. `files` are the config file and the lock file.
pub(super) fn conclude(
    scanned: Vec<Scanned>,
    notes: Vec<String>,
    reporting: &Reporting,
    files: [&Path; 2],
) -> Result<Exit> {
    let &Reporting { format, fail_on, verbose } = reporting;
    let report = Report::new(scanned, notes, verbose || fail_on == FailOn::Gap);
    if !matches!(format, Format::Text | Format::Markdown) {
        report.notes.iter().for_each(|note| terminal::note(&terminal::inline(note)));
    }
    // These two are read by no person.
    if matches!(format, Format::Sarif | Format::Prometheus) {
        report.failures().for_each(|(database, error)| {
            terminal::note(&format!("{}: {error}", terminal::inline(&database.name)))
        });
    }
    print(|out| match format {
        Format::Text => report::text(out, &report, verbose),
        Format::Json => report::json(out, &report.databases),
        Format::Markdown => report::markdown(out, &report),
        Format::Sarif => report::sarif(out, &report, files),
        Format::Prometheus => report::prometheus(out, &report),
    })?;

    let fails = |finding: &Finding| match fail_on {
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

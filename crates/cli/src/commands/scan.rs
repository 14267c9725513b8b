//! `promise-guard scan`.

use promise_guard_core::checks::Finding;
use promise_guard_core::error::Result;

use super::{Exit, print};
use crate::arguments::{FailOn, Format, Scan};
use crate::config::Config;
use crate::fleet;
use crate::report::{self, Report};
use crate::terminal;

pub fn run(arguments: &Scan) -> Result<Exit> {
    let config = Config::load(arguments.common.config.as_deref(), false).inspect_err(|_| {
        // The collector's file is replaced by this output, and an empty one would raise no alert.
        if arguments.format == Format::Prometheus {
            drop(print(|out| report::prometheus(out, &Report::new(Vec::new(), Vec::new(), false))));
        }
    })?;
    let scanned = fleet::scan(arguments, &config);
    let schemas = arguments.common.schemas();
    let notes = config.notes(&scanned, schemas.only.is_empty() && schemas.except.is_empty());
    let report = Report::new(scanned, notes, arguments.verbose || arguments.fail_on == FailOn::Gap);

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
        Format::Text => report::text(out, &report, arguments.verbose),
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

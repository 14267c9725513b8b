//! The report for a person at a terminal. Its last line is the verdict.

use std::io::{Result, Write};

use itertools::Itertools;
use promise_guard_core::checks::{Finding, Kind};
use promise_guard_core::sql::some_of;
use textwrap::core::display_width;

use super::{Found, KEPT, Report, Style, table};
use crate::terminal::{self, count, indented, inline, lines, wrapped};

/// A longer one would push the other findings off the screen.
const LONGEST_FIX_ROWS: usize = 24;

pub fn text(out: &mut dyn Write, report: &Report, is_verbose: bool) -> Result<()> {
    let style = Style::for_stdout();
    for (databases, finding) in report.in_full() {
        write_finding(out, style, finding, if report.has_several() { &databases } else { &[] }, is_verbose)?;
    }
    let folded = report.folded();
    for (kind, gaps) in &folded {
        writeln!(out, "{}", fold(style, report, *kind, gaps))?;
    }
    if !folded.is_empty() {
        let hint = "-v shows them in full, and \"promise-guard explain KIND\" tells of a kind.";
        writeln!(out, "{}\n", wrapped(hint, "", ""))?;
    }
    for note in &report.notes {
        writeln!(out, "{}", wrapped(&inline(note), "", "  "))?;
    }
    if !report.notes.is_empty() {
        writeln!(out)?;
    }
    for (database, error) in report.failures() {
        let heading = format!("Database {} could not be judged:", inline(&database.name));
        write_failure(out, style, &heading, error)?;
    }
    let (word, tally) = report.verdict();
    writeln!(out, "{} {tally}", if word == KEPT { style.good(word) } else { style.bad(word) })
}

pub(super) fn write_failure(out: &mut dyn Write, style: Style, heading: &str, error: &str) -> Result<()> {
    let error = lines(error).map(|line| wrapped(&line, "  ", "  ")).join("\n");
    writeln!(out, "{}\n{error}\n", wrapped(&style.bad(heading), "", "    "))
}

fn write_finding(
    out: &mut dyn Write,
    style: Style,
    finding: &Finding,
    databases: &[&str],
    is_verbose: bool,
) -> Result<()> {
    let severity = finding.severity.name();
    let severity = if finding.is_breach() { style.bad(severity) } else { style.doubtful(severity) };
    let mut heading = format!("{severity} {}: {}", finding.kind, style.bold(&inline(&finding.object)));
    heading.extend(table(finding).map(|table| format!(" on {}", inline(table))));
    let names = databases.iter().map(|name| style.bold(&inline(name))).join(", ");
    match databases.len() {
        0 => {}
        1 => heading += &format!(" in database {names}"),
        _ => heading += &format!(" in databases {names}"),
    }
    writeln!(out, "{}\n{}", wrapped(&heading, "", "    "), wrapped(&inline(&finding.detail), "  ", "  "))?;
    let rows = |fix: &str| {
        let rows = |line| display_width(line).div_ceil(terminal::width().unwrap_or(usize::MAX)).max(1);
        fix.lines().map(rows).sum::<usize>()
    };
    match finding.fix.as_ref().map(|fix| indented(fix, "    ")) {
        Some(fix) if !is_verbose && rows(&fix) > LONGEST_FIX_ROWS => {
            writeln!(out, "  Fix: {} lines, which -v shows.", fix.lines().count())?
        }
        Some(fix) => writeln!(out, "  Fix:\n{fix}")?,
        None => {}
    }
    writeln!(out)
}

/// With as many names as fit on one line, or else the first on a second.
fn fold(style: Style, report: &Report, kind: Kind, gaps: &[Found]) -> String {
    let heading = format!("{} {kind}:", style.doubtful(&count(gaps.len(), "gap", "gaps")));
    let name = |(database, finding): &Found| match report.has_several() {
        true => inline(&format!("{} in {}", finding.object, database.name)),
        false => inline(&finding.object),
    };
    let line = |most: usize| format!("{heading} {}", some_of(gaps.iter().map(name), most));
    let fitting =
        (1..=5).rev().map(line).find(|line| display_width(line) <= terminal::width().unwrap_or(120));
    fitting.unwrap_or_else(|| format!("{heading}\n  {}", some_of(gaps.iter().map(name), 1)))
}

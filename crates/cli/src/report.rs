//! Writes what a scan found.

use std::io::{Result, Write};

use promise_guard_core::checks::Finding;

use crate::scan::Database;

pub fn json(out: &mut impl Write, databases: &[Database]) -> Result<()> {
    #[derive(serde::Serialize)]
    struct Report<'a> {
        databases: &'a [Database],
    }
    serde_json::to_writer_pretty(&mut *out, &Report { databases })?;
    writeln!(out)
}

/// The last line is the verdict.
pub fn text(out: &mut impl Write, databases: &[Database]) -> Result<()> {
    for database in databases {
        let name = inline(&database.name);
        if let Some(error) = &database.error {
            let subject = if name.is_empty() { "A database".into() } else { format!("Database {name}") };
            writeln!(out, "{subject} could not be judged:\n{}\n", indented(error, 2))?;
        } else if databases.len() > 1 && !database.findings.is_empty() {
            writeln!(out, "Database {name}:\n")?;
        }
        database.findings.iter().try_for_each(|finding| write_finding(out, finding))?;
    }
    writeln!(out, "{}", verdict(databases))
}

fn write_finding(out: &mut impl Write, finding: &Finding) -> Result<()> {
    write!(out, "{} {}: {}", finding.severity.name(), finding.kind, inline(&finding.object))?;
    if let Some(table) = finding.relation.as_ref().filter(|table| **table != finding.object) {
        write!(out, " on {}", inline(table))?;
    }
    writeln!(out, "\n  {}", inline(&finding.detail))?;
    if let Some(fix) = &finding.fix {
        writeln!(out, "  Fix:\n{}", indented(fix, 4))?;
    }
    writeln!(out)
}

fn verdict(databases: &[Database]) -> String {
    let count =
        |count: usize, one: &str, many: &str| format!("{count} {}", if count == 1 { one } else { many });
    let findings = || databases.iter().flat_map(|database| &database.findings);
    let breaches = findings().filter(|finding| finding.is_breach()).count();
    let failed = databases.iter().filter(|database| database.error.is_some()).count();
    let tally = format!(
        "{} and {} in {}",
        count(breaches, "breach", "breaches"),
        count(findings().count() - breaches, "gap", "gaps"),
        count(databases.len() - failed, "database", "databases"),
    );
    match (databases.len() - failed, failed, breaches) {
        (0, ..) => "No verdict: no database could be judged.".into(),
        (_, 0, 0) => format!("Promises kept: {tally}."),
        (_, 0, _) => format!("Promises broken: {tally}."),
        _ => format!("No full verdict: {tally}, and {failed} could not be judged."),
    }
}

/// A name may hold a line break or a terminal's escape code, and must stay text.
fn inline(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { shown.extend(character.escape_default()) } else { shown.push(character) }
    }
    shown
}

fn indented(text: &str, width: usize) -> String {
    let lines: Vec<String> =
        text.split('\n').map(|line| " ".repeat(width) + &inline(line.trim_start_matches('\t'))).collect();
    lines.join("\n")
}

//! The report for a pull request.

use std::io::{Result, Write};

use itertools::Itertools;
use promise_guard_core::sql::some_of;

use super::{Report, Shared, table};
use crate::terminal::{code_lines, count, inline, lines};

/// GitHub takes no comment of more than 65,536 characters.
const MOST_BYTES: usize = 50_000;
const MOST_FIX_BYTES: usize = 5_000;

pub fn markdown(out: &mut dyn Write, report: &Report) -> Result<()> {
    let (word, tally) = report.verdict();
    writeln!(out, "## {word} {tally}")?;
    for (database, error) in report.failures() {
        writeln!(
            out,
            "\n**Database {} could not be judged:** {}",
            code(&database.name),
            prose(&lines(error).join(" "))
        )?;
    }
    let (mut sections, mut bytes) = (report.in_full().into_iter().peekable(), 0);
    while let Some(found) = sections.next_if(|_| bytes < MOST_BYTES) {
        let section = section(report, found);
        bytes += section.len();
        out.write_all(section.as_bytes())?;
    }
    if let left @ 1.. = sections.count() {
        writeln!(
            out,
            "\nAnd {}, which the other formats list.",
            count(left, "more finding", "more findings")
        )?;
    }

    let folded = report.folded();
    if !folded.is_empty() {
        writeln!(out, "\n| Gap | Findings | Objects |\n|---|--:|---|")?;
    }
    for (kind, gaps) in folded {
        let names = gaps
            .iter()
            .map(|(database, finding)| code(&finding.object) + &in_databases(report, &[&database.name]));
        writeln!(out, "| `{kind}` | {} | {} |", gaps.len(), some_of(names, 3))?;
    }
    if !report.notes.is_empty() {
        writeln!(out, "\n- {}", report.notes.iter().take(20).map(|note| prose(note)).format("\n- "))?;
    }
    if let left @ 1.. = report.notes.len().saturating_sub(20) {
        writeln!(out, "- And {left} more.")?;
    }
    Ok(())
}

fn in_databases(report: &Report, names: &[&str]) -> String {
    let names = some_of(names.iter().map(|name| code(name)), 20);
    if report.has_several() { format!(" in {names}") } else { String::new() }
}

fn section(report: &Report, (databases, finding): Shared) -> String {
    let severity = if finding.is_breach() { "Breach" } else { "Gap" };
    let mut section = format!("\n### {severity} `{}`: {}", finding.kind, code(&finding.object));
    section.extend(table(finding).map(|table| format!(" on {}", code(table))));
    section += &format!("{}\n\n{}\n", in_databases(report, &databases), prose(&finding.detail));
    section.extend(finding.fix.as_ref().map(|fix| {
        if fix.len() > MOST_FIX_BYTES {
            return "\nIts fix is long, and `--format json` has it.\n".into();
        }
        // Longer than any run of backticks inside, so that nothing there can end it.
        let fence = "`".repeat(fix.split(|c| c != '`').map(str::len).max().unwrap_or(0).max(2) + 1);
        format!("\n{fence}sql\n{}\n{fence}\n", code_lines(fix).format("\n"))
    }));
    section
}

/// Every character that could start markup becomes an entity. An underscore within a word cannot.
fn prose(text: &str) -> String {
    let characters: Vec<char> = format!(" {} ", inline(text)).chars().collect();
    let shown = characters.windows(3).map(|around| match *around {
        [before, '_', after] if before.is_alphanumeric() && after.is_alphanumeric() => "_".into(),
        [_, mark, _] if "<>&|\\`*_[]#~$!@".contains(mark) => format!("&#{};", mark as u32),
        // These would make a link of an address.
        [_, mark @ ':', '/'] | ['w', mark @ '.', _] if mark == ':' || text.contains("www.") => {
            format!("&#{};", mark as u32)
        }
        _ => around[1].into(),
    });
    shown.collect()
}

fn code(name: &str) -> String {
    match name.chars().all(|c| c.is_alphanumeric() || "._,() \"".contains(c)) {
        true => format!("`{name}`"),
        false => format!("<code>{}</code>", prose(name)),
    }
}

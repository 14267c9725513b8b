//! The report of `violations`.

use std::io::{Result, Write};

use serde::Serialize;
use serde_json::value::RawValue;

use super::Style;
use super::text::write_failure;
use crate::arguments::Violations;
use crate::terminal::{count, indented, inline, wrapped};

#[derive(Serialize)]
pub struct Examined {
    pub name: String,
    pub error: Option<String>,
    pub violations: Vec<Row>,
}

/// The columns of `examine()`.
#[derive(Serialize)]
pub struct Row {
    pub object: String,
    pub relation: Option<String>,
    pub violations: Option<i64>,
    pub sample: Option<Vec<Box<RawValue>>>,
    pub query: Option<String>,
    pub error: Option<String>,
    pub quarantine: Option<String>,
}

impl Row {
    fn title(&self) -> String {
        let table = self.relation.as_ref().map(|table| format!(" on {table}")).unwrap_or_default();
        inline(&format!("{}{table}", self.object))
    }
}

/// A promise that no row breaks is only counted.
pub fn rows(out: &mut dyn Write, examined: &Examined, arguments: &Violations) -> Result<()> {
    let (style, all) = (Style::for_stdout(), &examined.violations);
    if let Some(error) = &examined.error {
        let name = inline(&format!("Database {}", examined.name));
        write_failure(out, style, &format!("{} could not be examined:", name.trim_end()), error)?;
        return writeln!(out, "{} nothing could be examined.", style.bad("No verdict:"));
    }
    let broken: Vec<&Row> = all.iter().filter(|row| row.violations > Some(0)).collect();
    for row in &broken {
        let rows = count(row.violations.unwrap_or(0) as usize, "row breaks", "rows break");
        writeln!(
            out,
            "{}",
            wrapped(&format!("{} {}", style.bad(&rows), style.bold(&row.title())), "", "    ")
        )?;
        row.sample.iter().flatten().try_for_each(|key| writeln!(out, "  {}", inline(key.get())))?;
        let statements =
            [("To list them", &row.query), ("To move them aside, as the table's owner", &row.quarantine)];
        for (purpose, statement) in statements.into_iter().filter(|_| arguments.object.is_some()) {
            statement.iter().try_for_each(|it| writeln!(out, "\n  {purpose}:\n{}", indented(it, "    ")))?;
        }
        writeln!(out)?;
    }
    if !broken.is_empty() && arguments.object.is_none() {
        let hint = "--object NAME shows how to list a promise's rows, and how to move them aside.";
        writeln!(out, "{}\n", wrapped(hint, "", ""))?;
    }
    let failed: Vec<_> = all.iter().filter_map(|row| Some((row, row.error.as_ref()?))).collect();
    for (row, error) in &failed {
        write_failure(out, style, &format!("{} could not be examined:", row.title()), error)?;
    }
    let examined = count(all.len() - failed.len(), "promise", "promises");
    let tally = format!("rows break {} of the {examined} examined", broken.len());
    match (failed.len(), broken.len()) {
        (0, 0) if all.is_empty() && !arguments.all => {
            writeln!(
                out,
                "{} no promise about rows is broken. --all examines the others.",
                style.good("No violations:")
            )
        }
        (0, 0) => writeln!(out, "{} {tally}.", style.good("No violations:")),
        (0, _) => writeln!(out, "{} {tally}.", style.bad("Violations:")),
        (failed, _) if failed == all.len() => {
            writeln!(out, "{} nothing could be examined.", style.bad("No verdict:"))
        }
        (failed, _) => writeln!(out, "{} {tally}; {failed} not examined.", style.bad("No full verdict:")),
    }
}

//! `promise-guard explain`.

use promise_guard_core::checks::{Documentation, Kind};
use promise_guard_core::error::Result;

use super::{Exit, print};
use crate::report::{Style, plain};
use crate::terminal::wrapped;

pub fn run(kind: Option<&str>) -> Result<Exit> {
    let kind = kind.map(Kind::parse).transpose()?;
    let style = Style::for_stdout();
    let section =
        |title: &str, text: &str| format!("{}\n{}\n", style.bold(title), wrapped(&plain(text), "  ", "  "));
    let sections: Vec<String> = match kind {
        None => Kind::all().map(|kind| section(kind.name(), kind.documentation().summary)).collect(),
        Some(kind) => {
            let Documentation { summary, severity, cause, repair } = kind.documentation();
            let parts =
                [(kind.name(), summary), ("\nSeverity", severity), ("\nCause", cause), ("\nRepair", repair)];
            parts.map(|(title, text)| section(title, text)).into()
        }
    };
    print(|out| out.write_all(sections.concat().as_bytes())).map(|()| Exit::Kept)
}

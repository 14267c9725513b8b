//! What each command does, and how it ends.

mod accept;
mod diff;
mod explain;
mod lock;
mod scan;
mod violations;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use clap::CommandFactory;
use promise_guard_core::error::{Error, Result};

use crate::arguments::{Arguments, Command};
use crate::terminal;

/// The exit code.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    Kept = 0,
    Broken = 1,
    Unjudged = 2,
}

pub fn run(command: Command) -> Exit {
    let outcome = without_panic(|| match command {
        Command::Scan(arguments) => scan::run(&arguments),
        Command::Violations(arguments) => violations::run(&arguments),
        Command::Accept(arguments) => accept::run(&arguments),
        Command::Lock(arguments) => lock::run(&arguments),
        Command::Diff(arguments) => diff::run(&arguments),
        Command::Explain { kind } => explain::run(kind.as_deref()),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "promise-guard", &mut script);
            print(|out| out.write_all(&script)).map(|()| Exit::Kept)
        }
    });
    outcome.unwrap_or_else(|error| {
        terminal::PROGRESS.finish_and_clear();
        terminal::note(&describe(&error));
        Exit::Unjudged
    })
}

/// A catalog that contradicts itself must not keep other databases from being reported.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map_or("it contradicts itself", String::as_str);
        Err(Error::UnreadableRow(cause.into()))
    })
}

/// With its hint, in the client's terms.
pub(crate) fn describe(error: &Error) -> String {
    let hint = match error {
        Error::UnknownKind(_) => Some("\"promise-guard explain\" lists them.".into()),
        Error::SeveralTables { .. } => Some("Name one of them with --relation.".into()),
        Error::NoPromise(_) => Some("Give it as schema.name, as a finding prints it.".into()),
        _ => error.hint(),
    };
    hint.map_or_else(|| error.to_string(), |hint| format!("{error}. {hint}"))
}

/// A reader such as `head` may leave early, and the verdict still stands.
fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::BadArgument(format!("cannot write the report: {error}")))
        }
        _ => Ok(()),
    }
}

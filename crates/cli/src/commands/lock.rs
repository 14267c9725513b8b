//! `promise-guard lock`.

use std::mem::ManuallyDrop;
use std::path::Path;

use promise_guard_core::error::{Error, Result};
use promise_guard_core::lost::Snapshot;

use super::{Exit, print};
use crate::arguments::{Lock, SCAN_SECONDS};
use crate::connection::Connection;
use crate::files;
use crate::terminal::{count, inline};

pub fn run(arguments: &Lock) -> Result<Exit> {
    let (_, connection) =
        Connection::open(&arguments.common.address(arguments.database.as_ref(), SCAN_SECONDS));
    // The program is about to end, and freeing a large one takes a while.
    let snapshot = ManuallyDrop::new(Snapshot::take(&mut connection?, &arguments.common.schemas())?);
    let (text, path) = (snapshot.to_file(), &arguments.output);
    if path == Path::new("-") {
        return print(|out| out.write_all(text.as_bytes())).map(|()| Exit::Kept);
    }
    let name = inline(&path.display().to_string());
    files::replace(path, &text)
        .map_err(|error| Error::BadArgument(format!("cannot write {name}: {error}")))?;
    let (promises, tables) = (count(snapshot.count(), "promise", "promises"), snapshot.tables());
    let tables = count(tables, "table or view", "tables and views");
    print(|out| writeln!(out, "Wrote {promises}, on {tables}, to {name}.")).map(|()| Exit::Kept)
}

//! `promise-guard lock`.

use std::mem::ManuallyDrop;

use promise_guard_core::error::{Error, Result};
use promise_guard_core::lost::Snapshot;

use super::{Exit, print};
use crate::arguments::{Lock, SCAN_SECONDS};
use crate::connection::Connection;
use crate::terminal::{count, inline};
use crate::{files, report};

pub fn run(arguments: &Lock) -> Result<Exit> {
    let (_, connection) =
        Connection::open(&arguments.common.address(arguments.database.as_ref(), SCAN_SECONDS));
    // The program is about to end, and freeing a large one takes a while.
    let snapshot = ManuallyDrop::new(Snapshot::take(&mut connection?, &arguments.common.schemas())?);
    let (text, path) = (snapshot.to_file()?, &arguments.output);
    let name = inline(&path.display().to_string());
    files::check_size(text.as_bytes()).map_err(|error| {
        Error::TooLarge(format!(
            "wrote nothing, since scan could not read the lock: {error}. Lock fewer schemas, with -n or -N"
        ))
    })?;
    if files::is_standard_output(path) {
        return print(|out| out.write_all(text.as_bytes())).map(|()| Exit::Kept);
    }
    files::write(path, &text).map_err(|error| Error::BadArgument(format!("cannot write {name}: {error}")))?;
    let (promises, tables) = (count(snapshot.count(), "promise", "promises"), snapshot.tables());
    let tables = count(tables, "table or view", "tables and views");
    let lines = report::left_out(0, snapshot.left_out()).into_iter();
    let mut lines = lines.chain([format!("Wrote {promises}, on {tables}, to {name}.")]);
    print(|out| lines.try_for_each(|line| writeln!(out, "{line}"))).map(|()| Exit::Kept)
}

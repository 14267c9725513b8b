//! Turns what a statement writes to `stored_waivers` or `grant_rules` into the function that holds the list.
//!
//! The function's text is a JSON array with one row on each line, in a fixed order, so that a schema dump
//! under version control changes by a line for each waiver.

use std::cell::RefCell;
use std::collections::BTreeMap;

use promise_guard_core::catalog::{Declarations, Installation};
use promise_guard_core::server::Query;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::guard;
use crate::pg::{self, Spi, Write};

const MOST_BYTES: usize = 64 << 20;

/// A row replaces the one that has the same. A grant rule has only a name.
#[derive(PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(untagged)]
enum Key {
    Waiver {
        kind: String,
        object: String,
        relation: Option<String>,
        rule: Option<String>,
        role: Option<String>,
    },
    Rule {
        name: String,
    },
}

fn key(row: &str) -> Result<Key> {
    serde_json::from_str(row)
        .map_err(|_| Error::NullArgument("a waiver's kind and object, or a rule's name,"))
}

#[derive(Default)]
struct Pending {
    removed: Vec<Key>,
    added: Vec<(Key, String)>,
    bytes: usize,
}

thread_local! {
    /// What the running statement has written to each list, which is stored once, when the statement ends.
    static PENDING: RefCell<[Pending; 2]> = RefCell::default();
}

pub fn require_room(bytes: usize) -> Result<()> {
    match bytes {
        ..=MOST_BYTES => Ok(()),
        _ => Err(Error::TooLarge(format!(
            "waivers and grant rules are each limited to {MOST_BYTES} bytes in all"
        ))),
    }
}

pub fn on_write(view: &str, write: Write) -> Result<()> {
    let list = if view == "grant_rules" { Declarations::GrantRules } else { Declarations::Waivers };
    let take = || PENDING.with_borrow_mut(|pending| std::mem::take(&mut pending[list as usize]));
    match write {
        // Writers take turns until they commit, so that each reads what the last one wrote.
        Write::Starts { function } => {
            take();
            pg::lock_function(function);
            Ok(())
        }
        Write::Row { old, new } => PENDING.with_borrow_mut(|pending| {
            let pending = &mut pending[list as usize];
            pending.removed.extend(old.as_deref().map(key).transpose()?);
            if let Some(row) = new {
                pending.bytes += row.len();
                pending.added.push((key(&row)?, row));
            }
            require_room(pending.bytes)
        }),
        Write::Ends => store(list, take()),
    }
}

fn store(list: Declarations, Pending { removed, added, .. }: Pending) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        json: String,
    }

    if removed.is_empty() && added.is_empty() {
        return Ok(());
    }
    let installation = Installation::load(&mut Spi::default())?;
    let owner = installation.owner().expect("the trigger belongs to the extension");
    let filter = if list == Declarations::Waivers { "waivers" } else { "rules" };
    let stored = pg::select::<Row>(Query::new(include_str!("rows.sql")).filter(filter)).into_iter();
    let mut rows: BTreeMap<Key, String> =
        stored.map(|row| Ok((key(&row.json)?, row.json))).collect::<Result<_>>()?;
    for key in &removed {
        rows.remove(key);
    }
    rows.extend(added);

    let function = format!("promise_guard.{}()", list.function());
    // With no dollar sign in it, nothing that a user wrote can end the quotes.
    let json = Vec::from_iter(rows.into_values()).join(",\n").replace('$', "\\u0024");
    require_room(json.len())?;
    let statements = match json.is_empty() {
        true => format!("DROP FUNCTION IF EXISTS {function}"),
        false => format!(include_str!("document.sql"), function = function, json = json, owner = owner),
    };
    // To event triggers, which may log, replicate or refuse DDL, a waiver is none.
    let quiet = [
        ("session_replication_role", "replica"),
        ("check_function_bodies", "off"),
        ("event_triggers", "off"),
    ];
    pg::with_settings(&quiet[..if pg::MAJOR >= 17 { 3 } else { 2 }], || {
        guard::unnoted(|| pg::outside_extension_script(|| pg::execute(&statements, &[])))
    });
    Ok(())
}

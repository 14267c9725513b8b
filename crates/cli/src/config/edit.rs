//! Adds waivers to the file, and leaves its comments and its order as they are.

use std::collections::HashMap;
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use jiff::Timestamp;
use promise_guard_core::error::{Error, Result};
use promise_guard_core::waivers::{Change, Waiver};
use toml_edit::{Array, ArrayOfTables, Datetime, DocumentMut, Item, Table, Value};

use super::Config;

impl Config {
    /// A waiver that one of these replaces is changed in its place.
    pub fn add(&self, change: &Change, reason: &str, until: Option<Timestamp>) -> Result<()> {
        let failure =
            |problem: String| Error::BadArgument(format!("cannot write {}: {problem}", self.path.display()));
        let mut document: DocumentMut = self.text.parse().map_err(|error| failure(format!("{error}")))?;
        // What ends the file stays above what is added.
        let mut ending = document.trailing().as_str().unwrap_or_default().to_owned();
        let tables =
            document.entry("waiver").or_insert_with(|| ArrayOfTables::new().into()).as_array_of_tables_mut();
        let tables = tables.ok_or_else(|| failure("its waivers are not written as [[waiver]]".into()))?;

        let replaced = change.replaced.iter().filter_map(|(new, id)| Some((*new, id.parse::<usize>().ok()?)));
        let replaced: HashMap<usize, usize> = replaced.collect();
        let mut is_first_line = self.text.trim().is_empty();
        for (place, waiver) in change.waivers.iter().enumerate() {
            if let Some(table) = replaced.get(&place).and_then(|old| tables.get_mut(*old)) {
                fill(table, waiver, reason, until);
                continue;
            }
            let mut table = Table::new();
            let gap = if std::mem::take(&mut is_first_line) { "" } else { "\n" };
            let ending = std::mem::take(&mut ending);
            table.decor_mut().set_prefix(if ending.trim().is_empty() {
                gap.into()
            } else {
                format!("{}\n\n", ending.trim_end())
            });
            table.set_position(Some(isize::MAX));
            fill(&mut table, waiver, reason, until);
            tables.push(table);
        }
        document.set_trailing(ending);

        let mut text = document.to_string();
        if self.text.contains("\r\n") {
            text = text.replace("\r\n", "\n").replace('\n', "\r\n");
        }
        replace(&self.path, &text).map_err(|error| failure(error.to_string()))
    }
}

/// On one line, so that no change of line ends can alter it.
fn string(text: &str) -> Value {
    match text.contains('\n') {
        true => serde_json::json!(text).to_string().parse().unwrap_or_else(|_| text.into()),
        false => text.into(),
    }
}

fn fill(table: &mut Table, waiver: &Waiver, reason: &str, until: Option<Timestamp>) {
    let mut covers = Array::from_iter(waiver.covers.iter().map(|name| string(name)));
    if covers.to_string().len() > 80 {
        covers.iter_mut().for_each(|name| name.decor_mut().set_prefix("\n    "));
        covers.set_trailing("\n");
        covers.set_trailing_comma(true);
    }
    let values = [
        ("kind", Some(waiver.kind.name().into())),
        ("object", Some(string(&waiver.object))),
        ("relation", waiver.relation.as_deref().map(string)),
        ("severity", Some(waiver.severity.name().into())),
        ("rule", waiver.rule.as_deref().map(string)),
        ("role", waiver.role.as_deref().map(string)),
        ("covers", (!covers.is_empty()).then(|| covers.into())),
        ("reason", Some(string(reason))),
        ("until", until.and_then(|until| until.to_string().parse::<Datetime>().ok()).map(Value::from)),
    ];
    for (key, value) in values {
        match (value, table.get_mut(key).and_then(Item::as_value_mut)) {
            (Some(mut value), Some(old)) => {
                *value.decor_mut() = old.decor().clone();
                *old = value;
            }
            (Some(value), None) => drop(table.insert(key, value.into())),
            (None, _) => drop(table.remove(key)),
        }
    }
}

/// In one step, so that no failure leaves half a file. A link is followed.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let path = path.canonicalize().or_else(|_| std::path::absolute(path))?;
    let permissions = path.metadata().map_or(PermissionsExt::from_mode(0o644), |file| file.permissions());
    let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    file.write_all(text.as_bytes())?;
    file.as_file().set_permissions(permissions)?;
    file.persist(&path).map(drop).map_err(|failure| failure.error)
}

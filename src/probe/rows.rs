//! A statement's rows as part of a jsonb value, whose objects have each key once.

use std::collections::{BTreeMap, HashSet};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::error::{Error, Result};

/// The server takes a hundred bytes or more to read each, however short.
const MOST_VALUES: usize = 2_000_000;

pub fn check_count(rows: &[String]) -> Result<()> {
    let (mut values, mut is_quoted, mut is_escaped) = (0, false, false);
    for byte in rows.iter().flat_map(|row| row.bytes()) {
        values += usize::from(!is_quoted && matches!(byte, b',' | b'[' | b'{'));
        is_quoted ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
    }
    match values {
        ..=MOST_VALUES => Ok(()),
        _ => Err(Error::TooLarge(format!(
            "a probe's rows are limited to {MOST_VALUES} values, nested ones included"
        ))),
    }
}

/// The second `id` becomes `id_2`, or the first such name that is free.
pub fn distinct_keys(columns: &[String]) -> Vec<String> {
    let (mut taken, mut seen): (HashSet<String>, _) = (columns.iter().cloned().collect(), HashSet::new());
    let key = |name: &'_ String| match seen.insert(name.clone()) {
        true => name.clone(),
        false => {
            (2..).map(|n| format!("{name}_{n}")).find(|key| taken.insert(key.clone())).unwrap_or_default()
        }
    };
    columns.iter().map(key).collect()
}

/// The values of an object in their order, whatever their keys.
struct Values;

impl<'a> Visitor<'a> for Values {
    type Value = Vec<&'a RawValue>;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut row: A) -> std::result::Result<Self::Value, A::Error> {
        let entries = std::iter::from_fn(|| row.next_entry::<IgnoredAny, _>().transpose());
        entries.map(|entry| entry.map(|(_, value)| value)).collect()
    }
}

pub fn with_keys(keys: &[String], row: &str) -> Box<RawValue> {
    let values =
        serde_json::Deserializer::from_str(row).deserialize_map(Values).expect("the server writes JSON");
    serde_json::value::to_raw_value(&BTreeMap::from_iter(keys.iter().zip(values)))
        .expect("every key is a string")
}

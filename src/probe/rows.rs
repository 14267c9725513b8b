//! A JSON object has each key once, and a result may have two columns of one name.

use std::collections::{BTreeMap, HashSet};

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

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

    fn visit_map<A: MapAccess<'a>>(self, mut row: A) -> Result<Self::Value, A::Error> {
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

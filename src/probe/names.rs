//! The server refuses a closed schema before it looks for a name there, so a misspelling would pass for a refusal.

use promise_guard_core::body::{Body, qualified_names, strings};
use promise_guard_core::server::Query;

use crate::error::{Error, Result};
use crate::pg;

/// The statement, a DO block's body, and what that executes or casts to `regclass`.
const DEEPEST_QUOTING: usize = 3;

#[derive(serde::Deserialize)]
struct Closed {
    name: String,
    exists: bool,
}

/// Strings may be mere data, so they are read only if no name outside them explains the refusal.
pub fn require_existing(role: &str, statement: &str) -> Result<()> {
    let inner = |texts: &Vec<String>| Some(texts.iter().flat_map(|text| strings(text)).collect());
    for texts in std::iter::successors(Some(vec![statement.to_owned()]), inner).take(DEEPEST_QUOTING) {
        let names = serde_json::json!(Vec::from_iter(texts.iter().flat_map(|text| qualified_names(text))));
        let relations = texts.iter().flat_map(|text| Body::read(text).relations).map(|(name, _)| name);
        let relations = serde_json::json!(Vec::from_iter(relations)).to_string();
        let query =
            Query::new(include_str!("names.sql")).text(role).text(&*names.to_string()).text(&*relations);
        let closed: Vec<Closed> = pg::select(query);
        if !closed.is_empty() {
            return closed
                .into_iter()
                .find(|it| !it.exists)
                .map_or(Ok(()), |it| Err(Error::NoSuchName(it.name)));
        }
    }
    Ok(())
}

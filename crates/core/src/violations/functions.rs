//! The functions that may answer otherwise on a pinned path than for the application, without failing.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::graph::{self, Edges};
use crate::server::{Oid, Query, Server, on_snapshot, select};
use crate::tokens::{Token, tokens};
use crate::tree;

/// A function, or with no oid a type.
#[derive(Deserialize)]
struct Row {
    oid: Option<Oid>,
    name: String,
    has_the_type: bool,
    gives_the_type: bool,
    /// Both are None if no path bears on it.
    source: Option<String>,
    tree: Option<String>,
}

/// Loaded when the first promise that runs code asks.
#[derive(Default)]
pub struct Doubted(Option<HashMap<Oid, String>>);

impl Doubted {
    pub fn require_none_in(&mut self, server: &mut dyn Server, trees: &str) -> Result<()> {
        let names = match &mut self.0 {
            Some(names) => names,
            unloaded => unloaded.insert(load(server)?),
        };
        match calls(&format!("({trees})")).iter().find_map(|oid| names.get(oid)) {
            None => Ok(()),
            Some(name) => Err(Error::CannotExamine(format!(
                "function {name} may use an extension's operators, which it finds by the caller's search_path; \
                 give it its own with ALTER FUNCTION"
            ))),
        }
    }
}

fn load(server: &mut dyn Server) -> Result<HashMap<Oid, String>> {
    let rows: Vec<Row> =
        on_snapshot(server, |server| select(server, Query::new(include_str!("functions.sql"))))?;
    let giving: HashSet<&str> = rows.iter().filter(|row| row.gives_the_type).map(|row| &*row.name).collect();
    let by_name = rows.iter().filter_map(|row| Some((&*row.name, row.oid?))).into_group_map();
    let (mut doubted, mut callers) = (Vec::new(), Edges::default());
    for (oid, row) in rows.iter().filter_map(|row| Some((row.oid?, row))) {
        server.interrupts().check();
        let names = row.source.as_deref().map(qualified).unwrap_or_default();
        if row.source.is_some() && (row.has_the_type || names.iter().any(|name| giving.contains(&**name))) {
            doubted.push(oid);
        }
        let by_text = names.iter().filter_map(|name| by_name.get(&**name)).flatten().copied();
        by_text.chain(row.tree.iter().flat_map(|it| calls(it))).for_each(|called| callers.add(called, oid));
    }
    let doubted = graph::closure(doubted, |called| callers.from(called));
    Ok(rows
        .into_iter()
        .filter_map(|row| Some((row.oid.filter(|oid| doubted.contains(oid))?, row.name)))
        .collect())
}

fn calls(text: &str) -> BTreeSet<Oid> {
    tree::parse(text).map(|tree| tree.calls().collect()).unwrap_or_default()
}

/// The names after a dot, in strings too. On a pinned path no other can mean anything of the user's.
fn qualified(source: &str) -> Vec<String> {
    let mut all = tokens(source);
    let strings =
        all.iter().filter_map(|it| if let Token::Text(text) = it { Some(tokens(text)) } else { None });
    all.extend(strings.flatten().collect_vec());
    let pairs = all.iter().tuple_windows().filter(|(before, _)| **before == Token::Mark('.'));
    pairs.filter_map(|(_, name)| name.identifier()).collect()
}

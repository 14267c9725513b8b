//! The functions that may answer otherwise on a pinned path than for the application, without failing.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::{Itertools, chain};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::graph::{self, Edges};
use crate::server::{Oid, Query, Server, select_now};
use crate::tokens::{Token, tokens};
use crate::{body, tree};

/// A function, or with no oid a type.
#[derive(Deserialize)]
struct Row {
    oid: Option<Oid>,
    name: String,
    takes_special: bool,
    gives_special: bool,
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
                "function {name} may find other operators or names by the caller's search_path; \
                 give it its own with ALTER FUNCTION"
            ))),
        }
    }
}

fn load(server: &mut dyn Server) -> Result<HashMap<Oid, String>> {
    let rows: Vec<Row> = select_now(server, Query::new(include_str!("functions.sql")))?;
    let by_name = rows.iter().into_group_map_by(|row| &*row.name);
    let named = |name: &String| by_name.get(&**name).into_iter().flatten();
    let (mut doubted, mut failing, mut catching, mut callers) =
        (Vec::new(), Vec::new(), Vec::new(), Edges::default());
    for (oid, row) in rows.iter().filter_map(|row| Some((row.oid?, row))) {
        server.interrupts().check();
        row.tree.iter().flat_map(|tree| calls(tree)).for_each(|called| callers.add(called, oid));
        let Some(words) = row.source.as_deref().map(Words::of) else { continue };
        words
            .qualified
            .iter()
            .flat_map(named)
            .filter_map(|it| it.oid)
            .for_each(|called| callers.add(called, oid));
        let meets_special = row.takes_special
            || row.gives_special
            || words.qualified.iter().flat_map(named).any(|it| it.gives_special);
        // A built-in function of the same name would be called in its place.
        let overloads = words.called.iter().flat_map(named).any(|it| it.oid.is_some() && !it.takes_special);
        doubted.extend((meets_special || overloads).then_some(oid));
        failing.extend(words.bare.iter().any(|name| by_name.contains_key(&**name)).then_some(oid));
        catching.extend(words.catches_any_error.then_some(oid));
    }
    // A name that is not found is an error, unless some caller takes that for an answer.
    let failing = graph::closure(failing, |called| callers.from(called));
    doubted.extend(catching.into_iter().filter(|oid| failing.contains(oid)));
    let doubted = graph::closure(doubted, |called| callers.from(called));
    Ok(rows
        .iter()
        .filter_map(|row| Some((row.oid.filter(|oid| doubted.contains(oid))?, row.name.clone())))
        .collect())
}

fn calls(text: &str) -> BTreeSet<Oid> {
    tree::parse(text).map(|tree| tree.calls().collect()).unwrap_or_default()
}

/// The names in a function's text, and in its strings.
#[derive(Default)]
struct Words {
    /// Those after a dot. On a pinned path no other can mean anything of the user's.
    qualified: HashSet<String>,
    bare: HashSet<String>,
    /// The bare ones before a bracket.
    called: HashSet<String>,
    catches_any_error: bool,
}

impl Words {
    fn of(source: &str) -> Words {
        let (mut words, end) = (Words::default(), [Token::Mark(';')]);
        let inner = body::strings(source).into_iter().flat_map(|text| tokens(&text));
        let all = tokens(source).into_iter().chain(inner).collect_vec();
        for (before, token, after) in chain!(&end, &all, &end).tuple_windows() {
            let Some(name) = token.identifier() else { continue };
            words.catches_any_error |=
                ["others", "undefined_", "syntax_error"].iter().any(|it| name.starts_with(it));
            if *before == Token::Mark('.') {
                words.qualified.insert(name);
            } else {
                words.called.extend((*after == Token::Mark('(')).then(|| name.clone()));
                words.bare.insert(name);
            }
        }
        words
    }
}

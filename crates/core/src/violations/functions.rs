//! The functions that may answer otherwise on a pinned path than for the application, without failing.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::{Itertools, chain};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::graph::{self, Edges};
use crate::host;
use crate::server::limits::TOO_LARGE;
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
        let calls = calls(&format!("({trees})"))
            .ok_or_else(|| Error::CannotExamine("its expression is too large to read".into()))?;
        match calls.iter().find_map(|oid| names.get(oid)) {
            None => Ok(()),
            Some(name) => Err(Error::CannotExamine(format!(
                "function {name} may find other operators or names by the caller's search_path; \
                 give it its own with ALTER FUNCTION"
            ))),
        }
    }
}

/// What the functions and types of one name have between them.
#[derive(Default)]
struct Namesakes {
    gives_special: bool,
    /// Whether one is a function that takes no special type.
    takes_plain: bool,
    /// The functions whose text has the name after a dot.
    callers: Vec<Oid>,
}

fn load(server: &mut dyn Server) -> Result<HashMap<Oid, String>> {
    let rows: Vec<Row> = select_now(server, Query::new(include_str!("functions.sql")))?;
    let mut by_name: HashMap<&str, Namesakes> = HashMap::new();
    for row in &rows {
        let namesakes = by_name.entry(&row.name).or_default();
        namesakes.gives_special |= row.gives_special;
        namesakes.takes_plain |= row.oid.is_some() && !row.takes_special;
    }
    let (mut doubted, mut failing, mut catching, mut callers) =
        (Vec::new(), Vec::new(), Vec::new(), Edges::default());
    let functions = || rows.iter().filter_map(|row| Some((row.oid?, row)));
    for (oid, row) in functions() {
        host::check_for_interrupts();
        let called = row.tree.as_deref().map_or(Some(BTreeSet::new()), calls);
        let Some(called) = called.filter(|_| row.source.as_deref() != Some(TOO_LARGE)) else {
            doubted.push(oid);
            continue;
        };
        called.into_iter().for_each(|called| callers.add(called, oid));
        let Some(words) = row.source.as_deref().map(Words::of) else { continue };
        let mut meets_special = row.takes_special || row.gives_special;
        for name in &words.qualified {
            let Some(namesakes) = by_name.get_mut(&**name) else { continue };
            namesakes.callers.push(oid);
            meets_special |= namesakes.gives_special;
        }
        // A built-in function of the same name would be called in its place.
        let overloads = words.called.iter().filter_map(|name| by_name.get(&**name)).any(|it| it.takes_plain);
        doubted.extend((meets_special || overloads).then_some(oid));
        failing.extend(words.bare.iter().any(|name| by_name.contains_key(&**name)).then_some(oid));
        catching.extend(words.catches_any_error.then_some(oid));
    }
    let names: HashMap<Oid, &str> = functions().map(|(oid, row)| (oid, &*row.name)).collect();
    let with_callers = |start: Vec<Oid>| {
        // A name's callers are followed once, however many overloads it has.
        let mut followed = HashSet::new();
        graph::closure(start, |called| {
            let name = names.get(&called).filter(|name| followed.insert(**name));
            callers
                .from(called)
                .chain(name.into_iter().flat_map(|name| by_name[name].callers.iter().copied()))
        })
    };
    // A name that is not found is an error, unless some caller takes that for an answer.
    let failing = with_callers(failing);
    doubted.extend(catching.into_iter().filter(|oid| failing.contains(oid)));
    let doubted = with_callers(doubted);
    Ok(rows
        .iter()
        .filter_map(|row| Some((row.oid.filter(|oid| doubted.contains(oid))?, row.name.clone())))
        .collect())
}

/// None if the tree is unreadable.
fn calls(text: &str) -> Option<BTreeSet<Oid>> {
    tree::parse(text).ok().map(|tree| tree.calls().collect())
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

//! `promise-guard.toml`: waivers and grant rules that are reviewed like code.

mod edit;
mod notes;
pub mod time;

use std::collections::HashSet;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use promise_guard_core::catalog::{StoredRule, StoredWaiver};
use promise_guard_core::checks::Severity;
use promise_guard_core::error::{Error, Result};
use promise_guard_core::load::Schemas;
use promise_guard_core::scan::{MAJORS, Request};
use promise_guard_core::{grants, name, waivers};
use serde::Deserialize;
use toml::Spanned;

use crate::files;

const USUAL_NAME: &str = "promise-guard.toml";

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    #[serde(default)]
    waiver: Vec<Spanned<WrittenWaiver>>,
    #[serde(default)]
    grant_rule: Vec<Spanned<toml::Table>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenWaiver {
    kind: String,
    object: String,
    relation: Option<String>,
    severity: Option<Severity>,
    rule: Option<String>,
    role: Option<String>,
    #[serde(default)]
    covers: Vec<String>,
    reason: String,
    until: Option<Spanned<toml::Value>>,
    databases: Option<Vec<String>>,
}

struct Entry<T> {
    value: T,
    line: usize,
    /// None for every database.
    databases: Option<Vec<String>>,
}

impl<T> Entry<T> {
    fn is_for(&self, database: &str) -> bool {
        self.databases.as_ref().is_none_or(|names| names.iter().any(|name| name == database))
    }
}

pub struct Config {
    pub path: PathBuf,
    text: String,
    /// Each one's id is its place here.
    waivers: Vec<Entry<StoredWaiver>>,
    rules: Vec<Entry<StoredRule>>,
}

/// What is wrong, and where in the text.
type Problem = (Range<usize>, String);

impl Config {
    /// Only a file that is named must exist, and not even that if it is about to be written.
    pub fn load(named: Option<&Path>, may_be_new: bool) -> Result<Config> {
        let path = named.unwrap_or(Path::new(USUAL_NAME)).to_owned();
        let text = match files::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound && (named.is_none() || may_be_new) => {
                String::new()
            }
            text => {
                text.map_err(|error| Error::BadArgument(format!("cannot read {}: {error}", path.display())))?
            }
        };
        let mut config = Config { path, text, waivers: Vec::new(), rules: Vec::new() };
        let line_starts = Vec::from_iter(config.text.match_indices('\n').map(|(place, _)| place + 1));
        let line = |span: &Range<usize>| line_starts.partition_point(|start| *start <= span.start) + 1;
        match config.parse(&line) {
            Ok(()) => Ok(config),
            Err((span, problem)) => {
                Err(Error::BadArgument(format!("{}, line {}: {problem}", config.path.display(), line(&span))))
            }
        }
    }

    fn parse(&mut self, line: &dyn Fn(&Range<usize>) -> usize) -> std::result::Result<(), Problem> {
        let file: File = toml::from_str(&self.text).map_err(|error| {
            let is_single = error.message() == "invalid type: map, expected a sequence";
            let hint = if is_single { "; write [[waiver]] and [[grant-rule]] with two brackets" } else { "" };
            (error.span().unwrap_or_default(), format!("{}{hint}", error.message()))
        })?;
        for (place, written) in file.waiver.into_iter().enumerate() {
            let (span, mut written) = (written.span(), written.into_inner());
            let databases = at_least_one(written.databases.take(), &span)?;
            self.waivers.push(Entry { value: waiver(place, written, &span)?, line: line(&span), databases });
        }
        let mut names = HashSet::new();
        for written in file.grant_rule {
            let (span, mut written) = (written.span(), written.into_inner());
            let at_its_word = |problem: String| (self.word_of(&problem, &span), problem);
            let databases: Option<Vec<String>> =
                (written.remove("databases").map(toml::Value::try_into).transpose())
                    .map_err(|_| at_its_word("`databases` must be a list of names".into()))?;
            let databases = at_least_one(databases, &span)?;
            let value = grants::named(serde_json::json!(written), *MAJORS.end())
                .map_err(|error| at_its_word(error.to_string()))?;
            if !names.insert((value.name.clone(), databases.clone())) {
                return Err((span, format!("two grant rules are named \"{}\"", value.name)));
            }
            self.rules.push(Entry { value, line: line(&span), databases });
        }
        Ok(())
    }

    /// A rule is checked as JSON, which has no lines. So the word that the problem quotes is looked for in the text.
    fn word_of(&self, problem: &str, rule: &Range<usize>) -> Range<usize> {
        let problem = problem.split_once("is invalid: ").map_or(problem, |(_, problem)| problem);
        let word = problem.split(['`', '"']).nth(1).filter(|_| !problem.starts_with("missing"));
        let text = self.text[rule.start..].to_ascii_lowercase();
        let is_in_a_word = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let found = word.and_then(|word| {
            let lowered = word.to_ascii_lowercase();
            let mut places = text.match_indices(&lowered).map(|(place, _)| place);
            places.find(|place| {
                !text[..*place].ends_with(is_in_a_word)
                    && !text[place + word.len()..].starts_with(is_in_a_word)
            })
        });
        rule.start + found.unwrap_or(0)..rule.end
    }

    pub fn request(&self, database: &str, schemas: Schemas) -> Request {
        Request {
            schemas,
            waivers: for_database(&self.waivers, database),
            grant_rules: for_database(&self.rules, database),
            ..Request::default()
        }
    }
}

fn at_least_one(
    databases: Option<Vec<String>>,
    span: &Range<usize>,
) -> std::result::Result<Option<Vec<String>>, Problem> {
    match databases.as_ref().is_some_and(Vec::is_empty) {
        true => Err((span.clone(), "`databases` names none; leave it out to mean all".into())),
        false => Ok(databases),
    }
}

fn for_database<T: Clone>(entries: &[Entry<T>], database: &str) -> Vec<T> {
    entries.iter().filter(|entry| entry.is_for(database)).map(|entry| entry.value.clone()).collect()
}

fn waiver(
    place: usize,
    written: WrittenWaiver,
    span: &Range<usize>,
) -> std::result::Result<StoredWaiver, Problem> {
    let until = written.until.map(|until| {
        let text = until.get_ref().as_str().map_or_else(|| until.get_ref().to_string(), str::to_owned);
        time::moment(&text)
            .ok_or((until.span(), "write the time as 2027-06-30 or 2027-06-30T18:00:00Z".into()))
    });
    let usual =
        if name::blanket_schema(&written.object).is_some() { Severity::Gap } else { Severity::Breach };
    let waiver = StoredWaiver {
        id: place.to_string(),
        is_in_force: until.transpose()?.is_none_or(|until| until > Timestamp::now()),
        is_for_breach: written.severity.unwrap_or(usual) == Severity::Breach,
        is_from_a_file: true,
        kind: written.kind,
        object: written.object,
        relation: written.relation,
        rule: written.rule,
        role: written.role,
        covers: written.covers,
    };
    waivers::check(&waiver, &written.reason).map_err(|error| (span.clone(), error.to_string()))?;
    Ok(waiver)
}

//! A snapshot as a lock file, and as the JSON of `snapshot()`. Both hold the same lines.

use itertools::{Itertools, chain};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::read;
use super::snapshot::Snapshot;
use super::syntax::{self, Problem};
use crate::error::{Error, Result};
use crate::load::Schemas;

/// Every later release must read every earlier format.
const FORMAT: u64 = 1;
const HEADING: &str =
    "# The promises that the database states. Commit this file; \"promise-guard lock\" writes it again.";
/// It starts a line that names a provider's schema. To 0.3.0, which reads the same format, that is a comment.
const PROVIDED: &str = "# provided ";
const END: &str = "end";
/// Of the JSON. The promises of 20,000 tables take 10 to 30 MB.
pub const MAX_SNAPSHOT_BYTES: usize = 64 << 20;
/// Each takes a few hundred bytes, however short it is.
const MAX_LINES: usize = 1_000_000;
/// `snapshot()` is of one schema or of all, and a provider has about a dozen.
const MAX_SCHEMAS: usize = 100;

#[derive(Serialize, Deserialize)]
struct Document {
    format: u64,
    only: Vec<String>,
    except: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    provided: Vec<String>,
    promises: Vec<String>,
}

fn known_format(format: Option<u64>) -> std::result::Result<(), Problem> {
    match format {
        Some(FORMAT) => Ok(()),
        Some(newer) if newer > FORMAT => {
            Err(format!("it has format {newer}, which needs a newer release; this one reads format {FORMAT}"))
        }
        _ => Err(format!("it does not start with \"format {FORMAT}\", so it is no list of promises")),
    }
}

pub(super) fn require_room(bytes: usize, lines: usize) -> Result<()> {
    if bytes <= MAX_SNAPSHOT_BYTES && lines <= MAX_LINES {
        return Ok(());
    }
    Err(Error::TooLarge(format!(
        "a snapshot is limited to {MAX_SNAPSHOT_BYTES} bytes and {MAX_LINES} lines; take one for each schema"
    )))
}

fn in_order(names: &[String]) -> Vec<String> {
    names.iter().cloned().sorted().dedup().collect()
}

impl Snapshot {
    /// An error if it is more than `from_file` takes.
    pub fn to_file(&self) -> Result<String> {
        let scope = |word: &'static str, names: &[String]| {
            in_order(names).into_iter().map(move |name| format!("{word} {}", serde_json::json!(name)))
        };
        let (only, except) = (scope("only", &self.schemas.only), scope("except", &self.schemas.except));
        let start = [HEADING.into(), format!("format {FORMAT}")];
        let provided = scope(PROVIDED.trim_end(), &self.provided);
        let lines = chain!(start, only, except, provided, self.readable_lines()?, [END.into()]);
        Ok(lines.map(|line| line + "\n").collect())
    }

    /// An error names the file and the line.
    pub fn from_file(name: &str, text: &str) -> Result<Snapshot> {
        Snapshot::read_file(text)
            .map_err(|(line, problem)| Error::BadArgument(format!("{name}, line {line}: {problem}")))
    }

    /// Its lines, or an error if they are past a limit of the reader's. Most are far from those, and need no reading.
    fn readable_lines(&self) -> Result<Vec<String>> {
        let lines = self.lines();
        let commas: usize = lines.iter().map(|line| line.matches(',').count()).sum();
        if commas > read::MAX_ITEMS || !lines.iter().all(|line| syntax::is_readable(line)) {
            read::holders(lines.iter().map(String::as_str).zip(1..)).map_err(|(_, problem)| {
                Error::TooLarge(format!(
                    "the promises could not be read back, as {problem}; take fewer schemas"
                ))
            })?;
        }
        Ok(lines)
    }

    fn read_file(text: &str) -> std::result::Result<Snapshot, (usize, Problem)> {
        let lines = text
            .lines()
            .map(str::trim)
            .zip(1..)
            .filter(|(line, _)| !line.is_empty() && !line.starts_with('#'));
        let lines = lines.collect_vec();
        for &(line, number) in &lines {
            if ["<<<<<<<", "|||||||", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
                return Err((number, "it has a merge conflict; mend that, or write the lock again".into()));
            }
        }
        let (first, number) = lines.first().copied().unwrap_or(("", 1));
        known_format(first.strip_prefix("format ").and_then(|it| it.parse().ok()))
            .map_err(|it| (number, it))?;
        let [_, body @ .., (END, _)] = &lines[..] else {
            return Err((text.lines().count(), format!("it is cut short: its last line must be \"{END}\"")));
        };
        let (mut schemas, mut promises) = (Schemas::default(), Vec::new());
        for &(line, number) in body {
            let (names, name) = match line.split_once(' ') {
                Some(("only", name)) => (&mut schemas.only, name),
                Some(("except", name)) => (&mut schemas.except, name),
                _ => {
                    promises.push((line, number));
                    continue;
                }
            };
            names.push(
                serde_json::from_str(name)
                    .map_err(|_| (number, "expected a schema's name in quotes".into()))?,
            );
        }
        let provided =
            text.lines().filter_map(|line| serde_json::from_str(line.strip_prefix(PROVIDED)?).ok());
        let holders = read::holders(promises.into_iter())?;
        Ok(Snapshot { schemas, holders, provided: provided.collect(), is_of_a_database: false }.sorted())
    }

    /// An error if it is more than `from_json` takes.
    pub fn to_json(&self) -> Result<String> {
        let (only, except) = (in_order(&self.schemas.only), in_order(&self.schemas.except));
        let document = Document {
            format: FORMAT,
            only,
            except,
            provided: self.provided.clone(),
            promises: self.readable_lines()?,
        };
        let (json, lines) =
            (serde_json::to_string(&document).expect("it is all text"), document.promises.len());
        // jsonb prints a space after each comma and colon.
        require_room(json.len() + lines + MAX_SCHEMAS + 10, lines).map(|()| json)
    }

    pub fn from_json(json: &str) -> Result<Snapshot> {
        #[derive(Deserialize)]
        struct Version {
            format: u64,
        }

        /// Counts the items of each list, and takes no memory for them.
        #[derive(Deserialize)]
        struct Lengths {
            only: Vec<IgnoredAny>,
            except: Vec<IgnoredAny>,
            #[serde(default)]
            provided: Vec<IgnoredAny>,
            promises: Vec<IgnoredAny>,
        }

        let invalid = |problem: Problem| Error::BadArgument(format!("cannot read the snapshot: {problem}"));
        let foreign = |_| invalid("it is not what snapshot() returns".into());
        known_format(Some(serde_json::from_str::<Version>(json).map_err(foreign)?.format))
            .map_err(invalid)?;
        let lengths: Lengths = serde_json::from_str(json).map_err(foreign)?;
        require_room(json.len(), lengths.promises.len())?;
        if lengths.only.len() + lengths.except.len() + lengths.provided.len() > MAX_SCHEMAS {
            return Err(invalid(format!("it names over {MAX_SCHEMAS} schemas")));
        }
        let Document { only, except, provided, promises, .. } =
            serde_json::from_str(json).map_err(foreign)?;
        let holders = read::holders(promises.iter().map(String::as_str).zip(1..));
        let holders = holders.map_err(|(line, problem)| invalid(format!("promise {line}: {problem}")))?;
        Ok(Snapshot { schemas: Schemas { only, except }, holders, provided, is_of_a_database: false }
            .sorted())
    }
}

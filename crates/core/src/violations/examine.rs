//! Examines one promise.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::check::{Check, DomainColumn};
use super::definition::Definition;
use super::foreign_key::{Children, ForeignKey};
use super::functions::Doubted;
use super::key::Key;
use super::promises::{Promise, What};
use super::quarantine::Quarantine;
use super::search::Search;
use super::tables::{self, Table};
use super::{DataServer, RunAs, hidden, operators};
use crate::error::{Error, Result};
use crate::server::{Argument, Oid, Query, Server, Statement, on_snapshot, on_snapshot_with, select};

const LOCK_TIMEOUT: &[(&str, &str)] = &[("lock_timeout", "1s")];

/// No index or constraint is taken at its word, and row security raises rather than filters.
const SEARCH_SETTINGS: &[(&str, &str)] = &[
    ("search_path", "pg_catalog, pg_temp"),
    ("row_security", "off"),
    ("constraint_exclusion", "off"),
    ("enable_indexscan", "off"),
    ("enable_indexonlyscan", "off"),
    ("enable_bitmapscan", "off"),
    ("enable_seqscan", "on"),
    // Without an index, a nested loop chosen on stale statistics would take forever.
    ("enable_nestloop", "off"),
    ("enable_hashjoin", "on"),
    ("enable_mergejoin", "on"),
];

/// A transaction at its commit holds locks, so it must not wait for another's, nor for workers or a compiler.
const AT_COMMIT: &[(&str, &str)] =
    &[("lock_timeout", "1ms"), ("max_parallel_workers_per_gather", "0"), ("jit", "off")];

/// At a commit, a foreign key looks rows up by index as its triggers do, so that a few new rows cost little.
const LOOKUP_SETTINGS: &[(&str, &str)] = &[
    ("enable_indexscan", "on"),
    ("enable_indexonlyscan", "on"),
    ("enable_bitmapscan", "on"),
    ("enable_nestloop", "on"),
];

/// Constants in an expression must read back as they were.
const DEPARSE_SETTINGS: &[(&str, &str)] =
    &[("DateStyle", "ISO"), ("IntervalStyle", "postgres"), ("extra_float_digits", "3")];

/// About 100 MB.
const PAGES_WORTH_A_NOTICE: u64 = 12_800;

const CODE_WARNING: &str = "-- This runs code that the table's owner wrote: run it logged in as the owner.\n";

/// One table of a promise. Only a domain's has several.
#[derive(Deserialize)]
struct Part {
    table: Oid,
    columns: Vec<DomainColumn>,
}

#[derive(Default, Deserialize)]
pub struct Tally {
    pub violations: i64,
    /// JSON objects.
    pub sample: Vec<String>,
}

pub struct Examination {
    pub outcome: std::result::Result<Tally, String>,
    pub query: Option<String>,
    listing: Listing,
}

/// What the promises of one call share.
pub struct Examiner {
    pub sample_size: usize,
    pub(super) doubted: Doubted,
    /// Whether the guard is asking, from inside the commit of a transaction.
    pub is_at_commit: bool,
    /// Of the queries and samples so far.
    pub(super) bytes: usize,
}

impl Examiner {
    pub fn at_commit(sample_size: usize) -> Examiner {
        Examiner { sample_size, doubted: Doubted::default(), is_at_commit: true, bytes: 0 }
    }

    fn take_room(&mut self, bytes: usize) -> Result<()> {
        const MAX_BYTES: usize = 128 << 20;
        if self.bytes + bytes > MAX_BYTES {
            return Err(Error::TooLarge(format!(
                "one call's queries and samples are limited to {MAX_BYTES} bytes"
            )));
        }
        self.bytes += bytes;
        Ok(())
    }
}

/// The queries for the user, gathered even if running them then fails.
#[derive(Default)]
struct Listing {
    queries: Vec<String>,
    quarantine: Quarantine,
    definition: Option<Definition>,
    runs_code: bool,
}

fn describe<T: DeserializeOwned>(server: &mut dyn Server, query: Query) -> Result<T> {
    let found = on_snapshot_with(server, DEPARSE_SETTINGS, |server| select(server, query))?.pop();
    found.ok_or_else(|| Error::CannotExamine("it was dropped meanwhile".into()))
}

fn about(sql: &'static str, oid: Oid) -> Query {
    Query::new(sql).text(&*oid.to_string())
}

impl Promise {
    pub(crate) fn examine(
        &self,
        server: &mut dyn DataServer,
        examiner: &mut Examiner,
    ) -> Result<Examination> {
        let parts = match self.what {
            What::Domain { constraint } => on_snapshot(server, |server| {
                select(server, about(include_str!("domain_tables.sql"), constraint))
            })?,
            _ => vec![Part { table: self.table, columns: Vec::new() }],
        };
        let (mut listing, mut total, mut problem) = (Listing::default(), Tally::default(), None);
        let settings = if examiner.is_at_commit { AT_COMMIT } else { LOCK_TIMEOUT };
        for part in &parts {
            let outcome = server.rolled_back(settings, &mut |server| {
                let found = self.count(server, part, examiner, &mut listing)?;
                examiner.take_room(found.sample.iter().map(String::len).sum())?;
                total.violations += found.violations;
                total.sample.extend(found.sample);
                total.sample.truncate(examiner.sample_size);
                Ok(())
            });
            let Err(error) = outcome else { continue };
            problem.get_or_insert(match error.sqlstate() {
                "57014" => return Err(error),
                "42883" | "42P01" if listing.runs_code => format!(
                    "{error}; the owner's code runs with search_path = pg_catalog, so give it its own with ALTER FUNCTION"
                ),
                _ => error.to_string(),
            });
        }
        let query = (listing.queries.len() == parts.len()).then(|| listing.text());
        Ok(Examination { outcome: problem.map_or(Ok(total), Err), query, listing })
    }

    /// None, and a notice of why, where moving the rows could do harm.
    pub fn quarantine(&self, server: &mut dyn DataServer, examined: &Examination) -> Result<Option<String>> {
        let (Ok(_), Listing { quarantine, definition: Some(definition), .. }) =
            (&examined.outcome, &examined.listing)
        else {
            return Ok(None);
        };
        if let Some(reason) = quarantine.hazard(server)? {
            server.notice(format!("there is no quarantine for {}, because {reason}", self.object));
            return Ok(None);
        }
        Ok(Some(examined.listing.warned(quarantine.statement(definition, server.major()))))
    }

    fn search(&self, server: &mut dyn Server, part: &Part, tables: &[Table]) -> Result<Box<dyn Search>> {
        let source = tables[0].source.clone();
        let mut check = |constraint: Option<Oid>, column: Option<i16>| {
            let [constraint, column] =
                [constraint.map(i64::from), column.map(i64::from)].map(|n| n.map(|n| n.to_string()));
            let query = Query::new(include_str!("check.sql")).text(constraint.as_deref());
            let mut check: Check =
                describe(server, query.text(&*part.table.to_string()).text(column.as_deref()))?;
            check.source = source.clone();
            let (trees, texts) = check.expressions();
            operators::write_out(server, trees, texts)?;
            Ok(check)
        };
        Ok(match self.what {
            What::Check { constraint } => Box::new(check(Some(constraint), None)?),
            What::NotNull { column } => Box::new(check(None, Some(column))?),
            What::Domain { constraint } => Box::new(
                check(Some(constraint), None)?.on_columns(&part.columns).map_err(Error::CannotExamine)?,
            ),
            What::Key { index } => {
                let query = about(include_str!("key.sql"), index).oids(tables[0].oids.iter().copied());
                let mut key: Key = describe(server, query)?;
                key.source = source;
                let (trees, texts) = key.expressions();
                operators::write_out(server, trees, texts)?;
                Box::new(key)
            }
            What::ForeignKey { constraint, .. } => {
                let mut key: ForeignKey =
                    describe(server, about(include_str!("foreign_key.sql"), constraint))?;
                (key.source, key.referenced) = (source, tables[1].source.clone());
                key.children = tables.get(2).map(|family| Children {
                    parent: tables[0].name.clone(),
                    referenced: family.source.clone(),
                });
                Box::new(key)
            }
        })
    }

    fn count(
        &self,
        server: &mut dyn DataServer,
        part: &Part,
        examiner: &mut Examiner,
        listing: &mut Listing,
    ) -> Result<Tally> {
        let mut tables = vec![Table::lock(server, part.table, self.with_children)?];
        if let What::ForeignKey { referenced, is_partitioned, .. } = self.what {
            tables.push(Table::lock(server, referenced, is_partitioned)?);
            if self.spans_children {
                tables.push(Table::lock(server, referenced, true)?);
            }
        }
        hidden::require_plain_storage(server, &tables)?;
        let search = self.search(server, part, &tables)?;
        let runs_code = tables::runs_code(server, search.trees())?;
        listing.runs_code |= runs_code;
        let listed = search.listing();
        examiner.take_room(listed.len())?;
        listing.queries.push(match self.what {
            // A domain's tables differ in their columns, so their union has only the rows' addresses.
            What::Domain { .. } => format!("SELECT tableoid, ctid FROM ({listed}) listed"),
            _ => listed,
        });
        listing.quarantine.add(&tables, search.surplus());

        let reader = tables::reader(server, &tables, runs_code)?;
        // A foreign key's only code is a cast, which is not in a tree.
        if runs_code && !matches!(self.what, What::ForeignKey { .. }) {
            examiner.doubted.require_none_in(server, search.trees())?;
        }
        if !examiner.is_at_commit && listing.definition.is_none() {
            let definition = Definition::of(server, self)?;
            examiner.take_room(definition.text.len())?;
            listing.definition = Some(definition);
        }
        if !examiner.is_at_commit
            && tables.iter().map(|table| table.pages).sum::<u64>() > PAGES_WORTH_A_NOTICE
        {
            server.notice(format!("examining {}, which may take a while", self.object));
        }
        let labels =
            serde_json::json!(search.columns().iter().map(|column| &column.label).collect::<Vec<_>>());
        let arguments = [labels.to_string(), examiner.sample_size.to_string()];
        let query = || Statement {
            sql: search.tally(),
            arguments: arguments.iter().map(|text| Argument::text(Some(text))).collect(),
        };
        let mut settings = SEARCH_SETTINGS.to_vec();
        if examiner.is_at_commit && self.is_a_foreign_key() {
            settings.extend(LOOKUP_SETTINGS);
        }
        if !matches!(reader, RunAs::Owner(_)) && tables[0].can_refuse_views {
            // The query names the table. Renaming its schema just now must not put a view in its place.
            settings.push(("restrict_nonsystem_relation_kind", "view"));
        }
        hidden::require_plain_plan(server, reader, &settings, query())?;
        server
            .read(reader, &settings, query())?
            .read()
            .next()
            .unwrap_or_else(|| Err(Error::UnreadableRow("no count".into())))
    }
}

impl Listing {
    fn text(&self) -> String {
        match self.queries.as_slice() {
            [] => "SELECT WHERE false".into(),
            queries => self.warned(queries.join("\nUNION ALL\n")),
        }
    }

    fn warned(&self, statement: String) -> String {
        if self.runs_code { format!("{CODE_WARNING}{statement}") } else { statement }
    }
}

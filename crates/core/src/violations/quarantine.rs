//! The statement that moves a promise's offending rows, whole, into a new table.

use itertools::Itertools;
use serde::Deserialize;

use super::definition::{self, Definition};
use super::hidden;
use super::tables::Table;
use crate::catalog::Hypertable;
use crate::error::Result;
use crate::server::{Oid, PRINT_SETTINGS, Query, Server, on_snapshot, select};
use crate::sql::{array_literal, do_block, dollar_quoted, literal};

/// What is gathered from each table of a promise.
#[derive(Default)]
pub struct Quarantine {
    /// What to put after FROM, and all the tables that this takes in.
    sources: Vec<String>,
    tables: Vec<Oid>,
    /// The names of all the tables that are read, the referenced one too.
    read_with_children: Vec<String>,
    read_alone: Vec<String>,
    /// The referenced table, if it is read with ONLY. It would seem empty once it is partitioned.
    referenced_alone: Option<String>,
    /// Each lists the `tableoid` and `ctid` of the rows that have to go.
    queries: Vec<String>,
}

fn hazard() -> Query {
    Query::new(include_str!("hazard.sql"))
}

/// A query as it stands in the block, with variables in place of its parameters.
fn inlined(sql: &str, arguments: &[&str]) -> String {
    let replace = |sql: String, (argument, number)| sql.replace(&format!("${number}"), argument);
    arguments.iter().copied().zip(1..).fold(sql.trim_end().into(), replace).replace('\n', "\n        ")
        + "\n      "
}

impl Quarantine {
    /// `tables` are the one whose rows `query` lists, and the one that it references.
    pub fn add(&mut self, tables: &[Table], query: String) {
        self.sources.push(tables[0].source.clone());
        self.tables.extend(&tables[0].oids);
        self.queries.push(query);
        for table in tables {
            let names = if table.with_children { &mut self.read_with_children } else { &mut self.read_alone };
            names.push(table.name.clone());
        }
        self.referenced_alone = tables.get(1).filter(|it| !it.with_children).map(|it| it.name.clone());
    }

    /// Why deleting these rows could do more than that, or a new table do harm.
    pub fn hazard(&self, server: &mut dyn Server) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Hazard {
            reason: String,
        }
        let query = hazard().oids(self.tables.iter().copied());
        Ok(on_snapshot(server, |server| select::<Hazard>(server, query))?.pop().map(|hazard| hazard.reason))
    }

    /// One block, so that it is atomic wherever it is run. It may be run days later, so it looks again under a lock: at the
    /// promise, and for the rows, hidden ones and hazards.
    pub fn statement(&self, stated: &Definition, major: u32) -> String {
        let queries =
            self.queries.iter().map(|query| format!("SELECT tableoid, ctid FROM ({query}) surplus"));
        let offenders = format!(
            "\nSELECT tableoid, pg_catalog.array_agg(ctid) FROM ({}) offender GROUP BY 1 ORDER BY 1\n",
            queries.format("\nUNION ALL\n")
        );
        let hidden = |sql| inlined(sql, &["tables_read", "referenced_alone"]);
        let settings =
            PRINT_SETTINGS.iter().map(|(name, value)| format!("({}, {})", literal(name), literal(value)));
        do_block(&format!(
            include_str!("quarantine.sql"),
            table = stated.table.as_deref().map_or("NULL".into(), literal),
            domain = stated.domain.as_deref().map_or("NULL".into(), literal),
            name = literal(&stated.name),
            was_stated = literal(&stated.text),
            definition = inlined(
                definition::QUERY,
                &["coalesce(promised::oid, 0)", "coalesce(promised_domain::oid, 0)", "promise"]
            ),
            print_settings = settings.format(", "),
            sources = self.sources.join(", "),
            offenders = dollar_quoted("rows", &offenders),
            hazard = inlined(&hazard().for_major(major).sql, &["ARRAY[holder::oid]"]),
            read_with_children = array_literal(&self.read_with_children),
            read_alone = array_literal(&self.read_alone),
            referenced_alone = self.referenced_alone.as_deref().map_or("NULL".into(), literal),
            hidden_in_storage = hidden(hidden::IN_STORAGE),
            hidden_in_hypertables = hidden(hidden::IN_HYPERTABLES),
            hidden_in_chunks = hidden(hidden::IN_CHUNKS),
            hypertables = inlined(&Hypertable::query().for_major(major).sql, &[]),
            transparent_nodes = array_literal(&hidden::TRANSPARENT_NODES.map(Into::into)),
        ))
    }
}

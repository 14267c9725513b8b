//! Whether a query may miss rows, or give addresses that are not theirs.
//!
//! A referenced row that is missed makes good rows look like orphans, so any doubt is an error. The quarantine asks the
//! same questions again when it runs.

use serde::Deserialize;

use super::tables::Table;
use super::{DataServer, RunAs};
use crate::catalog::TimescaleDb;
use crate::error::{Error, Result};
use crate::server::{Oid, Query, Server, Statement, on_snapshot, select};

/// TimescaleDB's plan nodes that only choose among chunks. Any other node of an extension's, such as one that reads
/// Citus's shards, stands between the query and the rows.
pub const TRANSPARENT_NODES: [&str; 4] =
    ["ChunkAppend", "ConstraintAwareAppend", "DeferredChunkAppend", "DeferredChunkScan"];

/// These two queries take the tables that are read as `$1`, and as `$2` a referenced table that is read with ONLY.
pub const IN_STORAGE: &str = include_str!("hidden.sql");
pub const IN_CHUNKS: &str = include_str!("hidden_chunks.sql");

/// It takes only `$1`. Rows stay in a hypertable itself if they come while `timescaledb.restoring` is on. The planner
/// skips them even for `FROM ONLY`, so the size of the file has to tell.
pub const IN_HYPERTABLES: &str = include_str!("hidden_roots.sql");

/// `tables` are a promise's own, and the one that it references.
pub fn require_plain_storage(server: &mut dyn Server, tables: &[Table]) -> Result<()> {
    #[derive(Deserialize)]
    struct Hidden {
        reason: String,
    }

    let referenced: Oid = tables.get(1).filter(|table| !table.with_children).map_or(0, |table| table.oid);
    let about_tables = |sql| Query::new(sql).oids(tables.iter().flat_map(|table| &table.oids).copied());
    let query = |sql| about_tables(sql).text(&*referenced.to_string());
    let has_relatives = tables.iter().any(|table| table.has_relatives);
    let hidden = on_snapshot(server, |server| {
        let mut found: Vec<Hidden> = select(server, query(IN_STORAGE))?;
        match select::<TimescaleDb>(server, TimescaleDb::query())?.pop() {
            Some(extension) if extension.can_read_views => {
                found.extend(select(server, about_tables(IN_HYPERTABLES))?);
                if has_relatives {
                    found.extend(select(server, query(IN_CHUNKS))?);
                }
            }
            Some(_) if has_relatives => {
                return Ok(Some("the views of timescaledb_information are needed to find every row".into()));
            }
            _ => {}
        }
        Ok(found.pop().map(|hidden| hidden.reason))
    })?;
    hidden.map_or(Ok(()), |reason| Err(Error::CannotExamine(reason)))
}

/// Plans the query as `DataServer::read` would run it.
pub fn require_plain_plan(
    server: &mut dyn DataServer,
    role: RunAs,
    settings: &[(&str, &str)],
    query: Statement,
) -> Result<()> {
    let explain = Statement { sql: format!("EXPLAIN (FORMAT JSON, COSTS OFF) {}", query.sql), ..query };
    let plan = server.read(role, settings, explain)?;
    match opaque_node(plan.first_value().ok_or_else(|| Error::UnreadableRow("no plan".into()))?) {
        Some(node) => Err(Error::CannotExamine(format!("custom scan {node} may hide rows"))),
        None => Ok(()),
    }
}

/// EXPLAIN gives each property a line, and escapes the line breaks in names.
fn opaque_node(plan: &str) -> Option<&str> {
    let nodes =
        plan.lines().filter_map(|line| line.trim_start().strip_prefix("\"Custom Plan Provider\": \""));
    nodes.map(|rest| rest.trim_end_matches([',', '"'])).find(|node| !TRANSPARENT_NODES.contains(node))
}

#[cfg(test)]
mod tests {
    use super::opaque_node;

    #[test]
    fn only_known_custom_scans_are_transparent() {
        let node = |name: &str| {
            format!("  \"Node Type\": \"Custom Scan\",\n  \"Custom Plan Provider\": \"{name}\",\n")
        };
        assert_eq!(opaque_node(&node("ChunkAppend")), None);
        assert_eq!(opaque_node(&(node("ChunkAppend") + &node("Citus Adaptive"))), Some("Citus Adaptive"));
    }
}

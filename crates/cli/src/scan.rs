//! `promise-guard scan`.

use std::panic::{AssertUnwindSafe, catch_unwind};

use promise_guard_core::checks::Finding;
use promise_guard_core::error::{Error, Result};
use promise_guard_core::scan::Depth;
use promise_guard_core::server::{Query, on_snapshot, select};
use promise_guard_core::verdict::verdict;

use crate::arguments::{FailOn, Scan};
use crate::connection::{Address, Connection};

#[derive(serde::Serialize)]
pub struct Database {
    pub name: String,
    /// Why it could not be judged.
    pub error: Option<String>,
    pub findings: Vec<Finding>,
}

impl Database {
    fn new(name: Option<String>, outcome: Result<Vec<Finding>>) -> Database {
        let error = outcome.as_ref().err().map(|error| match error.hint() {
            Some(hint) => format!("{error}. {hint}"),
            None => error.to_string(),
        });
        Database { name: name.unwrap_or_default(), error, findings: outcome.unwrap_or_default() }
    }
}

pub fn run(arguments: &Scan) -> Vec<Database> {
    let scan = |address: &Address| scan(address, arguments.schema.as_deref());
    let on_server = |address: &Address| match arguments.all_databases {
        true => {
            siblings(address).map_or_else(|unlisted| vec![unlisted], |all| all.iter().map(scan).collect())
        }
        false => vec![scan(address)],
    };
    arguments.addresses().iter().flat_map(on_server).collect()
}

fn scan(address: &Address, schema: Option<&str>) -> Database {
    let (name, connection) = Connection::open(address);
    let judge = AssertUnwindSafe(|| Ok(verdict(&mut connection?, schema, Depth::Suspects)?.findings));
    // A catalog that contradicts itself must not keep the other databases from being reported.
    let outcome = catch_unwind(judge).unwrap_or_else(|panic| {
        let cause = panic.downcast_ref::<String>().map_or("it contradicts itself", String::as_str);
        Err(Error::UnreadableRow(cause.into()))
    });
    Database::new(name, outcome)
}

/// The databases of the server at this address, or why they cannot be listed.
fn siblings(address: &Address) -> std::result::Result<Vec<Address>, Database> {
    #[derive(serde::Deserialize)]
    struct Row {
        name: String,
        may_connect: bool,
    }

    // As for vacuumdb --all, the list comes from database postgres, and not from one named after the role.
    let names_one = ["PGDATABASE", "PGSERVICE"].iter().any(|variable| std::env::var_os(variable).is_some());
    let database = address.database.clone().or((!names_one).then(|| "postgres".into()));
    let (name, connection) = Connection::open(&Address { database, ..address.clone() });
    let query = Query::new(include_str!("databases.sql"));
    let rows = connection.and_then(|mut server| on_snapshot(&mut server, |server| select(server, query)));
    let rows: Vec<Row> = rows.map_err(|error| Database::new(name, Err(error)))?;
    // A managed server has databases of its provider's own.
    let (open, closed): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.may_connect);
    for Row { name, .. } in closed {
        eprintln!("promise-guard: passed over database {name:?}, to which this role may not connect");
    }
    Ok(open.into_iter().map(|Row { name, .. }| Address { sibling: Some(name), ..address.clone() }).collect())
}

pub fn exit_code(databases: &[Database], fail_on: FailOn) -> u8 {
    let fails = |finding: &Finding| match fail_on {
        FailOn::Breach => finding.is_breach(),
        FailOn::Gap => true,
        FailOn::Never => false,
    };
    if databases.is_empty() || databases.iter().any(|database| database.error.is_some()) {
        2
    } else {
        databases.iter().flat_map(|database| &database.findings).any(fails).into()
    }
}

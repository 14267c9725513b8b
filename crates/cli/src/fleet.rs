//! Finds the databases to scan, and scans them side by side.

use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use itertools::Itertools;
use promise_guard_core::error::{Error, Result};
use promise_guard_core::load::Schemas;
use promise_guard_core::lost::Comparison;
use promise_guard_core::server::{Query, select_now};
use promise_guard_core::verdict::{Verdict, verdict};

use crate::address::Address;
use crate::arguments::{SCAN_SECONDS, Scan};
use crate::commands::without_panic;
use crate::config::Config;
use crate::connection::{Connection, Place};
use crate::lock::Lock;
use crate::terminal;

pub struct Scanned {
    pub place: Place,
    pub outcome: Result<Verdict>,
    /// How many of its promises the lock file lacks.
    pub unlocked: usize,
}

pub fn scan_one(address: &Address, schemas: &Schemas, config: &Config, lock: Option<&Lock>) -> Scanned {
    let ((place, connection), mut unlocked) = (Connection::open(address), 0);
    let mut request = config.request(&place.database, schemas.clone());
    let outcome = without_panic(|| {
        let server = &mut connection?;
        if let Some(lock) = lock {
            Comparison { findings: request.lost, added: unlocked } = lock.compare(server, schemas)?;
        }
        verdict(server, &request)
    });
    Scanned { place, outcome, unlocked }
}

pub fn scan(arguments: &Scan, config: &Config, lock: Option<&Lock>) -> Vec<Scanned> {
    let named = arguments.databases.iter().map(Some).pad_using(1, |_| None);
    let mut addresses = named.map(|name| arguments.common.address(name, SCAN_SECONDS)).collect_vec();
    let mut unlisted = Vec::new();
    if arguments.all_databases {
        let (listed, failed): (Vec<_>, _) =
            side_by_side(&addresses, arguments.jobs, siblings).into_iter().partition_result();
        (addresses, unlisted) = (listed.concat(), failed);
    }

    let (schemas, done) = (arguments.common.schemas(), AtomicUsize::new(0));
    let progress = |done: usize, database: &str| {
        if addresses.len() > 1 {
            terminal::progress(done, addresses.len(), database);
        }
    };
    progress(0, "");
    let mut all = side_by_side(&addresses, arguments.jobs, |address| {
        let scanned = scan_one(address, &schemas, config, lock);
        progress(done.fetch_add(1, Relaxed) + 1, &scanned.place.database);
        scanned
    });
    terminal::PROGRESS.finish_and_clear();

    if arguments.all_databases {
        // A server's other databases, such as postgres, are scanned all the same.
        let is_locked = all.iter().any(|database| database.outcome.is_ok());
        for (database, address) in all.iter_mut().zip(&addresses).filter(|_| is_locked) {
            if let Err(Error::NoSharedTable([lock, _])) = &database.outcome {
                let name = &database.place.database;
                terminal::note(&terminal::inline(&format!(
                    "scanned database \"{name}\" without {lock}, with which it shares no table"
                )));
                *database = scan_one(address, &schemas, config, None);
            }
        }
        pass_over(&mut all);
    }
    require_schemas(&mut all, &schemas, arguments.all_databases);
    all.extend(unlisted.into_iter().map(|failure: Box<Scanned>| *failure));
    all
}

/// The results are in the order of the items.
fn side_by_side<T: Sync, R: Send>(items: &[T], jobs: NonZeroUsize, work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (next, results) = (AtomicUsize::new(0), Mutex::new(Vec::new()));
    let worker = || {
        while let Some((place, item)) = items.iter().enumerate().nth(next.fetch_add(1, Relaxed)) {
            let result = work(item);
            results.lock().expect("no push panics").push((place, result));
        }
    };
    std::thread::scope(|scope| {
        for _ in 1..jobs.get().min(items.len()) {
            // As much as the main thread has. Where no thread can be had, the others do its share.
            let _ = std::thread::Builder::new().stack_size(8 << 20).spawn_scoped(scope, worker);
        }
        worker();
    });
    let results = results.into_inner().expect("no push panics");
    results.into_iter().sorted_by_key(|(place, _)| *place).map(|(_, result)| result).collect()
}

/// The databases of the server at this address, or why they cannot be listed.
fn siblings(address: &Address) -> std::result::Result<Vec<Address>, Box<Scanned>> {
    #[derive(serde::Deserialize)]
    struct Row {
        name: String,
        may_connect: bool,
    }

    let (place, connection) = Connection::open(address);
    let query = Query::new(include_str!("databases.sql"));
    let rows = connection.and_then(|mut server| select_now(&mut server, query));
    let rows: Vec<Row> = rows.map_err(|error| Scanned { place, outcome: Err(error), unlocked: 0 })?;
    let (open, closed): (Vec<Row>, Vec<Row>) = rows.into_iter().partition(|row| row.may_connect);
    closed.iter().for_each(|row| passed_over(&row.name, MAY_NOT_CONNECT));
    Ok(open.into_iter().map(|Row { name, .. }| Address { sibling: Some(name), ..address.clone() }).collect())
}

const MAY_NOT_CONNECT: &str = "to which this role may not connect";

fn passed_over(database: &str, why: &str) {
    terminal::note(&terminal::inline(&format!("passed over database \"{database}\", {why}")));
}

/// A provider closes its own databases in pg_hba.conf, which every translation of that error names. And one that
/// lacks the schemas is passed over if another has them.
fn pass_over(all: &mut Vec<Scanned>) {
    let is_any_judged = all.iter().any(|database| database.outcome.is_ok());
    all.retain(|Scanned { place, outcome, .. }| {
        let why = match outcome {
            Err(Error::Server { sqlstate, message })
                if sqlstate == "08006" && message.contains("pg_hba.conf") =>
            {
                MAY_NOT_CONNECT
            }
            Err(Error::UnknownSchema { .. }) if is_any_judged => "which has none of the schemas asked for",
            _ => return true,
        };
        passed_over(&place.database, why);
        false
    });
}

/// Each name must be in some database, and each one to be scanned in every database that is named.
fn require_schemas(all: &mut [Scanned], schemas: &Schemas, is_any_enough: bool) {
    let name = |error: &Error| {
        if let Error::UnknownSchema { name, .. } = error { name.clone() } else { String::new() }
    };
    let verdicts = || all.iter().filter_map(|database| database.outcome.as_ref().ok());
    let (judged, lacking) =
        (verdicts().count(), verdicts().flat_map(|it| it.missing_schemas.iter().map(name).unique()).counts());
    let is_an_error = |error: &Error| {
        lacking[&name(error)] == judged || !is_any_enough && schemas.only.contains(&name(error))
    };
    for database in all {
        let missing = database.outcome.as_mut().map(|verdict| std::mem::take(&mut verdict.missing_schemas));
        if let Some(error) = missing.into_iter().flatten().find(is_an_error) {
            database.outcome = Err(error);
        }
    }
}

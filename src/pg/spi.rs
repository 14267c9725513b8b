//! Runs the crate's own SQL.
//!
//! pgrx's SPI either assigns a transaction id or takes the transaction's snapshot; a scan may do neither.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::{c_char, c_int, c_long};
use std::ptr::{null, null_mut};
use std::time::Duration;

use pgrx::pg_sys;
use promise_guard_core::server::limits::{DEPARSED, MAX_LINE_BYTES};
use promise_guard_core::server::{Argument, Oid, Rows, Statement};

use super::printer::{MAX_LIMITED_BYTES, Printer, print_all};
use super::text::{c_string, require_at_most};

/// Shows as a wait event, and ends on a cancel or with the postmaster.
pub(super) fn pause(time: Duration) {
    let events = pg_sys::WL_LATCH_SET | pg_sys::WL_TIMEOUT | pg_sys::WL_EXIT_ON_PM_DEATH;
    // SAFETY: the latch is this backend's own. It is reset first, so that an old signal does not end the wait.
    unsafe {
        pg_sys::ResetLatch(pg_sys::MyLatch);
        pgrx::check_for_interrupts!();
        pg_sys::WaitLatch(pg_sys::MyLatch, events as c_int, time.as_millis() as _, pg_sys::PG_WAIT_EXTENSION);
    }
    pgrx::check_for_interrupts!();
}

pub(super) fn connected<T>(work: impl FnOnce() -> T) -> T {
    // SAFETY: SPI_finish pairs with this, and frees what `work` allocated in the server's memory.
    unsafe { pg_sys::SPI_connect() };
    let result = work();
    // SAFETY: as above.
    unsafe { pg_sys::SPI_finish() };
    result
}

/// The value and the null flag, as SPI takes them.
fn bind(Argument { type_oid, value }: &Argument) -> (pg_sys::Datum, c_char) {
    let Some(value) = value else { return (pg_sys::Datum::null(), b'n' as c_char) };
    let (mut input, mut parameter, text) = (pg_sys::InvalidOid, pg_sys::InvalidOid, c_string(value));
    // SAFETY: the input function is the type's own, and copies the text.
    unsafe {
        pg_sys::getTypeInputInfo((*type_oid).into(), &mut input, &mut parameter);
        (pg_sys::OidInputFunctionCall(input, text.as_ptr().cast_mut(), parameter, -1), b' ' as c_char)
    }
}

/// It lasts as long as the connection to SPI.
fn prepare(statement: &Statement) -> pg_sys::SPIPlanPtr {
    let sql = c_string(&statement.sql);
    let mut types: Vec<pg_sys::Oid> =
        statement.arguments.iter().map(|argument| argument.type_oid.into()).collect();
    let (count, options) = (types.len() as c_int, pg_sys::CURSOR_OPT_PARALLEL_OK as c_int);
    // SAFETY: there are as many types as the count says, and SPI copies them and the text.
    unsafe { pg_sys::SPI_prepare_cursor(sql.as_ptr(), count, types.as_mut_ptr(), options) }
}

/// A statement's text, and the types of its arguments.
type PlanKey = (String, Vec<Oid>);

thread_local! {
    /// The plans, with None for one that has run only once. The server plans one anew when a catalog
    /// that it reads is analyzed or changes shape.
    static KEPT: RefCell<HashMap<PlanKey, Option<pg_sys::SPIPlanPtr>>> = RefCell::default();
}

/// Unless it `will_recur`, a plan is kept from its second use, since a monitor's connection mostly ends after one scan.
fn prepare_and_keep(statement: &Statement, will_recur: bool) -> pg_sys::SPIPlanPtr {
    let key = (statement.sql.clone(), statement.arguments.iter().map(|it| it.type_oid).collect());
    let known = KEPT.with_borrow(|kept| kept.get(&key).copied());
    known.flatten().unwrap_or_else(|| {
        let (plan, is_kept) = (prepare(statement), will_recur || known.is_some());
        if is_kept {
            // SAFETY: the plan has just been prepared, and is not yet kept.
            unsafe { pg_sys::SPI_keepplan(plan) };
        }
        KEPT.with_borrow_mut(|kept| kept.insert(key, is_kept.then_some(plan)));
        plan
    })
}

/// What a statement sees, and whether it may write.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    ReadActive,
    WriteAsUsual,
    WriteLatest,
}

fn run(statement: &Statement, prepare: impl Fn(&Statement) -> pg_sys::SPIPlanPtr, mode: Mode) -> Rows {
    connected(|| {
        let plan = prepare(statement);
        let (mut values, nulls): (Vec<_>, Vec<_>) = statement.arguments.iter().map(bind).unzip();
        // SAFETY: the plan was made for these types of argument. The result is read at once.
        unsafe {
            let snapshot = if mode == Mode::WriteLatest { pg_sys::GetLatestSnapshot() } else { null_mut() };
            let (values, nulls, is_read_only) =
                (values.as_mut_ptr(), nulls.as_ptr(), mode == Mode::ReadActive);
            let status = pg_sys::SPI_execute_snapshot(
                plan,
                values,
                nulls,
                snapshot,
                null_mut(),
                is_read_only,
                true,
                0,
            );
            assert!(status >= 0, "SPI failed with status {status}");
            match pg_sys::SPI_tuptable.as_ref() {
                Some(table) => print_all(table),
                None => Rows::new(Vec::new()),
            }
        }
    })
}

/// Reads on the active snapshot, a few rows at a time, so that a result that is too large fails before the server
/// holds it all.
fn read_in_batches(statement: &Statement, will_recur: bool) -> Rows {
    /// A row has at most two deparsed values.
    const BATCH_ROWS: c_long = 8;
    connected(|| {
        let plan = prepare_and_keep(statement, will_recur);
        let (mut values, nulls): (Vec<_>, Vec<_>) = statement.arguments.iter().map(bind).unzip();
        // SAFETY: the plan was made for these types of argument. Each batch is read before it is freed. After an
        // error, the end of the transaction or subtransaction drops the portal.
        unsafe {
            let portal = pg_sys::SPI_cursor_open(null(), plan, values.as_mut_ptr(), nulls.as_ptr(), true);
            let mut printer = Printer::new((*portal).tupDesc, pg_sys::VARHDRSZ + MAX_LINE_BYTES + 1);
            loop {
                pg_sys::SPI_cursor_fetch(portal, true, BATCH_ROWS);
                let batch = pg_sys::SPI_tuptable;
                let is_last = (*batch).numvals < BATCH_ROWS as u64;
                printer.add(&*batch);
                pg_sys::SPI_freetuptable(batch);
                require_at_most(MAX_LIMITED_BYTES, printer.rows.bytes(), "the deparsed text of one query is");
                if is_last {
                    pg_sys::SPI_cursor_close(portal);
                    return printer.rows;
                }
            }
        }
    })
}

/// Runs a query on the active snapshot, or explains one, which SPI refuses in its read-only mode.
pub(super) fn read(statement: &Statement) -> Rows {
    run(
        statement,
        prepare,
        if statement.sql.starts_with("EXPLAIN ") { Mode::WriteLatest } else { Mode::ReadActive },
    )
}

/// The same for one of the fixed queries on the catalogs, which cost more to plan than to run on a small one.
pub(super) fn read_catalog(statement: &Statement, will_recur: bool) -> Rows {
    if statement.sql.contains(DEPARSED) {
        return read_in_batches(statement, will_recur);
    }
    run(statement, |statement| prepare_and_keep(statement, will_recur), Mode::ReadActive)
}

/// Runs a statement that may write, on the transaction's snapshot, and returns its first value.
/// Every argument is a text, which the statement casts as it needs.
pub fn execute(sql: &str, arguments: &[Option<&str>]) -> Option<String> {
    first_value(sql, arguments, Mode::WriteAsUsual)
}

/// The same, on all that has been committed by now, whatever the isolation level.
pub fn execute_on_latest(sql: &str, arguments: &[Option<&str>]) -> Option<String> {
    first_value(sql, arguments, Mode::WriteLatest)
}

fn first_value(sql: &str, arguments: &[Option<&str>], mode: Mode) -> Option<String> {
    let statement =
        Statement { sql: sql.into(), arguments: arguments.iter().copied().map(Argument::text).collect() };
    run(&statement, prepare, mode).first_value().map(str::to_owned)
}

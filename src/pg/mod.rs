//! Safe wrappers around the server's C API. All of the crate's `unsafe` is in here.
//!
//! A server error unwinds through these as a panic, and the abort that follows it undoes snapshots,
//! settings, roles and SPI connections. So they clean up only on the path that returns.

mod context;
mod deadline;
mod event;
mod heap;
mod hooks;
mod list;
mod locks;
mod planner;
mod printer;
mod report;
mod server;
mod spi;
mod stack;
mod statement;
mod steps;
mod text;
mod transaction;
mod trigger;

pub use context::{
    Subtransaction, current_catalog, has_pending_triggers, has_written, in_restricted_operation,
    is_read_only, outside_extension_script, subtransaction, subtransaction_at_commit, with_settings,
};
pub use deadline::{Stop, time_for_a_commit, with_deadline};
pub use event::{Command, event_trigger_function, is_installing, running_statement};
pub use hooks::{inspecting_utilities, is_inspecting_utilities};
pub use locks::{keeping_advisory_locks, lock_function};
pub use report::{Report, log, panic_message, raise, warn};
pub use server::{Spi, select, select_one};
pub use spi::{execute, execute_on_latest};
pub use stack::enter;
pub use statement::{Output, Parameter, run_statement, statement_kinds, was_keeping_a_row};
pub use text::{Jsonb, LongText, Text};
pub use transaction::{
    Savepoint, Stage, acting_role, clock, invalidated_relations, is_superuser, listen_to_transaction,
    persistence, setting,
};
pub use trigger::Write;

/// The major version that this library was built for, which is that of the server that loaded it.
pub const MAJOR: u32 = pgrx::pg_sys::PG_VERSION_NUM / 10000;

pub const BOOTSTRAP_SUPERUSER: u32 = 10;

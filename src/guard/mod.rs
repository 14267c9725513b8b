//! The guard: notes each DDL command of a transaction, and judges them together at its commit.

mod commit;
mod journal;
mod log;
mod mode;
mod objection;

pub use journal::{note, unnoted};
pub use mode::{current, set};

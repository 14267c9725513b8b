//! What other sessions are doing to indexes. None of this is part of a snapshot.

use foldhash::{HashMap, HashSet};
use serde::Deserialize;

use crate::server::{Oid, Query};

/// Read after the snapshot was taken, in the order of the fields.
#[derive(Default)]
pub struct Maintenance {
    pub locks: Vec<Lock>,
    /// An ordinary role sees which backends build an index, but not which index.
    pub builders: HashSet<i32>,
    pub versions: HashMap<Oid, IndexVersion>,
}

#[derive(Deserialize)]
pub struct Lock {
    pub pid: i32,
    pub transaction: String,
    /// None when the backend waits for another transaction to end.
    pub relation: Option<Oid>,
    pub mode: LockMode,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
pub enum LockMode {
    #[serde(rename = "RowExclusiveLock")]
    RowExclusive,
    #[serde(rename = "ShareUpdateExclusiveLock")]
    ShareUpdateExclusive,
    #[serde(rename = "AccessExclusiveLock")]
    AccessExclusive,
    #[serde(other)]
    Other,
}

impl Lock {
    pub fn query() -> Query {
        Query::new(include_str!("lock.sql"))
    }
}

/// The history of an index's row in `pg_index`.
#[derive(Deserialize)]
pub struct IndexVersion {
    pub oid: Oid,
    /// In transactions.
    pub age: u32,
    /// What has become of a transaction that replaced the row after the snapshot.
    pub replacement: Option<Replacement>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Replacement {
    #[serde(rename = "in progress")]
    InProgress,
    Committed,
    Aborted,
}

impl IndexVersion {
    pub fn query() -> Query {
        Query::new(include_str!("index_version.sql"))
    }
}

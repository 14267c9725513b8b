//! The settings that sessions start with, as far as they silence triggers or change the role.

use serde::Deserialize;

use crate::server::{Oid, Query};

pub const REPLICATION_ROLE: &str = "session_replication_role";
pub const EVENT_TRIGGERS: &str = "event_triggers";

/// From `ALTER ROLE` or `ALTER DATABASE`, for this database or for all.
#[derive(Deserialize)]
pub struct StoredSetting {
    /// 0 for every role.
    pub role: Oid,
    pub is_for_this_database: bool,
    /// As `name=value`.
    pub entry: String,
}

impl StoredSetting {
    pub fn query() -> Query {
        Query::new(include_str!("setting.sql"))
    }

    pub fn value_of(&self, name: &str) -> Option<&str> {
        self.entry.strip_prefix(name)?.strip_prefix('=')
    }

    /// The highest wins.
    pub fn precedence(&self) -> (bool, bool) {
        (self.role != 0, self.is_for_this_database)
    }
}

#[derive(Deserialize)]
pub struct ServerSetting {
    pub name: String,
    pub value: String,
    pub source: String,
}

impl ServerSetting {
    pub fn query() -> Query {
        Query::new(include_str!("server_setting.sql"))
    }
}

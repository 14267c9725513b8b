//! The waivers and grant rules that the extension stores, or the client's file has.

use serde::Deserialize;

use crate::server::Query;

#[derive(Clone, Deserialize)]
pub struct StoredWaiver {
    pub id: String,
    pub is_in_force: bool,
    pub kind: String,
    pub object: String,
    pub relation: Option<String>,
    pub is_for_breach: bool,
    pub rule: Option<String>,
    pub role: Option<String>,
    pub covers: Vec<String>,
    /// If so, a person may have typed its names.
    #[serde(default)]
    pub is_from_a_file: bool,
}

impl StoredWaiver {
    pub fn query() -> Query {
        Query::new(include_str!("waiver.sql"))
    }
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct StoredRule {
    pub name: String,
    pub rule: serde_json::Value,
}

impl StoredRule {
    pub fn query() -> Query {
        Query::new("SELECT name, rule FROM promise_guard.grant_rules")
    }
}

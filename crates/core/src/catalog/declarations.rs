//! The waivers and grant rules that the extension stores.

use serde::Deserialize;

use crate::server::Query;

#[derive(Deserialize)]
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
}

impl StoredWaiver {
    pub fn query() -> Query {
        Query::new(include_str!("waiver.sql"))
    }
}

#[derive(Deserialize)]
pub struct StoredRule {
    pub name: String,
    pub rule: serde_json::Value,
}

impl StoredRule {
    pub fn query() -> Query {
        Query::new("SELECT name, rule FROM promise_guard.grant_rules")
    }
}

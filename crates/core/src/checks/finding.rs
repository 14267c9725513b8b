//! One broken promise, as users see it.

use super::Kind;
use crate::server::Oid;

/// In the order of the report: breaches first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Breach,
    Gap,
}

impl Severity {
    pub fn name(self) -> &'static str {
        match self {
            Severity::Breach => "breach",
            Severity::Gap => "gap",
        }
    }
}

/// What a finding is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Relation(Oid),
    Column(Oid, i16),
    Index(Oid),
    Constraint(Oid),
    Trigger(Oid),
    Rule(Oid),
    Policy(Oid),
    Function(Oid),
    EventTrigger(Oid),
}

/// It serializes as the seven columns of `promise_break`.
#[derive(Debug, PartialEq, Eq, serde::Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub object: String,
    pub relation: Option<String>,
    pub severity: Severity,
    pub detail: String,
    pub evidence: String,
    pub fix: Option<String>,
    /// None for a setting or a grant rule.
    #[serde(skip)]
    pub subject: Option<Subject>,
    /// What a waiver must cover besides the object: the names that a stale rule has lost.
    #[serde(skip)]
    pub parts: Vec<String>,
}

impl Finding {
    pub fn is_breach(&self) -> bool {
        self.severity == Severity::Breach
    }

    /// The order of the report, which is the same on every run.
    pub fn rank(&self) -> impl Ord {
        (self.severity, self.kind.name(), &self.object, &self.relation, &self.detail)
    }
}

//! One broken promise, as users see it.

use std::sync::Arc;

use super::Kind;
use crate::analysis::roles::RoleSet;
use crate::server::Oid;

/// In the order of the report: breaches first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Relation(Oid),
    Column(Oid, i16),
    Index(Oid),
    Constraint(Oid),
    Trigger(Oid),
    Rule(Oid),
    Policy(Oid),
    Function(Oid),
    FunctionSetting(Oid),
    EventTrigger(Oid),
    /// A promise in a snapshot, with its line in the lock file or 0.
    Stated {
        line: usize,
        /// A foreign key needs its referenced key back first, and a policy its table's row security.
        is_fixed_last: bool,
    },
}

/// How far a finding reaches. A waiver keeps this by name, and hides the finding only while it reaches no further.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    pub(crate) tables: Arc<[Oid]>,
    /// The roles that get through. Those that later join one of them are no news.
    pub(crate) grantees: Option<Arc<RoleSet>>,
    /// The logins that get through, each of which is.
    pub(crate) logins: Option<Arc<RoleSet>>,
    /// Anything else, such as what a stale rule has lost.
    pub(crate) names: Vec<String>,
}

/// It serializes as the seven columns of `promise_break`.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Finding {
    pub kind: Kind,
    pub object: String,
    pub relation: Option<String>,
    pub severity: Severity,
    pub detail: String,
    pub evidence: String,
    pub fix: Option<String>,
    /// None for a stored setting or a grant rule.
    #[serde(skip)]
    pub subject: Option<Subject>,
    #[serde(skip)]
    pub extent: Extent,
}

impl Finding {
    pub fn is_breach(&self) -> bool {
        self.severity == Severity::Breach
    }

    /// For a message. The table is needed, since a hundred triggers may have one name.
    pub fn title(&self) -> String {
        match self.relation.as_ref().filter(|table| **table != self.object) {
            Some(table) => format!("{} on {} (table {table})", self.kind, self.object),
            None => format!("{} on {}", self.kind, self.object),
        }
    }

    /// The order of the report, which is the same on every run, and in which the fixes can be run.
    pub fn rank(&self) -> impl Ord {
        let is_late = matches!(self.subject, Some(Subject::Stated { is_fixed_last: true, .. }));
        (self.severity, self.kind.name(), is_late, &self.object, &self.relation, &self.detail)
    }
}

//! Waivers: findings that the user has accepted.

mod change;
mod name;

pub use change::{Target, check_reason};

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::catalog::StoredWaiver;
use crate::checks::{Finding, Severity};
use crate::grants::{Audit, Object, Run, Violation, WrongPrivilege};

/// What a waiver covers: all that its finding was when it was made.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Waiver {
    kind: String,
    object: String,
    relation: Option<String>,
    severity: Severity,
    rule: Option<String>,
    role: Option<String>,
    /// A grant finding's privileges, or the names that a stale rule had lost.
    covers: Vec<String>,
}

impl From<&StoredWaiver> for Waiver {
    fn from(stored: &StoredWaiver) -> Waiver {
        Waiver {
            kind: stored.kind.clone(),
            object: stored.object.clone(),
            relation: stored.relation.clone(),
            severity: if stored.is_for_breach { Severity::Breach } else { Severity::Gap },
            rule: stored.rule.clone(),
            role: stored.role.clone(),
            covers: stored.covers.clone(),
        }
    }
}

impl Waiver {
    fn covers_all(&self, parts: &[String]) -> bool {
        parts.iter().all(|part| self.covers.contains(part))
    }

    fn covers_privilege(&self, privilege: &WrongPrivilege) -> bool {
        self.covers.iter().any(|name| name == privilege.name) || self.covers_all(&privilege.parts())
    }
}

struct Counted {
    id: String,
    waiver: Waiver,
    findings: Cell<i64>,
}

/// The waivers in force. Each counts what it hides.
#[derive(Default)]
pub(crate) struct Waivers {
    /// By object and relation, since a hundred triggers may share a name.
    by_name: HashMap<(String, Option<String>), Vec<Counted>>,
    rules: HashSet<String>,
}

impl Waivers {
    pub fn in_force(stored: &[StoredWaiver]) -> Waivers {
        let mut waivers = Waivers::default();
        for stored in stored.iter().filter(|stored| stored.is_in_force) {
            waivers.rules.extend(stored.rule.clone());
            let counted = Counted { id: stored.id.clone(), waiver: stored.into(), findings: Cell::new(0) };
            waivers
                .by_name
                .entry((stored.object.clone(), stored.relation.clone()))
                .or_default()
                .push(counted);
        }
        waivers
    }

    fn on(&self, object: &str, relation: Option<&str>) -> &[Counted] {
        self.by_name.get(&(object.into(), relation.map(Into::into))).map_or(&[], Vec::as_slice)
    }

    fn on_grants(&self, audit: &Audit, object: &Object) -> &[Counted] {
        match self.touch(audit) {
            true => self.on(&object.qualified(), audit.relation(object).as_deref()),
            false => &[],
        }
    }

    pub fn hide(&self, finding: &Finding) -> bool {
        if self.by_name.is_empty() {
            return false;
        }
        let relation = finding.relation.as_deref();
        let exact = self.on(&finding.object, relation).iter();
        let schema = name::schema_of(&finding.object).map(|schema| format!("{schema}.*"));
        let relations = [None].into_iter().chain(relation.map(Some));
        let blanket =
            schema.iter().flat_map(|schema| relations.clone().flat_map(|relation| self.on(schema, relation)));
        // Breaches sort first, so this leaves out a finding that is worse than what was waived.
        let hiding = exact
            .chain(blanket)
            .filter(|w| w.waiver.kind == finding.kind.name() && w.waiver.severity <= finding.severity)
            .filter(|w| w.waiver.covers_all(&finding.parts));
        hiding.inspect(|waiver| waiver.findings.update(|count| count + 1)).count() > 0
    }

    pub fn touch(&self, audit: &Audit) -> bool {
        self.rules.contains(&audit.rule.name)
    }

    /// What is left of a run once its waived privileges are taken out, in the order of its objects.
    pub fn reduce(&self, audit: &Audit, mut run: Run) -> impl Iterator<Item = Run> {
        let objects = std::mem::take(&mut run.objects);
        let is_waived = |object: &Object| !self.on_grants(audit, object).is_empty();
        let parts: Vec<_> =
            objects.chunk_by(|a, b| !is_waived(a) && !is_waived(b)).map(<[_]>::to_vec).collect();
        parts.into_iter().map(move |objects| {
            let mut part = Run { objects, ..run.clone() };
            self.on_grants(audit, &part.objects[0])
                .iter()
                .for_each(|counted| excuse(counted, audit, &mut part));
            part
        })
    }

    /// Each waiver's id, with the number of findings that it has hidden.
    pub fn counts(self) -> Vec<(String, i64)> {
        self.by_name.into_values().flatten().map(|waiver| (waiver.id, waiver.findings.get())).collect()
    }
}

/// Takes what one waiver covers out of a run of its object alone.
fn excuse(Counted { waiver, findings, .. }: &Counted, audit: &Audit, run: &mut Run) {
    let roles = &audit.privileges.roles;
    let applies = waiver.kind == audit.kind().name() && waiver.rule.as_ref() == Some(&audit.rule.name);
    let Some(role) = waiver.role.as_ref().filter(|_| applies).and_then(|name| roles.named(name)) else {
        return;
    };
    let wrong = Violation::new(audit, run, &run.objects[0], role).privileges;
    let covered: Vec<&str> =
        wrong.iter().filter(|wrong| waiver.covers_privilege(wrong)).map(|wrong| wrong.name).collect();
    findings.update(|count| count + i64::from(!covered.is_empty()));
    for ((_, name), offenders) in audit.rule.privileges.iter().zip(&mut run.offenders) {
        if covered.contains(name) {
            *offenders -= roles.set_of([role.oid]);
        }
    }
}

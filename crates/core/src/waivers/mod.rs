//! Waivers: findings that the user has accepted.

mod change;
mod covers;
mod target;
mod typed;

pub use change::{Change, Choice, check_reason, narrowed, to_waive_all};
pub use target::Target;
pub use typed::check;

pub(crate) use typed::spell_as_printed;

use std::cell::Cell;
use std::collections::{HashMap, HashSet};

use serde::Serialize;

use crate::catalog::{Declarations, Installation, StoredWaiver};
use crate::checks::{Finding, Kind, Severity};
use crate::error::Result;
use crate::grants::{Audit, Object, Run, Violation, WrongPrivilege};
use crate::name;
use crate::scan::Scan;
use crate::server::{Server, select_now};
use covers::Covers;

/// What a waiver covers: all that its finding was when it was made.
#[derive(Clone, PartialEq, Serialize)]
pub struct Waiver {
    pub kind: Kind,
    pub object: String,
    pub relation: Option<String>,
    pub severity: Severity,
    pub rule: Option<String>,
    pub role: Option<String>,
    /// The finding's extent, or a grant finding's privileges.
    pub covers: Covers,
}

/// What findings are told apart by: kind, object and relation.
type Key = (Kind, String, Option<String>);

fn key(kind: Kind, object: &str, relation: Option<&str>) -> Key {
    // That of a violation is its object again.
    let counts = kind.is_on_one_table() && !kind.is_a_violation() || name::blanket_schema(object).is_some();
    (kind, object.into(), relation.filter(|_| counts).map(Into::into))
}

fn key_of(finding: &Finding) -> Key {
    key(finding.kind, &finding.object, finding.relation.as_deref())
}

/// Those that the extension stores, if it is there.
pub(crate) fn stored(server: &mut dyn Server) -> Result<Vec<StoredWaiver>> {
    if !Installation::load(server)?.may_have(Declarations::Waivers) {
        return Ok(Vec::new());
    }
    select_now(server, StoredWaiver::query())
}

impl Waiver {
    /// None if its kind is not one of this version's.
    fn read(stored: &StoredWaiver) -> Option<Waiver> {
        Some(Waiver {
            kind: Kind::named(&stored.kind)?,
            object: stored.object.clone(),
            relation: stored.relation.clone(),
            severity: if stored.is_for_breach { Severity::Breach } else { Severity::Gap },
            rule: stored.rule.clone(),
            role: stored.role.clone(),
            covers: stored.covers.iter().cloned().collect(),
        })
    }

    fn key(&self) -> Key {
        key(self.kind, &self.object, self.relation.as_deref())
    }

    /// A new waiver replaces the one that has the same.
    fn identity(&self) -> (Key, Option<String>, Option<String>) {
        (self.key(), self.rule.clone(), self.role.clone())
    }

    /// Given a finding with its key, or in its schema.
    fn hides(&self, scan: &Scan, finding: &Finding) -> bool {
        // Breaches sort first.
        let is_no_worse = self.severity <= finding.severity;
        if !self.covers.is_empty() {
            return is_no_worse && covers::include(&self.covers, scan, &finding.extent);
        }
        // A waiver for a schema, or one that 0.2.0 made, knows no more than its relation.
        is_no_worse && self.relation.as_ref().is_none_or(|table| tables_of(scan, finding).contains(table))
    }

    fn covers_privilege(&self, privilege: &WrongPrivilege) -> bool {
        self.covers.contains(privilege.name) || privilege.parts.iter().all(|part| self.covers.contains(part))
    }
}

/// Those by which a caller or a waiver may name a finding.
fn tables_of(scan: &Scan, finding: &Finding) -> Vec<String> {
    match finding.kind.is_on_one_table() {
        true => finding.relation.iter().cloned().collect(),
        false => scan.catalog.names(finding.extent.tables.iter().copied()),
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
    by_key: HashMap<Key, Vec<Counted>>,
    rules: HashSet<String>,
}

impl Waivers {
    pub fn in_force(stored: &[StoredWaiver]) -> Waivers {
        let mut waivers = Waivers::default();
        for stored in stored.iter().filter(|stored| stored.is_in_force) {
            let Some(waiver) = Waiver::read(stored) else { continue };
            waivers.rules.extend(stored.rule.clone());
            let counted = Counted { id: stored.id.clone(), waiver, findings: Cell::new(0) };
            waivers.by_key.entry(counted.waiver.key()).or_default().push(counted);
        }
        waivers
    }

    fn on(&self, key: &Key) -> &[Counted] {
        self.by_key.get(key).map_or(&[], Vec::as_slice)
    }

    fn on_grants(&self, audit: &Audit, object: &Object) -> &[Counted] {
        match self.touch(audit) {
            true => self.on(&key(audit.kind(), &object.qualified(), None)),
            false => &[],
        }
    }

    pub fn hide(&self, scan: &Scan, finding: &Finding) -> bool {
        if self.by_key.is_empty() {
            return false;
        }
        let blanket = name::schema_of(&finding.object).into_iter().flat_map(|schema| {
            let tables = tables_of(scan, finding).into_iter().map(Some);
            tables.chain([None]).map(move |table| (finding.kind, format!("{schema}.*"), table))
        });
        let waivers = blanket.chain([key_of(finding)]).flat_map(|key| self.on(&key));
        let hiding = waivers.filter(|counted| counted.waiver.hides(scan, finding));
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
    pub fn counts(self) -> HashMap<String, i64> {
        self.by_key.into_values().flatten().map(|waiver| (waiver.id, waiver.findings.get())).collect()
    }
}

/// Takes what one waiver covers out of a run of its object alone.
fn excuse(Counted { waiver, findings, .. }: &Counted, audit: &Audit, run: &mut Run) {
    let roles = &audit.privileges.roles;
    let applies = waiver.rule.as_ref() == Some(&audit.rule.name);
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

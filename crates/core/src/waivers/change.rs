//! Works out which waivers a caller means to make or remove. Storing them is the host's business.

use std::collections::BTreeSet;
use std::rc::Rc;

use super::{Waiver, name};
use crate::catalog::StoredWaiver;
use crate::checks::{Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::grants::{Audit, StoredRules, Violation};
use crate::scan::{Depth, Scan, scan};
use crate::server::{Server, on_snapshot, select};
use crate::sql::some_of;

const MOST_REASON_BYTES: usize = 10_000;
const MOST_NAME_BYTES: usize = 2_000;
const MOST_WAIVERS_AT_ONCE: usize = 50_000;

pub fn check_reason(reason: &str) -> Result<()> {
    if reason.len() > MOST_REASON_BYTES {
        return Err(Error::TooLarge(format!("a waiver's reason is limited to {MOST_REASON_BYTES} bytes")));
    }
    if reason.trim_ascii().is_empty() {
        return Err(Error::BadArgument("a waiver needs a reason".into()));
    }
    Ok(())
}

/// The findings or waivers that a caller names.
pub struct Target<'a> {
    kind: Kind,
    object: &'a str,
    relation: Option<&'a str>,
}

impl<'a> Target<'a> {
    pub fn new(kind: &str, object: &'a str, relation: Option<&'a str>) -> Result<Target<'a>> {
        if [kind, object, relation.unwrap_or_default()].iter().any(|name| name.len() > MOST_NAME_BYTES) {
            return Err(Error::TooLarge(format!("a waiver's names are limited to {MOST_NAME_BYTES} bytes")));
        }
        Ok(Target {
            kind: Kind::named(kind).ok_or_else(|| Error::UnknownKind(kind.into()))?,
            object,
            relation,
        })
    }

    /// The waivers to store.
    pub fn to_waive(&self, server: &mut dyn Server) -> Result<BTreeSet<Waiver>> {
        scan(server, None, Depth::Suspects, |server, Scan { catalog, mut findings, .. }| {
            let StoredRules { mut audits, stale } = StoredRules::audit(server, &catalog.grant_rules, None)?;
            findings.extend(stale);
            findings.retain(|finding| finding.kind == self.kind);
            audits.retain(|audit| audit.kind() == self.kind);
            let waivers = self.waivers(&findings, &audits)?;
            self.require_one_table(waivers.iter())?;

            // Waiving an object for one more role must not give the earlier roles this reason and end.
            let stored =
                catalog.waivers.iter().filter(|stored| stored.is_in_force).map(Waiver::from).collect();
            Ok(if waivers.is_subset(&stored) { waivers } else { &waivers - &stored })
        })
    }

    /// The ids of the stored waivers to remove.
    pub fn to_unwaive(&self, server: &mut dyn Server) -> Result<Vec<String>> {
        let mut stored: Vec<StoredWaiver> =
            on_snapshot(server, |server| select(server, StoredWaiver::query()))?;
        stored.retain(|waiver| waiver.kind == self.kind.name());
        let names_an_object = stored.iter().any(|waiver| name::same(self.object, &waiver.object));
        let (named, others): (Vec<_>, Vec<_>) = stored.into_iter().partition(|waiver| {
            self.names(&waiver.object, waiver.rule.as_deref(), names_an_object)
                && self.is_on(waiver.relation.as_deref())
        });
        if named.is_empty() {
            return Err(self.no_match("waiver", others.into_iter().map(|waiver| waiver.object).collect()));
        }
        self.require_one_table(Vec::from_iter(named.iter().map(Waiver::from)).iter())?;
        Ok(named.into_iter().map(|waiver| waiver.id).collect())
    }

    fn is_on(&self, relation: Option<&str>) -> bool {
        self.relation.is_none_or(|typed| relation.is_some_and(|printed| name::same(typed, printed)))
    }

    /// A rule with many violations is printed as one finding under the rule's name, but an object comes first.
    fn names(&self, object: &str, rule: Option<&str>, names_an_object: bool) -> bool {
        if names_an_object { name::same(self.object, object) } else { rule == Some(self.object) }
    }

    fn waiver_of(&self, finding: &Finding) -> Option<Waiver> {
        let (object, relation) = match name::blanket_schema(self.object) {
            Some(typed) => {
                let schema = name::schema_of(&finding.object).filter(|printed| name::same(typed, printed))?;
                (finding.severity == Severity::Gap).then_some(())?;
                (format!("{schema}.*"), self.relation.and(finding.relation.clone()))
            }
            None if name::same(self.object, &finding.object) => {
                (finding.object.clone(), finding.relation.clone())
            }
            None => return None,
        };
        let (kind, severity, covers) = (self.kind.to_string(), finding.severity, finding.parts.clone());
        let waiver = Waiver { kind, object, relation, severity, rule: None, role: None, covers };
        self.is_on(finding.relation.as_deref()).then_some(waiver)
    }

    /// Given this kind's findings and rules, with no waiver applied.
    fn waivers(&self, findings: &[Finding], audits: &[Rc<Audit>]) -> Result<BTreeSet<Waiver>> {
        let mut waivers: BTreeSet<Waiver> =
            findings.iter().filter_map(|finding| self.waiver_of(finding)).collect();
        let runs = || audits.iter().flat_map(|audit| audit.runs().map(move |run| (audit, run)));
        let mut seen: BTreeSet<String> = findings.iter().map(|finding| finding.object.clone()).collect();
        seen.extend(runs().flat_map(|(_, run)| run.objects).map(|object| object.qualified()));
        let names_an_object = seen.iter().any(|object| name::same(self.object, object));
        for (audit, run) in runs() {
            let rule = &audit.rule.name;
            for object in run
                .objects
                .iter()
                .filter(|object| self.names(&object.qualified(), Some(rule), names_an_object))
            {
                let violations = Violation::all(audit, &run, object).into_iter();
                waivers.extend(violations.filter(|found| self.is_on(found.relation().as_deref())).map(
                    |found| Waiver {
                        kind: self.kind.to_string(),
                        object: object.qualified(),
                        relation: found.relation(),
                        severity: Severity::Breach,
                        rule: Some(rule.clone()),
                        role: Some(found.role.name.plain().into()),
                        covers: found.privileges.iter().flat_map(|privilege| privilege.parts()).collect(),
                    },
                ));
                if waivers.len() > MOST_WAIVERS_AT_ONCE {
                    return Err(Error::TooLarge(format!(
                        "one call waives at most {MOST_WAIVERS_AT_ONCE} violations"
                    )));
                }
            }
        }
        if waivers.is_empty() { Err(self.no_match("finding", seen)) } else { Ok(waivers) }
    }

    fn no_match(&self, what: &'static str, others: BTreeSet<String>) -> Error {
        let mut object = self.object.to_owned();
        object.extend(self.relation.map(|relation| format!(" on {relation}")));
        let others = (!others.is_empty()).then(|| some_of(others, 5));
        let is_blanket = what == "finding" && name::blanket_schema(self.object).is_some();
        Error::NoMatch { what: if is_blanket { "gap" } else { what }, kind: self.kind.name(), object, others }
    }

    fn require_one_table<'w>(&self, waivers: impl Iterator<Item = &'w Waiver>) -> Result<()> {
        let waivers = waivers.filter(|waiver| waiver.rule.is_none());
        let tables: BTreeSet<&String> = waivers.filter_map(|waiver| waiver.relation.as_ref()).collect();
        match tables.len() {
            0 | 1 => Ok(()),
            _ => Err(Error::SeveralTables { object: self.object.into(), tables: some_of(tables, 5) }),
        }
    }
}

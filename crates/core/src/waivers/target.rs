//! Works out which findings or waivers a caller names.

use std::collections::BTreeSet;
use std::rc::Rc;

use itertools::Itertools;

use super::change::{Change, Drafts};
use super::{Waiver, covers, stored, tables_of};
use crate::checks::{Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::grants::{Audit, StoredRules};
use crate::name;
use crate::scan::{Request, Scan, scan};
use crate::server::Server;
use crate::sql::some_of;

const MOST_NAME_BYTES: usize = 2_000;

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
        Ok(Target { kind: Kind::parse(kind)?, object, relation })
    }

    pub fn to_waive(&self, server: &mut dyn Server, request: &Request) -> Result<Change> {
        if self.kind.needs_a_snapshot() {
            return Ok(Change::new(vec![self.ahead_of_a_loss()?], &stored(server)?));
        }
        scan(server, request, |server, scan| {
            let StoredRules { mut audits, stale } =
                StoredRules::audit(server, &scan.catalog.grant_rules, &request.schemas)?;
            audits.retain(|audit| audit.kind() == self.kind);
            let findings = scan.findings.iter().chain(&stale).filter(|it| it.kind == self.kind).collect_vec();
            let drafts = self.drafts(&scan, &findings, &audits)?;
            self.require_one_table(drafts.iter())?;

            // Waiving an object for one more role must not give the earlier roles this reason and end.
            let news = drafts.news(&scan.catalog.waivers);
            let waivers = if news.is_empty() { drafts.iter().cloned().collect() } else { news };
            Ok(Change::new(waivers, &scan.catalog.waivers))
        })
    }

    /// With no snapshot at hand there is no finding to match, so it keeps the names as they were typed.
    fn ahead_of_a_loss(&self) -> Result<Waiver> {
        let is_blanket = name::blanket_schema(self.object).is_some();
        if is_blanket && self.kind == Kind::LostPromise {
            return Err(self.no_match("finding", BTreeSet::new()));
        }
        Ok(Waiver {
            kind: self.kind,
            object: self.object.trim_ascii().into(),
            relation: self.relation.map(|table| table.trim_ascii().into()),
            severity: if self.kind == Kind::LostPromise { Severity::Breach } else { Severity::Gap },
            rule: None,
            role: None,
            covers: BTreeSet::new(),
        })
    }

    /// The ids of the stored waivers to remove.
    pub fn to_unwaive(&self, server: &mut dyn Server) -> Result<Vec<String>> {
        let mut stored =
            stored(server)?.iter().filter_map(|it| Some((it.id.clone(), Waiver::read(it)?))).collect_vec();
        stored.retain(|(_, waiver)| waiver.kind == self.kind);
        let names_an_object = stored.iter().any(|(_, waiver)| name::same(self.object, &waiver.object));
        let (named, others): (Vec<_>, Vec<_>) = stored.into_iter().partition(|(_, waiver)| {
            let more = covers::tables(&waiver.covers).filter(|_| !self.kind.is_on_one_table());
            self.names(&waiver.object, waiver.rule.as_deref(), names_an_object)
                && self.is_on(waiver.relation.as_deref().into_iter().chain(more))
        });
        if named.is_empty() {
            return Err(
                self.no_match("waiver", others.into_iter().map(|(_, waiver)| waiver.object).collect())
            );
        }
        self.require_one_table(named.iter().map(|(_, waiver)| waiver))?;
        Ok(named.into_iter().map(|(id, _)| id).collect())
    }

    fn is_on(&self, tables: impl IntoIterator<Item = impl AsRef<str>>) -> bool {
        self.relation
            .is_none_or(|typed| tables.into_iter().any(|printed| name::same(typed, printed.as_ref())))
    }

    /// A rule with many violations is printed as one finding under the rule's name, but an object comes first.
    fn names(&self, object: &str, rule: Option<&str>, names_an_object: bool) -> bool {
        if names_an_object { name::same(self.object, object) } else { rule == Some(self.object) }
    }

    /// The waiver for a whole schema, if this finding is a gap in it.
    fn blanket(&self, typed: &str, scan: &Scan, finding: &Finding) -> Option<Waiver> {
        let schema = name::schema_of(&finding.object).filter(|printed| name::same(typed, printed))?;
        let relation = match self.relation {
            Some(_) => Some(tables_of(scan, finding).into_iter().find(|table| self.is_on([table]))?),
            None => None,
        };
        (finding.severity == Severity::Gap).then(|| Waiver {
            kind: self.kind,
            object: format!("{schema}.*"),
            relation,
            severity: Severity::Gap,
            rule: None,
            role: None,
            covers: BTreeSet::new(),
        })
    }

    /// Given this kind's findings and rules, with no waiver applied.
    fn drafts(&self, scan: &Scan, findings: &[&Finding], audits: &[Rc<Audit>]) -> Result<Drafts> {
        let mut drafts = Drafts::default();
        match name::blanket_schema(self.object) {
            Some(typed) => findings
                .iter()
                .filter_map(|it| self.blanket(typed, scan, it))
                .try_for_each(|it| drafts.add(it))?,
            None => {
                let is_named =
                    |it: &&Finding| name::same(self.object, &it.object) && self.is_on(tables_of(scan, it));
                drafts.add_findings(scan, &findings.iter().copied().filter(is_named).collect_vec())?;
            }
        }
        let runs = || audits.iter().flat_map(|audit| audit.runs().map(move |run| (audit, run)));
        let mut seen: BTreeSet<String> = findings.iter().map(|finding| finding.object.clone()).collect();
        seen.extend(runs().flat_map(|(_, run)| run.objects).map(|object| object.qualified()));
        let names_an_object = seen.iter().any(|object| name::same(self.object, object));
        for (audit, run) in runs() {
            for object in &run.objects {
                let is_named = self.names(&object.qualified(), Some(&audit.rule.name), names_an_object);
                if is_named && self.is_on(audit.relation(object)) {
                    drafts.add_violations(audit, &run, object)?;
                }
            }
        }
        if drafts.iter().next().is_none() { Err(self.no_match("finding", seen)) } else { Ok(drafts) }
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
        let tables: BTreeSet<String> = waivers.filter_map(|waiver| waiver.key().2).collect();
        match tables.len() {
            0 | 1 => Ok(()),
            _ => Err(Error::SeveralTables { object: self.object.into(), tables: some_of(tables, 5) }),
        }
    }
}

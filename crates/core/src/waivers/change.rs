//! Makes waivers from findings. Storing them is the host's business.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use itertools::Itertools;

use super::covers::{self, Covers};
use super::{Key, Waiver, Waivers, key_of, spell_as_printed};
use crate::catalog::StoredWaiver;
use crate::checks::{Finding, Kind, Severity};
use crate::error::{Error, Result};
use crate::grants::{Audit, Object, Run, StoredRules, Violation};
use crate::host;
use crate::name;
use crate::scan::{Request, Scan, scan};
use crate::server::Server;

const MOST_REASON_BYTES: usize = 10_000;
const MOST_WAIVERS_AT_ONCE: usize = 50_000;
const MOST_NAMES_AT_ONCE: usize = 1_000_000;

pub fn check_reason(reason: &str) -> Result<()> {
    if reason.len() > MOST_REASON_BYTES {
        return Err(Error::TooLarge(format!("a waiver's reason is limited to {MOST_REASON_BYTES} bytes")));
    }
    if reason.trim_ascii().is_empty() {
        return Err(Error::BadArgument("a waiver needs a reason".into()));
    }
    Ok(())
}

pub struct Change {
    /// The place of a new waiver, and the id of an old one that it replaces.
    pub replaced: Vec<(usize, String)>,
    pub waivers: Vec<Waiver>,
}

/// New waivers, one for each identity.
#[derive(Default)]
pub(super) struct Drafts {
    waivers: BTreeMap<(Key, Option<String>, Option<String>), Waiver>,
    names: usize,
}

impl Drafts {
    /// Two findings can share every name, as the same constraint on two domains does.
    pub fn add(&mut self, mut waiver: Waiver) -> Result<()> {
        self.names += waiver.covers.len();
        if let Some(twin) = self.waivers.remove(&waiver.identity()) {
            waiver.severity = waiver.severity.min(twin.severity);
            waiver.covers = twin.covers.into_iter().chain(waiver.covers).collect();
        }
        self.waivers.insert(waiver.identity(), waiver);
        if self.waivers.len() > MOST_WAIVERS_AT_ONCE || self.names > MOST_NAMES_AT_ONCE {
            return Err(Error::TooLarge(format!(
                "one call makes at most {MOST_WAIVERS_AT_ONCE} waivers, which keep at most {MOST_NAMES_AT_ONCE} names"
            )));
        }
        Ok(())
    }

    pub fn add_findings(&mut self, scan: &Scan, findings: &[&Finding]) -> Result<()> {
        let public: HashSet<Key> = match findings.iter().any(|finding| finding.extent.grantees.is_some()) {
            true => scan.open_to_public().iter().map(key_of).collect(),
            false => HashSet::new(),
        };
        findings.iter().try_for_each(|finding| {
            host::check_for_interrupts();
            self.add(Waiver {
                kind: finding.kind,
                object: finding.object.clone(),
                relation: finding.relation.clone(),
                severity: finding.severity,
                rule: None,
                role: None,
                covers: covers::of(scan, &finding.extent, public.contains(&key_of(finding))),
            })
        })
    }

    /// One for each role that breaks a rule on one of a run's objects.
    pub fn add_violations(&mut self, audit: &Audit, run: &Run, object: &Object) -> Result<()> {
        Violation::all(audit, run, object).into_iter().try_for_each(|violation| {
            self.add(Waiver {
                kind: audit.kind(),
                object: object.qualified(),
                relation: violation.relation(),
                severity: Severity::Breach,
                rule: Some(audit.rule.name.clone()),
                role: Some(violation.role.name.plain().into()),
                covers: violation.privileges.iter().flat_map(|privilege| privilege.parts.clone()).collect(),
            })
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Waiver> {
        self.waivers.values()
    }

    /// Less those that a waiver in force already covers.
    pub fn news(&self, stored: &[StoredWaiver]) -> Vec<Waiver> {
        let in_force = stored.iter().filter(|stored| stored.is_in_force).filter_map(Waiver::read);
        let in_force = in_force.into_group_map_by(Waiver::identity);
        let is_covered = |new: &Waiver| {
            let mut old = in_force.get(&new.identity()).into_iter().flatten();
            old.any(|old| old.severity <= new.severity && new.covers.is_subset(&old.covers))
        };
        self.iter().filter(|new| !is_covered(new)).cloned().collect()
    }
}

impl Change {
    pub(super) fn new(waivers: Vec<Waiver>, stored: &[StoredWaiver]) -> Change {
        let places: HashMap<_, usize> = waivers.iter().map(Waiver::identity).zip(0..).collect();
        let replaced = stored
            .iter()
            .filter_map(|old| Some((*places.get(&Waiver::read(old)?.identity())?, old.id.clone())));
        Change { replaced: replaced.collect(), waivers }
    }
}

/// Which of the findings that show are to be waived.
#[derive(Default)]
pub struct Choice<'a> {
    pub kind: Option<&'a str>,
    /// Or a grant rule's name.
    pub object: Option<&'a str>,
}

/// A waiver for each finding that a scan shows now. It is an error if an object is asked for that has none, waived
/// or not.
pub fn to_waive_all(server: &mut dyn Server, request: &Request, choice: &Choice) -> Result<Change> {
    let kind = choice.kind.map(Kind::parse).transpose()?;
    let is_of_kind = |other: Kind| kind.is_none_or(|kind| kind == other);
    let is_named = |printed: &str| choice.object.is_none_or(|typed| name::same(typed, printed));
    scan(server, request, |server, mut scan| {
        scan.scope.require_all()?;
        spell_as_printed(&mut scan);
        let (stored, mut drafts) = (&scan.catalog.waivers, Drafts::default());
        let StoredRules { audits, stale } =
            StoredRules::audit(server, &scan.catalog.grant_rules, &request.schemas)?;
        // A stored setting shows in every schema, and is not one schema's to accept.
        let own = scan.findings.iter().filter(|it| request.schemas.only.is_empty() || it.subject.is_some());
        let findings =
            own.chain(&stale).filter(|it| is_of_kind(it.kind) && is_named(&it.object)).collect_vec();
        let in_force = Waivers::in_force(stored);
        // A waiver that is replaced may have hidden a twin of the finding that shows.
        let showing: HashSet<Key> =
            findings.iter().filter(|it| !in_force.hide(&scan, it)).map(|it| key_of(it)).collect();
        let showing =
            findings.iter().copied().filter(|finding| showing.contains(&key_of(finding))).collect_vec();
        drafts.add_findings(&scan, &showing)?;
        for audit in audits.iter().filter(|audit| is_of_kind(audit.kind())) {
            let is_wanted =
                |it: &&Rc<Object>| choice.object == Some(&audit.rule.name) || is_named(&it.qualified());
            for run in audit.runs() {
                run.objects
                    .iter()
                    .filter(is_wanted)
                    .try_for_each(|it| drafts.add_violations(audit, &run, it))?;
            }
        }
        match choice.object.filter(|_| findings.is_empty() && drafts.iter().next().is_none()) {
            Some(object) => Err(Error::BadArgument(format!("no finding matches {object}"))),
            None => Ok(Change::new(drafts.news(stored), stored)),
        }
    })
}

/// For the waivers that 0.2.0 made, by their ids: the extent of what each hides now.
pub fn narrowed(server: &mut dyn Server) -> Result<BTreeMap<String, Covers>> {
    scan(server, &Request::default(), |_, scan| {
        let in_force = Waivers::in_force(&scan.catalog.waivers);
        let hiding = |finding| {
            let waivers = in_force.on(&key_of(finding)).iter();
            waivers.filter(|it| it.waiver.covers.is_empty() && it.waiver.hides(&scan, finding)).collect_vec()
        };
        let hidden = scan.findings.iter().filter(|finding| !hiding(finding).is_empty()).collect_vec();
        let mut drafts = Drafts::default();
        drafts.add_findings(&scan, &hidden)?;
        let covers = |finding| drafts.waivers[&(key_of(finding), None, None)].covers.clone();
        let ids = |finding| hiding(finding).into_iter().map(move |it| (it.id.clone(), covers(finding)));
        Ok(hidden.into_iter().flat_map(ids).collect())
    })
}

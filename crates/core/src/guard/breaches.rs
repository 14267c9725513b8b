//! The scan's breaches that are new, and those that are gone.

use foldhash::{HashMap, HashSet};

use super::reach::Reach;
use super::{Change, Event, Excuse};
use crate::catalog::StoredWaiver;
use crate::checks::{Finding, Kind, Place, Subject};
use crate::error::Result;
use crate::scan::{Request, Scan, scan};
use crate::server::Server;
use crate::waivers::Waivers;

struct Breach {
    finding: Finding,
    is_waived: bool,
}

struct Side {
    breaches: Vec<Breach>,
    /// Another session's build may fail between the two scans.
    being_built: HashSet<Option<Subject>>,
}

impl Side {
    fn new(mut scan: Scan, reach: Option<&Reach>, waivers: &[StoredWaiver]) -> Side {
        let (findings, waivers) = (std::mem::take(&mut scan.findings), Waivers::in_force(waivers));
        let is_within = |finding: &Finding| {
            let own = finding.subject.and_then(|subject| Place::of(&scan.catalog, subject, None)?.table);
            let mut tables = own.iter().chain(&finding.extent.tables);
            own.is_none() || reach.is_none_or(|reach| tables.any(|table| reach.family.contains(table)))
        };
        let being_built =
            findings.iter().filter(|it| it.kind == Kind::IndexBeingBuilt).map(|it| it.subject).collect();
        let breaches = findings.into_iter().filter(|finding| finding.is_breach() && is_within(finding));
        let breaches = breaches.map(|finding| Breach { is_waived: waivers.hide(&scan, &finding), finding });
        Side { breaches: breaches.collect(), being_built }
    }

    /// For each breach of the other side, this one's that is the same: renamed, or else made again under its name.
    fn twins<'a>(&'a self, other: &'a Side) -> impl Iterator<Item = (&'a Breach, Option<&'a Breach>)> {
        let name = |it: &'a Finding| {
            (it.kind, &it.object, it.relation.as_ref().filter(|_| it.kind.is_on_one_table()))
        };
        let by_name: HashMap<_, _> = self.breaches.iter().map(|it| (name(&it.finding), it)).collect();
        let by_subject: HashMap<_, _> = self
            .breaches
            .iter()
            .filter_map(|it| Some(((it.finding.kind, it.finding.subject?), it)))
            .collect();
        let settled = other.breaches.iter().filter(|it| !self.being_built.contains(&it.finding.subject));
        settled.map(move |breach| {
            let renamed =
                breach.finding.subject.and_then(|subject| by_subject.get(&(breach.finding.kind, subject)));
            (breach, by_name.get(&name(&breach.finding)).or(renamed).copied())
        })
    }
}

pub fn judge(before: &mut dyn Server, after: &mut dyn Server, reach: Option<&Reach>) -> Result<Vec<Event>> {
    let request =
        Request { region: reach.map(|reach| reach.region.clone()), is_frozen: true, ..Request::default() };
    let (new, waivers) = scan(after, &request, |_, mut scan| {
        let waivers = std::mem::take(&mut scan.catalog.waivers);
        Ok((Side::new(scan, reach, &waivers), waivers))
    })?;
    let old = scan(before, &request, |_, scan| Ok(Side::new(scan, reach, &waivers)))?;

    let broken = old.twins(&new).filter(|(now, twin)| {
        // A rename ends a waiver too, and breaks nothing.
        let has_outgrown_its_waiver =
            |was: &Breach| was.is_waived && !now.is_waived && was.finding.title() == now.finding.title();
        twin.is_none_or(has_outgrown_its_waiver)
    });
    let broken = broken.map(|(it, _)| {
        Event::new(Change::Broken, it.finding.clone(), it.is_waived.then_some(Excuse::Waived))
    });
    let repaired = new.twins(&old).filter(|(_, twin)| twin.is_none());
    let repaired = repaired.map(|(was, _)| Event::new(Change::Repaired, was.finding.clone(), None));
    Ok(broken.chain(repaired).collect())
}

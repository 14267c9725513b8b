//! The violations of stored grant rules that are new, and those that are gone.

use std::rc::Rc;

use foldhash::HashMap;
use itertools::{Itertools, chain};

use super::reach::Reach;
use super::{Change, Event, Excuse};
use crate::catalog::{Declarations, Installation, StoredRule};
use crate::checks::Finding;
use crate::error::Result;
use crate::grants::{self, Audit, Run, StoredRules};
use crate::load::Schemas;
use crate::scan::Scan;
use crate::server::{Oid, Query, Server, on_snapshot, select_now, select_oids};
use crate::waivers::{self, Waivers};

/// Most databases have none, which the name of their function tells sooner than a check of the installation.
pub fn stored_rules(server: &mut dyn Server) -> Result<Vec<StoredRule>> {
    let named = Query::new(include_str!("functions_named.sql")).text(Declarations::GrantRules.function());
    if select_oids(server, named)?.is_empty()
        || !Installation::load(server)?.may_have(Declarations::GrantRules)
    {
        return Ok(Vec::new());
    }
    select_now(server, StoredRule::query())
}

pub fn judge(
    before: &mut dyn Server,
    after: &mut dyn Server,
    reach: Option<&Reach>,
    rules: &[StoredRule],
) -> Result<Vec<Event>> {
    if rules.is_empty() {
        return Ok(Vec::new());
    }
    let audit = |server: &mut dyn Server| {
        let region = reach.map(|reach| &reach.region[..]);
        on_snapshot(server, |server| StoredRules::audit_within(server, rules, &Schemas::default(), region))
    };
    let (old, new) = (audit(before)?, audit(after)?);
    let names = |rules: &StoredRules| {
        rules.stale.iter().filter(|it| it.is_breach()).map(|it| it.extent.clone()).collect_vec()
    };
    // Within a region, a name may seem to be gone that is only elsewhere.
    if reach.is_some() && names(&old) != names(&new) {
        return judge(before, after, None, rules);
    }

    let news =
        old.audits.iter().zip(&new.audits).map(|(was, now)| (was, now, only_in(now, was))).collect_vec();
    let has_news =
        news.iter().any(|(.., runs)| !runs.is_empty()) || stale_only_in(&new, &old).next().is_some();
    let waivers = Waivers::in_force(&if has_news { waivers::stored(after)? } else { Vec::new() });
    let mut events = Vec::new();
    for (was, now, runs) in news {
        let showing = runs.iter().flat_map(|run| waivers.reduce(now, run.clone()));
        let (findings, excuse) = match grants::findings(now, showing, false) {
            showing if showing.is_empty() => {
                (grants::findings(now, runs.into_iter(), false), Some(Excuse::Waived))
            }
            showing => (showing, None),
        };
        events.extend(findings.into_iter().map(|finding| Event::new(Change::Broken, finding, excuse)));
        let repaired = grants::findings(was, only_in(was, now).into_iter(), false);
        events.extend(repaired.into_iter().map(|finding| Event::new(Change::Repaired, finding, None)));
    }
    let nothing = Scan::of_findings(Vec::new(), Vec::new());
    let is_waived = |finding: &Finding| waivers.hide(&nothing, finding);
    let broken = stale_only_in(&new, &old)
        .map(|it| Event::new(Change::Broken, it.clone(), is_waived(it).then_some(Excuse::Waived)));
    let repaired = stale_only_in(&old, &new).map(|it| Event::new(Change::Repaired, it.clone(), None));
    Ok(chain!(events, broken, repaired).collect())
}

fn stale_only_in<'a>(one: &'a StoredRules, other: &'a StoredRules) -> impl Iterator<Item = &'a Finding> {
    let breaches = |rules: &'a StoredRules| rules.stale.iter().filter(|finding| finding.is_breach());
    breaches(one).filter(move |finding| !breaches(other).any(|twin| twin.object == finding.object))
}

/// The violations of one side that the other lacks. An object is the same by its oid, or else by its name.
fn only_in(one: &Rc<Audit>, other: &Rc<Audit>) -> Vec<Run> {
    let (roles, their_roles) = (&one.privileges.roles, &other.privileges.roles);
    let (mut by_oid, mut by_name) = (HashMap::<Oid, Rc<Vec<_>>>::default(), HashMap::default());
    for run in other.runs() {
        let offenders =
            run.offenders.iter().map(|set| roles.set_of(their_roles.list(set).map(|role| role.oid)));
        let offenders = Rc::new(offenders.collect_vec());
        for object in &run.objects {
            by_oid.insert(object.oid, Rc::clone(&offenders));
            by_name.insert(object.qualified(), Rc::clone(&offenders));
        }
    }
    let mut runs = Vec::new();
    for run in one.runs() {
        let known =
            run.objects.iter().map(|it| (it, by_oid.get(&it.oid).or_else(|| by_name.get(&it.qualified()))));
        for (_, alike) in &known.chunk_by(|(_, known)| known.map(Rc::as_ptr)) {
            let (objects, known): (Vec<_>, Vec<_>) =
                alike.map(|(object, known)| (Rc::clone(object), known)).unzip();
            let mut offenders = run.offenders.clone();
            offenders
                .iter_mut()
                .zip(known[0].into_iter().flat_map(|it| it.iter()))
                .for_each(|(set, known)| *set -= known);
            if offenders.iter().any(|set| !set.is_empty()) {
                runs.push(Run { objects, offenders, individual: run.individual.clone() });
            }
        }
    }
    runs
}

//! What a verdict counts: the scan's findings, plus those of grant rules, less what is waived.

use crate::catalog::StoredWaiver;
use crate::checks::Finding;
use crate::error::{Error, Result};
use crate::grants::{self, StoredRules};
use crate::scan::{Request, scan};
use crate::server::Server;
use crate::waivers::{self, Waivers};

pub struct Verdict {
    /// Breaches first, in a stable order.
    pub findings: Vec<Finding>,
    /// Each waiver, with the number of findings that it hides.
    pub waivers: Vec<(StoredWaiver, i64)>,
    /// An `UnknownSchema` for each of the request's that this database lacks.
    pub missing_schemas: Vec<Error>,
}

pub fn verdict(server: &mut dyn Server, request: &Request) -> Result<Verdict> {
    scan(server, request, |server, mut scan| {
        waivers::spell_as_printed(&mut scan);
        let waivers = Waivers::in_force(&scan.catalog.waivers);
        let StoredRules { audits, stale } =
            StoredRules::audit(server, &scan.catalog.grant_rules, &request.schemas)?;
        let mut findings = std::mem::take(&mut scan.findings);
        findings.extend(stale);
        findings.retain(|finding| !waivers.hide(&scan, finding));
        for audit in &audits {
            let runs = audit.runs().flat_map(|run| waivers.reduce(audit, run));
            findings.extend(grants::findings(audit, runs, !waivers.touch(audit)));
        }
        findings.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()));
        let counts = waivers.counts();
        let counted = |waiver: StoredWaiver| {
            let count = counts.get(&waiver.id).copied().unwrap_or(0);
            (waiver, count)
        };
        let waivers = scan.catalog.waivers.into_iter().map(counted).collect();
        Ok(Verdict { findings, waivers, missing_schemas: scan.scope.missing })
    })
}

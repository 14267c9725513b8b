//! What a verdict counts: the scan's findings, plus those of grant rules, less what is waived.

use crate::checks::Finding;
use crate::error::Result;
use crate::grants::{self, StoredRules};
use crate::scan::{Depth, scan};
use crate::server::Server;
use crate::waivers::Waivers;

pub struct Verdict {
    /// Breaches first, in a stable order.
    pub findings: Vec<Finding>,
    /// The id of each waiver in force, with the number of findings that it hides.
    pub waived: Vec<(String, i64)>,
}

/// Judges one schema, or with None all.
pub fn verdict(server: &mut dyn Server, schema: Option<&str>, depth: Depth) -> Result<Verdict> {
    scan(server, schema, depth, |server, mut scan| {
        let waivers = Waivers::in_force(&scan.catalog.waivers);
        let StoredRules { audits, stale } = StoredRules::audit(server, &scan.catalog.grant_rules, schema)?;
        let mut findings = std::mem::take(&mut scan.findings);
        findings.extend(stale);
        findings.retain(|finding| !waivers.hide(&scan, finding));
        for audit in &audits {
            let runs = audit.runs().flat_map(|run| waivers.reduce(audit, run));
            findings.extend(grants::findings(audit, runs, !waivers.touch(audit)));
        }
        findings.sort_unstable_by(|a, b| a.rank().cmp(&b.rank()));
        Ok(Verdict { findings, waived: waivers.counts() })
    })
}

//! The scan: loads the catalog as it is now, and runs the checks on it.

use std::time::Duration;

use crate::analysis::Context;
use crate::analysis::builds::{Activities, Builds};
use crate::analysis::roles::Roles;
use crate::catalog::{Catalog, Role, StoredRule, StoredWaiver};
use crate::checks::{self, Checked, Finding};
use crate::error::{Error, Result};
use crate::load::{self, Schemas, Scope};
use crate::server::{Oid, Server, on_snapshot};

pub const MAJORS: std::ops::RangeInclusive<u32> = 13..=19;

/// The pauses between scans that cannot be sure of a running index build add up to about two seconds.
const MOST_SCANS: u64 = 20;

/// How much of the catalog to load. The findings are the same.
#[derive(Clone, Copy, Default)]
pub enum Depth {
    #[default]
    Suspects,
    Everything,
}

#[derive(Default)]
pub struct Request {
    pub schemas: Schemas,
    pub depth: Depth,
    /// The client's own, which apply beside those that the database stores.
    pub waivers: Vec<StoredWaiver>,
    pub grant_rules: Vec<StoredRule>,
    /// The findings against a lock file, to which the same waivers apply.
    pub lost: Vec<Finding>,
    /// The only relations to load. Just the findings on their `Region`'s family can be believed.
    pub region: Option<Vec<Oid>>,
    /// Whether every snapshot of the server's is the same, so that a second scan would learn nothing.
    pub is_frozen: bool,
}

impl Request {
    /// Of one schema, or with None all.
    pub fn of(schema: Option<&str>) -> Request {
        Request { schemas: Schemas::one(schema), ..Request::default() }
    }
}

/// The findings of the checks, before grant rules and waivers, in no order.
pub struct Scan {
    pub catalog: Catalog,
    pub scope: Scope,
    pub findings: Vec<Finding>,
    /// How many findings on the design of providers' and extensions' objects are not among them.
    pub left_out: usize,
    pub(crate) roles: Roles,
}

impl Scan {
    /// For findings that are about nothing in a catalog.
    pub(crate) fn of_findings(findings: Vec<Finding>, waivers: Vec<StoredWaiver>) -> Scan {
        let catalog = Catalog { waivers, ..Catalog::default() };
        Scan { roles: Roles::new(&catalog.roles), catalog, scope: Scope::default(), findings, left_out: 0 }
    }

    /// The findings that a new role would get through, with no more than what PUBLIC has.
    pub(crate) fn open_to_public(&self) -> Vec<Finding> {
        let (mut rows, stranger) = (self.catalog.roles.clone(), Oid::MAX);
        rows.roles.push(Role { oid: stranger, ..Role::default() });
        let roles = Roles::new(&rows);
        let cx = Context::new(&self.catalog, &roles, Activities::default());
        let mut findings = checks::run(&cx, &self.scope).findings;
        findings.retain(|it| it.extent.grantees.as_ref().is_some_and(|set| roles.contains(set, stranger)));
        findings
    }
}

pub(crate) fn require_supported(server: &dyn Server) -> Result<()> {
    if MAJORS.contains(&server.major()) { Ok(()) } else { Err(Error::UnsupportedServer(server.major())) }
}

/// Scans, and hands the result to `work` on the same snapshot.
pub fn scan<T>(
    server: &mut dyn Server,
    request: &Request,
    mut work: impl FnMut(&mut dyn Server, Scan) -> Result<T>,
) -> Result<T> {
    require_supported(server)?;
    let (mut builds, mut scans) = (Builds::default(), 0);
    loop {
        scans += 1;
        let outcome = on_snapshot(server, |server| {
            let scope = Scope::resolve(server, &request.schemas)?.within(request.region.as_deref());
            let mut catalog = match request.depth {
                Depth::Suspects => load::suspects(server, &scope)?,
                Depth::Everything => load::everything(server)?,
            };
            let (activities, is_sure) = builds.observe(&catalog);
            if !is_sure && !request.is_frozen && scans < MOST_SCANS {
                return Ok(None);
            }
            let children = catalog.inheritance_parents().flat_map(|it| catalog.inheritance.children(it.oid));
            let children = children.copied().collect();
            catalog.inheritance.cut_off_beyond_the_limit(children);
            catalog.waivers.extend(request.waivers.iter().cloned());
            let is_new = |rule: &&StoredRule| !catalog.grant_rules.contains(rule);
            let rules: Vec<StoredRule> = request.grant_rules.iter().filter(is_new).cloned().collect();
            catalog.grant_rules.extend(rules);
            let roles = Roles::new(&catalog.roles);
            let Checked { mut findings, left_out, .. } =
                checks::run(&Context::new(&catalog, &roles, activities), &scope);
            findings.extend(request.lost.iter().cloned());
            work(server, Scan { catalog, scope, findings, left_out, roles }).map(Some)
        })?;
        if let Some(result) = outcome {
            return Ok(result);
        }
        server.pause(Duration::from_millis((scans - 1).pow(2)));
    }
}

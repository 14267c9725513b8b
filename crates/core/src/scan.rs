//! The scan: loads the catalog as it is now, and runs the checks on it.

use std::time::Duration;

use crate::analysis::Context;
use crate::analysis::builds::{Activities, Builds};
use crate::analysis::roles::Roles;
use crate::catalog::{Catalog, Role};
use crate::checks::{self, Finding};
use crate::error::{Error, Result};
use crate::load::{self, Scope};
use crate::server::{Interrupts, Oid, Server, on_snapshot};

const MAJORS: std::ops::RangeInclusive<u32> = 13..=19;

/// The pauses between scans that cannot be sure of a running index build add up to about two seconds.
const MOST_SCANS: u64 = 20;

/// How much of the catalog to load. The findings are the same.
#[derive(Clone, Copy)]
pub enum Depth {
    Suspects,
    Everything,
}

/// The findings of the checks, before grant rules and waivers, in no order.
pub struct Scan {
    pub catalog: Catalog,
    pub scope: Scope,
    pub findings: Vec<Finding>,
    pub(crate) roles: Roles,
}

impl Scan {
    /// The findings that a new role would get through, with no more than what PUBLIC has.
    pub(crate) fn open_to_public(&self, interrupts: Interrupts) -> Vec<Finding> {
        let (mut rows, stranger) = (self.catalog.roles.clone(), Oid::MAX);
        rows.roles.push(Role { oid: stranger, ..Role::default() });
        let roles = Roles::new(&rows);
        let cx = Context::new(&self.catalog, &roles, Activities::default(), interrupts);
        let mut findings = checks::run(&cx, self.scope.schema);
        findings.retain(|it| it.extent.grantees.as_ref().is_some_and(|set| roles.contains(set, stranger)));
        findings
    }
}

/// Scans one schema or all, and hands the result to `work` on the same snapshot.
pub fn scan<T>(
    server: &mut dyn Server,
    schema: Option<&str>,
    depth: Depth,
    mut work: impl FnMut(&mut dyn Server, Scan) -> Result<T>,
) -> Result<T> {
    if !MAJORS.contains(&server.major()) {
        return Err(Error::UnsupportedServer(server.major()));
    }
    let (mut builds, mut scans) = (Builds::default(), 0);
    loop {
        scans += 1;
        let outcome = on_snapshot(server, |server| {
            let scope = Scope::resolve(server, schema)?;
            let catalog = match depth {
                Depth::Suspects => load::suspects(server, &scope)?,
                Depth::Everything => load::everything(server)?,
            };
            let (activities, is_sure) = builds.observe(&catalog);
            if !is_sure && scans < MOST_SCANS {
                return Ok(None);
            }
            let roles = Roles::new(&catalog.roles);
            let findings =
                checks::run(&Context::new(&catalog, &roles, activities, server.interrupts()), scope.schema);
            work(server, Scan { catalog, scope, findings, roles }).map(Some)
        })?;
        if let Some(result) = outcome {
            return Ok(result);
        }
        std::thread::sleep(Duration::from_millis((scans - 1).pow(2)));
    }
}

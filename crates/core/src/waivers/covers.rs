//! A finding's extent as the names that a waiver keeps, such as `table app.cards`, `role reader` and `login app`.

use std::collections::BTreeSet;
use std::iter::once;

use itertools::chain;
use roaring::MultiOps;

use crate::checks::Extent;
use crate::name;
use crate::scan::Scan;
use crate::server::Oid;

pub type Covers = BTreeSet<String>;

const PUBLIC: &str = "PUBLIC";

fn table(scan: &Scan, oid: Oid) -> String {
    format!("table {}", scan.catalog.name(oid))
}

pub fn tables(covers: &Covers) -> impl Iterator<Item = &str> {
    covers.iter().filter_map(|entry| entry.strip_prefix("table "))
}

/// A partitioned table stands for all its partitions, those still to come too.
fn standing_for(scan: &Scan, partition: Oid) -> impl Iterator<Item = Oid> {
    once(partition).chain(scan.catalog.partitioned_ancestors(partition))
}

/// `is_public` tells whether any role that is still to be created would be among its grantees.
pub fn of(scan: &Scan, extent: &Extent, is_public: bool) -> Covers {
    let all: BTreeSet<Oid> = extent.tables.iter().copied().collect();
    let tables =
        all.iter().filter(|oid| !standing_for(scan, **oid).skip(1).any(|above| all.contains(&above)));
    let grantees = extent.grantees.iter().filter(|_| !is_public).flat_map(|set| scan.roles.topmost(set));
    let logins = extent.logins.iter().flat_map(|set| scan.roles.list(set));
    chain!(
        tables.map(|oid| table(scan, *oid)),
        is_public.then(|| PUBLIC.into()),
        grantees.map(|role| format!("role {}", role.name)),
        logins.map(|role| format!("login {}", role.name)),
        extent.names.iter().cloned(),
    )
    .collect()
}

pub fn include(covers: &Covers, scan: &Scan, extent: &Extent) -> bool {
    let roles = &scan.roles;
    let named = |sort: &'static str| {
        covers
            .iter()
            .filter_map(move |entry| Some(roles.named(&name::plain(entry.strip_prefix(sort)?)?)?.oid))
    };
    let has_table = |oid: Oid| standing_for(scan, oid).any(|it| covers.contains(&table(scan, it)));
    extent.names.iter().all(|name| covers.contains(name))
        && extent.tables.iter().all(|oid| has_table(*oid))
        && extent.logins.as_ref().is_none_or(|logins| logins.is_subset(&roles.set_of(named("login "))))
        && extent.grantees.as_ref().is_none_or(|grantees| {
            covers.contains(PUBLIC)
                || grantees.is_subset(&named("role ").map(|role| roles.with_rights_of(role)).union())
        })
}

//! Waivers that a person may have written: into a file, or ahead of a loss.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Key, check_reason, key, key_of, tables_of};
use crate::catalog::StoredWaiver;
use crate::checks::Kind;
use crate::error::{Error, Result};
use crate::name;
use crate::scan::Scan;

/// Refuses one that `waive()` could not have made.
pub fn check(waiver: &StoredWaiver, reason: &str) -> Result<()> {
    let kind = Kind::parse(&waiver.kind)?;
    let is_for_a_role = [waiver.rule.is_some(), waiver.role.is_some()];
    let problem = if kind.is_a_violation() && (is_for_a_role.contains(&false) || waiver.covers.is_empty()) {
        format!("a waiver of {kind} needs a rule, a role, and in covers the privileges")
    } else if !kind.is_a_violation() && is_for_a_role.contains(&true) {
        format!("a waiver of {kind} has no rule and no role")
    } else if name::blanket_schema(&waiver.object).is_some() && waiver.is_for_breach {
        "a waiver for a whole schema hides only gaps".into()
    } else {
        return check_reason(reason);
    };
    Err(Error::BadArgument(problem))
}

/// Gives each the names of the finding that `waive()` would take it to mean. Where that would ask which table is
/// meant, it is left to hide nothing.
pub fn spell_as_printed(scan: &mut Scan) {
    let is_typed = |waiver: &StoredWaiver| {
        waiver.is_from_a_file || Kind::named(&waiver.kind).is_some_and(Kind::needs_a_snapshot)
    };
    if !scan.catalog.waivers.iter().any(is_typed) {
        return;
    }
    let printed: HashSet<Key> = scan.findings.iter().map(key_of).collect();
    let by_name = scan.findings.iter().into_group_map_by(|it| (it.kind, name::parts(&it.object)));
    let mut waivers = std::mem::take(&mut scan.catalog.waivers);
    for waiver in waivers.iter_mut().filter(|waiver| is_typed(waiver)) {
        let Some(kind) = Kind::named(&waiver.kind) else { continue };
        let typed = waiver.relation.as_deref();
        let is_printed = printed.contains(&key(kind, &waiver.object, typed));
        let named = by_name.get(&(kind, name::parts(&waiver.object))).filter(|_| !is_printed);
        let meant = named.into_iter().flatten().filter(|finding| {
            name::same(&waiver.object, &finding.object)
                && typed.is_none_or(|typed| tables_of(scan, finding).iter().any(|it| name::same(typed, it)))
        });
        if let Ok(finding) = meant.unique_by(|finding| key_of(finding)).exactly_one() {
            (waiver.object, waiver.relation) = (finding.object.clone(), finding.relation.clone());
        }
    }
    scan.catalog.waivers = waivers;
}

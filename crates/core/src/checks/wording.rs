//! Evidence and fixes that several kinds share.

use itertools::Itertools;

use super::{Draft, Fix};
use crate::analysis::Context;
use crate::analysis::invalid_indexes::InvalidIndex;
use crate::analysis::roles::RoleSet;
use crate::catalog::{Catalog, Constraint, Index, RelationKind, Trigger};
use crate::server::Oid;
use crate::sql::literal;

pub fn schemas_of(catalog: &Catalog, relations: impl IntoIterator<Item = Oid>) -> impl Iterator<Item = Oid> {
    relations.into_iter().map(|oid| catalog.relation(oid).schema)
}

/// How many roles a finding names.
pub const MOST_ROLES: usize = 5;

/// The first few by name.
pub fn some_roles(cx: &Context, roles: &RoleSet) -> String {
    cx.roles.list(roles).take(MOST_ROLES).map(|role| &role.name).join(", ")
}

pub fn validate(catalog: &Catalog, table: Oid, constraint: &Constraint) -> String {
    format!("ALTER TABLE {} VALIDATE CONSTRAINT {};", catalog.name(table), constraint.name)
}

pub fn index_state(index: &Index) -> String {
    format!("pg_index.indisvalid = false, indisready = {}, indislive = {}", index.is_ready, index.is_live)
}

/// Adds the evidence and the fix of an invalid index.
pub fn with_index_repair(catalog: &Catalog, invalid: &InvalidIndex, draft: Draft) -> Draft {
    let (index, name) = (invalid.index, catalog.name(invalid.index.oid));
    let reindex = || {
        invalid
            .leaves
            .iter()
            .sorted()
            .map(|leaf| format!("REINDEX INDEX CONCURRENTLY {};", catalog.name(*leaf)))
    };
    let can_be_indexed = |table: &Oid| {
        matches!(catalog.relation(*table).kind, RelationKind::Table | RelationKind::MaterializedView)
    };
    let fix = if invalid.activity.is_some() || !invalid.unguarded.iter().all(can_be_indexed) {
        Fix::none()
    } else if invalid.is_partitioned {
        Fix::from_iter(reindex())
            .then_block(&format!(include_str!("fixes/attach_indexes.sql"), index = literal(&name)))
    } else if invalid.is_leftover || !index.is_live || index.is_unique && invalid.unguarded.is_empty() {
        format!("DROP INDEX CONCURRENTLY {name};").into()
    } else {
        reindex().collect()
    };
    draft
        .evidence(index_state(index))
        .fix(fix)
        .also_in(schemas_of(catalog, invalid.unguarded.iter().copied()))
}

/// Names the tables on which a constraint's triggers that `matter` do not fire, and enables `all` of them.
pub fn with_trigger_repair(catalog: &Catalog, matter: &[&Trigger], all: &[&Trigger], draft: Draft) -> Draft {
    let state = |trigger: &&Trigger| {
        let (firing, table) = (trigger.firing.letter(), catalog.name(trigger.table));
        format!("pg_trigger.tgenabled = {firing} for {} on {table}", trigger.name)
    };
    // One by one, since on 13 and 14 enabling a parent's triggers does not reach its partitions.
    let enable = |trigger: &&Trigger| {
        format!("ALTER TABLE ONLY {} ENABLE TRIGGER {};", catalog.name(trigger.table), trigger.name)
    };
    draft
        .naming(&catalog.names(matter.iter().map(|trigger| trigger.table)))
        .evidence(matter.iter().map(state).min().unwrap_or_default())
        .fix(Fix::from_iter(all.iter().map(enable).sorted()))
}

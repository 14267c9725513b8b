//! Evidence and fixes that several kinds share.

use std::collections::BTreeSet;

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

/// Less each partitioned table that has a partition not among them, since in a waiver it would stand for that too.
pub fn wholly(catalog: &Catalog, tables: impl IntoIterator<Item = Oid>) -> Vec<Oid> {
    let tables = BTreeSet::from_iter(tables);
    tables.iter().copied().filter(|table| catalog.partition_tree(*table).is_subset(&tables)).collect()
}

/// How many roles a finding names.
pub const MOST_ROLES: usize = 5;

/// The first few by name.
pub fn some_roles(cx: &Context, roles: &RoleSet) -> String {
    cx.roles.list(roles).take(MOST_ROLES).map(|role| &role.name).join(", ")
}

/// Why policies give a role more of a table than they give others, to follow "who".
pub fn why_it_gets_more(cx: &Context, role: Oid, table: Oid) -> &'static str {
    let is_the_owner = |owner: Oid| cx.roles.has_rights_of(role, owner);
    match cx.roles.get(role) {
        Some(role) if role.is_superuser => "is a superuser",
        Some(role) if role.bypasses_row_security => "has BYPASSRLS",
        _ if cx.catalog.relation(table).exempt_owner().is_some_and(is_the_owner) => {
            "has the rights of the unforced table's owner"
        }
        _ => "comes under other policies than its users do",
    }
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
    let (mut draft, is_indexable) = (draft, invalid.unguarded.iter().all(can_be_indexed));
    let fix = if invalid.activity.is_some() {
        Fix::none()
    } else if invalid.is_one_of_too_many {
        draft = draft.choices(
            "The table has too many invalid keys to tell if other indexes stand in for them: drop some",
        );
        Fix::none()
    } else if !is_indexable {
        draft = draft.choices("Those tables can take no such index: detach them, or drop this one");
        Fix::none()
    } else if catalog.is_hypertable(index.table) {
        draft = draft
            .choices("TimescaleDB cannot rebuild one index of a hypertable: drop it and create it again");
        Fix::none()
    } else if invalid.is_partitioned {
        Fix::from_iter(reindex()).then_block(&format!(
            include_str!("fixes/attach_indexes.sql"),
            index = literal(&name),
            operator_path = Fix::operator_path("pg_class", "root"),
        ))
    } else if let Some(table) = catalog.toast_owners.get(&index.table) {
        // Its name holds an oid.
        let table = literal(&catalog.name(*table));
        Fix::none().then_block(&format!(include_str!("fixes/drop_toast_indexes.sql"), table = table))
    } else if invalid.is_leftover || !index.is_live || invalid.has_twin {
        format!("DROP INDEX CONCURRENTLY {name};").into()
    } else {
        reindex().collect()
    };
    draft
        .evidence(index_state(index))
        .fix(fix)
        .concerning(invalid.unguarded.iter().copied())
        .also_in(schemas_of(catalog, invalid.unguarded.iter().copied()))
}

/// Names the tables on which these triggers of a constraint do not fire, and enables all that it has.
pub fn with_trigger_repair(
    catalog: &Catalog,
    constraint: &Constraint,
    idle: &[&Trigger],
    draft: Draft,
) -> Draft {
    let state = |trigger: &&Trigger| {
        let (firing, table) = (trigger.firing.letter(), catalog.name(trigger.table));
        format!("pg_trigger.tgenabled = {firing} for {} on {table}", trigger.name)
    };
    // Their names hold oids, so the fix looks them up. It takes them one by one, since on 13 and 14 enabling a
    // parent's triggers does not reach its partitions.
    let enable = format!(
        include_str!("fixes/enable_triggers.sql"),
        table = literal(&catalog.name(constraint.table)),
        name = literal(&constraint.name.plain()),
    );
    let sides = [constraint.table, constraint.referenced].into_iter().dedup();
    let on_chunks = sides.filter(|table| catalog.is_hypertable(*table)).fold(Fix::none(), |fix, table| {
        let hypertable = literal(&catalog.name(table));
        fix.then_block(&format!(include_str!("fixes/enable_chunk_triggers.sql"), hypertable = hypertable))
    });
    draft
        .naming(&catalog.names(idle.iter().map(|trigger| trigger.table)))
        .evidence(idle.iter().map(state).min().unwrap_or_default())
        .fix(on_chunks.then_block(&enable))
}

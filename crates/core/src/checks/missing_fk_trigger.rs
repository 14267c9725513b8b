use std::collections::HashMap;

use itertools::Itertools;

use super::wording::{schemas_of, validate};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::Context;
use crate::catalog::{Catalog, Constraint};
use crate::host;
use crate::server::Oid;
use crate::sql::literal;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A table or partition lacks a trigger that its foreign key needs.",
    severity: "breach.",
    cause: "Bugs in older minor releases (seen on 16.1 and 17.0) lost them when a partition was \
        detached, or added to a table that references itself. Upgrading does not bring them back.",
    repair: "Remove the orphans, then drop the foreign key and add it again, which rechecks every row.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    if !catalog.has_foreign_key_triggers {
        return;
    }
    // For each declared key, table and side, whether there is a trigger for updates and one for the other
    // event.
    let mut present: HashMap<(Oid, Oid, bool), [bool; 2]> = HashMap::new();
    for trigger in catalog.triggers.iter() {
        if let Some(key) = catalog.declared_constraint(trigger.constraint) {
            let events = present.entry((key.oid, trigger.table, trigger.checks_a_reference())).or_default();
            events[usize::from(trigger.is_on_update())] = true;
        }
    }

    for key in catalog.constraints.iter().filter(|key| key.is_declared_foreign_key() && key.is_enforced) {
        host::check_for_interrupts();
        let lacking = |root: Oid, is_referencing: bool| {
            let leaves =
                catalog.partition_tree(root).into_iter().filter(|table| !catalog.is_partitioned(*table));
            // A referencing chunk has a foreign key of its own, which this loop comes to.
            let leaves = leaves.filter(|leaf| *leaf == root || !is_referencing || !catalog.is_chunk(*leaf));
            leaves
                .filter(|leaf| !catalog.is_opaque_chunk(*leaf))
                .filter(|leaf| present.get(&(key.oid, *leaf, is_referencing)) != Some(&[true; 2]))
                .collect_vec()
        };
        let (referencing, referenced) = (lacking(key.table, true), lacking(key.referenced, false));
        let tables =
            referencing.iter().copied().chain(referenced).filter(|oid| catalog.relations.contains_key(oid));
        let tables = tables.collect_vec();
        let names = catalog.names(tables.iter().copied());
        let Some(first) = names.first() else { continue };
        let draft = Draft::breach("Orphans can go in, because this foreign key lacks its triggers on")
            .naming(&names)
            .concerning(tables)
            .evidence(format!("pg_trigger has fewer than two rows for the constraint on {first}"))
            .fix(recreate(catalog, catalog.hypertable_constraint(key).unwrap_or(key)))
            .also_in(schemas_of(catalog, referencing));
        report.add(Subject::Constraint(key.oid), draft);
    }
}

fn recreate(catalog: &Catalog, key: &Constraint) -> Fix {
    // Before 18 a partitioned table cannot take a NOT VALID foreign key.
    let can_defer_the_check = catalog.major >= 18 || !catalog.is_partitioned(key.table);
    let block = format!(
        include_str!("fixes/recreate_foreign_key.sql"),
        table = literal(&catalog.name(key.table)),
        name = literal(&key.name.plain()),
        not_valid = if can_defer_the_check { " NOT VALID" } else { "" },
    );
    Fix::none().then_block(&block).then(validate(catalog, key.table, key))
}

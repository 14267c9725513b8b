use std::collections::BTreeSet;

use itertools::Itertools;

use super::wording::schemas_of;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::own_keys::{own_keys, uneven_families};
use crate::catalog::RelationKind;
use crate::host;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A partition lacks a unique key that most of its siblings, and at least two, have.",
    severity: "gap.",
    cause: "A key without the partition column cannot be declared on the parent, so a template or a script \
        adds it to each partition, and has missed one: often the default partition, or one that was attached. \
        The object is the root.",
    repair: "Add the key to those partitions. They may have duplicates by now, or lack it on purpose, so there \
        is no fix.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    for (root, mut leaves) in uneven_families(catalog) {
        // A foreign table can have no key.
        leaves.retain(|leaf| catalog.relation(*leaf).kind == RelationKind::Table);
        let keys = leaves
            .iter()
            .flat_map(|leaf| own_keys(catalog, *leaf).map(move |it| (cx.keys.of(it), (leaf, it.oid))));
        let (mut lacking, mut examples) = (BTreeSet::new(), Vec::new());
        for (key, indexes) in keys.into_group_map() {
            host::check_for_interrupts();
            let holders = indexes.iter().unique_by(|(leaf, _)| leaf).count();
            if holders >= 2 && holders * 2 > leaves.len() {
                // One that is invalid, or still being built, is another kind's.
                let has_it =
                    |leaf| catalog.indexes.on(leaf).any(|it| it.is_key() && cx.keys.of(it).enforces(&key));
                let without = leaves.iter().copied().filter(|leaf| !has_it(*leaf)).collect_vec();
                examples.extend(
                    indexes
                        .iter()
                        .filter(|_| !without.is_empty())
                        .map(|(_, index)| catalog.name(*index))
                        .min(),
                );
                lacking.extend(without);
            }
        }
        let Some(example) = examples.into_iter().min() else { continue };
        let draft = Draft::gap(format!(
            "Most partitions have a unique key of their own, such as {example}, but duplicates can go into"
        ))
        .naming(&catalog.names(lacking.iter().copied()))
        .choices("Add the key to those partitions, or waive this if they are meant to have none")
        .evidence(format!(
            "pg_index has {example} and its like on most partitions, attached to no parent's index"
        ))
        .concerning(lacking.iter().copied())
        .also_in(schemas_of(catalog, lacking));
        report.add(Subject::Relation(root), draft);
    }
}

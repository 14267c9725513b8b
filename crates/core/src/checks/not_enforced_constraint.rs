use itertools::Itertools;

use super::wording::{schemas_of, validate};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::{Context, constraints, inherited};
use crate::catalog::{Catalog, Constraint, ConstraintKind};
use crate::server::Oid;
use crate::sql::literal;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A CHECK or foreign key is NOT ENFORCED.",
    severity: "breach; gap where every partition enforces the CHECK, or another foreign key the same references.",
    cause: "It was declared or altered `NOT ENFORCED` (18 and later), often for a load.",
    repair: "Correct the rows that break it, then enforce it. On 18 a CHECK has to be dropped and added \
        again.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    for constraint in constraints::unvalidated(catalog).filter(|constraint| !constraint.is_enforced) {
        let holders = catalog.inheritance.with_descendants([constraint.table]);
        let copies = (holders.into_iter().filter(|table| !catalog.is_partitioned(*table)))
            .filter_map(|table| catalog.constraints.on(table).find(|copy| copy.name == constraint.name))
            .collect_vec();
        let all_enforce = !copies.is_empty() && copies.iter().all(|copy| copy.is_enforced);
        let draft = if constraint.kind == ConstraintKind::Check && all_enforce {
            Draft::gap("Every partition enforces this constraint, but the next one to be created will not")
        } else if constraint.kind == ConstraintKind::ForeignKey && is_repeated(catalog, constraint) {
            Draft::gap(
                "Only other foreign keys, on the table or on each of its partitions so far, keep orphans out",
            )
        } else {
            Draft::breach(
                "The constraint is declared but never checked, so it keeps out no row that breaks it",
            )
        };
        let draft = draft
            .evidence("pg_constraint.conenforced = false")
            .fix(enforce(catalog, constraint))
            .also_in(schemas_of(catalog, copies.iter().map(|copy| copy.table)));
        report.add(Subject::Constraint(constraint.oid), draft);
    }
}

fn is_repeated(catalog: &Catalog, key: &Constraint) -> bool {
    let tree = catalog.partition_tree(key.table);
    let has_twin = |table: Oid| {
        tree.contains(&table)
            && catalog
                .constraints
                .on(table)
                .any(|own| own.is_enforced && inherited::repeats(catalog, own, key))
    };
    let mut leaves = tree.iter().copied().filter(|table| !catalog.is_partitioned(*table)).peekable();
    leaves.peek().is_some()
        && leaves.all(|leaf| has_twin(leaf) || catalog.partitioned_ancestors(leaf).any(has_twin))
}

fn enforce(catalog: &Catalog, constraint: &Constraint) -> Fix {
    let (table, name) = (catalog.name(constraint.table), &constraint.name);
    if constraint.kind == ConstraintKind::ForeignKey || catalog.major >= 19 {
        return format!("ALTER TABLE {table} ALTER CONSTRAINT {name} ENFORCED;").into();
    }
    let block = format!(
        include_str!("fixes/recreate_check.sql"),
        table = literal(&table),
        name = literal(&name.plain()),
        operator_path = Fix::operator_path("pg_constraint", "original"),
    );
    Fix::none().then_block(&block).then(validate(catalog, constraint.table, constraint))
}

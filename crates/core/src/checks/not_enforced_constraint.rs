use itertools::Itertools;

use super::wording::{schemas_of, validate};
use super::{Documentation, Draft, Fix, Report, Subject};
use crate::analysis::{Context, constraints};
use crate::catalog::{Catalog, Constraint, ConstraintKind};
use crate::sql::literal;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A CHECK or foreign key is NOT ENFORCED.",
    severity: "breach; gap for a CHECK on a partitioned table whose every partition enforces it.",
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

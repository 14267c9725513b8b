use super::{Documentation, Draft, Report, Subject};
use crate::analysis::{Context, constraints};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A domain's constraint is NOT VALID.",
    severity: "gap.",
    cause: "It was added with `ALTER DOMAIN ... NOT VALID` and never validated.",
    repair: "Correct the values that break it, then validate it. That blocks writes to the tables that \
        use the domain. PostgreSQL cannot validate it while a column holds the domain inside an array, a \
        composite or a range.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let unvalidated = cx.catalog.constraints.on(0).filter(|constraint| !constraint.is_validated);
    for constraint in unvalidated.filter(|constraint| !constraints::is_void(cx.catalog, constraint)) {
        let Some(domain) = cx.catalog.domains.get(&constraint.domain) else { continue };
        let name = cx.catalog.qualified(domain.schema, &domain.name);
        let validate = format!("ALTER DOMAIN {name} VALIDATE CONSTRAINT {};", constraint.name);
        let draft = Draft::gap(format!(
            "Values of domain {name} older than this constraint were never checked, and can be copied into new rows"
        ))
        .evidence(format!("pg_constraint.convalidated = false on domain {name}"))
        .about(format!("domain {name}"))
        .fix_or(
            (!domain.is_stored_nested).then(|| validate.into()),
            "It cannot be validated while a column holds it inside an array, a range or a composite: \
             change that column's type first, or check the values yourself and waive it",
        );
        report.add(Subject::Constraint(constraint.oid), draft);
    }
}

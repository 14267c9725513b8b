use super::wording::index_state;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::builds::Activity;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A running statement is creating this index.",
    severity: "gap.",
    cause: "`CREATE INDEX CONCURRENTLY` or `REINDEX CONCURRENTLY` is under way. A dead unique index that \
        is being reindexed stays a breach beside its new copy until the copy takes over.",
    repair: "Wait.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for invalid in cx.invalid_indexes() {
        let Some(Activity::Building(builder)) = &invalid.activity else { continue };
        let mut evidence = index_state(invalid.index);
        evidence.extend(
            builder.iter().map(|id| format!(", and pg_locks has its builder as virtual transaction {id}")),
        );
        let draft =
            Draft::gap("The index is still being built, and nothing can rely on it until the build ends");
        report.add(Subject::Index(invalid.index.oid), draft.evidence(evidence));
    }
}

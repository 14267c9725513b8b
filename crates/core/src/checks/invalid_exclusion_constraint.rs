use super::wording::with_index_repair;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "An exclusion constraint is invalid, and no valid index enforces the same.",
    severity: "breach.",
    cause: "It was added with `ALTER TABLE ONLY` to a partitioned table (17 and later), and some \
        partition never got it.",
    repair: "Remove the conflicting rows, then add it to those partitions and attach it. 17 refuses to \
        attach one, so there the fix drops the constraint and adds it again.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for invalid in cx
        .invalid_indexes()
        .iter()
        .filter(|invalid| !invalid.index.is_unique && !invalid.unguarded.is_empty())
    {
        let draft = Draft::breach(
            "Conflicting rows can go in, because no valid index enforces this exclusion constraint on",
        )
        .naming(&cx.catalog.names(invalid.unguarded.iter().copied()));
        report.add(Subject::Index(invalid.index.oid), with_index_repair(cx.catalog, invalid, draft));
    }
}

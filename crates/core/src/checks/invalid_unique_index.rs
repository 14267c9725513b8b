use super::wording::with_index_repair;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A unique index or key is invalid, and no valid index enforces the same.",
    severity: "breach.",
    cause: "`CREATE UNIQUE INDEX CONCURRENTLY` failed or was cancelled and left its index behind, or a \
        key was declared `ON ONLY` a partitioned table and some partition never got it. `\\d` still \
        prints UNIQUE. `IF NOT EXISTS`, `VACUUM FULL` and `REINDEX TABLE CONCURRENTLY` all leave it \
        invalid.",
    repair: "Remove the duplicates, then reindex. On a partitioned table the fix builds and attaches \
        only what is missing, blocking writes to those partitions; where the server cannot validate the \
        index in place (13, and older minor releases) it rebuilds all of it, keeping names and replica identities. An index whose concurrent \
        drop was interrupted is dropped.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for invalid in
        cx.invalid_indexes().iter().filter(|invalid| invalid.index.is_unique && !invalid.unguarded.is_empty())
    {
        let draft = if invalid.is_partitioned {
            Draft::breach("Duplicates can go in, because no valid index enforces this key on")
                .naming(&cx.catalog.names(invalid.unguarded.iter().copied()))
        } else if !invalid.index.is_live {
            Draft::breach(
                "Duplicates can go in, because a concurrent drop of this unique index was left half done",
            )
        } else if invalid.index.is_ready {
            Draft::breach(
                "The build of this unique index never finished, so it may lack rows, and duplicates of \
                 those can go in",
            )
        } else {
            Draft::breach(
                "The build of this unique index never finished, so it enforces nothing and duplicates can go in",
            )
        };
        report.add(Subject::Index(invalid.index.oid), with_index_repair(cx.catalog, invalid, draft));
    }
}

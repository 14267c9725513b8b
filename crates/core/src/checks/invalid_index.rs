use super::wording::with_index_repair;
use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::analysis::builds::Activity;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "An index is invalid, though no guarantee rests on it alone.",
    severity: "gap.",
    cause: "A concurrent build, reindex or drop did not finish, and the index is not unique, or a valid \
        index enforces the same, or it is a `_ccnew` or `_ccold` leftover. A partitioned index waits for \
        its partitions' indexes.",
    repair: "Drop a leftover (on a TOAST table, as a superuser), or a key that has a valid twin. Rebuild any \
        other, since foreign keys and ON CONFLICT may need it, and attach the partitions' indexes to a \
        partitioned one.",
};

pub fn check(cx: &Context, report: &mut Report) {
    for invalid in cx.invalid_indexes().iter().filter(|invalid| invalid.unguarded.is_empty()) {
        let detail = match invalid.activity {
            Some(Activity::Building(_)) => continue,
            Some(_) => "The index is being dropped, and nothing can rely on it any more",
            None if invalid.is_leftover => "A concurrent reindex left this copy behind, which no query uses",
            None if !invalid.index.is_live => {
                "A concurrent drop of this index was left half done, and no query uses it"
            }
            None if invalid.index.is_key() => {
                "Other indexes enforce the same, but this one is invalid, so ON CONFLICT and new foreign \
                 keys cannot use it"
            }
            None if invalid.is_partitioned => {
                "Some partition has no valid index attached to this one, so its queries may go unindexed"
            }
            None => "The build of this index never finished, so no query uses it",
        };
        report.add(
            Subject::Index(invalid.index.oid),
            with_index_repair(cx.catalog, invalid, Draft::gap(detail)),
        );
    }
}

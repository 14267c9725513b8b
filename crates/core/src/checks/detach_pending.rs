use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A concurrent detach of a partition has not finished.",
    severity: "gap.",
    cause: "`DETACH PARTITION ... CONCURRENTLY` (14 and later) was interrupted, or is still waiting.",
    repair: "Finish it with `DETACH PARTITION ... FINALIZE`. It cannot be taken back, but the table can \
        be attached again.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    for link in catalog.inheritance.detaching() {
        let (parent, partition) = (catalog.name(link.parent), catalog.name(link.child));
        let draft = Draft::gap(
            "The parent neither shows nor accepts the rows of this half-detached partition, \
             and new indexes and triggers skip it",
        )
        .evidence("pg_inherits.inhdetachpending = true")
        .fix(format!("ALTER TABLE {parent} DETACH PARTITION {partition} FINALIZE;"))
        .table(link.parent)
        .also_in([catalog.relation(link.child).schema]);
        report.add(Subject::Relation(link.child), draft);
    }
}

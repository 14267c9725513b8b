use super::{Documentation, Draft, Report, Subject};
use crate::analysis::Context;
use crate::catalog::{Persistence, RelationKind};

pub const DOCUMENTATION: Documentation = Documentation {
    summary: "A logged table has an unlogged partition.",
    severity: "gap.",
    cause: "The partition was made `UNLOGGED` for a fast load. A crash empties it, a standby never has \
        its rows, and foreign keys to the parent are then left with orphans.",
    repair: "`SET LOGGED`, which rewrites the partition under an exclusive lock.",
};

pub fn check(cx: &Context, report: &mut Report) {
    let catalog = cx.catalog;
    let unlogged = catalog.relations.values().filter(|table| table.persistence == Persistence::Unlogged);
    for partition in unlogged.filter(|table| table.kind == RelationKind::Table) {
        let mut ancestors = catalog.partitioned_ancestors(partition.oid);
        if let Some(logged) =
            ancestors.find(|table| catalog.relation(*table).persistence == Persistence::Logged)
        {
            let draft = Draft::gap(
                "A crash or a failover loses the rows of this partition, although its parent is logged",
            )
            .evidence("pg_class.relpersistence = u")
            .fix(format!("ALTER TABLE {} SET LOGGED;", catalog.name(partition.oid)))
            .table(logged)
            .also_in([partition.schema]);
            report.add(Subject::Relation(partition.oid), draft);
        }
    }
}

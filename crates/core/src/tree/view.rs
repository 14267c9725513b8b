//! What a view's stored query does.

use std::collections::BTreeSet;

use super::{Tree, parse};
use crate::server::Oid;

pub struct ViewQuery {
    /// The relations that it reads, and does not merely name in a `regclass` constant.
    pub reads: BTreeSet<Oid>,
    /// Those that it somewhere reads without ONLY.
    pub reads_with_children: BTreeSet<Oid>,
    pub updatable: Option<Updatable>,
}

/// How the server rewrites a write to an automatically updatable view.
pub struct Updatable {
    pub base: Oid,
    /// Without a plain column of the base relation, only DELETE passes.
    pub has_plain_column: bool,
    /// The positions of the view's columns that its own WHERE clause tests.
    pub tested_columns: Vec<i16>,
}

/// Any of these keeps a view from being updatable, as in the server's `view_query_is_auto_updatable`.
const NOT_UPDATABLE: &[&str] = &[
    "distinctClause",
    "groupClause",
    "groupingSets",
    "havingQual",
    "setOperations",
    "cteList",
    "limitOffset",
    "limitCount",
    "hasAggs",
    "hasWindowFuncs",
    "hasTargetSRFs",
];

impl ViewQuery {
    /// From `pg_rewrite.ev_action`. None if that cannot be read.
    pub fn read(action: &str) -> Option<ViewQuery> {
        let tree = parse(action).ok()?;
        let query = tree.items().first().filter(|query| query.is("QUERY"))?;
        let relations: Vec<(Oid, &Tree)> = query.relations().collect();
        let with_children = relations.iter().filter(|(_, entry)| entry.field("inh").is_set());
        Some(ViewQuery {
            reads: relations.iter().map(|(oid, _)| *oid).collect(),
            reads_with_children: with_children.map(|(oid, _)| *oid).collect(),
            updatable: updatable(query),
        })
    }
}

fn updatable(query: &Tree) -> Option<Updatable> {
    let [from] = query.field("jointree").field("fromlist").items() else { return None };
    if !from.is("RANGETBLREF") || NOT_UPDATABLE.iter().any(|clause| query.field(clause).is_set()) {
        return None;
    }
    let position: usize = from.field("rtindex").number()?;
    let entry = query.field("rtable").items().get(position.checked_sub(1)?)?;
    if !matches!(entry.field("relkind").token(), Some("r" | "p" | "f" | "v"))
        || entry.field("tablesample").is_set()
    {
        return None;
    }
    let is_plain_column = |target: &Tree| {
        let value = target.field("expr");
        !target.field("resjunk").is_set() && value.is("VAR") && value.field("varattno").number() > Some(0)
    };
    let tested: BTreeSet<i16> = query.field("jointree").field("quals").row_columns(0).collect();
    let is_tested = |target: &Tree| {
        target.field("expr").row_column(0).is_some_and(|it| tested.contains(&it) || tested.contains(&0))
    };
    let columns = query.field("targetList").items().iter().zip(1..);
    Some(Updatable {
        tested_columns: columns
            .filter(|(target, _)| is_tested(target))
            .map(|(_, position)| position)
            .collect(),
        base: entry.field("relid").number()?,
        has_plain_column: query.field("targetList").items().iter().any(is_plain_column),
    })
}

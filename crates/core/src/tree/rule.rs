//! What the stored actions of a rule for INSERT, UPDATE or DELETE do, or the stored body of a function.

use std::collections::BTreeSet;

use super::outline::EQUALS;
use super::{Tree, parse};
use crate::server::{FIRST_USER_OID, Oid};

#[derive(Clone, Copy)]
pub enum Write {
    Insert,
    Update,
    Delete,
}

pub struct RuleActions {
    pub writes: Vec<(Write, Oid)>,
    /// The relations that they use otherwise than as a target.
    pub reads: BTreeSet<Oid>,
    pub does_nothing: bool,
    /// For each action, the columns in which its rows must equal OLD.
    pub matched_columns: Vec<BTreeSet<i16>>,
}

impl RuleActions {
    /// From `pg_rewrite.ev_action`. None if that cannot be read.
    pub fn read(actions: &str) -> Option<RuleActions> {
        RuleActions::of(&parse(actions).ok()?)
    }

    pub fn of(tree: &Tree) -> Option<RuleActions> {
        let (mut writes, mut reads) = (Vec::new(), BTreeSet::new());
        for query in tree.walk().filter(|node| node.is("QUERY")) {
            let target: usize = query.field("resultRelation").number()?;
            for (entry, position) in query.field("rtable").items().iter().zip(1..) {
                // ON CONFLICT lists its target once more, as a composite type.
                let is_relation = entry.field("relkind").token() != Some("c");
                match entry.relation().filter(|_| is_relation) {
                    Some(relation) if position == target => writes.push((write(query)?, relation)),
                    Some(relation) => reads.extend([relation]),
                    None => {}
                }
            }
        }
        // DO NOTHING is stored as one query that names nothing but OLD and NEW, and selects nothing.
        let is_nothing =
            |query: &Tree| !query.field("targetList").is_set() && !query.field("utilityStmt").is_set();
        let matched = |query: &Tree| {
            query.field("jointree").field("quals").terms().into_iter().filter_map(matches_old).collect()
        };
        Some(RuleActions {
            matched_columns: tree.items().iter().map(matched).collect(),
            does_nothing: writes.is_empty() && tree.items().iter().all(is_nothing),
            writes,
            reads,
        })
    }
}

/// As `id = OLD.id`, where OLD is the first entry of the range table.
fn matches_old(term: &Tree) -> Option<i16> {
    let columns = term.walk().filter(|node| node.is("VAR"));
    let columns: Vec<_> =
        columns.map(|it| [it.field("varno").token(), it.field("varattno").token()]).collect();
    let is_equality =
        term.field("opno").number().is_some_and(|it| EQUALS.contains(&it) || it >= FIRST_USER_OID);
    let [a, b] = columns[..] else { return None };
    a[1].filter(|_| is_equality && a[1] == b[1] && [a[0], b[0]].contains(&Some("1")))?.parse().ok()
}

fn write(query: &Tree) -> Option<Write> {
    match query.field("commandType").token()? {
        // The second is MERGE.
        "2" | "5" => Some(Write::Update),
        "3" => Some(Write::Insert),
        "4" => Some(Write::Delete),
        _ => None,
    }
}

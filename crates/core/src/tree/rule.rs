//! What the stored actions of a rule for INSERT, UPDATE or DELETE do, or the stored body of a function.

use std::collections::BTreeSet;

use super::{Tree, parse};
use crate::server::Oid;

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
        Some(RuleActions {
            does_nothing: writes.is_empty() && tree.items().iter().all(is_nothing),
            writes,
            reads,
        })
    }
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

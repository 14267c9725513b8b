//! How much of the catalog a transaction can have changed the verdict on.

use foldhash::HashSet;
use itertools::chain;
use serde::Deserialize;

use crate::error::Result;
use crate::load::Region;
use crate::server::{Oid, Query, Server, select_now};

/// The same for both sides.
pub struct Reach {
    /// What has to be loaded.
    pub region: Vec<Oid>,
    /// The relations whose findings count.
    pub family: HashSet<Oid>,
}

/// None for all of it.
pub fn of(before: &mut dyn Server, after: &mut dyn Server, relations: &[Oid]) -> Result<Option<Reach>> {
    let mut family: HashSet<Oid> = relations.iter().copied().collect();
    loop {
        let start = Vec::from_iter(family.iter().copied());
        let (Some(old), Some(new)) = (Region::around(before, &start)?, Region::around(after, &start)?) else {
            return Ok(None);
        };
        // Whether bound roles use an owner's tables decides the verdict on its others.
        if old.owners.iter().any(|owner| !new.owners.contains(owner)) {
            return Ok(None);
        }
        family.extend(chain(&old.family, &new.family));
        let is_closed = |region: &Region| region.family.len() == family.len();
        if is_closed(&old) && is_closed(&new) {
            return Ok(Some(Reach { region: [old.relations, new.relations].concat(), family }));
        }
    }
}

/// No dependency leads to all that rests on a function's body, or on the use of a schema.
pub fn altered_functions_and_schemas(before: &mut dyn Server, after: &mut dyn Server) -> Result<Vec<Oid>> {
    #[derive(Deserialize, PartialEq, Eq, Hash)]
    struct Row {
        oid: Oid,
        version: String,
    }

    let query = || Query::new(include_str!("altered.sql"));
    let old: Vec<Row> = select_now(before, query().filter("replaced"))?;
    let new: Vec<Row> = select_now(after, query().by("oid", old.iter().map(|row| row.oid)))?;
    let old: HashSet<Row> = old.into_iter().collect();
    Ok(new.iter().filter(|row| !old.contains(row)).map(|row| row.oid).collect())
}

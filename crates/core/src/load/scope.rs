//! The schema that a caller asked about, and the relations that its findings can rest on.

use serde::Deserialize;

use crate::error::{Error, Result};
use crate::server::{Batch, Oid, Query, Server};

/// Beyond this, one pass over each catalog is cheaper than a lookup for each relation.
const LARGEST_REGION: usize = 1000;

#[derive(Default)]
pub struct Scope {
    /// None for every schema.
    pub schema: Option<Oid>,
    /// None for the whole catalog.
    region: Option<Vec<Oid>>,
}

#[derive(Default, Deserialize)]
struct Lookup {
    oid: Option<Oid>,
    similar: Option<String>,
}

#[derive(Default, Deserialize)]
struct Region {
    relations: Vec<Oid>,
    is_incomplete: bool,
}

impl Scope {
    /// Looks a schema up by its stored name. `None` stands for every schema.
    pub fn resolve(server: &mut dyn Server, schema: Option<&str>) -> Result<Scope> {
        let Some(name) = schema else { return Ok(Scope::default()) };
        let region = Query::new(include_str!("region.sql")).text(name).text(&*LARGEST_REGION.to_string());
        let (mut batch, mut found) = (Batch::<(Lookup, Region)>::default(), Default::default());
        batch.add(Query::new(include_str!("scope.sql")).text(name), |found, lookup| found.0 = lookup);
        batch.add(region, |found, region| found.1 = region);
        batch.run(server, &mut found)?;

        let (Lookup { oid, similar }, region) = found;
        let schema = Some(oid.ok_or_else(|| Error::UnknownSchema { name: name.into(), similar })?);
        let is_enough = !region.is_incomplete && region.relations.len() < LARGEST_REGION;
        Ok(Scope { schema, region: is_enough.then_some(region.relations) })
    }

    pub(super) fn region(&self) -> Option<&[Oid]> {
        self.region.as_deref()
    }

    /// Limits a query to the region, by the filter that takes a list of tables.
    pub(super) fn narrow(&self, query: Query, filter: &'static str) -> Query {
        match &self.region {
            // A domain's constraints are on table 0.
            Some(region) => query.by(filter, region.iter().copied().chain([0])),
            None => query,
        }
    }
}

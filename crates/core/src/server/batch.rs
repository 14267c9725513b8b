//! Queries that go to the server together.

use serde::de::DeserializeOwned;

use super::{Query, Rows, Server};
use crate::error::Result;
use crate::host;

type Store<'a, State> = Box<dyn FnMut(&mut State, &Rows) -> Result<()> + 'a>;

/// One round trip. Each query comes with the way in which its rows go into a `State`.
pub struct Batch<'a, State> {
    queries: Vec<(Query, Store<'a, State>)>,
}

impl<State> Default for Batch<'_, State> {
    fn default() -> Self {
        Batch { queries: Vec::new() }
    }
}

impl<'a, State> Batch<'a, State> {
    /// A query for an empty list of oids is not sent.
    pub fn add<Row: DeserializeOwned>(&mut self, query: Query, mut store: impl FnMut(&mut State, Row) + 'a) {
        if !query.matches_nothing() {
            let store_all = move |state: &mut State, rows: &Rows| {
                rows.read().try_for_each(|row| row.map(|row| store(state, row)))
            };
            self.queries.push((query, Box::new(store_all)));
        }
    }

    /// The same queries, for a state that has this one as a part.
    pub fn within<Whole: 'a>(self, part: fn(&mut Whole) -> &mut State) -> Batch<'a, Whole>
    where
        State: 'a,
    {
        let widen = |(query, mut store): (Query, Store<'a, State>)| -> (Query, Store<'a, Whole>) {
            (query, Box::new(move |whole, rows| store(part(whole), rows)))
        };
        Batch { queries: self.queries.into_iter().map(widen).collect() }
    }

    pub fn run(self, server: &mut dyn Server, state: &mut State) -> Result<()> {
        if self.queries.is_empty() {
            return Ok(());
        }
        let major = server.major();
        let (statements, stores): (Vec<_>, Vec<_>) =
            self.queries.into_iter().map(|(query, store)| (query.for_major(major), store)).unzip();
        for (rows, mut store) in server.fetch(&statements)?.into_iter().zip(stores) {
            host::check_for_interrupts();
            store(state, &rows)?;
        }
        Ok(())
    }
}

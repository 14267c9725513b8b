//! The SECURITY DEFINER functions through which a bound role gets more of a table than its policies give.

use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashSet;

use super::RowSecurity;
use super::policies::Applied;
use super::views::Use;
use crate::analysis::memo::Memo;
use crate::analysis::shared_sets::Set;
use crate::catalog::{Function, Privilege};
use crate::host;
use crate::server::Oid;
use crate::tree::Asks;

/// How many tables are named for a function that is too large to read, and so may use any.
const MAX_TABLES_IF_UNREAD: usize = 10;

/// What a caller gains. Functions of one owner that name the same relations, for the same callers, share it.
pub struct FunctionLeak {
    pub tables: BTreeSet<Oid>,
    pub callers: Set,
}

impl<'a> RowSecurity<'a> {
    pub fn function_leaks(&self) -> impl Iterator<Item = (&'a Function, Rc<FunctionLeak>)> {
        let (helpers, known) = (self.functions.helpers(), Memo::default());
        let functions =
            self.catalog.definers().filter(move |it| !it.is_trigger && !helpers.contains(&it.oid));
        functions.filter_map(move |function| {
            host::check_for_interrupts();
            let callers = self.callers(function);
            (!callers.is_empty() && self.functions.asks(function.oid) != Asks::Session).then_some(())?;
            let uses = self.functions.uses(function.oid);
            let relations = (!uses.is_unread).then(|| uses.relations.clone());
            let question = (function.owner, function.returns_boolean, relations, callers);
            Some((function, known.get(question, || self.function_leak(function, callers).map(Rc::new))?))
        })
    }

    fn function_leak(&self, function: &Function, callers: Set) -> Option<FunctionLeak> {
        let (mut tables, mut gaining) = (BTreeSet::new(), Vec::new());
        // Answering yes or no, as to whether a name is taken, is what such a function is written for.
        let shows_or_changes_rows =
            |usage: &(Oid, Oid, Privilege)| !function.returns_boolean || usage.2 != Privilege::Select;
        for (way, reader, command) in self.tables_used_by(function).into_iter().filter(shows_or_changes_rows)
        {
            if tables.len() >= MAX_TABLES_IF_UNREAD && self.functions.uses(function.oid).is_unread {
                break;
            }
            let way = self.catalog.relation(way);
            // A partition with no row security of its own is judged by its parents' policies.
            let stating = match way.has_row_security {
                true => [self.policies.stated_by(way).oid].into(),
                false => self.catalog.inheritance.with_ancestors([way.oid]),
            };
            for table in stating.into_iter().filter(|it| self.catalog.is_protected(*it)) {
                let applied = Applied { table: way, reader: Some(reader) };
                let roles = self.policies.gaining(callers, self.catalog.relation(table), applied, command);
                if !roles.is_empty() {
                    tables.insert(table);
                    gaining.push(roles);
                }
            }
        }
        (!tables.is_empty()).then(|| FunctionLeak { tables, callers: self.sets.union(gaining) })
    }

    /// The bound roles that can get a function run, by naming it or a view that calls it.
    fn callers(&self, function: &Function) -> Set {
        let sets = &self.sets;
        let views = self.functions.views_calling(function.oid);
        let through_views = views.map(|view| self.ways.users_of_view(view)[Use::Select as usize]);
        let in_sight = sets.union(through_views.chain([self.grantees.in_schema(function.schema)]));
        sets.intersection(
            sets.intersection(in_sight, self.grantees.of_function(function)),
            self.grantees.bound,
        )
    }

    /// Those that its body names, or that the plain views which it names come to, each with the role that
    /// uses it.
    fn tables_used_by(&self, function: &Function) -> Vec<(Oid, Oid, Privilege)> {
        let uses = self.functions.uses(function.oid);
        let mut pending: Vec<_> =
            uses.relations.iter().map(|(oid, command)| (*oid, function.owner, *command)).collect();
        let (mut seen, mut tables) = (HashSet::default(), Vec::new());
        while let Some(usage @ (oid, reader, command)) = pending.pop() {
            if !seen.insert(usage) || !self.grantees.allows(reader, oid, command) {
                continue;
            }
            match self.views.get(oid).filter(|view| view.relation.kind.is_view()) {
                None => tables.push(usage),
                Some(view) if command == Privilege::Select && !view.is_materialized() => {
                    let steps = view.steps(Use::Select).into_iter();
                    pending.extend(
                        steps.map(|step| (step.source, step.reader.unwrap_or(function.owner), command)),
                    );
                }
                Some(_) => {}
            }
        }
        tables
    }
}

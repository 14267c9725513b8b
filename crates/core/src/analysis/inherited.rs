//! The promises of an inheritance parent, which `INHERITS` does not pass on to its children.

use std::collections::HashSet;

use itertools::Itertools;

use super::keys::Keys;
use crate::catalog::{Catalog, Constraint};
use crate::host;
use crate::server::Oid;
use crate::sql::Ident;
use crate::tree::{self, Tree};

/// Of a parent's keys and foreign keys together, of its invalid keys, and of its triggers. Each is looked for on each
/// child, which is linear work only while they are few.
pub const MAX_PROMISES: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Promise {
    Key(Oid),
    ForeignKey(Oid),
    NotNull(Oid, i16),
}

pub struct Inherited {
    pub promise: Promise,
    pub parent: Oid,
    /// The children, at any distance, that do not keep it. None if the parent has over `MAX_PROMISES`, or a child that
    /// is cut off.
    pub lacking: Option<Vec<Oid>>,
}

/// How one child stands to a promise.
enum Child {
    Lacks,
    Repeats(Promise),
    IsStricter,
}

pub fn promises(keys: &Keys) -> Vec<Inherited> {
    let catalog = keys.catalog;
    let (mut found, mut copies) = (Vec::new(), HashSet::new());
    for parent in catalog.inheritance_parents().map(|parent| parent.oid) {
        let mut children = catalog.inheritance.with_descendants([parent]);
        children.retain(|child| *child != parent && !catalog.relation(*child).is_temporary());
        children.retain(|child| !catalog.is_opaque_chunk(*child));
        let has_unseen_children = catalog.inheritance.above_cut_off.contains(&parent);
        if children.is_empty() && !has_unseen_children {
            continue;
        }
        let indexes = catalog.indexes.on(parent).filter(|index| index.is_key() && index.is_valid);
        let foreign_keys =
            catalog.constraints.on(parent).filter(|key| key.is_declared_foreign_key() && key.is_enforced);
        let has_too_many = indexes.clone().count() + foreign_keys.clone().count() > MAX_PROMISES;
        let mut judge = |promise: Promise, how: &dyn Fn(Oid) -> Child| {
            host::check_for_interrupts();
            if has_unseen_children || has_too_many && !matches!(promise, Promise::NotNull(..)) {
                return found.push(Inherited { promise, parent, lacking: None });
            }
            let mut lacking = Vec::new();
            for &child in &children {
                match how(child) {
                    Child::Lacks => lacking.push(child),
                    Child::Repeats(copy) => copies.extend([copy]),
                    Child::IsStricter => {}
                }
            }
            found.push(Inherited { promise, parent, lacking: Some(lacking) });
        };

        for index in indexes {
            let key = keys.of(index);
            judge(Promise::Key(index.oid), &|child| match keys.cover(&key, child) {
                Some(cover) if cover.is_same => Child::Repeats(Promise::Key(cover.index)),
                Some(_) => Child::IsStricter,
                // As for a partition, that is `disabled_constraint_trigger`.
                None if catalog.is_chunk(child) && keys.is_unrechecked(&key, child) => Child::IsStricter,
                None => Child::Lacks,
            });
        }
        for key in foreign_keys {
            judge(Promise::ForeignKey(key.oid), &|child| {
                let copy = catalog.constraints.on(child).find(|own| repeats(catalog, own, key));
                copy.map_or(Child::Lacks, |copy| Child::Repeats(Promise::ForeignKey(copy.oid)))
            });
        }
        // From 18 a child cannot drop an inherited NOT NULL.
        for column in catalog.columns(parent).iter().filter(|column| column.is_not_null && catalog.major < 18)
        {
            judge(Promise::NotNull(parent, column.number), &|child| {
                let copy =
                    catalog.columns(child).iter().find(|own| own.name == column.name && own.is_not_null);
                match copy {
                    Some(copy) => Child::Repeats(Promise::NotNull(child, copy.number)),
                    None if checks_not_null(catalog, child, &column.name) => Child::IsStricter,
                    None => Child::Lacks,
                }
            });
        }
    }
    // A child's copy is the same promise, and is judged with the parent's.
    found.retain(|inherited| !copies.contains(&inherited.promise));
    found
}

/// As `CHECK (a IS NOT NULL)` does.
fn checks_not_null(catalog: &Catalog, table: Oid, name: &Ident) -> bool {
    let is_the_column = |term: &Tree| {
        let number = term.tested_not_null().and_then(|value| value.field("varattno").number());
        number.and_then(|number| catalog.column(table, number)).is_some_and(|column| column.name == *name)
    };
    let checks =
        catalog.constraints.on(table).filter_map(|check| tree::parse(check.condition.as_deref()?).ok());
    checks.into_iter().any(|check| check.terms().into_iter().any(is_the_column))
}

/// It may also reference a child of the parent's target, as where tables are partitioned by inheritance.
pub fn repeats(catalog: &Catalog, own: &Constraint, parents: &Constraint) -> bool {
    let name = |table: Oid, number: &i16| catalog.column(table, *number).map(|column| &column.name);
    // The referenced columns' names are needed, and loaded, only where the targets differ.
    let target = |key: &Constraint, number: &i16| match own.referenced == parents.referenced {
        true => (*number, None),
        false => (0, name(key.referenced, number)),
    };
    let pairs = |key: &Constraint| -> Vec<_> {
        let pairs = key.columns.iter().zip(&key.referenced_columns);
        pairs.map(|(from, to)| (name(key.table, from), target(key, to))).sorted().collect()
    };
    own.is_declared_foreign_key()
        && !(catalog.is_partitioned(parents.referenced) && own.referenced != parents.referenced)
        && catalog.inheritance.with_ancestors([own.referenced]).contains(&parents.referenced)
        && (own.is_match_full || !parents.is_match_full || parents.columns.len() == 1)
        && pairs(own) == pairs(parents)
}

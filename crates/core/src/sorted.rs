//! Looks things up in a sorted list.

use std::cmp::Ordering;

/// The part for which `compare` gives Equal.
pub fn equal_range<Item>(items: &[Item], compare: impl Fn(&Item) -> Ordering) -> &[Item] {
    let rest = &items[items.partition_point(|item| compare(item).is_lt())..];
    &rest[..rest.partition_point(|item| compare(item).is_eq())]
}

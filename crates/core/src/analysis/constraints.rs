//! Constraints on tables that are NOT VALID or NOT ENFORCED.

use crate::catalog::{Catalog, Constraint, ConstraintKind};

/// Those that are not merely the copy of a parent's constraint in the same state.
pub fn unvalidated(catalog: &Catalog) -> impl Iterator<Item = &Constraint> {
    let suspects =
        catalog.constraints.iter().filter(|constraint| !constraint.is_validated && constraint.table != 0);
    suspects.filter(|constraint| constraint.parent == 0 && !is_copy(catalog, constraint))
}

fn is_copy(catalog: &Catalog, copy: &Constraint) -> bool {
    let column = |of: &Constraint| Some(&catalog.column(of.table, *of.columns.first()?)?.name);
    let is_original = |original: &Constraint| {
        (original.kind, original.is_enforced) == (copy.kind, copy.is_enforced)
            && !original.is_validated
            && !original.is_no_inherit
            && match copy.kind {
                ConstraintKind::NotNull => column(original) == column(copy),
                ConstraintKind::Check => original.name == copy.name,
                _ => false,
            }
    };
    catalog
        .inheritance
        .parents(copy.table)
        .iter()
        .any(|parent| catalog.constraints.on(*parent).any(is_original))
}

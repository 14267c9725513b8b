//! What several checks need to know, worked out once from the catalog and only when asked for.

pub mod builds;
pub mod constraints;
pub mod division;
pub mod families;
pub mod inherited;
pub mod invalid_indexes;
pub mod keys;
pub mod logins;
mod memo;
pub mod own_keys;
pub mod roles;
pub mod row_security;
pub mod shared_sets;
pub mod triggers;

use std::cell::OnceCell;

use crate::catalog::Catalog;
use builds::Activities;
use invalid_indexes::InvalidIndex;
use keys::Keys;
use logins::Logins;
use roles::Roles;
use row_security::RowSecurity;

/// All that a check sees.
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub roles: &'a Roles,
    pub logins: Logins,
    pub keys: Keys<'a>,
    activities: Activities,
    invalid_indexes: OnceCell<Vec<InvalidIndex<'a>>>,
    row_security: OnceCell<RowSecurity<'a>>,
}

impl<'a> Context<'a> {
    pub fn new(catalog: &'a Catalog, roles: &'a Roles, activities: Activities) -> Context<'a> {
        Context {
            catalog,
            logins: Logins::new(catalog, roles),
            roles,
            keys: Keys::new(catalog),
            activities,
            invalid_indexes: OnceCell::new(),
            row_security: OnceCell::new(),
        }
    }

    pub fn invalid_indexes(&self) -> &[InvalidIndex<'a>] {
        self.invalid_indexes.get_or_init(|| invalid_indexes::find(&self.keys, &self.activities))
    }

    pub fn row_security(&self) -> &RowSecurity<'a> {
        self.row_security.get_or_init(|| RowSecurity::new(self.catalog, self.roles, &self.logins))
    }
}

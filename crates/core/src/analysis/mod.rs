//! What several checks need to know, worked out once from the catalog and only when asked for.

pub mod builds;
pub mod constraints;
pub mod families;
pub mod inherited;
pub mod invalid_indexes;
pub mod keys;
pub mod leaks;
pub mod logins;
pub mod roles;
mod shared_sets;
pub mod triggers;
mod views;
mod ways;

use std::cell::OnceCell;

use crate::catalog::Catalog;
use crate::server::Interrupts;
use builds::Activities;
use invalid_indexes::InvalidIndex;
use keys::Keys;
use leaks::Leaks;
use logins::Logins;
use roles::Roles;

/// All that a check sees.
pub struct Context<'a> {
    pub catalog: &'a Catalog,
    pub interrupts: Interrupts,
    pub roles: Roles,
    pub logins: Logins,
    pub keys: Keys<'a>,
    activities: Activities,
    invalid_indexes: OnceCell<Vec<InvalidIndex<'a>>>,
    leaks: OnceCell<Leaks>,
}

impl<'a> Context<'a> {
    pub fn new(catalog: &'a Catalog, activities: Activities, interrupts: Interrupts) -> Context<'a> {
        let roles = Roles::new(&catalog.roles);
        Context {
            catalog,
            interrupts,
            logins: Logins::new(catalog, &roles),
            roles,
            keys: Keys::new(catalog),
            activities,
            invalid_indexes: OnceCell::new(),
            leaks: OnceCell::new(),
        }
    }

    pub fn invalid_indexes(&self) -> &[InvalidIndex<'a>] {
        self.invalid_indexes
            .get_or_init(|| invalid_indexes::find(&self.keys, &self.activities, self.interrupts))
    }

    pub fn leaks(&self) -> &Leaks {
        self.leaks.get_or_init(|| Leaks::find(self.catalog, &self.roles, &self.logins.bound, self.interrupts))
    }
}

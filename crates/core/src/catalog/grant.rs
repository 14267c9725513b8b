//! Access control lists, of any sort of object.

use foldhash::HashMap;
use serde::Deserialize;

use crate::object_type::ObjectType;
use crate::server::{Oid, Query};
use crate::sql::Ident;

/// As a grantee, and among a policy's roles.
pub const PUBLIC: Oid = 0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Privilege {
    Select,
    Insert,
    Update,
    Delete,
    Truncate,
    References,
    Trigger,
    Maintain,
    Usage,
    Create,
    Connect,
    #[serde(alias = "TEMP")]
    Temporary,
    Execute,
}

impl Privilege {
    /// The commands that policies apply to.
    pub const COMMANDS: [Privilege; 4] =
        [Privilege::Select, Privilege::Insert, Privilege::Update, Privilege::Delete];
    pub const WRITES: [Privilege; 3] = [Privilege::Insert, Privilege::Update, Privilege::Delete];
}

#[derive(Clone, PartialEq)]
pub struct Grant {
    pub grantee: Oid,
    /// 0 for what a predefined role has with no entry in any list.
    pub grantor: Oid,
    privileges: u16,
    /// None for the whole object.
    pub column: Option<Ident>,
}

impl Grant {
    pub fn new(grantee: Oid, grantor: Oid, privileges: &[Privilege]) -> Grant {
        let privileges = privileges.iter().fold(0, |bits, privilege| bits | 1 << *privilege as u16);
        Grant { grantee, grantor, privileges, column: None }
    }

    pub fn gives(&self, privilege: Privilege) -> bool {
        self.privileges & 1 << privilege as u16 != 0
    }
}

/// One entry, with all the objects that have it: ten thousand tables seldom have many different ones.
#[derive(Deserialize)]
pub struct AclItem {
    grantee: Oid,
    grantor: Oid,
    privileges: Vec<Privilege>,
    column: Option<Ident>,
    objects: Vec<Oid>,
}

impl AclItem {
    pub fn query(object_type: ObjectType, objects: impl IntoIterator<Item = Oid>) -> Query {
        Query::new(include_str!("grant.sql")).by(object_type.name(), objects)
    }
}

/// The grants on objects of one sort. An object with no list has the owner's and the default ones.
#[derive(Default)]
pub struct Grants(HashMap<Oid, Vec<Grant>>);

impl Grants {
    pub fn insert(&mut self, item: AclItem) {
        let grant = Grant { column: item.column, ..Grant::new(item.grantee, item.grantor, &item.privileges) };
        item.objects.into_iter().for_each(|object| self.0.entry(object).or_default().push(grant.clone()));
    }

    pub fn on(&self, object: Oid) -> &[Grant] {
        self.0.get(&object).map_or(&[], Vec::as_slice)
    }
}

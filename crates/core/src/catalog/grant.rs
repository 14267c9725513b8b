//! Access control lists, of any sort of object.

use foldhash::HashMap;
use itertools::Itertools;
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
pub struct Grants {
    /// Objects that have the same entries share one list.
    lists: Vec<Vec<Grant>>,
    places: HashMap<Oid, usize>,
    /// How many objects have each list.
    counts: Vec<usize>,
}

impl Grants {
    pub fn insert(&mut self, item: AclItem) {
        let grant = Grant { column: item.column, ..Grant::new(item.grantee, item.grantor, &item.privileges) };
        for (place, objects) in item.objects.into_iter().into_group_map_by(|object| self.list_of(*object)) {
            match place {
                Some(place) if self.counts[place] == objects.len() => self.lists[place].push(grant.clone()),
                _ => {
                    let shared = place.map_or(&[][..], |place| &self.lists[place]);
                    self.lists.push([shared, std::slice::from_ref(&grant)].concat());
                    self.counts.push(objects.len());
                    place.into_iter().for_each(|place| self.counts[place] -= objects.len());
                    self.places.extend(objects.into_iter().map(|object| (object, self.lists.len() - 1)));
                }
            }
        }
    }

    /// The same for objects with the same grants.
    pub fn list_of(&self, object: Oid) -> Option<usize> {
        self.places.get(&object).copied()
    }

    pub fn on(&self, object: Oid) -> &[Grant] {
        self.list_of(object).map_or(&[], |place| &self.lists[place])
    }
}

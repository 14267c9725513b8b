//! The sorts of object that a grant rule can select.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ObjectType {
    Database,
    Schema,
    Table,
    Sequence,
    Function,
}

impl ObjectType {
    pub fn name(self) -> &'static str {
        match self {
            ObjectType::Database => "database",
            ObjectType::Schema => "schema",
            ObjectType::Table => "table",
            ObjectType::Sequence => "sequence",
            ObjectType::Function => "function",
        }
    }

    pub fn is_in_schema(self) -> bool {
        !matches!(self, ObjectType::Database | ObjectType::Schema)
    }
}

/// A word in a grant rule that names nothing.
#[derive(Clone, Debug)]
pub struct Unknown {
    pub sort: Sort,
    pub name: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sort {
    Role,
    ExcludedRole,
    Column,
    Object(ObjectType),
}

impl std::fmt::Display for Unknown {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let sort = match self.sort {
            Sort::Role | Sort::ExcludedRole => "role",
            Sort::Column => "column",
            Sort::Object(object_type) => object_type.name(),
        };
        write!(f, "{sort} \"{}\"", self.name)
    }
}

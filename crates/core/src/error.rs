//! What can go wrong while judging, each with its SQLSTATE.

use crate::object_type::{ObjectType, Sort, Unknown};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    BadArgument(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("schema \"{name}\" does not exist")]
    UnknownSchema { name: String, similar: Option<String> },
    #[error("PostgreSQL {0} is not supported, since a scan of it could miss a breach")]
    UnsupportedServer(u32),
    #[error("cannot read a row of the catalog: {0}")]
    UnreadableRow(String),
    #[error("schema promise_guard has been renamed to {0}, so waivers and grant rules cannot be found")]
    MovedSchema(String),
    #[error(
        "function promise_guard.{function}() holds declarations, and belongs to a role that may not make them"
    )]
    UntrustedDeclarations { function: String, owner: String },

    #[error("unknown kind \"{0}\"")]
    UnknownKind(String),
    #[error("no {what} of kind {kind} matches {object}")]
    NoMatch { what: &'static str, kind: &'static str, object: String, others: Option<String> },
    #[error("{object} is on several tables: {tables}")]
    SeveralTables { object: String, tables: String },

    #[error("grant rule \"{rule}\" is invalid: {problem}")]
    InvalidRule { rule: String, problem: String },
    #[error("grant rule \"{rule}\" names {unknown}, which does not exist")]
    UnknownInRule { rule: String, unknown: Unknown },
    #[error("grant rule \"{rule}\" selects no {what}, so it would check nothing")]
    EmptyRule { rule: String, what: &'static str },

    #[error("no key, foreign key or CHECK matches {0}")]
    NoPromise(String),
    /// Why the rows of one promise cannot be counted.
    #[error("{0}")]
    CannotExamine(String),

    #[error("cannot read the promises of {0}, which another session keeps locked")]
    Locked(String),
    #[error("cannot read the promises, since the schema keeps changing")]
    Unsettled,
    #[error("{} shares no table with {}", .0[0], .0[1])]
    NoSharedTable([String; 2]),

    /// From the server, or from the connection to it.
    #[error("{message}")]
    Server { sqlstate: String, message: String },
}

impl Error {
    pub fn sqlstate(&self) -> &str {
        match self {
            Error::BadArgument(_)
            | Error::UnknownKind(_)
            | Error::InvalidRule { .. }
            | Error::NoSharedTable(_) => "22023",
            Error::TooLarge(_) => "54000",
            Error::UnknownSchema { .. } => "3F000",
            Error::UnsupportedServer(_) => "0A000",
            Error::UnreadableRow(_) => "XX001",
            Error::NoMatch { .. } | Error::NoPromise(_) | Error::EmptyRule { .. } => "42704",
            Error::SeveralTables { .. } => "42P09",
            Error::UnknownInRule { unknown, .. } => match unknown.sort {
                Sort::Role | Sort::ExcludedRole => "42704",
                Sort::Column => "42703",
                Sort::Object(ObjectType::Database) => "3D000",
                Sort::Object(ObjectType::Schema) => "3F000",
                Sort::Object(ObjectType::Table | ObjectType::Sequence) => "42P01",
                Sort::Object(ObjectType::Function) => "42883",
            },
            Error::CannotExamine(_) | Error::MovedSchema(_) | Error::UntrustedDeclarations { .. } => "55000",
            Error::Locked(_) => "55P03",
            Error::Unsettled => "40001",
            Error::Server { sqlstate, .. } => sqlstate,
        }
    }

    pub fn detail(&self) -> Option<String> {
        match self {
            Error::NoMatch { others: Some(others), .. } => Some(format!("Of this kind there are: {others}.")),
            _ => None,
        }
    }

    pub fn hint(&self) -> Option<String> {
        let hint = match self {
            Error::UnknownSchema { similar: Some(similar), .. } => {
                &format!("Perhaps you meant {similar}. Pass the name as it is stored, without double quotes.")
            }
            Error::MovedSchema(name) => {
                &format!("Undo that with ALTER SCHEMA {name} RENAME TO promise_guard.")
            }
            Error::UntrustedDeclarations { function, owner } => &format!(
                "Read its text. Then drop it, or keep it with ALTER FUNCTION promise_guard.{function}() OWNER TO {owner}."
            ),
            Error::Locked(_) | Error::Unsettled => "Try again once the migration has ended.",
            Error::NoSharedTable(_) => "One of them must be of some other database.",
            Error::UnknownKind(_) => "The view promise_guard.kinds lists them.",
            Error::NoMatch { what: "gap", .. } => {
                "A waiver for a whole schema hides only gaps. Name a breach itself."
            }
            Error::NoMatch { what: "finding", .. } => {
                "Give the object as the finding prints it. For a planned load, disable and waive in one transaction."
            }
            Error::NoPromise(_) => {
                "Give it as schema.name, as promise_breaks and find_violations() print it."
            }
            Error::SeveralTables { .. } => "Name one of them in p_relation.",
            Error::UnknownInRule {
                unknown: Unknown { sort: Sort::Role | Sort::ExcludedRole, name }, ..
            } if name.eq_ignore_ascii_case("public") => {
                "PUBLIC is not a role. Leave out \"names\" to select every role; grants to PUBLIC count for each."
            }
            Error::UnknownInRule { .. } => {
                "Names are matched as they are stored, with no quotes and no schema in front."
            }
            _ => return None,
        };
        Some(hint.into())
    }
}

//! A database over libpq, as the core sees a server.

use std::borrow::Cow;
use std::ffi::{CStr, CString};

use encoding_rs::{Encoding, UTF_8};
use itertools::Itertools;
use promise_guard_core::error::{Error, Result};
use promise_guard_core::server::{Rows, Server, Statement};
use promise_guard_core::sql::literal;

use crate::encoding;
use crate::libpq::{self, Answer, Command, Failure};

/// Where to connect. What is left out comes from the environment, as for psql.
#[derive(Clone, Default)]
pub struct Address {
    /// A name, a URL or a connection string.
    pub database: Option<String>,
    /// Another database of the same server, by a name that is never taken for a connection string.
    pub sibling: Option<String>,
    pub host: Option<String>,
    pub port: Option<String>,
    pub user: Option<String>,
}

pub struct Connection {
    raw: libpq::Connection,
    encoding: &'static Encoding,
    /// Statements that go ahead of the next queries, in the same round trip.
    pending: Vec<String>,
}

impl Connection {
    /// Also gives the database's name, which is known even if it cannot be reached.
    pub fn open(address: &Address) -> (Option<String>, Result<Connection>) {
        let keywords: [(&CStr, Option<&str>); 7] = [
            (c"host", address.host.as_deref()),
            (c"port", address.port.as_deref()),
            (c"user", address.user.as_deref()),
            // libpq expands only the first, and only if it is given.
            (
                c"dbname",
                address.database.as_deref().or(address.sibling.as_ref().and(Some("dbname=postgres"))),
            ),
            (c"dbname", address.sibling.as_deref()),
            (c"fallback_application_name", Some("promise-guard")),
            // This asks for no conversion.
            (c"client_encoding", Some("SQL_ASCII")),
        ];
        let keywords =
            keywords.into_iter().filter_map(|(name, value)| Some((name, CString::new(value?).ok()?)));
        let raw = libpq::Connection::open(&keywords.collect_vec());
        let name = raw.database().map(|name| String::from_utf8_lossy(name).into_owned());

        let declared = String::from_utf8_lossy(raw.parameter(c"server_encoding").unwrap_or(b"UTF8"));
        let (encoding, pending) = match encoding::of_server(&declared) {
            Some(encoding) => (encoding, Vec::new()),
            None => (UTF_8, vec!["SET client_encoding = UTF8".into()]),
        };
        let connection = Connection { raw, encoding, pending };
        (name, connection.raw.check().map_err(|failure| connection.error(failure)).map(|()| connection))
    }

    fn decode<'a>(&self, bytes: &'a [u8]) -> Cow<'a, str> {
        self.encoding.decode_without_bom_handling(bytes).0
    }

    fn encode(&self, text: &str) -> Result<CString> {
        let (bytes, _, has_foreign_characters) = self.encoding.encode(text);
        let encoded = CString::new(bytes).ok().filter(|_| !has_foreign_characters);
        encoded.ok_or_else(|| Error::BadArgument(format!("cannot write {text:?} in the database's encoding")))
    }

    fn error(&self, Failure { sqlstate, message }: Failure) -> Error {
        // 08006 is connection_failure.
        let sqlstate = self.decode(sqlstate.as_deref().unwrap_or(b"08006")).into();
        Error::Server { sqlstate, message: self.decode(&message).into() }
    }

    fn command(&self, statement: &Statement) -> Result<Command> {
        let parameters = statement.arguments.iter().map(|argument| {
            Ok((argument.type_oid, argument.value.as_deref().map(|value| self.encode(value)).transpose()?))
        });
        Ok(Command { sql: self.encode(&statement.sql)?, parameters: parameters.collect::<Result<_>>()? })
    }

    fn rows(&self, answer: Answer) -> Rows {
        let mut rows = Rows::new(answer.columns().map(|name| self.decode(name).into()).collect());
        answer.cells().for_each(|cell| rows.push(cell.map(|bytes| self.decode(bytes)).as_deref()));
        rows
    }
}

impl Server for Connection {
    fn major(&self) -> u32 {
        self.raw.server_version() / 10_000
    }

    /// All is local to one transaction, so that a pooler can lend the connection to others afterwards.
    fn open_snapshot(&mut self, settings: &[(&str, &str)]) -> Result<()> {
        let set = |(name, value): &(&str, &str)| {
            format!("pg_catalog.set_config({}, {}, true)", literal(name), literal(value))
        };
        self.pending.push("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY".into());
        self.pending.push(format!("SELECT {}", settings.iter().map(set).format(", ")));
        Ok(())
    }

    fn close_snapshot(&mut self) -> Result<()> {
        self.pending.push("ROLLBACK".into());
        self.fetch(&[]).map(drop)
    }

    fn fetch(&mut self, statements: &[Statement]) -> Result<Vec<Rows>> {
        let commands: Vec<Command> =
            statements.iter().map(|statement| self.command(statement)).try_collect()?;
        let ahead =
            std::mem::take(&mut self.pending).into_iter().map(|sql| Statement { sql, arguments: Vec::new() });
        let ahead: Vec<Command> = ahead.map(|statement| self.command(&statement)).try_collect()?;
        let skipped = ahead.len();
        let commands = ahead.into_iter().chain(commands).collect_vec();
        let answers = self.raw.pipeline(&commands).map_err(|failure| self.error(failure))?;
        Ok(answers.into_iter().skip(skipped).map(|answer| self.rows(answer)).collect())
    }
}

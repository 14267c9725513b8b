//! Connects, as psql does.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::io::IsTerminal;
use std::sync::Mutex;

use itertools::Itertools;

use crate::address::{Address, may_hold_a_password};
use crate::{libpq, terminal};

/// A database, as far as that is known and safe to show.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Place {
    pub database: String,
    /// As `host:port`.
    pub server: String,
}

const MISREAD: &str = "cannot connect, and the reason is not shown, since it may hold a part of the password. \
    In a URL's user and password, write @ as %40 and / as %2F. In a connection string, put spaces between the options";

pub(super) fn open(address: &Address) -> (Place, Result<libpq::Connection, String>) {
    if let Err(problem) = address.check().and_then(|()| check_syntax(address)) {
        return (Place::default(), Err(problem));
    }
    let mut raw = attempt(address, None);
    let can_ask = address.may_prompt && std::io::stdin().is_terminal() && !address.is_badly_escaped();
    if let Some(password) =
        (can_ask && raw.check().is_err() && raw.needs_password()).then(|| ask(&raw)).flatten()
    {
        raw = attempt(address, Some(&password));
    }
    let identity = raw.identity();
    let is_misread = address.is_badly_escaped() || identity.iter().any(|name| may_hold_a_password(name));
    let [database, host, port, _] = identity;
    let place = Place { database, server: format!("{host}:{port}") };
    match raw.check() {
        Ok(()) => (place, Ok(raw)),
        Err(_) if is_misread => (Place::default(), Err(MISREAD.into())),
        Err(failure) => (place, Err(String::from_utf8_lossy(&failure.message).into_owned())),
    }
}

fn check_syntax(address: &Address) -> Result<(), String> {
    let string = address.database.as_deref().filter(|text| text.contains('=') || text.contains("://"));
    let complaint = string.and_then(|text| libpq::syntax_error(&CString::new(text).ok()?));
    complaint.map_or(Ok(()), |complaint| Err(address.unreadable(&complaint)))
}

fn attempt(address: &Address, password: Option<&str>) -> libpq::Connection {
    let keywords: [(&CStr, Option<&str>); 9] = [
        (c"host", address.host.as_deref()),
        (c"port", address.port.as_deref()),
        (c"user", address.user.as_deref()),
        (c"password", password),
        // libpq expands only the first, and only if it is given.
        (c"dbname", address.database.as_deref().or(address.sibling.as_ref().and(Some("dbname=postgres")))),
        (c"dbname", address.sibling.as_deref()),
        (c"connect_timeout", address.connect_timeout.as_deref()),
        (c"fallback_application_name", Some("promise-guard")),
        // This asks for no conversion.
        (c"client_encoding", Some("SQL_ASCII")),
    ];
    let keywords = keywords.into_iter().filter_map(|(name, value)| Some((name, CString::new(value?).ok()?)));
    libpq::Connection::open(&keywords.collect_vec())
}

/// Once for each server and role.
fn ask(refused: &libpq::Connection) -> Option<String> {
    static ANSWERS: Mutex<BTreeMap<[String; 3], Option<String>>> = Mutex::new(BTreeMap::new());
    let [_, host, port, user] = refused.identity();
    let prompt = terminal::inline(&format!("Password for user {user} on {host}: "));
    let prompt = || terminal::PROGRESS.suspend(|| rpassword::prompt_password(prompt).ok());
    ANSWERS.lock().ok()?.entry([host, port, user]).or_insert_with(prompt).clone()
}

//! A safe wrapper around the little of libpq that the client uses. All of the crate's `unsafe` is in here.
//! Text is bytes, in the connection's encoding.

use std::ffi::{CStr, CString, c_char, c_int};
use std::ptr::{NonNull, null};

use pq_sys::{ConnStatusType, ExecStatusType, PGconn, PGresult};

pub struct Failure {
    /// None if it did not come from the server.
    pub sqlstate: Option<Vec<u8>>,
    pub message: Vec<u8>,
}

pub struct Command {
    pub sql: CString,
    /// Each with the oid of its type.
    pub parameters: Vec<(u32, Option<CString>)>,
}

pub struct Connection(NonNull<PGconn>);

pub struct Answer(NonNull<PGresult>);

/// # Safety
/// `text` is NULL, or a C string that outlives the result.
unsafe fn bytes<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

impl Connection {
    /// As for psql, a `dbname` may be a whole connection string, which overrides the keywords before it.
    /// A failure still gives a connection, which knows the name that it tried.
    pub fn open(keywords: &[(&CStr, CString)]) -> Connection {
        let (mut names, mut values): (Vec<_>, Vec<_>) =
            keywords.iter().map(|(name, value)| (name.as_ptr(), value.as_ptr())).unzip();
        names.push(null());
        values.push(null());
        // SAFETY: both lists end in NULL, and their strings outlive the call.
        let raw = unsafe { pq_sys::PQconnectdbParams(names.as_ptr(), values.as_ptr(), 1) };
        Connection(NonNull::new(raw).expect("libpq has the memory for a connection"))
    }

    fn raw(&self) -> *mut PGconn {
        self.0.as_ptr()
    }

    fn failure(&self) -> Failure {
        // SAFETY: the connection is alive, and the message is copied at once.
        let message = unsafe { bytes(pq_sys::PQerrorMessage(self.raw())) };
        Failure { sqlstate: None, message: message.unwrap_or_default().trim_ascii_end().to_vec() }
    }

    fn require(&self, status: c_int) -> Result<(), Failure> {
        if status == 1 { Ok(()) } else { Err(self.failure()) }
    }

    pub fn check(&self) -> Result<(), Failure> {
        // SAFETY: the connection is alive.
        self.require((unsafe { pq_sys::PQstatus(self.raw()) } == ConnStatusType::CONNECTION_OK).into())
    }

    pub fn database(&self) -> Option<&[u8]> {
        // SAFETY: the name lasts as long as the connection.
        unsafe { bytes(pq_sys::PQdb(self.raw())) }
    }

    /// One of the settings that the server reports by itself.
    pub fn parameter(&self, name: &CStr) -> Option<&[u8]> {
        // SAFETY: the value lasts until the next command, which takes `&mut self`.
        unsafe { bytes(pq_sys::PQparameterStatus(self.raw(), name.as_ptr())) }
    }

    pub fn server_version(&self) -> u32 {
        // SAFETY: the connection is alive.
        unsafe { pq_sys::PQserverVersion(self.raw()) }.unsigned_abs()
    }

    /// Sends all the commands at once and reads their answers, in one round trip. They stop at the first error.
    pub fn pipeline(&mut self, commands: &[Command]) -> Result<Vec<Answer>, Failure> {
        // SAFETY: the connection is alive, and each command's lists are as long as the count given with them.
        unsafe {
            self.require(pq_sys::PQenterPipelineMode(self.raw()))?;
            for Command { sql, parameters } in commands {
                let pointer = |value: &Option<CString>| value.as_ref().map_or(null(), |value| value.as_ptr());
                let (types, values): (Vec<_>, Vec<_>) =
                    parameters.iter().map(|(oid, value)| (*oid, pointer(value))).unzip();
                let (count, types, values) = (types.len() as c_int, types.as_ptr(), values.as_ptr());
                self.require(pq_sys::PQsendQueryParams(
                    self.raw(),
                    sql.as_ptr(),
                    count,
                    types,
                    values,
                    null(),
                    null(),
                    0,
                ))?;
            }
            self.require(pq_sys::PQpipelineSync(self.raw()))?;
        }

        let (mut answers, mut failure) = (Vec::new(), None);
        loop {
            // SAFETY: the connection is alive. NULL marks the end of one command's results.
            let Some(answer) = NonNull::new(unsafe { pq_sys::PQgetResult(self.raw()) }).map(Answer) else {
                match self.check() {
                    Ok(()) => continue,
                    Err(lost) => return Err(failure.unwrap_or(lost)),
                }
            };
            // SAFETY: the result is alive.
            match unsafe { pq_sys::PQresultStatus(answer.raw()) } {
                ExecStatusType::PGRES_PIPELINE_SYNC => return failure.map_or(Ok(answers), Err),
                ExecStatusType::PGRES_TUPLES_OK | ExecStatusType::PGRES_COMMAND_OK => answers.push(answer),
                _ => failure = failure.or_else(|| Some(answer.failure().unwrap_or_else(|| self.failure()))),
            }
        }
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // SAFETY: nothing uses the connection after this.
        unsafe { pq_sys::PQfinish(self.raw()) }
    }
}

impl Answer {
    fn raw(&self) -> *mut PGresult {
        self.0.as_ptr()
    }

    fn failure(&self) -> Option<Failure> {
        let field = |code: u8| {
            // SAFETY: the result is alive, and the field is copied at once.
            unsafe { bytes(pq_sys::PQresultErrorField(self.raw(), code.into())) }.map(<[u8]>::to_vec)
        };
        Some(Failure { sqlstate: field(b'C'), message: field(b'M')? })
    }

    pub fn columns(&self) -> impl Iterator<Item = &[u8]> {
        // SAFETY: the result is alive, and the names last as long.
        unsafe {
            (0..pq_sys::PQnfields(self.raw())).filter_map(|column| bytes(pq_sys::PQfname(self.raw(), column)))
        }
    }

    /// Row by row.
    pub fn cells(&self) -> impl Iterator<Item = Option<&[u8]>> {
        let raw = self.raw();
        // SAFETY: the result is alive, each cell is within it, and the values last as long.
        unsafe {
            let cells = itertools::iproduct!(0..pq_sys::PQntuples(raw), 0..pq_sys::PQnfields(raw));
            cells.map(move |(row, column)| {
                bytes(pq_sys::PQgetvalue(raw, row, column))
                    .filter(|_| pq_sys::PQgetisnull(raw, row, column) == 0)
            })
        }
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        // SAFETY: nothing uses the result after this.
        unsafe { pq_sys::PQclear(self.raw()) }
    }
}

//! Probes: one statement, run as a role and always rolled back.

mod names;
mod parameters;
mod rows;
mod sandbox;

use pgrx::PgSqlErrorCode;
use serde::Serialize;
use serde_json::value::RawValue;

use promise_guard_core::server::Query;

use crate::error::{Error, Result};
use crate::pg::{self, Report};
use sandbox::{Failure, Request};

const MOST_STATEMENT_BYTES: usize = 1 << 20;
const MOST_ROWS: u32 = 100_000;
const LONGEST_TIMEOUT_MS: i128 = 3_600_000;
const REFUSES_TIMEOUT_MS: i32 = 5_000;

/// The keys of a Netchecks `postgres` result.
#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Outcome {
    success: bool,
    /// None on a failure, where 0 would pass for "sees no row".
    row_count: Option<u64>,
    columns: Vec<String>,
    rows: Vec<Box<RawValue>>,
    #[serde(rename = "startTimestamp")]
    start: String,
    #[serde(rename = "endTimestamp")]
    end: String,
    #[serde(flatten)]
    exception: Option<Exception>,
}

#[derive(Serialize)]
#[serde(rename_all = "kebab-case")]
struct Exception {
    exception_type: String,
    exception: String,
    sqlstate: String,
}

impl From<Report> for Exception {
    fn from(report: Report) -> Exception {
        let detail = report.detail.as_ref().map(|detail| format!("\nDETAIL:  {detail}")).unwrap_or_default();
        Exception {
            exception_type: class_name(report.code),
            sqlstate: report.sqlstate(),
            exception: report.message + &detail,
        }
    }
}

/// Netchecks gives psycopg's class, which is the condition's name in camel case.
fn class_name(code: i32) -> String {
    let condition = PgSqlErrorCode::from(code);
    if condition as i32 != code {
        return "DatabaseError".into();
    }
    let name = condition.to_string();
    // Skips ERRCODE, and the initials of a class as in ERRCODE_T_R_DEADLOCK_DETECTED.
    let words = name.split('_').skip(1).skip_while(|word| word.len() == 1);
    words.map(|word| word[..1].to_owned() + &word[1..].to_ascii_lowercase()).collect()
}

fn clock() -> String {
    #[derive(serde::Deserialize)]
    struct Clock {
        now: String,
    }
    pg::select_one::<Clock>(Query::new(include_str!("clock.sql"))).now
}

fn check_size(text: &str) -> Result<()> {
    match text.len() {
        0..=MOST_STATEMENT_BYTES => Ok(()),
        _ => Err(Error::TooLarge(format!(
            "a probe's statement and parameters are limited to {MOST_STATEMENT_BYTES} bytes each"
        ))),
    }
}

/// Returns the result as JSON text.
pub fn probe(
    role: &str,
    statement: &str,
    parameters: Option<&str>,
    read_only: bool,
    timeout_us: i128,
    row_limit: i32,
) -> Result<String> {
    check_size(statement)?;
    parameters.map_or(Ok(()), check_size)?;
    let timeout_ms = (timeout_us + 999).div_euclid(1000);
    if !(1..=LONGEST_TIMEOUT_MS).contains(&timeout_ms) {
        return Err(Error::BadArgument("p_timeout must be more than zero and at most one hour".into()));
    }
    let row_limit = u32::try_from(row_limit).ok().filter(|rows| *rows <= MOST_ROWS);
    let row_limit = row_limit
        .ok_or_else(|| Error::BadArgument(format!("p_row_limit must be between 0 and {MOST_ROWS}")))?;
    let parameters = parameters::parse(parameters)?;

    let start = clock();
    let request =
        Request { role, statement, parameters, read_only, timeout_ms: timeout_ms as i32, row_limit };
    let (output, exception) = match sandbox::run(&request)? {
        Ok(output) => (output, None),
        Err(failure) => (pg::Output::default(), Some(failure.report.into())),
    };
    rows::check_count(&output.rows)?;
    let columns = rows::distinct_keys(&output.columns);
    let outcome = Outcome {
        success: exception.is_none(),
        row_count: exception.is_none().then_some(output.row_count),
        rows: output.rows.into_iter().map(|row| rows::with_keys(&columns, &row)).collect(),
        columns,
        start,
        end: clock(),
        exception,
    };
    Ok(serde_json::to_string(&outcome).expect("every key is a string"))
}

pub fn refuses(role: &str, statement: &str, sqlstate: &str) -> Result<bool> {
    check_size(statement)?;
    let expected = sqlstate.trim_ascii().to_ascii_uppercase();
    if expected.len() != 5 || !expected.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
        return Err(Error::BadArgument(format!(
            "\"{sqlstate}\" is not a SQLSTATE, which has five digits or letters"
        )));
    }
    let request = Request {
        role,
        statement,
        parameters: Vec::new(),
        read_only: false,
        timeout_ms: REFUSES_TIMEOUT_MS,
        row_limit: 0,
    };
    match sandbox::run(&request)? {
        Ok(_) => Ok(false),
        Err(Failure { report, is_sandbox: false }) if report.sqlstate() == expected => {
            if sandbox::template_has(&report, "permission denied for schema") {
                names::require_existing(role, statement)?;
            }
            Ok(true)
        }
        Err(Failure { report, .. }) => Err(Error::NoProof(report)),
    }
}

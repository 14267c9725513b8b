//! Red or green, in the forms that monitors and migrations need.

mod watch;

pub use watch::watch;

use promise_guard_core::checks::Finding;
use promise_guard_core::scan::Request;
use promise_guard_core::verdict::{Verdict, verdict};

use crate::error::{Error, Result};
use crate::pg::Spi;

/// How many breaches a message lists before it counts the rest.
const LISTED: usize = 20;
const LONGEST_FIX_LINES: usize = 100;

pub fn judge(schema: Option<&str>) -> Result<Verdict> {
    Ok(verdict(&mut Spi::default(), &Request::of(schema))?)
}

pub fn breaches(schema: Option<&str>) -> Result<Vec<Finding>> {
    let mut findings = judge(schema)?.findings;
    findings.retain(Finding::is_breach);
    Ok(findings)
}

pub fn list<Breach>(breaches: &[Breach], separator: &str, describe: impl Fn(&Breach) -> String) -> String {
    let mut items: Vec<String> = breaches.iter().take(LISTED).map(describe).collect();
    if breaches.len() > LISTED {
        items.push(format!("and {} more", breaches.len() - LISTED));
    }
    items.join(separator)
}

pub fn summary(breaches: &[Finding]) -> String {
    if breaches.is_empty() {
        return "no breaches".into();
    }
    list(breaches, "; ", Finding::title)
}

pub fn assert_kept(schema: Option<&str>) -> Result<()> {
    let breaches = breaches(schema)?;
    let count = match breaches.len() {
        0 => return Ok(()),
        1 => "1 promise is broken".into(),
        count => format!("{count} promises are broken"),
    };
    Err(Error::Broken {
        // Many migration tools show the message alone.
        summary: format!("{count}: {}", summary(&breaches)),
        breaches: list(&breaches, "\n", |breach| {
            let fix = match &breach.fix {
                None => "none; the repair is your decision.",
                Some(fix) if fix.lines().count() > LONGEST_FIX_LINES => {
                    "too long to show; read it in promise_breaks."
                }
                Some(fix) => fix,
            };
            format!("{}: {}\nFix: {fix}", breach.title(), breach.detail)
        }),
    })
}

//! When a waiver ends. A time with no offset is UTC, so that a laptop and CI agree.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// A date, or a date and a time.
pub fn moment(text: &str) -> Option<Timestamp> {
    let in_utc =
        || Some(text.trim().parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok()?.timestamp());
    text.trim().parse().ok().or_else(in_utc)
}

/// The same, or a span from now, in whole seconds.
pub fn future(text: &str) -> Result<Timestamp, String> {
    let now = Timestamp::now();
    let from_now = || {
        Some(
            now.to_zoned_datetime(TimeZone::UTC)
                .checked_add(text.trim().parse::<Span>().ok()?)
                .ok()?
                .timestamp(),
        )
    };
    match moment(text).or_else(from_now).and_then(|end| Timestamp::from_second(end.as_second()).ok()) {
        None => Err(format!(
            "cannot read the time \"{text}\"; write 2027-06-30, '2027-06-30 18:00+02' or '90 days'"
        )),
        Some(end) if end <= now => Err(format!("the waiver would end at {end}, which is in the past")),
        Some(end) => Ok(end),
    }
}

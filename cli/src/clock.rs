//! The time, and the flags and variables that name one.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use terragucci_model::Error;

use crate::Result;
use crate::environment::variable;

/// The time to write into a document: now, or `SOURCE_DATE_EPOCH` for output that repeats byte for byte.
pub fn document_time() -> Result<Timestamp> {
    let Some(seconds) = variable("SOURCE_DATE_EPOCH") else { return Ok(Timestamp::now()) };
    seconds.trim().parse().ok().and_then(|seconds| Timestamp::from_second(seconds).ok()).ok_or_else(|| {
        Error::usage("SOURCE_DATE_EPOCH is not a time").with_hint("set it to the seconds since 1970, or unset it")
    })
}

/// [`document_time`] as reports hold it: in UTC, with milliseconds.
pub fn now() -> Result<String> {
    Ok(format!("{:.3}", document_time()?))
}

/// The time that `--since` means: one with an offset, a date in UTC, or a duration before `now`.
pub fn since(when: &str, now: &str) -> Result<String> {
    let date = || when.parse::<DateTime>().ok()?.to_zoned_datetime(TimeZone::UTC).ok();
    let ago = || {
        let span = when.parse::<Span>().ok()?.abs();
        now.parse::<Timestamp>().ok()?.to_zoned_datetime(TimeZone::UTC).checked_sub(span).ok()
    };
    let time = when.parse::<Timestamp>().ok().or_else(|| date().or_else(ago).map(|time| time.timestamp()));
    let hint = "give a duration such as 30m, 2h or 1d, or a time such as 2026-03-02T09:00Z";
    time.map(|time| time.to_string()).ok_or_else(|| Error::usage("--since is not a time").with_hint(hint))
}

//! The times that documents hold, as milliseconds since 1970.

use jiff::Timestamp;

pub const SECOND: i64 = 1000;
pub const HOUR: i64 = 3600 * SECOND;
pub const DAY: i64 = 24 * HOUR;

/// What is no time counts as the start of 1970.
pub fn instant(time: &str) -> i64 {
    time.parse().map_or(0, Timestamp::as_millisecond)
}

/// In UTC, with milliseconds.
pub fn time_text(instant: i64) -> String {
    format!("{:.3}", Timestamp::from_millisecond(instant).unwrap_or(Timestamp::MAX))
}

/// Rounded half up, and never negative.
pub fn seconds_between(from: i64, to: i64) -> u64 {
    ((to - from + SECOND / 2) / SECOND).max(0) as u64
}

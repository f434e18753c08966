//! The times in stored documents.
//!
//! Documents hold them as text, which another writer may have got wrong. Such a time is `None`: it sorts before every
//! real one, and no duration is measured from it.

use jiff::{SignedDuration, Timestamp};

/// Cut to the millisecond, as documents hold it, so that a report's time equals that of its row.
pub fn parse(text: &str) -> Option<Timestamp> {
    Timestamp::from_millisecond(text.parse::<Timestamp>().ok()?.as_millisecond()).ok()
}

/// In UTC, with milliseconds.
pub fn text(time: Timestamp) -> String {
    format!("{time:.3}")
}

/// A time in the form of [`text`]. A text that is no time stays as it is.
pub(crate) fn normalized(written: &str) -> String {
    parse(written).map_or_else(|| written.into(), text)
}

/// As `YYYY-MM-DD`, in UTC.
pub(crate) fn day(time: Timestamp) -> String {
    text(time)[..10].into()
}

/// Stops at the ends of the range of times.
pub(crate) fn plus(time: Timestamp, duration: SignedDuration) -> Timestamp {
    time.checked_add(duration).unwrap_or(if duration.is_negative() { Timestamp::MIN } else { Timestamp::MAX })
}

/// Rounded half up, and never negative.
pub(crate) fn seconds_between(from: Timestamp, to: Timestamp) -> u64 {
    u64::try_from((to.duration_since(from).as_millis() + 500) / 1000).unwrap_or(0)
}

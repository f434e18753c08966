//! The settings and the types that guard an object. Each row names the id of the rule that it raises.

use std::sync::LazyLock;

use strum::EnumString;

use crate::table::{Patterns, rows};

/// The change of a value that raises a rule. `data/safeguards.txt` says what each means.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Transition {
    Off,
    On,
    Removed,
    Leaves,
    Becomes,
    Zero,
    Lower,
    Shorter,
}

pub struct Safeguard {
    pub rule: &'static str,
    pub types: Patterns,
    pub path: &'static str,
    pub transition: Transition,
    pub values: Vec<&'static str>,
}

pub static SAFEGUARDS: LazyLock<Vec<Safeguard>> = LazyLock::new(|| {
    rows(include_str!("../data/safeguards.txt"), |row| Safeguard {
        rule: row.text(),
        types: row.patterns(),
        path: row.text(),
        transition: row.label(),
        values: row.list(),
    })
});

pub struct Guard {
    pub rule: &'static str,
    pub types: Patterns,
}

pub static GUARDS: LazyLock<Vec<Guard>> =
    LazyLock::new(|| rows(include_str!("../data/guards.txt"), |row| Guard { rule: row.text(), types: row.patterns() }));

//! The roles of settings and the meanings of values, by their words, and what a change of each does.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use strum::{EnumString, IntoStaticStr};

use crate::purposes::{Purpose, type_words};
use crate::table::rows;
use crate::words::{Phrases, Words};

/// How a value changes. One change can have several.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Shape {
    /// Every change has this one.
    Any,
    /// A switch, with the negations in its name taken into account.
    Off,
    On,
    StaysOn,
    /// It was `true`, and goes back to a default that is not known.
    Unset,

    /// These are of a new part of an existing object: that it is created at all, and what its settings are.
    Created,
    StartsOn,
    StartsOff,
    StartsRefusing,
    /// This one is also of an amount that had no limit.
    StartsAtZero,

    /// An amount goes to 0.
    Zero,
    /// It goes down: at all, to a third, to a fifth, to a tenth, from 3 or more to 1, or from 2 to 1.
    Lowered,
    Cut,
    Slashed,
    Decimated,
    ToOne,
    HalvedToOne,
    /// It grows eightfold or from 0 to 50, and with the second from 0 to 8 or to all.
    Soars,
    Leaps,
    /// There was none, and with the second it is now no more than 50.
    Limited,
    TightlyLimited,

    /// A value or a block goes, or appears.
    Cleared,
    Set,
    /// A block appears whose presence is all that it says.
    NewBlock,
    /// A list loses an element, half of them or all. The last is for one that was for a person, or not for real use.
    Loses,
    Thinned,
    Emptied,
    LosesSpare,
    /// A list gains an element, or its first.
    Gains,
    FirstEntry,

    /// One text becomes another, one that does not hold it, or only the start of itself.
    Changed,
    Rewritten,
    Shortened,
    /// One keyword becomes another, or a list swaps an element for one that is more than a new release of it.
    Switched,
    Swapped,
    /// One amount becomes another.
    Renumbered,
    /// It goes from a strict value to a loose one.
    Relaxes,
    /// It comes to have a [`Meaning`].
    Denies,
    Refuses,
    Lenient,
    Weakens,
    OldTls,
    Opens,
    Widens,
    Drops,
    ReadsOnly,
    /// A network becomes a part of itself.
    Narrows,
    Locks,
    Deleting,
    Interruptible,
    StopsPaging,
    /// It named production, and now names another environment.
    OtherEnvironment,
    /// A rule that has only watched, and so has shown what it would refuse, now refuses.
    StopsWatching,
    /// It stops meaning that something is deleted.
    StopsDeleting,
    /// A date comes sooner, or is set to one before the plan was made.
    Sooner,
    Past,
    /// A comparison is turned round.
    Reversed,
    Negated,
    /// A wildcard for all becomes a name.
    StopsMatchingAll,
    /// A share of a tenth or less goes to 0, as at the end of a canary.
    Drained,
    /// A rank goes from among the last to among the first.
    LeapsAhead,
    /// A list gains a network that is a sixteenth of all addresses, or more.
    VastNetwork,
    /// A version gets another major number or skips a release, or is older.
    Jumps,
    GoesBack,
    /// A size falls to a quarter, or to the lowest tier.
    Shrinks,
    /// A schedule's period grows sevenfold or 28-fold, or falls to a fiftieth.
    Rarer,
    MuchRarer,
    MoreOften,
}

/// `data/meanings.txt` says what each is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, EnumString)]
#[strum(serialize_all = "kebab-case")]
pub enum Meaning {
    On,
    Off,
    Refusing,
    Denying,
    Strict,
    Loose,
    Lenient,
    Watching,
    Bypassing,
    Weak,
    OldTls,
    Everyone,
    Elastic,
    Locking,
    Deleting,
    Dropping,
    ReadOnly,
    Everything,
    Noise,
    Interruptible,
    Paging,
    Above,
    Below,
    Ending,
    Administering,
    AdminPort,
    Reading,
    Admitting,
    Blocking,
    Passing,
    Spare,
    NotLive,
    Live,
    Disposable,
    LowestTier,
    HighTier,
}

impl Meaning {
    pub fn is_in(self, value: &Words) -> bool {
        static ALL: LazyLock<Vec<(Meaning, Phrases)>> =
            LazyLock::new(|| rows(include_str!("../data/meanings.txt"), |row| (row.label(), Phrases::new(row.list()))));
        ALL.iter().any(|(meaning, phrases)| *meaning == self && phrases.are_in(value))
    }
}

pub struct RoleRow {
    pub role: &'static str,
    pub names: Phrases,
    within: Phrases,
}

pub static SETTING_ROLES: LazyLock<Vec<RoleRow>> = LazyLock::new(|| {
    rows(include_str!("../data/settings.txt"), |row| RoleRow {
        role: row.text(),
        names: Phrases::new(row.list()),
        within: Phrases::new(row.list()),
    })
});

/// `data/setting_names.txt`: each role with the names that have it.
pub static NAMED_ROLES: LazyLock<Vec<(&str, Vec<&str>)>> =
    LazyLock::new(|| rows(include_str!("../data/setting_names.txt"), |row| (row.text(), row.list())));

/// One row of `data/outages.txt`.
pub struct Outage {
    /// `None` for what is routine.
    pub rule: Option<&'static str>,
    pub is_only_medium: bool,
    pub roles: Vec<&'static str>,
    pub shapes: Vec<Shape>,
    pub purposes: Vec<Purpose>,
}

pub static OUTAGES: LazyLock<Vec<Outage>> = LazyLock::new(|| {
    rows(include_str!("../data/outages.txt"), |row| {
        let written = row.text();
        let rule = Some(written.trim_start_matches("medium ")).filter(|rule| *rule != "routine");
        Outage {
            rule,
            is_only_medium: written.starts_with("medium "),
            roles: row.list(),
            shapes: row.labels(),
            purposes: row.labels(),
        }
    })
});

/// What the catalog makes of one path of one type.
pub struct Setting {
    pub roles: Vec<&'static str>,
    /// `true` turns it off.
    pub is_negated: bool,
    /// The rows for its roles and its type, in order.
    outages: Vec<&'static Outage>,
}

/// The names of all rows of a role.
fn names_of_role(role: &str) -> impl Iterator<Item = &'static str> {
    SETTING_ROLES.iter().filter(move |row| row.role == role).flat_map(|row| row.names.written.iter().copied())
}

fn is_generic(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| names_of_role("generic").collect());
    ALL.contains(word)
}

fn is_negation(word: &str) -> bool {
    static ALL: LazyLock<Phrases> = LazyLock::new(|| Phrases::new(names_of_role("negation").collect()));
    ALL.are_in(&Words::of(word))
}

fn roles_by_name(name: &str) -> &'static [&'static str] {
    static ALL: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, Vec<_>>::default();
        for (role, names) in NAMED_ROLES.iter() {
            names.iter().for_each(|name| all.entry(*name).or_default().push(*role));
        }
        all
    });
    ALL.get(name).map_or(&[], Vec::as_slice)
}

/// The rows of [`OUTAGES`] that apply, in order.
fn outages_of(roles: &[&str], purpose: Purpose) -> Vec<&'static Outage> {
    /// A row's position, and the roles that it needs beside the first.
    type Need = (usize, Vec<&'static str>);
    static BY_FIRST_ROLE: LazyLock<HashMap<&str, Vec<Need>>> = LazyLock::new(|| {
        let mut all = HashMap::<_, Vec<_>>::default();
        for (position, row) in OUTAGES.iter().enumerate() {
            for mut together in row.roles.iter().map(|written| written.split('+')) {
                all.entry(together.next().unwrap_or_default()).or_default().push((position, together.collect()));
            }
        }
        all
    });
    let needs = roles.iter().filter_map(|role| BY_FIRST_ROLE.get(role)).flatten();
    let met = needs.filter(|(_, others)| others.iter().all(|role| roles.contains(role)));
    let mut positions = Vec::from_iter(met.map(|(position, _)| *position));
    positions.sort_unstable();
    positions.dedup();
    let rows = positions.into_iter().map(|position| &OUTAGES[position]);
    rows.filter(|row| row.purposes.is_empty() || row.purposes.contains(&purpose)).collect()
}

impl Setting {
    pub(crate) fn of(r#type: &str, purpose: Purpose, names: &[String]) -> Self {
        let telling = names.iter().rposition(|name| !Words::of(name).each().all(is_generic));
        let own = Words::of(&names[telling.unwrap_or(0)..].join("_"));
        let name =
            if telling.is_some() { own.clone() } else { Words::of("itself").then(&type_words(r#type)).then(&own) };
        let (path, of_type) = (Words::of(&names.join("_")), Words::of(r#type));
        let fits = |row: &&RoleRow| {
            let is_typed = || row.names.written != ["*"] && row.within.are_in(&of_type);
            row.names.are_in(&name) && (row.within.written.is_empty() || row.within.are_in(&path) || is_typed())
        };
        let exact = telling.map(|first| names[first..].join(".")).unwrap_or_default();
        let roles = Vec::from_iter(
            SETTING_ROLES
                .iter()
                .filter(fits)
                .map(|row| row.role)
                .chain(roles_by_name(&exact).iter().copied())
                .chain(["any"])
                .chain((names.len() == 1).then_some("top")),
        );
        let is_negated = own.each().filter(|word| is_negation(word)).count() % 2 == 1
            || own.each().take(2).eq(["restrict", "public"]);
        Self { is_negated, outages: outages_of(&roles, purpose), roles }
    }

    /// The first row that the change has a shape of.
    pub fn outage(&self, has_shape: impl Fn(Shape) -> bool) -> Option<&'static Outage> {
        self.outages.iter().copied().find(|row| row.shapes.iter().any(|shape| has_shape(*shape)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_role_is_both_given_and_judged() {
        let judged = Vec::from_iter(OUTAGES.iter().flat_map(|row| &row.roles).flat_map(|all| all.split('+')));
        let given = Vec::from_iter(
            SETTING_ROLES.iter().map(|row| row.role).chain(NAMED_ROLES.iter().map(|row| row.0)).chain(["any", "top"]),
        );
        assert_eq!(judged.iter().find(|role| !given.contains(role)), None);
        assert_eq!(given.iter().find(|role| !judged.contains(role) && !["generic", "negation"].contains(role)), None);
    }

    #[test]
    fn a_name_that_says_nothing_takes_that_of_its_block_or_its_type() {
        let of =
            |path: &str| Setting::of("acme_worker", Purpose::Work, &Vec::from_iter(path.split('.').map(String::from)));
        assert!(of("spec.paused").roles.contains(&"switch") && of("spec.paused").is_negated);
        assert!(
            of("backup.config.enabled").roles.contains(&"backup")
                && !of("backup.config.enabled").roles.contains(&"switch")
        );
    }
}

//! Whether the change of a setting has a shape. The catalog's `Shape` says what each is.

use jiff::civil::Date;
use serde_json::Value as Plain;
use terragucci_catalog::{Meaning, Setting, Shape, Words};

use super::amounts::{VersionStep, amount, amounts, date, period, size_ratio, version_step};
use super::changes::{Delta, SettingChange, scalars};
use super::denials::LAST_RANKS;
use crate::findings::access::ranges::{addresses, is_vast};
use crate::findings::spare::is_spare_entry;

/// Each lost element is compared with at most this many that are gained.
const MAX_COMPARED: usize = 100;

/// What an element that is added beside others can do to what is there.
const OF_ADDED: [Shape; 6] =
    [Shape::Drops, Shape::Deleting, Shape::Limited, Shape::Locks, Shape::Opens, Shape::NewBlock];

pub(super) fn has_shape(change: &SettingChange, setting: &Setting, shape: Shape, today: Option<Date>) -> bool {
    match &change.delta {
        _ if shape == Shape::Any => true,
        Delta::Value { old: None, new } if change.is_added && !OF_ADDED.contains(&shape) => match shape {
            Shape::Created => change.names.is_empty(),
            Shape::StartsOn => new.is_some() && is_on(new.as_deref(), setting.is_negated) == Some(true),
            Shape::StartsOff => is_on(new.as_deref(), setting.is_negated) == Some(false),
            Shape::StartsRefusing => means(new.as_deref(), Meaning::Denying),
            Shape::StartsAtZero => new.as_deref() == Some("0"),
            _ => false,
        },
        _ if change.is_added && !OF_ADDED.contains(&shape) => false,
        Delta::Value { new, .. } if shape == Shape::Past => {
            new.as_deref().and_then(date).is_some_and(|day| Some(day) < today)
        }
        Delta::Value { old, new } => of_value(old.as_deref(), new.as_deref(), setting.is_negated, shape),
        Delta::Unreadable { old } => {
            [Shape::Off, Shape::Zero].contains(&shape)
                && ["false", "0"].iter().any(|new| of_value(Some(old), Some(new), setting.is_negated, shape))
        }
        Delta::List { lost, gained, kept } => of_list(lost, gained, *kept, shape),
    }
}

fn means(text: Option<&str>, meaning: Meaning) -> bool {
    text.is_some_and(|text| meaning.is_in(&Words::of(text)))
}

/// Whether a switch is on. An unset one has its default, which is known only where `true` would turn it off.
pub(in crate::findings) fn is_on(text: Option<&str>, is_negated: bool) -> Option<bool> {
    match text {
        None => is_negated.then_some(true),
        Some("true") => Some(!is_negated),
        Some("false") => Some(is_negated),
        Some(long) if long.len() > 60 => None,
        _ if means(text, Meaning::Off) => Some(is_negated),
        _ => means(text, Meaning::On).then_some(!is_negated),
    }
}

fn of_value(old: Option<&str>, new: Option<&str>, is_negated: bool, shape: Shape) -> bool {
    let both = old.zip(new);
    let comes_to = |meaning| means(new, meaning) && !means(old, meaning);
    let is_unlimited = || old.is_none_or(|old| amount(old).is_some_and(|old| old <= 0.0));
    let new_amount = || new.and_then(amount);
    let ratio = || {
        both.and_then(|(old, new)| amounts(old, new))
            .filter(|(old, new)| *old > 0.0 && *new > 0.0)
            .map(|(old, new)| new / old)
    };
    let slowdown = || both.and_then(|(old, new)| Some(period(new)? / period(old)?)).filter(|it| it.is_normal());
    let are_keywords = || both.is_some_and(|(old, new)| is_keyword(old) && is_keyword(new));
    let version = || both.and_then(|(old, new)| version_step(old, new));
    // An unset switch or amount goes back to its default, which is no loss of a value.
    let is_plain = |text: &str| !matches!(text, "true" | "false" | "0");
    match shape {
        Shape::Off => match is_on(new, is_negated) {
            Some(is_on_now) => !is_on_now && is_on(old, is_negated).unwrap_or(old.is_some() || new != Some("false")),
            None => false,
        },
        Shape::Unset => new.is_none() && old == Some("true") && !is_negated,
        Shape::On => new.is_some() && is_on(new, is_negated) == Some(true) && is_on(old, is_negated) != Some(true),
        Shape::Zero => old.and_then(amount) > Some(0.0) && new_amount() == Some(0.0),
        Shape::StartsRefusing => comes_to(Meaning::Denying),
        Shape::StartsAtZero => old == Some("-1") && new == Some("0"),
        Shape::Lowered => ratio().is_some_and(|ratio| ratio < 1.0),
        Shape::Cut => ratio().is_some_and(|ratio| ratio <= 0.34),
        Shape::Slashed => ratio().is_some_and(|ratio| ratio <= 0.2),
        Shape::Decimated => ratio().is_some_and(|ratio| ratio <= 0.1),
        Shape::ToOne => new == Some("1") && old.and_then(amount) >= Some(3.0),
        Shape::HalvedToOne => both == Some(("2", "1")),
        Shape::Soars => ratio().is_some_and(|ratio| ratio >= 8.0) || (old == Some("0") && new_amount() >= Some(50.0)),
        Shape::Leaps => (old == Some("0") && new_amount() >= Some(8.0)) || new == Some("100%"),
        Shape::Limited => new_amount() > Some(0.0) && is_unlimited(),
        Shape::TightlyLimited => {
            new_amount().is_some_and(|new| new > 0.0 && new <= 50.0) && matches!(old, Some("-1" | "0"))
        }
        Shape::Cleared => new.is_none() && old.is_some_and(is_plain),
        Shape::Set => old.is_none() && new.is_some_and(is_plain),
        Shape::Changed => {
            both.is_some_and(|(old, new)| (is_plain(old) || is_plain(new)) && amounts(old, new).is_none())
        }
        Shape::Renumbered => {
            both.and_then(|(old, new)| amounts(old, new)).is_some_and(|(old, new)| old != new && old > 0.0)
        }
        Shape::Relaxes => {
            are_keywords() && means(old, Meaning::Strict) && !means(old, Meaning::Loose) && means(new, Meaning::Loose)
        }
        // A word in small letters may as well be a name.
        Shape::Switched => {
            are_keywords()
                && both.is_some_and(|(old, new)| old.contains(char::is_uppercase) && !old.eq_ignore_ascii_case(new))
        }
        Shape::StaysOn => means(old, Meaning::On) && means(new, Meaning::On),
        Shape::Denies => are_keywords() && comes_to(Meaning::Denying),
        Shape::Rewritten => both.is_some_and(|(old, new)| !new.contains(old.trim_end_matches([']', ')', '}']))),
        Shape::Sooner => old.and_then(date).zip(new.and_then(date)).is_some_and(|(old, new)| new < old),
        Shape::Widens => old.is_some() && comes_to(Meaning::Everything),
        Shape::Shortened => both.is_some_and(|(old, new)| old.starts_with(new) && amount(old).is_none()),
        Shape::Refuses => old.is_some() && comes_to(Meaning::Refusing),
        Shape::Lenient => old.is_some() && (comes_to(Meaning::Lenient) || comes_to(Meaning::Bypassing)),
        Shape::Weakens => old.is_some() && comes_to(Meaning::Weak),
        Shape::OldTls => comes_to(Meaning::OldTls),
        Shape::Opens => comes_to(Meaning::Everyone) || matches!(new, Some("*" | ".*" | "::/0")),
        Shape::Drops => comes_to(Meaning::Dropping),
        Shape::StopsDeleting => both.is_some() && means(old, Meaning::Deleting) && !means(new, Meaning::Deleting),
        Shape::StopsWatching => means(old, Meaning::Watching) && comes_to(Meaning::Refusing),
        Shape::ReadsOnly => comes_to(Meaning::ReadOnly),
        Shape::Narrows => old.and_then(addresses).zip(new.and_then(addresses)).is_some_and(|(old, new)| {
            !is_vast(&old) && old != new && old.contains(new.start()) && old.contains(new.end())
        }),
        Shape::StopsMatchingAll => matches!(old, Some("%" | ".*" | "/*")) && new.is_some(),
        Shape::Drained => new == Some("0") && old.and_then(amount).is_some_and(|old| (2.0..=10.0).contains(&old)),
        Shape::LeapsAhead => old.and_then(amount) >= Some(LAST_RANKS) && ratio().is_some_and(|ratio| ratio <= 0.1),
        Shape::Locks => comes_to(Meaning::Locking),
        Shape::Deleting => comes_to(Meaning::Deleting),
        Shape::Interruptible => comes_to(Meaning::Interruptible),
        Shape::StopsPaging => means(old, Meaning::Paging) && !means(new, Meaning::Paging),
        Shape::OtherEnvironment => {
            both.is_some()
                && comes_to(Meaning::NotLive)
                && (means(old, Meaning::Live) || has_same_start_or_end(old, new))
        }
        Shape::Reversed => both.is_some_and(|(old, new)| {
            let is_upward = |text| [Meaning::Above, Meaning::Below].map(|it| means(Some(text), it));
            is_upward(old) != is_upward(new)
        }),
        Shape::Negated => both.is_some_and(|(old, new)| {
            let plain = |text: &str| text.to_lowercase().replace("not", "").replace(['!', '_', '=', ' '], "");
            old.len() != new.len()
                && old.len().max(new.len()) <= 24
                && plain(old) == plain(new)
                && [old, new].iter().any(|it| it.contains('!') || it.to_lowercase().contains("not"))
        }),
        Shape::Jumps => version() == Some(VersionStep::Jump),
        Shape::GoesBack => version() == Some(VersionStep::Back),
        Shape::Shrinks => {
            both.is_some_and(|(old, new)| {
                size_ratio(old, new).map_or_else(|| comes_to(Meaning::LowestTier), |it| it <= 0.25)
            }) || (means(old, Meaning::HighTier) && comes_to(Meaning::LowestTier))
        }
        Shape::Rarer => slowdown() >= Some(6.9),
        Shape::MuchRarer => {
            slowdown() >= Some(28.0) || (old.and_then(period) > Some(0.0) && new.and_then(period) == Some(0.0))
        }
        Shape::MoreOften => slowdown().is_some_and(|it| it <= 0.02),
        // Those of lists, and of what is added.
        _ => false,
    }
}

/// One of a provider's fixed choices, and not a name or an id.
fn is_keyword(text: &str) -> bool {
    let is_shouted = !text.contains(char::is_lowercase) && text.bytes().filter(u8::is_ascii_digit).count() <= 1;
    text.len() <= 40
        && text.contains(char::is_alphabetic)
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphabetic() || b"_-".contains(&byte) || (is_shouted && byte.is_ascii_digit()))
}

/// Whether the new text is the old with a word put into it.
fn has_same_start_or_end(old: Option<&str>, new: Option<&str>) -> bool {
    let [old, new] = [old, new].map(|text| Words::of(text.unwrap_or_default()));
    old.each().count() > 1 && old.each().eq(new.each().filter(|word| !means(Some(word), Meaning::NotLive)))
}

fn of_list(lost: &[Plain], gained: &[Plain], kept: usize, shape: Shape) -> bool {
    let has = |elements: &[Plain], meaning| {
        elements.iter().flat_map(|it| scalars("", it)).any(|(_, text)| means(Some(&text), meaning))
    };
    // What comes in its place may be the same thing with another name or a new address.
    let shrinks = lost.len() > gained.len();
    let is_all_spare = || lost.iter().all(is_spare);
    match shape {
        Shape::Loses => shrinks && !is_all_spare(),
        Shape::LosesSpare => !lost.is_empty(),
        Shape::Thinned => shrinks && 2 * (kept + gained.len()) <= kept + lost.len() && !is_all_spare(),
        Shape::Emptied | Shape::Cleared => shrinks && kept == 0 && gained.is_empty(),
        Shape::NewBlock => matches!(gained, [only] if only.is_object() && texts(only).is_empty()),
        Shape::Swapped => {
            !gained.is_empty()
                && !is_all_spare()
                && lost
                    .iter()
                    .any(|old| old.is_string() && !gained.iter().take(MAX_COMPARED).any(|new| is_release_of(old, new)))
        }
        Shape::Drops => has(gained, Meaning::Dropping),
        Shape::VastNetwork => {
            gained.iter().all(Plain::is_string)
                && gained.iter().filter_map(|it| addresses(it.as_str()?)).any(|it| is_vast(&it))
        }
        Shape::Gains => !gained.is_empty(),
        Shape::FirstEntry | Shape::Set => kept == 0 && lost.is_empty(),
        Shape::Opens => {
            gained.iter().any(|it| matches!(it.as_str(), Some("*" | "::/0")))
                || (has(gained, Meaning::Everyone)
                    && !has(lost, Meaning::Everyone)
                    && gained.iter().all(Plain::is_string))
        }
        Shape::StopsPaging => has(lost, Meaning::Paging) && !has(gained, Meaning::Paging),
        _ => false,
    }
}

/// Whether two elements differ only in their numbers, as two releases of one thing do. Addresses are all numbers.
fn is_release_of(old: &Plain, new: &Plain) -> bool {
    let letters = |value: &Plain| value.as_str().unwrap_or_default().replace(|c: char| !c.is_alphabetic(), "");
    !letters(old).is_empty() && letters(old) == letters(new)
}

fn texts(element: &Plain) -> Vec<String> {
    scalars("", element).into_iter().map(|(_, text)| text).collect()
}

/// Whether running work can do without an element: it was a person's, carried no weight, or served to administer.
fn is_spare(element: &Plain) -> bool {
    let verb = element.as_str().and_then(|text| text.rsplit(['/', ':']).next()).filter(|it| it.len() < 12);
    let is_admin_port = |(name, text): &(&str, String)| {
        (name.is_empty() || name.contains("port")) && means(Some(text), Meaning::AdminPort)
    };
    is_spare_entry(&texts(element))
        || element.get("weight") == Some(&0.into())
        || means(verb, Meaning::Administering)
        || scalars("", element).iter().any(is_admin_port)
}

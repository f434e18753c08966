//! Signs that nothing depends on an object or an entry: it is for a person, for trials, or already off.

use terragucci_catalog::{Meaning, Purpose, Role, Words};
use terragucci_model::Rule;
use terragucci_model::address::split_module;
use terragucci_model::schema::{Circumstance, Finding, Severity};

use super::object::Object;
use super::outages::{date, is_on};
use crate::redact::Side;

/// A longer one may have any word in passing.
const SHORT_DESCRIPTION: usize = 60;

/// By the texts of an element of a list, or of a grant.
pub(super) fn is_spare_entry(texts: &[impl AsRef<str>]) -> bool {
    let is_spare = |text: &str| is_person(text) || is_dated(text) || Meaning::Spare.is_in(&Words::of(text));
    texts.iter().any(|text| is_spare(text.as_ref()))
}

/// What has a year in its name, as `www-2023` does, is meant to be superseded.
fn is_dated(text: &str) -> bool {
    let is_year = |word: &str| word.len() == 4 && word.parse().is_ok_and(|year: u16| (2015..2040).contains(&year));
    text.contains(char::is_alphabetic)
        && text.rsplit('/').next().is_some_and(|name| name.split(['-', '_', '.', ' ', '(', ')']).any(is_year))
}

/// People come and go, and can ask for their access again. A workload cannot.
fn is_person(text: &str) -> bool {
    let is_address = text.split_once('@').is_some_and(|(name, domain)| {
        !name.is_empty() && !name.contains(':') && name.contains('.') && !domain.ends_with("gserviceaccount.com")
    });
    is_address || text.starts_with("user:")
}

/// The side that says what an object is.
fn described<'a>(object: &Object<'a, '_>) -> Side<'a> {
    if object.is_new() { object.after } else { object.before }
}

/// What an object is called in the code and in the cloud.
fn names(object: &Object<'_, '_>) -> [Words; 2] {
    let local = split_module(&object.change.address).1;
    let real = described(object).redacted().and_then(|values| object.entry.name_in(values));
    [local.split_once('.').map_or(local, |(_, name)| name), real.as_deref().unwrap_or_default()].map(Words::of)
}

fn has(texts: &[Words], meaning: Meaning) -> bool {
    texts.iter().any(|text| meaning.is_in(text))
}

fn environments(object: &Object<'_, '_>) -> Vec<Words> {
    Role::Environment.paths().iter().filter_map(|path| Some(Words::of(&described(object).text(path)?))).collect()
}

/// A word such as "test" or "temp" has other meanings, so any sign of production outweighs it.
fn is_in_production(object: &Object<'_, '_>) -> bool {
    object.root.is_production || has(&names(object), Meaning::Live) || has(&environments(object), Meaning::Live)
}

/// Whether its names or its description say that it was never meant to stay. Such a grant or route is as common in
/// production as elsewhere.
pub(super) fn is_disposable(object: &Object<'_, '_>) -> bool {
    let description = ["description", "comment"].iter().find_map(|name| described(object).text(name));
    let description = description.filter(|text| text.len() < SHORT_DESCRIPTION).map(|text| Words::of(&text));
    let says_so = has(&names(object), Meaning::Disposable) || has(description.as_slice(), Meaning::Disposable);
    says_so
        && (!is_in_production(object) || (object.entry.catalog.is_only_grant() && !has(&names(object), Meaning::Live)))
}

/// Whether its names, its tags or those of its owner say that it serves no users.
pub(super) fn is_for_trials(object: &Object<'_, '_>) -> bool {
    let owners = || {
        let members = described(object).redacted().into_iter().flat_map(|values| values.members());
        let links =
            members.filter(|(name, _)| name.opaque().satisfies(|name| Role::Link.matches(name) || name == "project"));
        let owners = Vec::from_iter(links.filter_map(|(_, value)| Some(Words::of(&value.known_text()?))));
        has(&owners, Meaning::NotLive) && !has(&owners, Meaning::Live)
    };
    let says_so = || has(&names(object), Meaning::NotLive) || has(&environments(object), Meaning::NotLive) || owners();
    is_disposable(object) || (says_so() && !is_in_production(object))
}

/// Whether its names say that it lists those who are kept out.
pub(super) fn is_block_list(object: &Object<'_, '_>) -> bool {
    has(&names(object), Meaning::Blocking)
}

/// Whether it only lets one person in.
pub(super) fn is_for_person(object: &Object<'_, '_>) -> bool {
    let mut addresses = Role::Person.paths().iter().filter_map(|name| object.before.text(name));
    Meaning::Admitting.is_in(&Words::of(object.r#type())) && addresses.any(|address| is_person(&address))
}

/// Whether it had ended, or its own switch was off, before this change.
pub(super) fn was_off(object: &Object<'_, '_>) -> bool {
    let mut ends = Role::OwnEnd.paths().iter().filter_map(|name| date(&object.before.text(name)?));
    // Some providers write the start of their calendar for "never".
    ends.any(|end| end.year() > 2000 && Some(end) < object.root.today)
        || Role::OwnSwitch.paths().iter().any(|name| {
            object.before.text(name).is_some_and(|value| {
                is_on(Some(&value), object.entry.catalog.setting(&[(*name).to_owned()]).is_negated) == Some(false)
            })
        })
}

/// An outage is one only where an object serves users, and a destroy with its contents matters only for data.
pub(super) fn weigh(object: &Object<'_, '_>, findings: &mut [Finding]) {
    for finding in findings.iter_mut().filter(|finding| finding.severity == Severity::High) {
        let is_lighter = match finding.rule.parse() {
            Ok(Rule::ForceDestroyOn) if object.purpose() != Purpose::Data => true,
            Ok(Rule::PrivilegedPod) if object.is_new() => true,
            Ok(rule) if rule.matters_only_if_live() && is_for_trials(object) => {
                finding.circumstances.push(Circumstance::NotInProduction);
                true
            }
            _ => false,
        };
        if is_lighter {
            finding.severity = Severity::Medium;
        }
    }
}

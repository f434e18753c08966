//! Values that move in a refresh although no one touched them: a service keeps them, or they mirror another resource of
//! the same state.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{Mirrored, Role};
use terragucci_model::path::names;
use terragucci_model::schema::{Json, Leaf};

use crate::mirrors::{belongs_to, is_made_by};
use crate::plan::{Opaque, Written};
use crate::redact::{Code, Redacted, RedactedChange};

pub(super) struct Explainer<'a, 'c, 'p> {
    plan: Redacted<'a>,
    code: &'c Code<'p>,
    /// By type, the values of each managed resource.
    state: OnceCell<HashMap<String, Vec<Redacted<'a>>>>,
}

impl<'a, 'c, 'p> Explainer<'a, 'c, 'p> {
    pub fn new(plan: Redacted<'a>, code: &'c Code<'p>) -> Self {
        Self { plan, code, state: OnceCell::new() }
    }

    /// Whether a leaf is a time, a counter or a status that the service keeps, so that no apply would clear it.
    pub fn is_kept_by_service(&self, entry: &RedactedChange<'a>, leaf: &Leaf) -> bool {
        let names = names(&leaf.path);
        let Some((name, holders)) = names.split_last().filter(|_| !leaf.in_json && leaf.decoded.is_none()) else {
            return false;
        };
        // Beside contents, a tag of the version is their hash.
        let has_contents =
            || entry.object.after.redacted().is_some_and(|it| it.pick(Role::Contents.paths()).count() > 0);
        let is_in_map = holders.iter().any(|holder| Role::UsersKeys.has(holder));
        let is_block = leaf.after.as_ref().is_some_and(|after| after.as_json().starts_with(['{', '[']));
        let is_read_only = holders.iter().chain(is_block.then_some(name)).any(|it| Role::StatusBlock.has(it))
            || (!is_in_map && Role::ReadOnly.matches(name) && !(name == "etag" && has_contents()))
            || (!is_in_map && is_time(&leaf.after) && !Role::Deadline.matches(name));
        let is_renewal = || {
            let [before, after] = [&leaf.before, &leaf.after].map(|side| side.as_ref().map(Json::as_json));
            is_time(&leaf.before) && is_time(&leaf.after) && before < after
        };
        match self.code.written(entry, &leaf.path) {
            Written::Constant | Written::Expression => false,
            Written::Nothing => is_read_only || (!is_in_map && (Role::Counter.matches(name) || is_renewal())),
            Written::Unclear => is_read_only,
        }
    }

    /// Whether an attribute only reads back what other resources of the state have made.
    pub fn is_mirror(&self, entry: &RedactedChange<'a>, attribute: &str) -> bool {
        let Some((before, after)) = entry.object.before.redacted().zip(entry.object.after.redacted()) else {
            return false;
        };
        let rows = |role| entry.catalog.rows(role).find(|row| row.paths.contains(&attribute));
        let (list, whole) = (rows(Role::MirrorsElements), rows(Role::MirrorsWhole));
        let Some(mirror) = list.or(whole).filter(|_| self.code.sets(&entry.address, attribute) != Some(true)) else {
            return false;
        };
        let handles = Vec::from_iter(after.handles());
        let makers = Vec::from_iter(mirror.mirrored.iter().flat_map(|mirrored| self.makers(mirrored, &handles)));
        if list.is_none() {
            return !makers.is_empty();
        }
        let known: HashSet<_> = before.items_of(attribute).map(Redacted::opaque_canonical).collect();
        let gained = Vec::from_iter(after.items_of(attribute).filter(|it| !known.contains(&it.opaque_canonical())));
        // Nothing in the state can say who removed an element, so that is drift.
        let remaining = Vec::from_iter(after.items_of(attribute));
        let has_new_version = |element: Redacted<'a>| {
            let name = element.get("name").map(Redacted::opaque);
            name.is_some() && gained.iter().any(|other| other.get("name").map(Redacted::opaque) == name)
        };
        gained.iter().all(|element| is_made_by(*element, &makers, false))
            && before
                .items_of(attribute)
                .all(|element| has_new_version(element) || is_made_by(element, &remaining, false))
    }

    /// The resources of a mirrored type that belong to the object with these handles.
    fn makers(&self, mirrored: &Mirrored, handles: &[Opaque<'a>]) -> Vec<Redacted<'a>> {
        let all = self.state.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for resource in self.plan.prior_resources().filter(|resource| resource.has("mode", "managed")) {
                all.entry(resource.shown_of("type").unwrap_or_default()).or_default().extend(resource.get("values"));
            }
            all
        });
        all.get(mirrored.r#type)
            .into_iter()
            .flatten()
            .copied()
            .filter(|values| belongs_to(*values, mirrored, handles))
            .collect()
    }
}

/// A date with a time of day, as RFC 3339 and most services write it.
fn is_time(value: &Option<Json>) -> bool {
    let text = value.as_ref().and_then(Json::as_string).unwrap_or_default();
    let form = text.bytes().take(16).map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
    matches!(&Vec::from_iter(form)[..], b"0000-00-00T00:00" | b"0000-00-00 00:00")
}

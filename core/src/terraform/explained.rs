//! Values that move in a refresh although no one touched them: a provider computes them, or they mirror another
//! resource of the same state.

use std::cell::OnceCell;

use foldhash::{HashMap, HashSet};
use terragucci_catalog::Role;
use terragucci_model::json::Kind;

use crate::plan::Opaque;
use crate::redact::{Code, Redacted, RedactedChange};

type Texts<'a> = HashSet<Opaque<'a>>;

pub(super) struct Explainer<'a, 'c, 'p> {
    plan: Redacted<'a>,
    code: &'c Code<'p>,
    /// By type, the values of each managed resource.
    state: OnceCell<HashMap<String, Vec<Texts<'a>>>>,
}

/// Every text and number in a value, except those that stand for none.
fn texts(value: Redacted<'_>) -> Vec<Opaque<'_>> {
    match value.kind() {
        Kind::Object | Kind::Array => value.items().chain(value.members().map(|(_, it)| it)).flat_map(texts).collect(),
        _ => Vec::from_iter((!value.is_one_of(&["null", "false", "0", "-1", "\"\""])).then(|| value.opaque())),
    }
}

impl<'a, 'c, 'p> Explainer<'a, 'c, 'p> {
    pub fn new(plan: Redacted<'a>, code: &'c Code<'p>) -> Self {
        Self { plan, code, state: OnceCell::new() }
    }

    pub fn explains(&self, entry: &RedactedChange<'a>, attribute: &str) -> bool {
        let Some((before, after)) = entry.object.before.redacted().zip(entry.object.after.redacted()) else {
            return false;
        };
        let mirror = |role| entry.catalog.rows(role).find(|row| row.paths.contains(&attribute));
        let (list, whole) = (mirror(Role::MirrorsElements), mirror(Role::MirrorsWhole));
        let is_candidate = Role::ReadOnly.has(attribute) || list.or(whole).is_some();
        if !is_candidate || self.code.sets(&entry.address, attribute) == Some(true) {
            return false;
        }
        let Some(mirror) = list.or(whole) else { return true };
        let names = Vec::from_iter(after.handles());
        let all = mirror.mirrored_types.iter().filter_map(|r#type| self.state().get(*r#type)).flatten();
        let others: Vec<_> = all.filter(|values| names.iter().any(|name| values.contains(name))).collect();
        if list.is_none() {
            return !others.is_empty();
        }
        let known: HashSet<_> = before.items_of(attribute).map(Redacted::opaque_canonical).collect();
        let mut gained = after.items_of(attribute).filter(|element| !known.contains(&element.opaque_canonical()));
        // Nothing in the state can say who removed an element, so that is drift.
        let kept = Vec::from_iter(after.items_of(attribute).map(|element| Texts::from_iter(texts(element))));
        let is_kept = |element| is_made_by(element, &Vec::from_iter(&kept));
        gained.all(|element| is_made_by(element, &others)) && before.items_of(attribute).all(is_kept)
    }

    fn state(&self) -> &HashMap<String, Vec<Texts<'a>>> {
        self.state.get_or_init(|| {
            let mut all = HashMap::<_, Vec<_>>::default();
            for resource in self.plan.prior_resources().filter(|resource| resource.has("mode", "managed")) {
                let values = resource.get("values").into_iter().flat_map(texts).collect();
                all.entry(resource.shown_of("type").unwrap_or_default()).or_default().push(values);
            }
            all
        })
    }
}

/// A security group lists as one element the rules that differ only in their sources, so each source may be another
/// resource's.
fn is_made_by<'a>(element: Redacted<'a>, others: &[&Texts<'a>]) -> bool {
    let members = if element.kind() == Kind::Object {
        element.pick(Role::MirroredMember.paths()).collect()
    } else {
        vec![element]
    };
    let (lists, single): (Vec<_>, Vec<_>) = members.into_iter().partition(|member| member.kind() == Kind::Array);
    let [sources, single] = [lists, single].map(|members| Vec::from_iter(members.into_iter().flat_map(texts)));
    let makers = || others.iter().filter(|values| single.iter().all(|text| values.contains(text)));
    makers().next().is_some() && sources.iter().all(|source| makers().any(|values| values.contains(source)))
}

//! Dividing each edit's places among the items that say them, and the rest.

use std::borrow::Cow;

use foldhash::{HashMap, HashSet};
use terragucci_model::buckets::bucketed;
use terragucci_model::path::{attribute, names};
use terragucci_model::schema::{Action, Edit, Finding, Leaf, NamedAction, Outlier, OutlierKind, Place, Remark};

use super::portions::{joined, portion, take_value};
use super::{Item, Material, Member, Outside, Review, Spot, is_low};
use crate::tags::is_tag;

/// Where one place of an edit is said.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Home<'a> {
    Cause(usize),
    Follower(usize),
    /// With how far the change got, since one line must be true of all its places.
    Rest(Option<&'a Remark>),
    Stranded,
}

/// An object's part in an item.
struct Role<'a, 'i> {
    item: usize,
    member: &'i Member<'a>,
    is_follower: bool,
    findings: Vec<&'a Finding>,
}

struct Claims<'a, 'i> {
    roles: HashMap<Spot<'a>, Role<'a, 'i>>,
    outliers: HashMap<Spot<'a>, Vec<(usize, &'a Outlier)>>,
    /// The roots of both, which most places are not in.
    roots: HashSet<&'a str>,
    items: &'i [Item<'a>],
}

impl<'a, 'i> Claims<'a, 'i> {
    fn of(items: &'i [Item<'a>]) -> Self {
        let (mut roles, mut outliers) = (HashMap::default(), HashMap::<_, Vec<_>>::default());
        for (at, item) in items.iter().enumerate() {
            let members = item.causes.iter().map(|it| (it, false)).chain(item.followers.iter().map(|it| (it, true)));
            roles.extend(members.map(|(member, is_follower)| {
                (member.spot, Role { item: at, member, is_follower, findings: Vec::new() })
            }));
            for finding in &item.findings {
                roles.entry(Spot::from(*finding)).and_modify(|role| role.findings.push(finding));
            }
            for (outlier, _) in item.outliers.iter().filter(|(outlier, _)| outlier.kind != OutlierKind::Missing) {
                outlier
                    .places
                    .iter()
                    .for_each(|place| outliers.entry(Spot::from(place)).or_default().push((at, *outlier)));
            }
        }
        Self { roots: roles.keys().chain(outliers.keys()).map(|spot| spot.root).collect(), roles, outliers, items }
    }

    fn role(&self, place: &'a Place) -> Option<&Role<'a, 'i>> {
        self.roots.contains(place.root.as_str()).then(|| self.roles.get(&place.into()))?
    }

    /// The outliers at a place that are about this edit, each with its item. A search folds its edits anew, so a value
    /// is also known by its path.
    fn outliers(&self, edit: &Edit, place: &'a Place) -> impl Iterator<Item = (usize, &'a Outlier)> {
        let all = self.roots.contains(place.root.as_str()).then(|| self.outliers.get(&place.into())).flatten();
        let has_path = |leaf: &Leaf| {
            edit.path.as_deref() == Some(leaf.name()) && !leaf.name().ends_with(']') && leaf.line.is_none()
        };
        all.into_iter()
            .flatten()
            .copied()
            .filter(move |(_, it)| it.edit == edit.id || it.leaf.as_ref().is_some_and(has_path))
    }

    /// `is_confined` says that the edit lands only in objects that are replaced.
    fn home(&self, edit: &Edit, place: &'a Place, is_confined: bool) -> Option<Home<'a>> {
        let is_whole =
            |outlier: &Outlier| edit.address.is_none() || (outlier.leaf.is_none() && outlier.usual.is_none());
        if let Some((item, _)) = self.outliers(edit, place).find(|(_, outlier)| is_whole(outlier)) {
            return Some(Home::Cause(item));
        }
        let role = self.role(place).filter(|_| edit.quiet.is_none())?;
        let leaves = || place.shared_leaves(edit).chain(&place.leaves);
        let is_tagging = edit.path.as_deref().is_some_and(is_tag);
        let is_judged = |finding: &&Finding| {
            finding
                .path
                .as_ref()
                .map_or(!is_tagging && role.member.named.is_none(), |path| leaves().any(|leaf| is_at(leaf, path)))
        };
        let is_undone = |leaf: &Leaf| matches!(role.member.outside, Some(Outside::Undone(all)) if all.iter().any(|it| it == leaf.attribute()));
        let forces_others =
            !role.is_follower && role.member.named.is_none() && !self.items[role.item].followers.is_empty();
        let is_claimed = edit.address.is_some()
            || role.findings.iter().any(is_judged)
            || leaves().any(|leaf| leaf.forces_replacement || is_undone(leaf) || (role.is_follower && leaf.unknown))
            || (!role.is_follower && is_confined)
            || (forces_others && !is_tagging);
        is_claimed.then_some(if role.is_follower { Home::Follower(role.item) } else { Home::Cause(role.item) })
    }
}

/// Whether a leaf is at, above or below a finding's path.
fn is_at(leaf: &Leaf, path: &str) -> bool {
    // A key may have dots of its own.
    leaf.attribute() == attribute(path)
        && names(&leaf.path).join(".").split('.').zip(path.split('.')).all(|(own, name)| own == name)
}

fn outcome<'a>(edit: &'a Edit, place: &'a Place) -> Option<&'a Remark> {
    place.remarks.as_ref().unwrap_or(&edit.remarks).iter().find(|remark| remark.is_outcome())
}

pub(super) fn divide<'a>(mut items: Vec<Item<'a>>, material: &Material<'a, '_>) -> Review<'a> {
    let roots = material.index.iter().flat_map(|index| &index.report.roots);
    let failed = HashSet::from_iter(
        roots.filter(|it| it.is_cut_short() && it.applied_changes.is_none()).map(|it| it.path.as_str()),
    );
    let claims = Claims::of(&items);
    let (mut portions, mut said_in_items) = (Vec::<(Home<'a>, Cow<'a, Edit>)>::new(), HashSet::default());
    for &edit in material.edits.iter().filter(|edit| !edit.places.is_empty()) {
        let is_replaced = |place| {
            claims.role(place).and_then(|it| it.member.named).is_some_and(|it| it.action == NamedAction::Replace)
        };
        let is_confined = edit.places.iter().all(is_replaced);
        let home = |place: &'a Place| match claims.home(edit, place, is_confined) {
            Some(home) => home,
            None if failed.contains(place.root.as_str()) => Home::Stranded,
            None => Home::Rest(outcome(edit, place)),
        };
        for (home, places) in bucketed(edit.places.iter().map(|place| (home(place), place))) {
            let mut own = portion(edit, &places, material.format);
            if edit.action == Action::Create && matches!(home, Home::Rest(_)) {
                for (position, place) in places.into_iter().enumerate() {
                    for (item, outlier) in claims.outliers(edit, place) {
                        let Some(leaf) = outlier.leaf.as_ref().or(outlier.usual.as_ref()) else { continue };
                        let value = take_value(own.to_mut(), position, leaf, material.format);
                        said_in_items.insert((edit.id.as_str(), leaf.name().to_owned()));
                        portions.extend(value.map(|value| (Home::Cause(item), Cow::Owned(value))));
                    }
                }
            }
            portions.push((home, own));
        }
    }

    let (mut edits, mut stranded) = (Vec::new(), Vec::new());
    for (home, portion) in portions {
        match home {
            Home::Cause(item) => items[item].edits.push(portion),
            Home::Follower(item) => items[item].consequences.push(portion),
            Home::Rest(_) => edits.push(portion),
            Home::Stranded => stranded.push(portion),
        }
    }
    let low_findings = add_low_findings(&mut items, material);
    for item in &mut items {
        item.edits = joined(std::mem::take(&mut item.edits));
        item.consequences = joined(std::mem::take(&mut item.consequences));
    }
    Review { items, edits: joined(edits), stranded: joined(stranded), low_findings, said_in_items }
}

/// A low finding joins the item that says its value. Returns the others.
fn add_low_findings<'a>(items: &mut [Item<'a>], material: &Material<'a, '_>) -> Vec<&'a Finding> {
    let mut said = HashMap::<Spot<'_>, Vec<(usize, &Edit)>>::default();
    for (at, item) in items.iter().enumerate() {
        for edit in item.edits.iter().chain(&item.consequences) {
            edit.places.iter().for_each(|place| said.entry(place.into()).or_default().push((at, edit)));
        }
    }
    let owner = |finding: &'a Finding| {
        let is_about = |edit: &Edit| match (&edit.path, &finding.path) {
            (Some(own), Some(path)) => attribute(own) == attribute(path),
            _ => edit.action != Action::Create || edit.address.is_some(),
        };
        said.get(&finding.into())?.iter().find(|(_, edit)| is_about(edit)).map(|(item, _)| *item)
    };
    let low = material.findings.iter().copied().filter(|finding| is_low(finding));
    let mut others = Vec::new();
    for (owner, finding) in Vec::from_iter(low.map(|finding| (owner(finding), finding))) {
        owner.map_or(&mut others, |item| &mut items[item].findings).push(finding);
    }
    others
}

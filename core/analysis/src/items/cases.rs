//! The changes that need a decision, each with those that follow from it.

use foldhash::{HashMap, HashSet};
use terragucci_model::address::split_module;
use terragucci_model::buckets::{OrderedMap, bucketed, each_once};
use terragucci_model::schema::{Action, Change, Edit, Finding, NamedAction, Place, Remark, Severity};

use super::{Material, Member, Outside, Spot, is_low};

#[derive(Clone)]
pub(super) struct Case<'a> {
    pub member: Member<'a>,
    pub findings: Vec<&'a Finding>,
    /// Its edit of the whole object, and its place in that.
    pub object: Option<(&'a Edit, &'a Place)>,
}

pub(super) struct Family<'a> {
    pub cause: Case<'a>,
    pub followers: Vec<Case<'a>>,
}

#[derive(Default)]
struct Cases<'a> {
    all: OrderedMap<Spot<'a>, Case<'a>>,
    /// The direct cause of each follower.
    causes: HashMap<Spot<'a>, Spot<'a>>,
    /// The destroys and replacements that are edits like any other, as is what follows from them.
    routine: HashSet<Spot<'a>>,
}

impl<'a> Cases<'a> {
    fn at(&mut self, spot: Spot<'a>) -> &mut Case<'a> {
        let member = Member { spot, named: None, outside: None };
        self.all.entry(spot).or_insert(Case { member, findings: Vec::new(), object: None })
    }

    fn follow(&mut self, follower: Spot<'a>, cause: Spot<'a>) {
        let is_routine = self.routine.contains(&cause) || self.routine.contains(&follower);
        if !is_routine && self.origin(cause) != follower && !self.causes.contains_key(&follower) {
            self.at(cause);
            self.at(follower);
            self.causes.insert(follower, cause);
        }
    }

    fn origin(&self, spot: Spot<'a>) -> Spot<'a> {
        std::iter::successors(Some(spot), |spot| self.causes.get(spot).copied()).last().unwrap_or(spot)
    }
}

pub(super) fn families<'a>(material: &Material<'a, '_>) -> Vec<Family<'a>> {
    let mut cases = Cases::default();
    for finding in material.findings.iter().filter(|finding| !is_low(finding)) {
        cases.at((*finding).into()).findings.push(finding);
    }
    let going = [NamedAction::Delete, NamedAction::Replace, NamedAction::Forget];
    let with_findings = HashSet::from_iter(cases.all.keys().copied());
    for named in material.named.iter().filter(|named| going.contains(&named.action)) {
        let spot = Spot::from(*named);
        if named.routine && !with_findings.contains(&spot) {
            cases.routine.insert(spot);
        } else {
            cases.at(spot).member.named = Some(named);
        }
    }
    add_from_changes(&mut cases, material);
    add_missing_moves(&mut cases, material);
    for named in &material.named {
        let cause = named.caused_by.as_deref().map(|address| Spot { root: &named.root, address, deposed: None });
        if let Some(cause) = cause.filter(|cause| cases.all.contains_key(cause)) {
            cases.follow((*named).into(), cause);
        }
    }
    add_removed_modules(&mut cases);
    if !cases.all.is_empty() {
        for edit in material.edits.iter().filter(|edit| edit.address.is_some()) {
            for place in &edit.places {
                cases.all.entry(place.into()).and_modify(|case| case.object = Some((edit, place)));
            }
        }
    }
    let by_origin = bucketed(cases.all.iter().map(|(spot, case)| (cases.origin(*spot), case)));
    let family = |(origin, members): (Spot<'a>, Vec<&Case<'a>>)| Family {
        cause: cases.all[&origin].clone(),
        followers: members.into_iter().filter(|case| case.member.spot != origin).cloned().collect(),
    };
    by_origin.into_iter().map(family).collect()
}

/// What only the changes themselves say: their causes, and what they undo.
fn add_from_changes<'a>(cases: &mut Cases<'a>, material: &Material<'a, '_>) {
    let is_telling = |change: &&Change| change.caused_by.is_some() || change.vanished || !change.undoes.is_empty();
    let roots = material.index.iter().flat_map(|index| &index.report.roots);
    let telling = roots.flat_map(|root| root.changes.iter().filter(is_telling).map(move |change| (root, change)));
    let spot =
        |root: &'a str, change: &'a Change| Spot { root, address: &change.address, deposed: change.deposed.as_deref() };
    let telling = Vec::from_iter(telling.map(|(root, change)| (spot(&root.path, change), change)));
    let addresses = HashSet::from_iter(
        telling.iter().flat_map(|(it, change)| [Some(it.address), change.caused_by.as_deref()]).flatten(),
    );
    let places = material.edits.iter().filter(|_| !telling.is_empty()).flat_map(|edit| &edit.places);
    let present = HashSet::from_iter(places.filter(|place| addresses.contains(place.address.as_str())).map(Spot::from));
    for (spot, change) in telling.into_iter().filter(|(spot, _)| present.contains(spot)) {
        if change.vanished {
            cases.at(spot).member.outside = Some(Outside::Vanished);
        } else if !change.undoes.is_empty() {
            cases.at(spot).member.outside = Some(Outside::Undone(&change.undoes));
        }
        // An update that is grave in its own right is an item of its own.
        let is_grave = |case: &Case<'_>| {
            case.member.outside.is_some() || case.findings.iter().any(|it| it.severity == Severity::High)
        };
        let stands_alone = change.action == Action::Update && cases.all.get(&spot).is_some_and(is_grave);
        let cause = change.caused_by.as_deref().map(|address| Spot { address, deposed: None, ..spot });
        if let Some(cause) = cause.filter(|cause| !stands_alone && present.contains(cause)) {
            cases.follow(spot, cause);
        }
    }
}

/// All that a missing `moved` block would keep, and what is created in its place.
fn add_missing_moves<'a>(cases: &mut Cases<'a>, material: &Material<'a, '_>) {
    let moves = Vec::from_iter(
        material.findings.iter().filter_map(|it| Some((*it, it.moved.as_ref().filter(|_| !is_low(it))?))),
    );
    if moves.is_empty() {
        return;
    }
    let sources: HashMap<_, _> =
        moves.iter().map(|(it, block)| ((it.root.as_str(), block.from.as_str()), Spot::from(*it))).collect();
    // If it is doubtful that the objects are the same, the new one must be read for itself.
    let sure = moves.iter().filter(|(finding, _)| finding.severity == Severity::High);
    let targets: HashMap<_, _> =
        sure.map(|(it, block)| ((it.root.as_str(), block.to.as_str()), Spot::from(*it))).collect();
    for edit in material.edits.iter().filter(|edit| edit.address.is_some()) {
        let blocks = match edit.action {
            Action::Delete => &sources,
            Action::Create | Action::Read => &targets,
            _ => continue,
        };
        for place in &edit.places {
            let ends = place.address.match_indices(['.', '[']).map(|(at, _)| at).chain([place.address.len()]);
            if let Some(cause) = ends.into_iter().find_map(|end| blocks.get(&(&place.root, &place.address[..end]))) {
                cases.follow(place.into(), *cause);
            }
        }
    }
}

/// The objects of a module that left the code follow the one among them that has the gravest finding.
fn add_removed_modules(cases: &mut Cases<'_>) {
    let phrase = Remark::ModuleNotInConfiguration.to_string();
    let is_gone = |case: &&Case<'_>| case.member.named.is_some_and(|named| named.reason.as_ref() == Some(&phrase));
    let gone = Vec::from_iter(cases.all.values().filter(is_gone).map(|case| case.member.spot));
    let modules = HashSet::from_iter(gone.iter().map(|spot| (spot.root, split_module(spot.address).0)));
    let outermost = |spot: &Spot<'_>| {
        let mut ends = spot.address.match_indices('.').map(|(at, _)| at + 1);
        ends.find(|&end| modules.contains(&(spot.root, &spot.address[..end]))).unwrap_or_default()
    };
    for (_, spots) in bucketed(gone.iter().map(|spot| ((spot.root, &spot.address[..outermost(spot)]), *spot))) {
        let mut origins = each_once(spots.into_iter().map(|spot| cases.origin(spot)));
        origins.sort_by_key(|spot| cases.all.get_index_of(spot));
        origins[1..].iter().for_each(|follower| cases.follow(*follower, origins[0]));
    }
}

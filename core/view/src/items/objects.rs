//! The objects of an item by their addresses and real names, and what happens to them.

use terragucci_analysis::items::{Item, Member, Spot};
use terragucci_analysis::names::Names;
use terragucci_model::address::{parts, split_module, without_keys};
use terragucci_model::buckets::{bucketed, each_once, tallied};
use terragucci_model::path::attribute;
use terragucci_model::schema::{Action, Edit, NamedAction, Remark, Stage};
use terragucci_model::text::{clipped, counted, grouped_digits, listed};

use super::Draft;
use crate::edits::{Block, arrange, bundle_lines, differing_remarks, head};
use crate::lines::ValueLine;
use crate::outline::{Line, Rich};
use crate::places::{NOTE_LIST, distinct, roots_named};
use crate::setting::Setting;
use crate::words::{joined, remark_words};

/// So many objects are named in a sentence, and so many in open lines under it.
const IN_SENTENCE: usize = 3;
const IN_LINES: usize = 12;
const FORCING_PATHS: usize = 5;

fn name<'a>(member: &Member<'a>) -> Option<&'a str> {
    member.named?.object_name.as_deref()
}

fn address(member: &Member<'_>) -> String {
    member
        .spot
        .deposed
        .map_or_else(|| member.spot.address.into(), |key| format!("{} (deposed {key})", member.spot.address))
}

fn codes(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Rich {
    let codes = texts.into_iter().map(|text| Rich::default().code(clipped(text.as_ref(), 200)));
    codes.reduce(|text, code| text.words(", ").then(code)).unwrap_or_default()
}

/// " (`acme-dev`, `acme-prod`)", or with a placeholder for many.
fn real_names(members: &[&Member<'_>], setting: Setting<'_>) -> Rich {
    let names = each_once(members.iter().filter_map(|member| name(member)));
    let template = |it: &&Member<'_>| {
        Some(Names::of_place(it.spot.root, it.spot.address, setting.run.format()).taken_out_of(name(it)?))
    };
    let said = match &names[..] {
        [] => return Rich::default(),
        few if few.len() <= IN_SENTENCE => codes(few),
        [first, ..] => match &each_once(members.iter().map(template))[..] {
            [Some(only)] => codes([only]),
            _ => Rich::default().words("such as ").code(clipped(first, 200)),
        },
    };
    Rich::default().words(" (").then(said).words(")")
}

/// A line for each object. A note has them only if they are few, and else one for each address.
fn object_lines(members: &[Member<'_>], setting: Setting<'_>) -> Vec<Line> {
    let line = |member: &Member<'_>, root: &str| {
        let sign = match member.named.map(|named| &named.action) {
            Some(NamedAction::Delete) => "-",
            Some(NamedAction::Replace) => "-/+",
            _ => " ",
        };
        let name = name(member).map(|name| format!("  # {}", clipped(name, 200))).unwrap_or_default();
        Line::new(sign, format!("{root}{}{name}", address(member)))
    };
    let mut addresses = foldhash::HashSet::default();
    let with_root = |member: &Member<'_>| {
        let root = if setting.has_one_root() { String::new() } else { format!("{}  ", member.spot.root) };
        let is_new = member.named.is_some() && addresses.insert(address(member));
        Line { is_for_page: members.len() > NOTE_LIST && !is_new, ..line(member, &root) }
    };
    let mut lines = Vec::from_iter(members.iter().map(with_root));
    if addresses.len() == 1 && members.len() > NOTE_LIST {
        lines.iter_mut().for_each(|line| line.is_for_page = true);
    }
    lines
}

/// "`a.b` (`real-name`) is destroyed". `block` has the values of just these objects, if one does. Returns whether it
/// folds a list of them.
pub(super) fn say_subject(item: &Item<'_>, block: Option<&Block<'_>>, draft: &mut Draft, setting: Setting<'_>) -> bool {
    let Some(first) = item.causes.first() else {
        if let Some(block) = block {
            let addresses = each_once(block.widest().places.iter().map(|place| place.address.as_str()));
            let names = match addresses.len() {
                ..=IN_SENTENCE => codes(&addresses).words(if addresses.len() > 1 { " each" } else { "" }),
                _ => Rich::default().code(head(block, setting).name),
            };
            draft.say(
                Rich::default()
                    .words(" ")
                    .then(names)
                    .words(block.object().map_or("", |edit| deed(edit, head(block, setting).verb))),
            );
        }
        return false;
    };
    let by_address = bucketed(item.causes.iter().map(|member| (address(member), member)));
    let is_listed = by_address.len() > IN_SENTENCE || (item.causes.len() > IN_SENTENCE && first.named.is_some());
    let mut subject = Rich::default();
    if by_address.len() <= IN_SENTENCE {
        for (position, (address, members)) in by_address.iter().enumerate() {
            subject =
                subject.words(if position == 0 { " " } else { ", " }).code(address).then(real_names(members, setting));
            let roots = distinct(members.iter().map(|member| member.spot.root));
            if roots.len() < item.roots().len() {
                subject = subject
                    .words(format!(" (only {} ", setting.words().in_root))
                    .then(roots_named(&roots, setting).0)
                    .words(")");
            }
        }
    } else {
        let kinds =
            |kind: fn(&str) -> String| each_once(by_address.iter().map(|(_, members)| kind(members[0].spot.address)));
        let by_kind = [
            kinds(|it| without_keys(it).into()),
            kinds(|it| without_keys(split_module(it).1).into()),
            kinds(|it| parts(it).r#type.into()),
        ];
        let kind = by_kind.into_iter().find(|kinds| kinds.len() == 1).unwrap_or_default();
        subject = subject
            .words(format!(" {}", counted(item.causes.len(), "object")))
            .words(if kind.is_empty() { "" } else { " of " })
            .then(codes(kind));
    }
    let object = item.edits.iter().find(|edit| edit.address.is_some());
    draft.say(subject.words(predicate(first, object.map(|edit| &**edit), by_address.len() > 1, setting)));
    if block.is_none() && first.named.is_none() && object.is_none() {
        draft.say(Rich::default().words(if by_address.len() > 1 { " change" } else { " changes" }));
    }
    draft.lines.extend(
        item.edits.iter().filter(|edit| super::is_said(edit, item)).flat_map(|edit| differing_remarks(edit, setting)),
    );
    if by_address.len() > IN_SENTENCE && item.causes.len() <= IN_LINES {
        draft.lines.extend(object_lines(&item.causes, setting));
    } else if is_listed || (by_address.len() > 1 && item.roots().len() > 1) {
        draft.fold(format!("All {}", counted(item.causes.len(), "object")), object_lines(&item.causes, setting));
        return true;
    }
    false
}

/// What happens to an object that is not destroyed, by the verb of its head.
fn deed(edit: &Edit, verb: &str) -> &'static str {
    match verb {
        "move" => " is moved",
        "import" => " is imported",
        _ if edit.action == Action::Create => " is created",
        _ => " changes",
    }
}

fn predicate(member: &Member<'_>, object: Option<&Edit>, is_plural: bool, setting: Setting<'_>) -> String {
    let done = match (member.named.map(|named| &named.action), object.map(|edit| &edit.action)) {
        (Some(NamedAction::Delete), _) => setting.words().verb("destroyed"),
        (Some(NamedAction::Replace), _) => "replaced",
        (Some(_), Some(Action::Create)) => "created anew",
        (Some(_), _) => "forgotten, and left running",
        (None, Some(Action::Create)) => "created",
        _ => return String::new(),
    };
    let outcome = object.and_then(|edit| edit.remarks.iter().find(|remark| remark.is_outcome()));
    let is_past = setting.run.stage == Stage::Drift || !setting.run.format().has_plans() || outcome.is_some();
    let verb = [[" is", " are"], [" was", " were"]][usize::from(is_past)][usize::from(is_plural)];
    format!("{verb} {}{done}", if outcome.is_some_and(|outcome| *outcome != Remark::Applied) { "to be " } else { "" })
}

/// ", forced by `size: 1 → 2`". Without `values` it names only the paths.
pub(super) fn forcing_paths(item: &Item<'_>, values: &[ValueLine]) -> Rich {
    let forced_by = Rich::default().words(", forced by ");
    if !values.is_empty() {
        let said = |value: &ValueLine| match value.sign {
            "-" => format!("{} → null", value.text),
            "+" => value.text.replacen(": ", ": null → ", 1),
            _ => value.text.clone(),
        };
        return forced_by.then(codes(values.iter().map(said)));
    }
    let paths = item.causes.first().and_then(|member| member.named).map_or(&[][..], |named| &named.replace_paths);
    let written =
        paths.iter().take(FORCING_PATHS).map(|path| Vec::from_iter(path.iter().map(ToString::to_string)).join("."));
    match paths.len().saturating_sub(FORCING_PATHS) {
        _ if paths.is_empty() => Rich::default(),
        0 => forced_by.then(codes(written)),
        more => forced_by.then(codes(written)).words(format!(" and {more} more")),
    }
}

/// Why the binary chose the action, the order of a replacement, and how far the change got.
pub(super) fn reasons(item: &Item<'_>, setting: Setting<'_>) -> Rich {
    let Some(edit) = item.edits.iter().find(|edit| edit.address.is_some()).or(item.edits.first()) else {
        let reason = item.causes.first().and_then(|member| member.named?.reason.as_ref());
        return reason.map(|reason| Rich::default().words(" (").quote(reason).words(")")).unwrap_or_default();
    };
    let is_uniform = edit.places.iter().all(|place| place.remarks.is_none());
    let is_said = |remark: &&Remark| {
        !matches!(remark, Remark::Applied | Remark::ForcedBy(_)) && (is_uniform || remark.parts().1.is_empty())
    };
    let mut remarks = Vec::from_iter(edit.remarks.iter().filter(is_said).map(remark_words));
    let found = setting
        .index
        .zip(edit.places.first())
        .and_then(|(index, place)| Some((index, index.root(&place.root)?, setting.change_at(place)?)));
    if let Some((index, root, change)) = found {
        let extents = [
            (change.action == Action::Replace && root.did(change, "delete"), "the old object is destroyed"),
            (
                root.is_only_planned() && setting.run.stage == Stage::Apply && index.report.has_outcomes(),
                "only planned",
            ),
            (root.is_cut_short() && root.applied_changes.is_none(), "in a plan that failed"),
        ];
        remarks.extend(extents.into_iter().filter(|(holds, _)| *holds).map(|(_, words)| words.into()));
    }
    let quotes = remarks.into_iter().map(|remark| Rich::default().quote(remark));
    quotes
        .reduce(|text, remark| text.words("; ").then(remark))
        .map(|all| Rich::default().words(" (").then(all).words(")"))
        .unwrap_or_default()
}

/// "With it come 7 replacements and 2 updates: `a`, `b`."
pub(super) fn say_followers(item: &Item<'_>, draft: &mut Draft, setting: Setting<'_>) {
    if item.followers.is_empty() {
        return;
    }
    let objects = item.consequences.iter().filter(|edit| edit.address.is_some());
    let actions: foldhash::HashMap<_, _> =
        objects.flat_map(|edit| edit.places.iter().map(|place| (Spot::from(place), &edit.action))).collect();
    let noun = |member: &Member<'_>| match (member.named.map(|named| &named.action), actions.get(&member.spot)) {
        (Some(NamedAction::Delete), _) => "more destroy",
        (Some(NamedAction::Replace), _) => "more replacement",
        (_, Some(Action::Create)) => "create",
        (_, Some(Action::Read)) => "read",
        _ => "update",
    };
    let counts = tallied(item.followers.iter().map(noun)).into_iter().map(|(noun, count)| counted(count, noun));
    draft.say(
        Rich::default()
            .words(" From this ")
            .words(if item.followers.len() == 1 { "follows " } else { "follow " })
            .strong(joined(counts.collect())),
    );
    let module = split_module(item.causes[0].spot.address).0;
    // Of an update it matters what changes, such as the address in a DNS record.
    let mut attributes = foldhash::HashMap::<_, Vec<_>>::default();
    for (path, edit) in item.consequences.iter().filter_map(|edit| Some((edit.path.as_deref()?, edit))) {
        edit.places.iter().for_each(|place| attributes.entry(Spot::from(place)).or_default().push(attribute(path)));
    }
    let (going, others): (Vec<_>, Vec<_>) = item.followers.iter().partition(|member| member.named.is_some());
    let said = |member: &Member<'_>| {
        let address = member.spot.address.strip_prefix(module).unwrap_or(member.spot.address);
        let own = attributes.get(&member.spot).filter(|_| member.named.is_none());
        own.map_or_else(|| address.to_owned(), |all| format!("{address} ({})", listed(each_once(all).iter(), 3)))
    };
    let updates = others.into_iter().filter(|member| noun(member) == "update");
    let addresses = each_once(going.into_iter().chain(updates).map(said));
    if !addresses.is_empty() {
        draft.say(Rich::default().words(": ").then(codes(addresses.iter().take(IN_LINES))));
    }
    let more = addresses.len().saturating_sub(IN_LINES);
    draft.say(Rich::default().words(if more > 0 {
        format!(" and {} more.", grouped_digits(more as u64))
    } else {
        ".".into()
    }));

    let is_listed = |edit: &&Edit| edit.address.is_some() && edit.action == Action::Delete;
    let bundles = arrange(item.consequences.iter().map(|edit| &**edit).filter(|edit| !is_listed(edit)));
    let (values, own) = bundle_lines(&bundles, &item.roots(), setting);
    let is_destroyed = |member: &&Member<'_>| member.named.is_some_and(|named| named.action == NamedAction::Delete);
    let named = Vec::from_iter(item.followers.iter().filter(is_destroyed).cloned());
    draft.fold("What follows", [object_lines(&named, setting), values, own].concat());
}

//! How an item's places depart from their peers, with the peers' value and count.

use std::cmp::Ordering;

use terragucci_analysis::edits::direction;
use terragucci_analysis::items::Item;
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::path::last_name;
use terragucci_model::schema::{Action, Edit, Leaf, Op, Outlier, OutlierKind};
use terragucci_model::text::{clipped, counted, grouped_digits};

use crate::lines::without_blank_members;
use crate::outline::{Rich, Span};
use crate::places::distinct;
use crate::setting::Setting;
use crate::words::{contrast, new_value, old_value};

const VALUE_WIDTH: usize = 80;
/// Of an item's outliers of one kind, so many get words of their own. Their values are in its diff in any case.
const SAID: usize = 4;

type Outliers<'a> = [(&'a Outlier, Option<&'a Edit>)];

pub(super) fn sentences(item: &Item<'_>, setting: Setting<'_>) -> Rich {
    // An edit that one root of a swap lacks and the other gets needs no more words than the swap.
    let kinds = |outlier: &Outlier| {
        item.outliers.iter().filter(|(it, _)| it.edit == outlier.edit).map(|(it, _)| &it.kind).collect::<Vec<_>>()
    };
    let is_handed_over = |outlier: &Outlier| {
        item.is_swap && [OutlierKind::Missing, OutlierKind::Rare].iter().all(|kind| kinds(outlier).contains(&kind))
    };
    let of_kind =
        |kind| Vec::from_iter(item.outliers.iter().copied().filter(|(it, _)| it.kind == kind && !is_handed_over(it)));
    let (values, has_one_root) = (of_kind(OutlierKind::Value), item.roots().len() == 1);
    // An item of several roots says which of them a sentence is about, unless it is about all.
    let place = |outlier: &Outlier| {
        let roots = distinct(outlier.places.iter().map(|place| place.root.as_str()));
        (!has_one_root && roots.len() < item.roots().len()).then(|| Rich::default().units(roots))
    };
    let mut text = Rich::default();

    let is_plain = |outlier: &Outlier| !outlier.varies && outlier.leaf.is_some() && outlier.usual.is_some();
    let is_swapped = |outlier: &Outlier| {
        let value = |leaf: &Option<Leaf>| leaf.as_ref().map(|leaf| leaf.after.clone());
        let mirrors = |other: &Outlier| {
            value(&other.leaf) == value(&outlier.usual) && value(&other.usual) == value(&outlier.leaf)
        };
        item.is_swap && is_plain(outlier) && values.iter().any(|(other, _)| mirrors(other))
    };
    let paths = item.edits.iter().map(|edit| edit.path.as_ref()).collect::<foldhash::HashSet<_>>();
    let has_other_values = paths.len() > 1 || paths.contains(&None);
    // Both sides of a swap can have the same peers.
    let unsaid = values.iter().map(|(outlier, _)| *outlier).filter(|outlier| !is_swapped(outlier));
    let unsaid = bucketed(
        unsaid.enumerate().map(|(at, it)| (item.is_swap.then(|| other_value(it, setting).plain()).ok_or(at), it)),
    );
    for (_, alike) in unsaid.into_iter().take(SAID) {
        let outlier = alike[0];
        let name =
            outlier.leaf.as_ref().or(outlier.usual.as_ref()).map_or("", |leaf| leaf.name().trim_end_matches("[]"));
        let of_place = place(outlier)
            .filter(|_| alike.len() == 1)
            .map(|roots| Rich::default().words(" in ").then(roots))
            .unwrap_or_default();
        let start = match (&outlier.leaf, &outlier.usual) {
            (None, Some(_)) => Rich::default()
                .code(&outlier.places[0].address)
                .then(of_place)
                .words(" leaves ")
                .code(name)
                .words(" unset, and "),
            (None, None) => Rich::default(),
            _ if !of_place.0.is_empty() => {
                Rich::default().code(last_name(name)).words(" differs").then(of_place).words(": ")
            }
            _ if has_other_values => Rich::default().words("For ").code(last_name(name)).words(", "),
            _ => Rich::default(),
        };
        text = text.words(" ").then(capitalized(start.then(other_value(outlier, setting)))).words(".");
    }
    for (roots, gaps) in
        bucketed(of_kind(OutlierKind::Missing).into_iter().map(|it| (place(it.0).map(|roots| roots.plain()), it)))
    {
        text = text.words(" ").then(missing(&gaps, roots.and_then(|_| place(gaps[0].0))));
    }
    let has_others = !item.is_swap && !item.outliers.iter().all(|(it, _)| it.kind == OutlierKind::Rare);
    let by_place =
        bucketed(of_kind(OutlierKind::Rare).into_iter().map(|it| (place(it.0).map(|roots| roots.plain()), it)));
    for (_, outliers) in by_place.into_iter().take(SAID) {
        text = text.then(rare(&outliers, has_others, place(outliers[0].0), setting));
    }
    text
}

fn capitalized(mut text: Rich) -> Rich {
    if let Some(Span::Words(words)) = text.0.first_mut() {
        words[..1].make_ascii_uppercase();
    }
    text
}

/// "9 others in `prod`".
fn peers(outlier: &Outlier, noun: &str) -> Rich {
    let text = Rich::default().words(counted(outlier.peers as usize, noun));
    outlier.among.as_ref().map_or(text.clone(), |among| text.words(" in ").code(among))
}

fn other_value(outlier: &Outlier, setting: Setting<'_>) -> Rich {
    let text = peers(outlier, "other");
    let verb = |plural: &str| if outlier.peers == 1 { format!(" {plural}s ") } else { format!(" {plural} ") };
    let like = outlier.like.as_ref().map(|like| Rich::default().words(" is that of ").code(like));
    if let Some((part, usual)) = outlier.part.as_ref().zip(outlier.usual_part.as_ref()) {
        let text = match &outlier.own {
            Some(own) => {
                text.words(format!("{}their own ", verb("name"))).quote(own).words(", which here would be ").code(usual)
            }
            None => text.words(verb("name")).code(usual),
        };
        let text = text.words(if like.is_some() { "; " } else { ", and not " }).code(part);
        return text.then(like.unwrap_or_default());
    }
    let Some(usual) = &outlier.usual else { return text.words(format!("{}it unset", verb("leave"))) };
    if outlier.varies
        && outlier.leaf.as_ref().and_then(direction).is_some_and(Ordering::is_lt)
        && direction(usual).is_some_and(Ordering::is_gt)
    {
        return Rich::default().words("it goes down, while ").then(text).words(" go up");
    }
    let value = |leaf: &Leaf| without_blank_members(&new_value(leaf).or(old_value(leaf)).unwrap_or("null".into()));
    let [_, theirs] = contrast(&outlier.leaf.as_ref().map(value).unwrap_or_default(), &value(usual), VALUE_WIDTH);
    let text = text.words(verb(match usual.op {
        Op::Remove => "lose",
        Op::Add if usual.name().ends_with("[]") => "gain",
        _ => setting.words().verb("get"),
    }));
    let text = text.words(if outlier.varies { "values like " } else { "" }).code(theirs);
    like.map_or(text.clone(), |like| text.words("; this value").then(like))
}

/// "Unlike 2 peers, it does not create `aws_db_instance.this`."
fn missing(gaps: &Outliers<'_>, roots: Option<Rich>) -> Rich {
    let (first, has_no_changes) =
        (gaps[0].0, gaps.iter().flat_map(|(it, _)| &it.places).all(|it| it.address.is_empty()));
    let is_plural = distinct(first.places.iter().map(|place| place.root.as_str())).len() > 1;
    let subject = roots.unwrap_or_else(|| Rich::default().words(if is_plural { "they" } else { "it" }));
    let mut text = Rich::default().words("Unlike ").then(peers(first, "peer")).words(", ").then(subject);
    if has_no_changes {
        text = text.words(if is_plural { " have no changes, and" } else { " has no changes, and" });
    }
    // A root with no changes has no addresses to tell its edits apart by.
    let gaps = Vec::from_iter(gaps.iter().filter_map(|(outlier, edit)| Some((*outlier, (*edit)?))));
    let gaps = bucketed(
        gaps.into_iter().map(|it| ((&it.1.path, &it.1.address, it.0.places.first().map(|place| &place.address)), it)),
    );
    let mut last_verb = "";
    for (position, (outlier, edit)) in gaps.iter().map(|(_, same)| same[0]).take(SAID).enumerate() {
        let verb = match edit.action {
            _ if edit.path.is_some() => "change",
            Action::Create => "create",
            Action::Delete => "destroy",
            Action::Replace => "replace",
            _ => "touch",
        };
        text = text.words(if position == 0 { " " } else { ", " });
        text = text.words(if verb == last_verb {
            String::new()
        } else {
            format!("{} not {verb} ", if is_plural { "do" } else { "does" })
        });
        last_verb = verb;
        let addresses = each_once(outlier.places.iter().map(|it| it.address.as_str()).filter(|it| !it.is_empty()));
        let path = edit.path.as_deref().map(|path| clipped(path.trim_end_matches("[]"), 200));
        text = match (path, addresses.first().copied().or(edit.address.as_deref())) {
            (Some(path), Some(address)) => text.code(path).words(" of ").code(address),
            (path, address) => text.code(path.as_deref().or(address).unwrap_or_default()),
        };
        if let Some(more @ 1..) = addresses.len().checked_sub(1) {
            text = text.words(format!(" and {} more", grouped_digits(more as u64)));
        }
    }
    match gaps.len().checked_sub(SAID) {
        Some(more @ 1..) => {
            text.words(format!(", and {} {}.", if is_plural { "lack" } else { "lacks" }, counted(more, "more edit")))
        }
        _ => text.words("."),
    }
}

/// `has_others` says that the item has other values too, so these must be named. `roots` are given if it has other
/// roots too.
fn rare(outliers: &Outliers<'_>, has_others: bool, roots: Option<Rich>, setting: Setting<'_>) -> Rich {
    let Some((first, _)) = outliers.first() else { return Rich::default() };
    let names =
        each_once(outliers.iter().filter_map(|(_, edit)| (*edit)?.path.as_deref().or((*edit)?.address.as_deref())));
    let named = names.iter().take(SAID).map(|name| Rich::default().code(last_name(name).trim_end_matches("[]")));
    let what = named
        .reduce(|text, name| text.words(", ").then(name))
        .filter(|_| has_others || roots.is_some() || first.among.is_some());
    let what = what.unwrap_or_else(|| Rich::default().words("this"));
    let is_loss = |edit: &Edit| edit.path.is_some() && edit.leaves.iter().any(|leaf| leaf.op == Op::Remove);
    let gets =
        if outliers.iter().all(|(_, edit)| edit.is_some_and(is_loss)) { "loses" } else { setting.words().verb("gets") };
    if let Some(roots) = roots.filter(|_| first.among.is_none()) {
        return Rich::default().words(" Only in ").then(roots).words(" does ").then(what).words(" change.");
    }
    let text = Rich::default()
        .words(format!(" No other {}", if setting.has_one_root() { "resource" } else { setting.words().root }));
    match (&first.among, &first.like) {
        (Some(among), Some(like)) => text
            .words(" in ")
            .code(among)
            .words(format!(" {gets} "))
            .then(what)
            .words(", which is for ")
            .code(like)
            .words("."),
        (Some(among), None) => text.words(" in ").code(among).words(format!(" {gets} ")).then(what).words("."),
        (None, _) if first.like.is_some() => Rich::default().words(" Few roots of its kind get ").then(what).words("."),
        (None, _) => text.words(format!(" {gets} ")).then(what).words("."),
    }
}

//! Every destroy, replacement, forget and import by its name, with those of one kind together.

use foldhash::HashMap;
use terragucci_analysis::edits::is_clear_minority;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::names::Names;
use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Change, Named, NamedAction, Outcome, Remark, Run};
use terragucci_model::text::{clipped, counted};

use crate::formats::vocabulary;
use crate::outline::{Details, Line, Paragraph, Rich};
use crate::places::{distinct, source_link};
use crate::words::{new_value, old_value, remark_words};

/// Up to this many objects of one kind are named in the open. Of more, the first few are, and all in the details.
const OPEN_OBJECTS: usize = 8;
const FIRST_FEW: usize = 2;
const FORCING_PATHS: usize = 5;

/// `index` is that of the report which names them, if it is at hand.
pub(crate) fn named_paragraphs<'n>(
    named: impl Iterator<Item = &'n Named>,
    run: &Run,
    index: Option<&ReportIndex<'_>>,
) -> Vec<Paragraph> {
    let named: Vec<_> = named.collect();
    let change_of = |named: &Named| index?.change(index?.root(&named.root)?, address(named), named.deposed.as_deref());
    let is_partly_applied = index.is_some_and(|index| index.report.has_outcomes());
    let mut forced = HashMap::<_, usize>::default();
    for (root, cause) in named.iter().filter_map(|named| Some((&named.root, change_of(named)?.caused_by.as_deref()?))) {
        *forced.entry((root, cause)).or_default() += 1;
    }
    let kind = |named: &'n Named| {
        let local = if run.format().has_plans() {
            without_keys(split_module(address(named)).1).into_owned()
        } else {
            Names::of(&named.root, run.format()).taken_out_of(address(named))
        };
        let chain =
            (change_of(named).and_then(|change| change.caused_by.as_ref()), forced.get(&(&named.root, address(named))));
        (
            &named.action,
            local,
            named.deposed.is_some(),
            &named.replace_paths,
            &named.reason,
            remarks(named, index, is_partly_applied),
            chain,
        )
    };
    let mut paragraphs = Vec::new();
    for ((action, local, _, _, _, remarks, (cause, forces)), mut objects) in
        bucketed(named.iter().map(|named| (kind(named), *named)))
    {
        let verb = Rich::default().strong(verb(action, run)).words(" ");
        let change = change_of(objects[0]);
        let causes = causes(objects[0], &remarks).then(chain(change, forces.copied()));
        let causes = causes.then(change.map(|change| source_link(change, run)).unwrap_or_default());
        // An edit that forces others comes before them. Both come after what stands alone, which would be lost behind
        // them.
        let origin = cause.map(String::as_str).or(forces.map(|_| address(objects[0])));
        let rank = (origin, cause.is_some());
        if objects.len() > OPEN_OBJECTS {
            let usual;
            (objects, usual) = odd_and_usual(objects, run);
            let (text, details) = many(&usual, &local, run);
            let text = verb.clone().then(text).then(causes.clone());
            paragraphs.push((rank, Paragraph { details: Some(details), ..Paragraph::item(text, usual.len()) }));
        }
        for (_, same) in bucketed(objects.into_iter().map(|named| ((&named.address, &named.deposed), named))) {
            paragraphs
                .push((rank, Paragraph::item(verb.clone().then(few(&same, run)).then(causes.clone()), same.len())));
        }
    }
    // One destroy must not be lost behind a thousand of another kind.
    paragraphs.sort_by_key(|(rank, paragraph)| (*rank, paragraph.count));
    paragraphs.into_iter().map(|(_, paragraph)| paragraph).collect()
}

/// What a replacement follows from, or else its own edit and how many replacements that `forces`.
fn chain(change: Option<&Change>, forces: Option<usize>) -> Rich {
    let Some(change) = change else { return Rich::default() };
    if let Some(cause) = &change.caused_by {
        return Rich::default().words(", which follows from ").code(cause);
    }
    let Some(count) = forces else { return Rich::default() };
    let mut edits =
        change.attributes.iter().flat_map(|attribute| &attribute.leaves).filter(|leaf| leaf.forces_replacement);
    let values = edits.next().and_then(|leaf| Some(format!("{} → {}", old_value(leaf)?, new_value(leaf)?)));
    let edit =
        values.map(|values| Rich::default().words(" (").code(clipped(&values, 200)).words(")")).unwrap_or_default();
    edit.words(". ").strong(format!("This forces {}", counted(count, "more replacement")))
}

fn address(named: &Named) -> &str {
    named.address.as_deref().unwrap_or_default()
}

fn verb(action: &NamedAction, run: &Run) -> &'static str {
    match action {
        NamedAction::Delete => vocabulary(run).verb("destroy"),
        NamedAction::Replace => "replace",
        NamedAction::Forget => "forget",
        _ => "import",
    }
}

/// Sets apart the few objects whose address or name is unlike that of the rest, once their roots' names are taken out.
fn odd_and_usual<'n>(objects: Vec<&'n Named>, run: &Run) -> (Vec<&'n Named>, Vec<&'n Named>) {
    let mut is_odd = vec![false; objects.len()];
    let of_address = |named: &'n Named| (address(named), Names::of(&named.root, run.format()));
    let of_name = |named: &'n Named| {
        (named.object_name.as_deref().unwrap_or_default(), Names::of_place(&named.root, address(named), run.format()))
    };
    for text_of in [&of_address as &dyn Fn(&'n Named) -> (&'n str, Names), &of_name] {
        let spellings: Vec<_> = objects
            .iter()
            .map(|named| text_of(named))
            .map(|(text, names)| [text.to_owned(), names.taken_out_of(text)])
            .collect();
        let mut counts = HashMap::<(usize, &str), usize>::default();
        for spelling in spellings.iter().flat_map(|both| both.iter().map(String::as_str).enumerate()) {
            *counts.entry(spelling).or_default() += 1;
        }
        let most = counts.values().copied().max().unwrap_or(0);
        let alike = |both: &[String; 2]| counts[&(0, both[0].as_str())].max(counts[&(1, both[1].as_str())]);
        let odd: Vec<_> = (0..objects.len()).filter(|&at| is_clear_minority(alike(&spellings[at]), most)).collect();
        if odd.len() <= OPEN_OBJECTS && odd.len() * 4 <= objects.len() {
            for at in odd {
                is_odd[at] = true;
            }
        }
    }
    let (odd, usual): (Vec<_>, Vec<_>) = objects.into_iter().zip(is_odd).partition(|(_, is_odd)| *is_odd);
    let [odd, usual] = [odd, usual].map(|side| side.into_iter().map(|(named, _)| named).collect());
    (odd, usual)
}

/// The order of a replacement, and how far the change got.
fn remarks(named: &Named, index: Option<&ReportIndex<'_>>, is_partly_applied: bool) -> Vec<Remark> {
    if let Some(run) = &named.openvox {
        return (run.outcome != Outcome::Applied).then(|| Remark::from(&run.outcome)).into_iter().collect();
    }
    let found = index.and_then(|index| {
        let root = index.root(&named.root)?;
        Some((root, index.change(root, address(named), named.deposed.as_deref())?))
    });
    let Some((root, change)) = found else { return Vec::new() };
    let order = (change.disruption.as_deref() == Some("replace")).then_some(Remark::CreatedFirst);
    let extent = if change.action == Action::Replace && root.did(change, "delete") {
        Some("the old object is destroyed")
    } else {
        (root.is_only_planned() && is_partly_applied).then_some("only planned")
    };
    let outcome = change.outcome.as_ref().map(Remark::from);
    order.into_iter().chain(outcome).chain(extent.map(|words| Remark::Other(words.into()))).collect()
}

fn causes(named: &Named, remarks: &[Remark]) -> Rich {
    let mut text = Rich::default();
    for (position, path) in named.replace_paths.iter().take(FORCING_PATHS).enumerate() {
        let path = path.iter().map(ToString::to_string).collect::<Vec<_>>().join(".");
        text = text.words(if position == 0 { ", forced by " } else { ", " }).code(path);
    }
    if let Some(more @ 1..) = named.replace_paths.len().checked_sub(FORCING_PATHS) {
        text = text.words(format!(" and {more} more"));
    }
    if let Some(reason) = &named.reason {
        text = text.words(": ").quote(reason);
    }
    for remark in remarks {
        text = text.words(" (").quote(remark_words(remark)).words(")");
    }
    text
}

/// One address, and each root with the object's real name there.
fn few(same: &[&Named], run: &Run) -> Rich {
    let mut text = Rich::default().code(address(same[0]));
    if let Some(key) = &same[0].deposed {
        text = text.words(" (deposed object ").code(key).words(")");
    }
    match same {
        // A root with no name of its own is mostly the only one.
        [only] if only.root == "." => text.then(object_name(only)),
        _ => text.words(format!(" {} ", vocabulary(run).in_root)).then(roots_with_names(same)),
    }
}

fn object_name(named: &Named) -> Rich {
    let name = |name: &String| Rich::default().words(" (").code(clipped(name, 200)).words(")");
    named.object_name.as_ref().map(name).unwrap_or_default()
}

fn roots_with_names(objects: &[&Named]) -> Rich {
    let mut text = Rich::default();
    for (position, named) in objects.iter().enumerate() {
        text = text.words(if position == 0 { "" } else { ", " }).units([&named.root]).then(object_name(named));
    }
    text
}

fn many(objects: &[&Named], local: &str, run: &Run) -> (Rich, Details) {
    let words = vocabulary(run);
    let is_one_address = objects.iter().all(|named| named.address == objects[0].address);
    let roots = distinct(objects.iter().map(|named| named.root.as_str()));
    let mut text = Rich::default().code(if is_one_address { address(objects[0]) } else { local });
    if roots.len() < objects.len() {
        text = text.words(format!(", {},", counted(objects.len(), "object")));
    }
    text = match roots[..] {
        [only] => text.words(format!(" {} ", words.in_root)).units([only]),
        _ => {
            let start = format!(" {} {}, such as ", words.in_root, counted(roots.len(), words.root));
            text.words(start).then(roots_with_names(&objects[..FIRST_FEW]))
        }
    };
    let line = |named: &&Named| {
        let deposed = named.deposed.as_ref().map(|key| format!(" (deposed {key})")).unwrap_or_default();
        let name = named.object_name.as_ref().map(|name| format!("  # {}", clipped(name, 200))).unwrap_or_default();
        let sign = if named.destroys() { "-" } else { " " };
        Line { count: 1, ..Line::new(sign, format!("{}  {}{deposed}{name}", named.root, address(named))) }
    };
    let summary = format!("All {}", counted(objects.len(), "object"));
    (text, Details { summary, lines: objects.iter().map(line).collect() })
}

//! Every destroy, replacement, forget and import by its name, with those of one kind together.

use terragucci_model::address::{split_module, without_keys};
use terragucci_model::buckets::bucketed;
use terragucci_model::index::ReportIndex;
use terragucci_model::names::Names;
use terragucci_model::schema::{Named, NamedAction, Outcome, Remark, Run, Stage};
use terragucci_model::text::{clipped, counted};

use crate::formats::vocabulary;
use crate::outline::{Details, Line, Paragraph, Rich};
use crate::places::distinct;
use crate::words::remark_words;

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
    let kind = |named: &'n Named| {
        let local = if run.format().has_plans() {
            without_keys(split_module(address(named)).1).into_owned()
        } else {
            Names::of(&named.root, run.format()).taken_out_of(address(named))
        };
        (&named.action, local, named.deposed.is_some(), &named.replace_paths, &named.reason, outcome(named, index))
    };
    let mut paragraphs = Vec::new();
    for ((action, local, _, _, _, outcome), objects) in bucketed(named.map(|named| (kind(named), named))) {
        let verb = Rich::default().strong(verb(action, run)).words(" ");
        let causes = causes(objects[0], outcome);
        if objects.len() > OPEN_OBJECTS {
            let (text, details) = many(&objects, &local, run);
            let text = verb.then(text).then(causes);
            paragraphs.push(Paragraph { details: Some(details), ..Paragraph::item(text, objects.len()) });
            continue;
        }
        for (_, same) in bucketed(objects.into_iter().map(|named| ((&named.address, &named.deposed), named))) {
            paragraphs.push(Paragraph::item(verb.clone().then(few(&same, run)).then(causes.clone()), same.len()));
        }
    }
    // One destroy must not be lost behind a thousand of another kind.
    paragraphs.sort_by_key(|paragraph| paragraph.count);
    paragraphs
}

fn address(named: &Named) -> &str {
    named.address.as_deref().unwrap_or_default()
}

fn verb(action: &NamedAction, run: &Run) -> &'static str {
    match action {
        NamedAction::Delete if run.stage == Stage::Drift => "deleted",
        NamedAction::Delete => vocabulary(run).destroy_verb,
        NamedAction::Replace => "replace",
        NamedAction::Forget => "forget",
        _ => "import",
    }
}

fn outcome(named: &Named, index: Option<&ReportIndex<'_>>) -> Option<Remark> {
    if let Some(run) = &named.openvox {
        return (run.outcome != Outcome::Applied).then(|| Remark::from(&run.outcome));
    }
    let change = index?.change(index?.root(&named.root)?, address(named), named.deposed.as_deref())?;
    change.outcome.as_ref().map(Remark::from)
}

fn causes(named: &Named, outcome: Option<Remark>) -> Rich {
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
    if let Some(outcome) = &outcome {
        text = text.words(" (").quote(remark_words(outcome)).words(")");
    }
    text
}

/// One address, and each root with the object's real name there.
fn few(same: &[&Named], run: &Run) -> Rich {
    let mut text = Rich::default().code(address(same[0]));
    if let Some(key) = &same[0].deposed {
        text = text.words(" (deposed object ").code(key).words(")");
    }
    text.words(format!(" {} ", vocabulary(run).in_root)).then(roots_with_names(same))
}

fn roots_with_names(objects: &[&Named]) -> Rich {
    let mut text = Rich::default();
    for (position, named) in objects.iter().enumerate() {
        text = text.words(if position == 0 { "" } else { ", " }).units([&named.root]);
        if let Some(name) = &named.object_name {
            text = text.words(" (").code(clipped(name, 200)).words(")");
        }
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

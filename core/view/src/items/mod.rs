//! An item as one paragraph: what it is and where, the change, its findings, its peers, and what follows from it.

mod objects;
mod peers;

use terragucci_analysis::items::{Gravity, Item, Outside, Spot, alike_findings};
use terragucci_model::buckets::{bucketed, each_once};
use terragucci_model::path::attribute;
use terragucci_model::schema::{Action, Edit, Finding, NamedAction, OutlierKind};

use crate::edits::{BlockText, Bundle, arrange, block_text, bundle_lines};
use crate::findings::{addresses, alike_words, place_lines};
use crate::outline::{Details, Line, Paragraph, Rich, Section, Span, Tone};
use crate::places::{roots_named, source_link};
use crate::setting::Setting;

/// Up to this many values stand in an item's sentence, if they are short enough together.
const INLINE_VALUES: usize = 2;
const INLINE_WIDTH: usize = 180;
/// Past this many lines, the values of an item's new or replaced objects are folded.
const OPEN_LINES: usize = 14;

pub(crate) fn item_section(title: &str, items: &[Item<'_>], setting: Setting<'_>) -> Section {
    let is_grave = items.first().is_some_and(|item| item.gravity <= Gravity::Destroy);
    let paragraphs = items.iter().map(|item| paragraph(item, setting)).collect();
    Section {
        is_numbered: true,
        ..Section::vital(title, if is_grave { Tone::Danger } else { Tone::Caution }, paragraphs)
    }
}

/// The parts of a paragraph while it is written.
#[derive(Default)]
struct Draft {
    text: Rich,
    lines: Vec<Line>,
    /// What is folded, and a few words for each part of that.
    folded: Vec<Line>,
    summary: Vec<String>,
}

impl Draft {
    fn say(&mut self, text: Rich) {
        self.text.0.extend(text.0);
    }

    fn fold(&mut self, summary: impl Into<String>, lines: Vec<Line>) {
        self.summary.extend((!lines.is_empty()).then(|| summary.into()));
        self.folded.extend(lines);
    }
}

fn paragraph(item: &Item<'_>, setting: Setting<'_>) -> Paragraph {
    let (roots, findings) = (item.roots(), alike_findings(item.findings.iter().copied()));
    let leading = findings.first().filter(|_| item.findings[0].severity != terragucci_model::schema::Severity::Low);
    let leading = leading.filter(|all| item.gravity == Gravity::HighFinding || is_cause(item, all[0]));
    let mut draft = Draft::default();
    draft.say(leading.map_or_else(
        || Rich::default().strong(title(item, setting)),
        |all| Rich::default().strong_quote(&all[0].message),
    ));
    let (named, all_roots) = roots_named(&roots, setting);
    if !setting.has_one_root() {
        draft.say(Rich::default().words(format!(
            " {} ",
            if item.is_swap && roots.len() == 2 { "between" } else { setting.words().in_root }
        )));
        draft.say(if item.is_swap && roots.len() == 2 {
            Rich::default().units([roots[0]]).words(" and ").units([roots[1]])
        } else {
            named
        });
    }
    draft.say(Rich::default().words(":"));
    let has_object_list = say_change(item, &roots, &mut draft, setting);
    for (position, alike) in findings.iter().enumerate() {
        let is_repeat = findings[..position].iter().any(|earlier| earlier[0].message == alike[0].message);
        say_finding(item, alike, position == 0 && leading.is_some(), is_repeat, &mut draft);
    }
    // The sentence on the change ends only now, since its leading finding continues it.
    if leading.is_none() || findings.is_empty() {
        end_sentence(&mut draft.text);
    }
    draft.say(outside_words(item));
    if item.is_swap {
        let each = if draft.text.0.last() == Some(&Span::Words(":".into())) { "each" } else { "Each" };
        draft.say(Rich::default().words(format!(" {each} gets what the other's peers get.")));
    }
    draft.say(peers::sentences(item, setting));
    objects::say_followers(item, &mut draft, setting);
    if item.findings.iter().any(|finding| !finding.moves.is_empty()) {
        draft.say(
            Rich::default()
                .words(" A ")
                .code("for_each")
                .words(" over the names, with these moved blocks, would keep them."),
        );
    }
    draft.lines.extend(moved_blocks(item, roots[0]));
    if let Some(Details { summary, lines }) = all_roots.filter(|_| !has_object_list) {
        draft.fold(summary, lines);
    }

    let first = item
        .causes
        .first()
        .and_then(|it| setting.index?.change(setting.index?.root(it.spot.root)?, it.spot.address, it.spot.deposed));
    let rules = each_once(item.findings.iter().map(|finding| finding.rule.as_str()))
        .into_iter()
        .map(|rule| Span::Code(rule.into()));
    let references = Vec::from_iter(first.and_then(|change| source_link(change, setting.run)).into_iter().chain(rules));
    for (position, span) in references.iter().enumerate() {
        draft.say(Rich::default().words(if position == 0 { " (" } else { ", " }).with(span.clone()));
    }
    draft.say(Rich::default().words(if references.is_empty() { "" } else { ")" }));
    let details = (!draft.folded.is_empty())
        .then(|| Details { summary: each_once(draft.summary).join("; "), lines: draft.folded });
    let lines = draft.lines.into_iter().map(|line| Line { count: 0, ..line }).collect();
    let odd = item.outliers.iter().filter(|(it, _)| it.kind != OutlierKind::Missing).flat_map(|(it, _)| &it.places);
    let change = item.causes.iter().map(|member| member.spot).chain(odd.map(Spot::from)).next();
    let change = change.map(|spot| (spot.root.into(), spot.address.into()));
    Paragraph { lines, details, change, ..Paragraph::item(draft.text, 1) }
}

fn end_sentence(text: &mut Rich) {
    let has_ended = matches!(text.0.last(), Some(Span::Words(words)) if words.ends_with(['.', ':']));
    text.0.extend((!has_ended).then(|| Span::Words(".".into())));
}

fn is_cause(item: &Item<'_>, finding: &Finding) -> bool {
    item.followers.is_empty() || item.causes.iter().any(|member| member.spot == Spot::from(finding))
}

/// For an item that no finding leads.
fn title(item: &Item<'_>, setting: Setting<'_>) -> &'static str {
    let has = |kind| item.outliers.iter().all(|(outlier, _)| outlier.kind == kind);
    match item.causes.first().map(|member| (member.named.map(|named| &named.action), member.outside)) {
        Some((Some(NamedAction::Delete), _)) => setting.words().destroyed,
        Some((Some(NamedAction::Replace), _)) => "Replaced",
        Some((Some(_), _)) => "Forgotten",
        Some((None, Some(Outside::Vanished))) => "Created again",
        Some((None, Some(Outside::Undone(_)))) => "Undoes an outside edit",
        Some((None, None)) => "Forces a replacement",
        None if item.is_swap => "Swapped",
        None if has(OutlierKind::Missing) => "Left behind",
        None if has(OutlierKind::Rare) => "Only",
        None => "Unlike its peers",
    }
}

/// Whether the sentence says all that there is to an edit of whole objects.
fn is_said(edit: &Edit, item: &Item<'_>) -> bool {
    edit.address.is_some() && item.causes.first().is_some_and(|it| it.named.is_some()) && edit.action != Action::Create
}

/// Says the objects and what happens to them. Returns whether the details list each with its root.
fn say_change(item: &Item<'_>, roots: &[&str], draft: &mut Draft, setting: Setting<'_>) -> bool {
    let bundles = arrange(item.edits.iter().map(|edit| &**edit).filter(|edit| !is_said(edit, item)));
    // The values can stand under the item's own subject if they are those of just its objects.
    let only = match &bundles[..] {
        [Bundle { roots: own, blocks }] if blocks.len() == 1 && own.len() == roots.len() => Some(&blocks[0]),
        _ => None,
    };
    let only = only.filter(|block| item.causes.is_empty() || block.widest().places.len() == item.causes.len());
    let text = only.map(|block| block_text(block, None, setting));
    let has_object_list = objects::say_subject(item, only, draft, setting);
    let Some(BlockText { mut values, own, .. }) = text else {
        let (lines, own) = bundle_lines(&bundles, roots, setting);
        let is_named = item.causes.first().is_some_and(|it| it.named.is_some());
        draft.say(if is_named { objects::forcing_paths(item, &[]) } else { Rich::default() });
        draft.say(objects::reasons(item, setting));
        draft.lines.extend(lines);
        draft.fold("What differs from place to place", own);
        return has_object_list;
    };
    draft.fold("What differs from place to place", own);
    let is_whole_object = only.is_some_and(|block| block.object().is_some());
    let is_short = |values: &[crate::lines::ValueLine]| {
        (1..=INLINE_VALUES).contains(&values.len())
            && values.iter().all(|value| value.below.is_empty())
            && values.iter().map(|value| value.text.len()).sum::<usize>() <= INLINE_WIDTH
    };
    if item.causes.first().is_some_and(|member| member.named.is_some()) {
        let (forcing, others): (Vec<_>, Vec<_>) = values.iter().cloned().partition(|value| value.forces_replacement);
        let said = if is_short(&forcing) { forcing } else { Vec::new() };
        if !said.is_empty() {
            values = others;
        }
        draft.say(objects::forcing_paths(item, &said));
        draft.say(objects::reasons(item, setting));
    } else if !is_whole_object && is_short(&values) {
        for (position, value) in values.drain(..).enumerate() {
            let verb = match value.sign {
                "-" => "loses",
                "+" if value.text.contains("[]: ") => "gains",
                _ => setting.words().verb("gets"),
            };
            draft.say(
                Rich::default().words(format!("{} {verb} ", if position == 0 { "" } else { " and" })).code(value.text),
            );
            for remark in value.remarks {
                draft.say(Rich::default().words(" (").quote(remark).words(")"));
            }
        }
        draft.say(objects::reasons(item, setting));
    } else {
        let is_new = only.is_some_and(|block| block.edits[0].action == Action::Create);
        let verb = if is_whole_object {
            ""
        } else if is_new {
            " is created with this"
        } else {
            " changes"
        };
        draft.say(Rich::default().words(verb).then(objects::reasons(item, setting)));
    }
    let mut lines = Vec::from_iter(values.into_iter().flat_map(crate::lines::ValueLine::lines));
    if is_whole_object && lines.len() > OPEN_LINES {
        draft.fold("Its values", std::mem::take(&mut lines));
    }
    draft.lines.extend(lines);
    has_object_list
}

/// `is_repeat` says that the item has had a finding with the same title.
fn say_finding(item: &Item<'_>, alike: &[&Finding], is_leading: bool, is_repeat: bool, draft: &mut Draft) {
    let is_own = is_cause(item, alike[0]);
    let paths = Vec::from_iter(item.edits.iter().flat_map(|edit| edit.path.as_deref().map(attribute)));
    let is_created = item.edits.iter().any(|edit| edit.action == Action::Create && edit.address.is_some());
    let is_shown = |finding: &Finding| {
        is_own && finding.path.as_deref().is_none_or(|path| is_created || paths.contains(&attribute(path)))
    };
    let said = alike_words(alike, &is_shown);
    if is_repeat && is_own && said.0.is_empty() {
        return;
    }
    if !is_leading {
        end_sentence(&mut draft.text);
        let start = Rich::default().words(" ");
        draft.say(if is_repeat { start.words("The same") } else { start.strong_quote(&alike[0].message) });
    }
    if !is_own {
        draft.say(Rich::default().words(if is_leading { ". That is at " } else { " at " }).then(addresses(alike)));
    }
    if !said.0.is_empty() {
        draft.say(Rich::default().words(if is_leading && is_own { "; " } else { ": " }).then(said.clone()));
    }
    end_sentence(&mut draft.text);
    if said.0.first() == Some(&Span::Words("for example, ".into())) || !is_own {
        draft.fold("Each place's finding", place_lines(alike));
    }
}

/// What the title does not say of an edit outside Terraform.
fn outside_words(item: &Item<'_>) -> Rich {
    match item.causes.first().and_then(|member| member.outside) {
        Some(Outside::Vanished) => {
            Rich::default().words(" The old one was deleted outside Terraform, so this one starts empty.")
        }
        Some(Outside::Undone(attributes)) => {
            let names = attributes.iter().map(|name| Rich::default().code(name));
            let names = names.reduce(|text, name| text.words(", ").then(name)).unwrap_or_default();
            Rich::default().words(" This overwrites what was done to ").then(names).words(" outside Terraform.")
        }
        None => Rich::default(),
    }
}

/// The blocks to paste. Those of other roots follow only where they differ.
fn moved_blocks(item: &Item<'_>, first_root: &str) -> Vec<Line> {
    let blocks =
        item.findings.iter().flat_map(|it| it.moved.iter().chain(&it.moves).map(|block| (it.root.as_str(), block)));
    let by_root = bucketed(blocks.map(|(root, block)| (root, (&block.from, &block.to))));
    let alike = bucketed(by_root.into_iter().map(|(root, blocks)| (blocks, root)));
    let mut lines = Vec::new();
    for (position, (blocks, roots)) in alike.iter().enumerate() {
        let start = lines.len();
        lines.extend(
            (alike.len() > 1 || roots[0] != first_root).then(|| Line::new("#", format!("in {}", roots.join(", ")))),
        );
        for (from, to) in blocks {
            let block = ["moved {".into(), format!("  from = {from}"), format!("  to   = {to}"), "}".into()];
            lines.extend(block.map(|text: String| Line::new(" ", text)));
        }
        lines[start..].iter_mut().for_each(|line| line.is_for_page = position >= 3);
    }
    lines
}

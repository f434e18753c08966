//! Which of the edits that no item says a reader sees where.

use std::borrow::Cow;

use foldhash::HashMap;
use terragucci_analysis::edits::{is_blank, is_unset};
use terragucci_analysis::items::{Review, Spot};
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Edit, Entry, Leaf, Remark, Subject};
use terragucci_model::text::{clipped, counted};

use super::arrange::{Block, Bundle, arrange};
use super::columns::{ColumnsByPath, columns};
use super::creates::type_lines;
use super::diff::{block_text, bundle_texts};

use crate::outline::{Details, Line, Paragraph, Rich, Section, Span, Tone};
use crate::placeholders::Placeholders;
use crate::places::{distinct, roots_named};
use crate::setting::Setting;
use crate::words::verb;

/// New objects stand among the other edits while their values take no more lines than this, or twice as many
/// if they are few.
const OPEN_CREATE_LINES: usize = 24;
const FEW_CREATES: usize = 5;
const WIDEST: usize = 3;

/// The edits under one heading, which is the same in a note and on a page.
pub struct EditGroup<'a> {
    /// Its anchor on a page.
    pub id: &'static str,
    pub title: &'static str,
    pub is_folded: bool,
    pub edits: Vec<&'a Edit>,
}

impl EditGroup<'_> {
    /// New objects are counted one by one, as their lines count them.
    pub fn count(&self) -> usize {
        if self.id == "creates" { self.edits.iter().map(|edit| edit.places.len()).sum() } else { self.edits.len() }
    }
}

/// A value that is known to mean nothing, or a data source that is read later with no argument known yet.
fn says_nothing(edit: &Edit) -> bool {
    let mut leaves = edit.leaves.iter().chain(edit.places.iter().flat_map(|place| &place.leaves));
    edit.quiet.is_some() || (edit.subject == Subject::Resource && edit.action == Action::Read && leaves.all(is_unset))
}

fn is_undone(edit: &Edit) -> bool {
    edit.remarks.iter().any(|remark| remark.is_outcome() && !matches!(remark, Remark::Applied | Remark::NotNeeded))
}

/// Only those that have edits.
pub fn edit_groups<'a>(review: &'a Review<'_>, setting: Setting<'_>) -> Vec<EditGroup<'a>> {
    // The section on failures says how a host's run ended.
    let edits = review.edits.iter().map(|edit| &**edit).filter(|edit| edit.subject != Subject::Run);
    let (mut quiet, loud): (Vec<_>, Vec<_>) = edits.partition(|edit| says_nothing(edit));
    let is_partly_done = loud.iter().any(|edit| !is_undone(edit));
    let (undone, loud): (Vec<_>, Vec<_>) = loud.into_iter().partition(|edit| is_partly_done && is_undone(edit));
    let (mut creates, mut main): (Vec<_>, Vec<_>) = loud.into_iter().partition(|edit| edit.action == Action::Create);
    let most_lines = if creates.len() <= FEW_CREATES { 2 * OPEN_CREATE_LINES } else { OPEN_CREATE_LINES };
    let lines = |edit: &&Edit| block_text(&Block { edits: vec![edit] }, None, setting).lines().len();
    if creates.len() <= most_lines && creates.iter().map(lines).sum::<usize>() <= most_lines {
        main.append(&mut creates);
    }
    if main.is_empty() && creates.is_empty() && review.items.is_empty() {
        main.append(&mut quiet);
    }
    let groups = [
        ("undone", "Not applied", false, undone),
        ("changes", if review.items.is_empty() { "Edits" } else { "Other edits" }, false, main),
        ("creates", "New objects", false, creates),
        ("quiet", "Edits without effect", true, quiet),
        (
            "stranded",
            "Edits of the failed roots, which cannot apply",
            true,
            review.stranded.iter().map(Cow::as_ref).collect(),
        ),
    ];
    let groups = groups.into_iter().filter(|(.., edits)| !edits.is_empty());
    groups.map(|(id, title, is_folded, edits)| EditGroup { id, title, is_folded, edits }).collect()
}

/// A section for each group, and one for what differs from place to place in them.
pub(crate) fn edit_sections(groups: &[EditGroup<'_>], setting: Setting<'_>) -> Vec<Section> {
    let (mut sections, mut differences) = (Vec::new(), Vec::new());
    for group in groups {
        let (mut paragraphs, own) = bundle_paragraphs(&arrange(group.edits.iter().copied()), &[], setting);
        if group.id == "creates" {
            let lines = paragraphs.into_iter().chain(own).flat_map(|paragraph| {
                let place = (!paragraph.text.0.is_empty()).then(|| Line::new("#", paragraph.text.plain()));
                place.into_iter().chain(paragraph.lines.into_iter().map(|line| Line { count: 0, ..line }))
            });
            let values = Details { summary: "Their addresses and values".into(), lines: lines.collect() };
            paragraphs = vec![Paragraph {
                count: group.count(),
                ..Paragraph::block(Rich::default(), type_lines(&group.edits, setting), Some(values))
            }];
        } else if !group.is_folded {
            differences.extend(own);
        }
        sections.push(match group.id {
            "undone" => Section::vital(group.title, Tone::Caution, paragraphs),
            _ => Section { is_folded: group.is_folded, ..Section::optional(group.title, Tone::Plain, paragraphs) },
        });
    }
    sections.push(Section::folded("Who gets what", differences));
    sections
}

/// The same for some bundles under one title. `older` are those of an older report, whose values are shown as what
/// each was.
pub(crate) fn sections_of_bundles(
    title: &str,
    bundles: &[Bundle<'_>],
    older: &[Bundle<'_>],
    setting: Setting<'_>,
) -> [Section; 2] {
    let (paragraphs, own) = bundle_paragraphs(bundles, older, setting);
    [Section::optional(title, Tone::Plain, paragraphs), Section::folded("Who gets what", own)]
}

/// A paragraph for each bundle, and one for each whose roots or values that does not spell out.
fn bundle_paragraphs<'a>(
    bundles: &[Bundle<'a>],
    older: &'a [Bundle<'a>],
    setting: Setting<'_>,
) -> (Vec<Paragraph>, Vec<Paragraph>) {
    let older: HashMap<_, _> =
        older.iter().flat_map(|bundle| &bundle.blocks).map(|block| (places_of(block), block)).collect();
    let (mut paragraphs, mut differences, mut last_head) = (Vec::new(), Vec::new(), Vec::new());
    for bundle in bundles {
        let (mut lines, mut own, mut is_same_resource) = (Vec::new(), Vec::new(), false);
        let was = |block: &Block<'a>| if older.is_empty() { None } else { older.get(&places_of(block)).copied() };
        for mut text in bundle_texts(bundle, was, setting) {
            is_same_resource = text.goes_on_from(&mut last_head, bundle);
            lines.extend(text.lines());
            own.extend(text.own);
        }
        let mut place = Rich::default();
        if !setting.has_one_root() {
            let ((roots, all), word) = (roots_named(&bundle.roots, setting), setting.words().in_root);
            place = place.words(format!("{}{} ", word[..1].to_uppercase(), &word[1..])).then(roots).words(":");
            own.splice(0..0, all.into_iter().flat_map(|details| details.lines));
        }
        if !own.is_empty() {
            differences.push(Paragraph { count: 1, ..Paragraph::block(place.clone(), own, None) });
        }
        if is_same_resource {
            place.0.insert(place.0.len() - 1, Span::Words(", the same resource".into()));
        }
        paragraphs.push(Paragraph::block(place, lines, None));
    }
    (paragraphs, differences)
}

/// The diffs of some bundles as one list of lines, and the lines that say whose each value is. A bundle says where it
/// lands unless that is in all of `roots`.
pub(crate) fn bundle_lines(bundles: &[Bundle<'_>], roots: &[&str], setting: Setting<'_>) -> (Vec<Line>, Vec<Line>) {
    let (mut lines, mut own, mut last_head) = (Vec::new(), Vec::new(), Vec::new());
    for bundle in bundles {
        let mut texts = bundle_texts(bundle, |_| None, setting);
        let is_same_resource = texts.iter_mut().fold(false, |_, text| text.goes_on_from(&mut last_head, bundle));
        if bundle.roots.len() < roots.len() {
            let ((named, all), word) = (roots_named(&bundle.roots, setting), setting.words().in_root);
            let same = if is_same_resource { ", the same resource" } else { "" };
            lines.push(Line::new("#", format!("{word} {}{same}", named.plain())));
            own.extend(all.into_iter().flat_map(|details| details.lines));
        }
        for mut text in texts {
            lines.extend(text.lines());
            own.extend(text.own);
        }
    }
    (lines, own.into_iter().map(|line| Line { count: 0, ..line }).collect())
}

/// "The widest edits are `tags.Team` (300 roots) and …", which is what the change is for.
pub fn widest_edits(groups: &[EditGroup<'_>], setting: Setting<'_>, placeholders: &Placeholders) -> Option<Rich> {
    let edits = groups.iter().filter(|group| !group.is_folded).flat_map(|group| &group.edits);
    let edits =
        edits.filter(|edit| matches!(edit.subject, Subject::Resource | Subject::Event) && edit.action != Action::Read);
    let (noun, width): (_, fn(&Edit) -> usize) = match setting.has_one_root() {
        true => ("object", |edit| edit.places.len()),
        false => (setting.words().root, |edit| distinct(edit.places.iter().map(|place| place.root.as_str())).len()),
    };
    // A new version of a provider or a module brings many of these.
    let is_default = |edit: &Edit| {
        let is_off = |leaf: &Leaf| leaf.after.as_ref().is_none_or(|it| is_blank(it) || it.as_json() == "false");
        edit.path.is_some() && !edit.leaves.is_empty() && edit.leaves.iter().all(is_off)
    };
    let mut widest = Vec::from_iter(edits.map(|edit| (width(edit), *edit)).filter(|(width, _)| *width > 1));
    widest.sort_by_key(|(width, edit)| std::cmp::Reverse((*width, !is_default(edit), edit.places.len())));
    let by_name = bucketed(widest.into_iter().map(|it| ((&it.1.path, &it.1.address), it)));
    let said = by_name.into_iter().take(WIDEST).map(|(_, same)| {
        let (width, edit) = same[0];
        let name = edit
            .path
            .as_deref()
            .map(|path| path.trim_end_matches("[]"))
            .or(edit.address.as_deref())
            .unwrap_or_default();
        let short =
            name.rsplit_once('.').filter(|_| name.len() > 40 && edit.path.is_some()).map_or(name, |(_, last)| last);
        let start = Rich::default().words(
            match verb(&Entry {
                subject: edit.subject.clone(),
                action: edit.action.clone(),
                remarks: edit.remarks.clone(),
                ..Entry::default()
            }) {
                "create" => "a new ",
                "move" => "a move to ",
                "import" => "an import of ",
                _ => "",
            },
        );
        start.code(clipped(&placeholders.in_text(short), 80)).words(format!(" ({})", counted(width, noun)))
    });
    Some(
        Rich::default().words("Widest edits: ").then(said.reduce(|text, edit| text.words(", ").then(edit))?).words("."),
    )
}

fn places_of<'a>(block: &Block<'a>) -> Vec<Spot<'a>> {
    block.widest().places.iter().map(Spot::from).collect()
}

/// Takes out of `older` what the diff of `newer` already shows as "was".
pub(crate) fn without_altered(older: &mut Vec<Bundle<'_>>, newer: &[Bundle<'_>]) {
    let newer: HashMap<_, _> =
        newer.iter().flat_map(|bundle| &bundle.blocks).map(|block| (places_of(block), block)).collect();
    for bundle in older.iter_mut() {
        for block in &mut bundle.blocks {
            let Some(successor) = newer.get(&places_of(block)) else { continue };
            let now = ColumnsByPath::of(&successor.edits);
            block.edits.retain(|edit| {
                let then = columns(edit);
                then.is_empty() || !then.iter().all(|then| now.column_of(then.usual()).is_some())
            });
        }
        bundle.blocks.retain(|block| !block.edits.is_empty());
    }
    older.retain(|bundle| !bundle.blocks.is_empty());
}

//! Which edits a reader sees where, so that each is read once.

use foldhash::HashSet;
use terragucci_analysis::edits::Folded;
use terragucci_analysis::index::ReportIndex;
use terragucci_model::buckets::bucketed;
use terragucci_model::schema::{Action, Edit, OutlierKind, Place, Remark, Run, Subject};
use terragucci_model::text::{counted, grouped_digits};

use super::arrange::{Block, Bundle, arrange};
use super::columns::{ColumnsByPath, columns};
use super::creates::type_lines;
use super::diff::{Setting, block_lines, legend, own_value_lines};
use crate::formats::vocabulary;
use crate::outline::{Details, Line, Paragraph, Rich, Section, Tone};
use crate::places::roots_named;
use crate::words::quiet_words;

/// New objects stand among the other edits while their values take no more lines than this, or twice as many
/// if they are few.
const OPEN_CREATE_LINES: usize = 24;
const FEW_CREATES: usize = 5;
/// Edits that land in all roots but this many are placed by naming those.
const MAX_EXCEPTIONS: usize = 4;

/// A report's edits, by where a reader meets them. Destroys and outliers are in none: they have sections of their own.
#[derive(Default)]
struct Arranged<'a> {
    main: Vec<&'a Edit>,
    creates: Vec<&'a Edit>,
    quiet: Vec<&'a Edit>,
    /// Those that land only in roots whose plan failed, and so will not apply.
    stranded: Vec<&'a Edit>,
}

impl<'a> Arranged<'a> {
    fn new(index: &ReportIndex<'_>, folded: &'a Folded<'_>) -> Self {
        let whole_outliers = folded.outliers.iter().filter(|outlier| match outlier.kind {
            OutlierKind::Value => outlier.usual_edit.as_ref() != Some(&outlier.edit),
            _ => outlier.kind == OutlierKind::Rare,
        });
        let outliers: HashSet<_> =
            whole_outliers.map(|outlier| (outlier.edit.as_str(), outlier.places.len())).collect();
        let has_failed_plan =
            |root: &str| index.root(root).is_some_and(|root| root.is_cut_short() && root.applied_changes.is_none());
        let mut arranged = Self::default();
        for edit in folded.edits.iter().filter(|edit| !edit.places.is_empty()) {
            let list = if outliers.contains(&(edit.id.as_str(), edit.places.len())) || is_named(edit) {
                continue;
            } else if edit.places.iter().all(|place| has_failed_plan(&place.root)) {
                &mut arranged.stranded
            } else if edit.quiet.is_some() {
                &mut arranged.quiet
            } else if edit.action == Action::Create {
                &mut arranged.creates
            } else {
                &mut arranged.main
            };
            list.push(edit);
        }
        arranged
    }
}

/// Whether the sections on destroys, failures and triggered actions say all that there is to say of it.
fn is_named(edit: &Edit) -> bool {
    let has_moved = edit.remarks.iter().any(|remark| matches!(remark, Remark::MovedFrom(_)));
    match edit.subject {
        Subject::Resource | Subject::Event => matches!(edit.action, Action::Delete | Action::Forget) && !has_moved,
        Subject::Run => true,
        _ => false,
    }
}

/// A replacement with no value to show, and no remark that the section on destroys lacks.
fn is_bare_replacement(block: &Block<'_>) -> bool {
    let adds_to_it =
        |remark: &Remark| matches!(remark, Remark::MovedFrom(_) | Remark::ImportedFrom(_) | Remark::Imported);
    matches!(block.edits[..], [only] if only.subject == Subject::Resource && only.action == Action::Replace && !only.remarks.iter().any(adds_to_it))
}

pub(crate) fn edit_sections(index: &ReportIndex<'_>, folded: &Folded<'_>) -> Vec<Section> {
    let run = &index.report.run;
    let Arranged { mut main, mut creates, mut quiet, stranded } = Arranged::new(index, folded);
    let all_roots: Vec<_> = index.report.roots.iter().map(|root| root.path.as_str()).collect();
    let paragraphs = |edits: &[&Edit]| {
        let mut bundles = arrange(edits.iter().copied(), &folded.outliers);
        for bundle in &mut bundles {
            bundle.blocks.retain(|block| !is_bare_replacement(block));
        }
        bundles.retain(|bundle| !bundle.blocks.is_empty());
        bundle_paragraphs(&bundles, &[], &all_roots, run, Some(index))
    };

    let new_objects = paragraphs(&creates);
    let most_lines = if creates.len() <= FEW_CREATES { 2 * OPEN_CREATE_LINES } else { OPEN_CREATE_LINES };
    if new_objects.iter().map(|paragraph| paragraph.lines.len()).sum::<usize>() <= most_lines {
        main.append(&mut creates);
    }
    if main.is_empty() && creates.is_empty() {
        main.append(&mut quiet);
    }
    let mut edits = paragraphs(&main);
    if !quiet.is_empty() {
        edits.push(Paragraph::block(
            Rich::default(),
            Vec::new(),
            Some(folded_away(quiet_summary(&quiet), paragraphs(&quiet))),
        ));
    }
    let mut sections =
        vec![Section { shown_count: Some(main.len()), ..Section::optional("Edits", Tone::Plain, edits) }];
    if !creates.is_empty() {
        let mut values = folded_away("Their addresses and values".into(), new_objects);
        // The counts by type stand for the objects.
        for line in &mut values.lines {
            line.count = 0;
        }
        let paragraph = Paragraph::block(Rich::default(), type_lines(&creates, index), Some(values));
        sections.push(Section::optional("New objects", Tone::Plain, vec![paragraph]));
    }
    let stranded = Section {
        shown_count: Some(stranded.len()),
        ..Section::folded("Edits of the failed roots, which cannot apply", paragraphs(&stranded))
    };
    sections.push(stranded);
    sections
}

/// "50 values that say little: 12 null against empty or zero; 38 computed, and known after apply".
fn quiet_summary(quiet: &[&Edit]) -> String {
    let values = |edit: &Edit| {
        edit.places.iter().map(|place| place.shared_leaves(edit).count() + place.leaves.len()).sum::<usize>()
    };
    let by_reason = bucketed(quiet.iter().filter_map(|edit| Some((edit.quiet.as_ref()?, values(edit)))));
    let parts: Vec<_> = by_reason.iter().map(|(reason, counts)| quiet_words(reason, counts.iter().sum())).collect();
    format!("Other values that change: {}", parts.join("; "))
}

/// Paragraphs as one list of lines, each under a comment that says where it lands.
fn folded_away(summary: String, paragraphs: Vec<Paragraph>) -> Details {
    let mut lines = Vec::new();
    for paragraph in paragraphs {
        if !paragraph.text.0.is_empty() {
            lines.push(Line::new("#", paragraph.text.plain()));
        }
        lines.extend(paragraph.lines);
        lines.extend(paragraph.details.into_iter().flat_map(|details| details.lines));
    }
    Details { summary, lines }
}

/// "In all 300 roots", "In all roots but `a`" or "In `a`, `b`". With one root there is nothing to say. `all` are the
/// run's roots, or none to have the roots named in any case.
fn roots_sentence(roots: &[&str], all: &[&str], run: &Run) -> (Rich, Option<Details>) {
    let words = vocabulary(run);
    let start = |rest: &str| {
        Rich::default().words(format!("{}{}{rest}", words.in_root[..1].to_uppercase(), &words.in_root[1..]))
    };
    let others = all.len().checked_sub(roots.len());
    if all.len() == 1 {
        (Rich::default(), None)
    } else if others == Some(0) && all.len() > 2 {
        (start(&format!(" all {}:", counted(all.len(), words.root))), None)
    } else if others.is_some_and(|others| (1..=MAX_EXCEPTIONS).contains(&others) && others * 2 < roots.len()) {
        let exceptions = all.iter().copied().filter(|root| roots.binary_search(root).is_err());
        (start(&format!(" {}, all but ", counted(roots.len(), words.root))).units(exceptions).words(":"), None)
    } else {
        let (names, mut details) = roots_named(roots, words.root);
        // The edits are shown, so no change is missed if these are cut.
        for line in details.iter_mut().flat_map(|details| &mut details.lines) {
            line.count = 0;
        }
        (start(" ").then(names).words(":"), details)
    }
}

/// One paragraph for each bundle. `older` are those of an older report, whose values are shown as what each was.
pub(crate) fn bundle_paragraphs(
    bundles: &[Bundle<'_>],
    older: &[Bundle<'_>],
    all_roots: &[&str],
    run: &Run,
    index: Option<&ReportIndex<'_>>,
) -> Vec<Paragraph> {
    let setting = Setting { run, index };
    let older: foldhash::HashMap<_, _> =
        older.iter().flat_map(|bundle| &bundle.blocks).map(|block| (places_of(block), block)).collect();
    let paragraph = |bundle: &Bundle<'_>| {
        let was = |block: &Block<'_>| if older.is_empty() { None } else { older.get(&places_of(block)).copied() };
        let mut lines: Vec<_> =
            bundle.blocks.iter().flat_map(|block| block_lines(block, was(block), setting)).collect();
        let legend = legend(lines.iter().map(|line| line.text.as_str()), run);
        lines.extend(legend.map(|legend| Line::new("#", legend)));

        let (text, mut details) = roots_sentence(&bundle.roots, all_roots, run);
        let edits = bundle.blocks.iter().flat_map(|block| &block.edits);
        let (mut own, mut names_every_root) = (Vec::new(), false);
        for edit in edits.filter(|edit| has_own_values(edit)) {
            let lines = own_value_lines(edit, run);
            names_every_root |= lines.len() == edit.places.len();
            own.extend(lines);
        }
        if !own.is_empty() {
            let summary = format!("What differs from place to place ({})", grouped_digits(own.len() as u64));
            let roots = details.take().filter(|_| !names_every_root).map(|roots| roots.lines).unwrap_or_default();
            details = Some(Details { summary, lines: [own, roots].concat() });
        }
        Paragraph::block(text, lines, details)
    };
    bundles.iter().map(paragraph).collect()
}

fn places_of(block: &Block<'_>) -> Vec<(String, String)> {
    block.widest().places.iter().map(|place| (place.root.clone(), place.address.clone())).collect()
}

/// Whether its diff does not say which place has what.
fn has_own_values(edit: &Edit) -> bool {
    let has_own_remark = |place: &Place| place.remarks.iter().flatten().any(|remark| !remark.parts().1.is_empty());
    let has_own_values = edit.quiet.is_none() && columns(edit).iter().any(|column| !column.says_whose(edit));
    has_own_values || edit.places.iter().filter(|place| has_own_remark(place)).count() > 4
}

/// Takes out of `older` what the diff of `newer` already shows as "was".
pub(crate) fn without_altered(older: &mut Vec<Bundle<'_>>, newer: &[Bundle<'_>]) {
    let newer: foldhash::HashMap<_, _> =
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

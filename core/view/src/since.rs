//! What a plan has that the plan of the last push had not. Of that one, only the fingerprints in its comment are left.
//! They hold no value, so a secret that a later push hides is not shown again.

use foldhash::HashSet;
use terragucci_analysis::edits::{Folded, fingerprint};
use terragucci_analysis::findings::substance;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::items::{Material, Review, Spot, alike_findings};
use terragucci_model::Report;
use terragucci_model::schema::{Action, Edit, Finding, Named, NamedAction, Subject};
use terragucci_model::text::counted;

use crate::edits::{arrange, sections_of_bundles};
use crate::findings::low_section;
use crate::items::item_section;
use crate::outline::{Outline, Rich, Section, Tone};
use crate::placeholders::Placeholders;
use crate::places::of_roots;
use crate::setting::Setting;
use crate::words::joined;

const DIGITS: usize = 12;

/// All that is compared, each with a letter for its kind and the start of its fingerprint.
struct Things<'a> {
    failed: Vec<(String, &'a Named)>,
    findings: Vec<(String, Vec<&'a Finding>)>,
    destroys: Vec<(String, &'a Named)>,
    edits: Vec<(String, &'a Edit)>,
    /// Of the waves' digests, which also see hidden values.
    digests: String,
}

fn print(kind: char, content: &impl serde::Serialize) -> String {
    format!("{kind}{}", &fingerprint(content)[..DIGITS])
}

fn is_named(edit: &Edit) -> bool {
    edit.subject == Subject::Resource && matches!(edit.action, Action::Delete | Action::Forget)
}

impl<'a> Things<'a> {
    fn of(report: &'a Report, folded: &'a Folded<'_>) -> Self {
        let named = |kind, actions: &[NamedAction]| {
            let all = report.named.iter().filter(|named| actions.contains(&named.action));
            all.map(|it| (print(kind, &(&it.root, &it.address, &it.deposed, &it.action, &it.object_name)), it))
                .collect()
        };
        let edits =
            folded.edits.iter().filter(|edit| edit.quiet.is_none() && !edit.places.is_empty() && !is_named(edit));
        let findings = alike_findings(report.findings().iter()).into_iter();
        Self {
            failed: named('r', &[NamedAction::Refused]),
            findings: findings.map(|all| (print('f', &substance(&all)), all)).collect(),
            destroys: named('d', &[NamedAction::Delete, NamedAction::Replace, NamedAction::Forget]),
            // The id stays when only the places differ, so an edit that is altered is not also gone.
            edits: edits.map(|edit| (print('e', edit) + &edit.id[..edit.id.len().min(6)], edit)).collect(),
            digests: print(
                'w',
                &Vec::from_iter(report.waves.iter().map(|wave| (&wave.exact_digest, &wave.hidden_digest))),
            ),
        }
    }

    fn prints(&self) -> Vec<&str> {
        let named = self.failed.iter().chain(&self.destroys).map(|(print, _)| print);
        let others = self.findings.iter().map(|(print, _)| print).chain(self.edits.iter().map(|(print, _)| print));
        named.chain(others).chain([&self.digests]).map(String::as_str).collect()
    }
}

/// What the next push needs of this report.
pub fn fingerprints(report: &Report) -> String {
    Things::of(report, &Folded::of(&ReportIndex::new(report))).prints().join(" ")
}

/// `earlier` has the [`fingerprints`] of the plan of `commit`.
pub fn since_outline(report: &Report, commit: &str, earlier: &str) -> Outline {
    fn new<T: Clone>(all: &[(String, T)], earlier: &HashSet<&str>) -> Vec<T> {
        all.iter().filter(|(print, _)| !earlier.contains(print.as_str())).map(|(_, it)| it.clone()).collect()
    }
    let index = ReportIndex::new(report);
    let folded = Folded::of(&index);
    let (things, earlier) = (Things::of(report, &folded), HashSet::from_iter(earlier.split(' ')));
    let (failed, findings) = (new(&things.failed, &earlier), new(&things.findings, &earlier));
    let (destroys, edits) = (new(&things.destroys, &earlier), new(&things.edits, &earlier));
    let now = HashSet::from_iter(things.prints());
    let ids = HashSet::from_iter(things.edits.iter().filter_map(|(print, _)| print.get(1 + DIGITS..)));
    let is_gone = |print: &&&str| !now.contains(**print) && print.get(1 + DIGITS..).is_none_or(|id| !ids.contains(id));
    let gone = |kind| earlier.iter().filter(is_gone).filter(|print| print.starts_with(kind)).count();
    // A destroy is compared by its name, and brings its edit with it.
    let objects = HashSet::from_iter(destroys.iter().map(|named| Spot::from(*named)));
    let of_destroys = folded.edits.iter().filter(|edit| is_named(edit)).filter_map(|edit| {
        let places = Vec::from_iter(edit.places.iter().filter(|place| objects.contains(&Spot::from(*place))).cloned());
        (!places.is_empty()).then(|| Edit { places, ..edit.clone() })
    });
    let of_destroys = Vec::from_iter(of_destroys);
    let review = Review::of(Material {
        edits: edits.into_iter().chain(&of_destroys).collect(),
        findings: findings.concat(),
        named: destroys,
        outliers: Vec::new(),
        format: report.format(),
        index: Some(&index),
    });
    let others = Vec::from_iter(review.edits.iter().chain(&review.stranded).map(|edit| &**edit));
    let counts = [
        (failed.len(), "newly failed root", ""),
        (review.items.len(), "new thing", " to check"),
        (others.len(), "new or altered edit", ""),
        (gone('r'), "failure", " gone"),
        (gone('d'), "destroy", " gone"),
        (gone('f'), "finding", " gone"),
        (gone('e'), "edit", " gone"),
    ];
    let counts =
        counts.into_iter().filter(|(count, ..)| *count > 0).map(|(count, noun, end)| counted(count, noun) + end);
    let headline = match joined(counts.collect()) {
        moved if !moved.is_empty() => moved,
        _ if earlier.contains(things.digests.as_str()) => "Nothing moved".into(),
        _ => "Only hidden, empty or computed values moved".into(),
    };
    let (setting, failing) = (Setting::of_report(&index), Vec::from_iter(failed.iter().map(|it| it.root.as_str())));
    let failing = (!failing.is_empty()).then(|| of_roots(&failing, Rich::default(), setting));
    let mut sections = vec![
        Section::optional("Failing now", Tone::Danger, Vec::from_iter(failing)),
        Section { is_vital: false, ..item_section("New to check", &review.items, setting) },
    ];
    sections.extend(sections_of_bundles("New or altered edits", &arrange(others.into_iter()), &[], setting));
    sections.push(low_section("New low findings", &review.low_findings, setting));
    Placeholders::of(setting).apply(&mut sections);
    sections.retain(|section| !section.paragraphs.is_empty());
    Outline {
        title: Rich::default().words("Since the plan of ").code(commit.chars().take(12).collect::<String>()),
        lead: vec![Rich::default().strong(headline + ".")],
        sections,
        ..Outline::default()
    }
}

//! A report or a comparison as files and terminal text. This is the only module of the engine that uses the wording.

pub mod page;
mod rules;
mod words;

pub use page::Viewer;
pub use rules::{explain, explain_all};
pub use terragucci_view::{Style, compare};
pub(crate) use words::{fill_in_words, groups};

use terragucci_analysis::Query;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::query::Selection;
use terragucci_model::Error;
use terragucci_model::json::{self, write_compact};
use terragucci_model::schema::{Action, Comparison, Report, Stage};
use terragucci_model::text::safe_url;
use terragucci_view::{Outline, comparison_outline, note, report_outline, selection_outline, terminal};

use crate::forge::ForgeKind;
use crate::host::{Host, Workers, WriteParts, joined_parts};

/// The name and the contents of each file at the top of a run directory. `report.json` is the last.
pub fn run_files(
    report: &Report,
    forge: ForgeKind,
    viewer: &Viewer<'_>,
    host: &dyn Host,
) -> Vec<(&'static str, String)> {
    each_run_file(report, forge, viewer, Workers::of(host), |name, write| (name, joined_parts(write))).0
}

/// Hands the files of [`run_files`] to the host to store, under their names, without holding them whole.
pub fn store_run_files(
    report: &Report,
    forge: ForgeKind,
    viewer: &Viewer<'_>,
    host: &dyn Host,
) -> Result<Rendered, Error> {
    let (stored, outline) =
        each_run_file(report, forge, viewer, Workers::of(host), |name, write| host.store_in_parts(name, write));
    stored.into_iter().collect::<Result<(), _>>().map(|()| Rendered(outline))
}

/// What was worked out for a report's files.
pub struct Rendered(Outline);

impl Rendered {
    /// The report's [`summary`], without working it out again.
    pub fn summary(&self, style: Style) -> String {
        terminal::text(&self.0, style)
    }
}

fn each_run_file<R: Send>(
    report: &Report,
    forge: ForgeKind,
    viewer: &Viewer<'_>,
    workers: Workers<'_>,
    keep: impl Fn(&'static str, &mut WriteParts<'_>) -> R + Sync,
) -> (Vec<R>, Outline) {
    let views = || {
        let outline = report_outline(&ReportIndex::new(report));
        let mut files = vec![
            keep("report.html", &mut |out| page::write_page(&outline, report, None, viewer, out)),
            keep("note.md", &mut |out| out(&report_note(report, &outline, forge))),
            keep("summary.txt", &mut |out| out(&terminal::text(&outline, Style::FILE))),
            keep("gitlab-terraform.json", &mut |out| out(&gitlab_counts(report))),
        ];
        let issue = || note::fit(&outline, "<!-- terragucci:drift -->\n", report_url(report), forge.note_limit());
        if report.run.stage == Stage::Drift {
            files.push(keep("issue.md", &mut |out| out(&issue())));
        }
        (files, outline)
    };
    let write_json = |out: &mut dyn FnMut(&str)| {
        if report.is_large() {
            write_compact(report, out);
            out("\n");
        } else {
            out(&report.to_json());
        }
    };
    let ((mut files, outline), json) = workers.both(views, || keep("report.json", &mut { write_json }));
    files.push(json);
    (files, outline)
}

/// The pull request comment, within the forge's size limit.
pub fn note(report: &Report, forge: ForgeKind) -> String {
    report_note(report, &report_outline(&ReportIndex::new(report)), forge)
}

/// The same with one more line at its top, and perhaps with a link that the report does not hold.
pub fn note_with_marker(report: &Report, marker: &str, url: Option<&str>, forge: ForgeKind) -> String {
    let url = url.and_then(usable_url).or(report_url(report));
    note::fit(&report_outline(&ReportIndex::new(report)), &(waves_marker(report) + marker), url, forge.note_limit())
}

/// The report as text for a terminal or a job log; or, with a query, what that selects of it.
pub fn summary(report: &Report, query: &Query, style: Style) -> String {
    let index = ReportIndex::new(report);
    let selected = || selection_outline(&index, &Selection::new(query.clone(), &index));
    terminal::text(&if query.is_empty() { report_outline(&index) } else { selected() }, style)
}

/// `report.html`.
pub fn report_page(report: &Report, viewer: &Viewer<'_>) -> String {
    let outline = report_outline(&ReportIndex::new(report));
    joined_parts(&mut |out| page::write_page(&outline, report, None, viewer, out))
}

/// A comparison as text for a terminal or a job log.
pub fn comparison_text(comparison: &Comparison, style: Style) -> String {
    terminal::text(&comparison_outline(comparison), style)
}

/// A comparison as a pull request comment, within the forge's size limit.
pub fn comparison_note(comparison: &Comparison, forge: ForgeKind) -> String {
    note::fit(&comparison_outline(comparison), "", None, forge.note_limit())
}

/// The page of the `new` report, which also holds the `old` one and opens on their comparison.
pub fn comparison_page(old: &Report, new: &Report, viewer: &Viewer<'_>) -> String {
    joined_parts(&mut |out| page::write_page(&comparison_outline(&compare(old, new)), new, Some(old), viewer, out))
}

fn report_url(report: &Report) -> Option<&str> {
    report.run.report_url.as_deref().and_then(usable_url)
}

fn usable_url(url: &str) -> Option<&str> {
    safe_url(url).filter(|url| url.len() <= 4000)
}

fn report_note(report: &Report, outline: &Outline, forge: ForgeKind) -> String {
    note::fit(outline, &waves_marker(report), report_url(report), forge.note_limit())
}

/// What the approval flow reads back from the note: the digest that a review of this commit binds.
fn waves_marker(report: &Report) -> String {
    if report.run.stage != Stage::Plan || !report.format().has_plans() {
        return String::new();
    }
    let wave = |wave: &terragucci_model::schema::Wave| {
        let digest = wave.review_digest.clone().flatten().map_or("null".into(), |digest| json::quoted(&digest));
        format!(r#"{{"number":{},"digest":{digest},"waits":{}}}"#, wave.number, wave.waits.unwrap_or(false))
    };
    let waves = report.waves.iter().take(200).map(wave).collect::<Vec<_>>().join(",");
    let marker = format!(
        r#"{{"head":{},"waves":[{waves}]}}"#,
        json::quoted(&terragucci_model::text::clipped(&report.run.commit, 200))
    );
    format!("<!-- terragucci:waves {} -->\n", marker.replace('<', "\\u003c").replace('>', "\\u003e"))
}

/// The counts of GitLab's merge request widget, in which a replacement is a create and a delete.
fn gitlab_counts(report: &Report) -> String {
    let [create, update, replace, delete] =
        [Action::Create, Action::Update, Action::Replace, Action::Delete].map(|action| report.total(&action));
    format!("{{\"create\":{},\"update\":{update},\"delete\":{}}}\n", create + replace, delete + replace)
}

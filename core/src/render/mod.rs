//! A report or a comparison as files and terminal text.

mod markdown;
mod note;
mod page;
mod terminal;

pub use page::Viewer;
pub use terminal::Style;

use crate::Query;
use crate::build::Host;
use crate::config::Forge;
use crate::document::{compact, pretty};
use crate::json;
use crate::schema::{Action, Comparison, Report, Stage};
use crate::view::{Catalog, Outline, Selection, comparison_outline, report_outline, safe_url, selection_outline};
use crate::workers::Workers;

/// The name and the contents of each file at the top of a run directory. `report.json` is the last.
pub fn run_files(report: &Report, forge: Forge, viewer: &Viewer<'_>, host: &dyn Host) -> Vec<(&'static str, String)> {
    let workers = Workers::of(host);
    let (data, outline) = workers.both(|| compact(report), || report_outline(&Catalog::new(report)));
    let views = || {
        let mut files = vec![
            ("report.html", page::page(&outline, page::Data::Report(&data), viewer)),
            ("note.md", report_note(report, &outline, forge)),
            ("summary.txt", terminal::text(&outline, Style::FILE)),
            ("gitlab-terraform.json", gitlab_counts(report)),
        ];
        let issue = || note::fit(&outline, "<!-- terragucci:drift -->\n", report_url(report), forge);
        files.extend((report.run.stage == Stage::Drift).then(|| ("issue.md", issue())));
        files
    };
    let (mut files, indented) = workers.both(views, || pretty(&data));
    files.push(("report.json", indented));
    files
}

/// The pull request comment, within the forge's size limit.
pub fn note(report: &Report, forge: Forge) -> String {
    report_note(report, &report_outline(&Catalog::new(report)), forge)
}

/// The report as text for a terminal or a job log; or, with a query, what that selects of it.
pub fn summary(report: &Report, query: &Query, style: Style) -> String {
    let catalog = Catalog::new(report);
    let selected = || selection_outline(&catalog, &Selection::new(query.clone(), &catalog));
    terminal::text(&if query.is_empty() { report_outline(&catalog) } else { selected() }, style)
}

/// `report.html`.
pub fn report_page(report: &Report, viewer: &Viewer<'_>) -> String {
    page::page(&report_outline(&Catalog::new(report)), page::Data::Report(&compact(report)), viewer)
}

/// A comparison as text for a terminal or a job log.
pub fn comparison_text(comparison: &Comparison, style: Style) -> String {
    terminal::text(&comparison_outline(comparison), style)
}

/// A comparison as a pull request comment, within the forge's size limit.
pub fn comparison_note(comparison: &Comparison, forge: Forge) -> String {
    note::fit(&comparison_outline(comparison), "", None, forge)
}

/// The page of the `new` report, which also holds the `old` one and opens on their comparison.
pub fn comparison_page(old: &Report, new: &Report, viewer: &Viewer<'_>) -> String {
    let data = page::Data::Comparison { old: &compact(old), new: &compact(new) };
    page::page(&comparison_outline(&crate::compare(old, new)), data, viewer)
}

fn report_url(report: &Report) -> Option<&str> {
    report.run.report_url.as_deref().and_then(safe_url).filter(|url| url.len() <= 4000)
}

fn report_note(report: &Report, outline: &Outline, forge: Forge) -> String {
    let marker =
        if report.run.stage == Stage::Plan && !report.is_of_hosts() { waves_marker(report) } else { String::new() };
    note::fit(outline, &marker, report_url(report), forge)
}

/// What the approval flow reads back from the note: the digest that a review of this commit binds.
fn waves_marker(report: &Report) -> String {
    let wave = |wave: &crate::schema::Wave| {
        let digest = wave.review_digest.clone().flatten().map_or("null".into(), |digest| json::quoted(&digest));
        format!(r#"{{"number":{},"digest":{digest},"waits":{}}}"#, wave.number, wave.waits.unwrap_or(false))
    };
    let waves = report.waves.iter().take(200).map(wave).collect::<Vec<_>>().join(",");
    let marker =
        format!(r#"{{"head":{},"waves":[{waves}]}}"#, json::quoted(&crate::text::clipped(&report.run.commit, 200)));
    format!("<!-- terragucci:waves {} -->\n", marker.replace('<', "\\u003c").replace('>', "\\u003e"))
}

/// The counts of GitLab's merge request widget, in which a replacement is a create and a delete.
fn gitlab_counts(report: &Report) -> String {
    let [create, update, replace, delete] =
        [Action::Create, Action::Update, Action::Replace, Action::Delete].map(|action| report.total(&action));
    format!("{{\"create\":{},\"update\":{update},\"delete\":{}}}\n", create + replace, delete + replace)
}

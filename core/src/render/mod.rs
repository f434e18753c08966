//! A report or a comparison as files and terminal text. This is the only module of the engine that uses the wording.

pub mod page;
mod rules;

pub use page::Viewer;
pub use rules::{explain, explain_all};
pub use terragucci_view::{Style, compare};
pub(crate) use terragucci_view::{describe_finding, explain as explain_folds, summary_line};

use terragucci_analysis::Query;
use terragucci_analysis::index::ReportIndex;
use terragucci_analysis::query::Selection;
use terragucci_model::Result;
use terragucci_model::json;
use terragucci_model::schema::{Action, Comparison, Report, Root, Stage};
use terragucci_model::text::safe_url;
use terragucci_view::{Outline, comparison_outline, note, report_outline, selection_outline, terminal};

use crate::forge::ForgeKind;
use crate::host::{Host, Workers, joined_parts};

/// Has the host store each file at the top of a run directory, under its name. Returns the outline that they show.
pub fn store_run_files(report: &Report, forge: ForgeKind, viewer: &Viewer<'_>, host: &dyn Host) -> Result<Outline> {
    let store = |name, text: String| host.store(name, &mut |out| out(&text));
    let views = || {
        let outline = report_outline(&ReportIndex::new(report));
        host.store("report.html", &mut |out| page::write_page(&outline, report, None, viewer, out))?;
        store("note.md", report_note(report, &outline, forge))?;
        store("summary.txt", terminal::text(&outline, Style::FILE))?;
        store("gitlab-terraform.json", gitlab_counts(report))?;
        if report.run.stage == Stage::Drift {
            store(
                "issue.md",
                note::fit(&outline, "<!-- terragucci:drift -->\n", report_url(report), forge.note_limit()),
            )?;
        }
        Ok(outline)
    };
    let (outline, json) =
        Workers::of(host).both(views, || host.store("report.json", &mut |out| report.write_json(out)));
    json.and(outline)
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

/// The short verdict on a report, or on what a query selects of it, as JSON.
pub fn verdict(report: &Report, query: &Query) -> String {
    let mut verdict = terragucci_view::verdict_document(&ReportIndex::new(report), query);
    let is_unjudged = |root: &Root| {
        root.is_failed() || (root.no_values.is_some() && root.changes.iter().any(|change| change.action.sets_values()))
    };
    verdict.risky = crate::waves::risks(report).next().is_some() || report.roots.iter().any(is_unjudged);
    json::indented(&verdict)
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

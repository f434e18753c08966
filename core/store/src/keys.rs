//! Where things are in a store.

use jiff::Timestamp;
use terragucci_core::digest::short_name;
use terragucci_model::json::compact;
use terragucci_model::schema::{Report, Run, Stage};
use terragucci_model::{Error, Result};

use crate::time;
pub use terragucci_model::store_keys::{comparison_key, comparisons, encoded, project_key, run_of, stamp, view_folder};

/// A run's folder, within its project's folder.
pub fn run_path(run: &Run) -> Result<String> {
    let unfit = |cause: &str| Error::input(format!("this run cannot be stored: {cause}"));
    let project = project_key(&run.project);
    if project.is_empty() {
        return Err(unfit("it names no project"));
    }
    if project.split('/').next() == Some("views") {
        return Err(unfit("`views` is kept for other tools").with_hint("name it with --project"));
    }
    let finished = time::parse(&run.finished).filter(|finished| *finished > Timestamp::UNIX_EPOCH);
    let finished = finished.ok_or_else(|| unfit("its `run.finished` is no time"))?;
    if matches!(run.stage, Stage::Other(_)) {
        return Err(unfit("its stage is not known to this version"));
    }
    let month = time::day(finished)[..7].replace('-', "/");
    let part = |name: &str, number: Option<u32>| number.map(|number| format!("-{name}-{number}")).unwrap_or_default();
    let commit = view_folder(&run.commit).split_off("runs/".len());
    Ok(format!("{month}/{commit}/{}{}{}", run.stage, part("wave", run.wave), part("share", run.share)))
}

/// Tells one attempt at a run from another. Ids sort by time. The result of `respond description` is left out,
/// because that command amends a report, and makes no new attempt.
pub fn attempt_id(report: &Report) -> String {
    let without_intent = match report.intent {
        None => compact(report),
        Some(_) => compact(&Report { intent: None, ..report.clone() }),
    };
    format!("{}-{}", stamp(&time::normalized(&report.run.finished)), &short_name(&without_intent)[..8])
}

/// A short name for some bytes.
pub fn fingerprint(bytes: &[u8]) -> String {
    short_name(&String::from_utf8_lossy(bytes))
}

/// The attempts that get a row, of sorted ids. Rows are told apart by their time, so of attempts that ended in the same
/// millisecond only the last gets one.
pub fn listed_attempts(ids: &[String]) -> Vec<&str> {
    ids.chunk_by(|a, b| a.split('-').next() == b.split('-').next())
        .filter_map(|same| Some(same.last()?.as_str()))
        .collect()
}

/// The key and the HTML of the page that redirects from a trace id to its report.
pub fn trace_page(run: &Run, path: &str) -> Option<(String, String)> {
    let id = run.trace_id.as_ref().filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let link = encoded(&format!("../{}/{path}/report.html", project_key(&run.project)));
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta http-equiv=\"refresh\" content=\"0; url={link}\">\n\
         <title>terragucci</title>\n<a href=\"{link}\">The report of this trace</a>\n</html>\n"
    );
    Some((format!("traces/{id}.html"), page))
}

//! Where things are in a store.

use terragucci_core::digest::short_name;
use terragucci_model::json::compact;
use terragucci_model::schema::{Report, Run, Stage};
pub use terragucci_model::store_keys::{comparison_key, comparisons, encoded, project_key, run_of, stamp, view_folder};
use terragucci_model::{Error, ErrorKind, Result};
use terragucci_pipeline::time::{instant, time_text};

/// A run's folder in its project's.
pub fn run_path(run: &Run) -> Result<String> {
    let unfit = |cause: &str| Err(Error::new(ErrorKind::Input, format!("this run cannot be stored: {cause}")));
    match () {
        () if project_key(&run.project).is_empty() => return unfit("it names no project"),
        () if project_key(&run.project).split('/').next() == Some("views") => {
            return unfit("`views` is kept for other tools").map_err(|error| error.with_hint("name it with --project"));
        }
        () if instant(&run.finished) <= 0 => return unfit("its `run.finished` is no time"),
        () if matches!(run.stage, Stage::Other(_)) => return unfit("its stage is not known to this version"),
        () => {}
    }
    let month = time_text(instant(&run.finished))[..7].replace('-', "/");
    let part = |name: &str, number: Option<u32>| number.map(|number| format!("-{name}-{number}")).unwrap_or_default();
    let commit = view_folder(&run.commit).split_off("runs/".len());
    Ok(format!("{month}/{commit}/{}{}{}", run.stage, part("wave", run.wave), part("share", run.share)))
}

/// Tells one attempt at a run from another. Ids sort by time. A check of the description makes no new attempt.
pub fn attempt_id(report: &Report) -> String {
    let without_intent = match report.intent {
        None => compact(report),
        Some(_) => compact(&Report { intent: None, ..report.clone() }),
    };
    format!("{}-{}", stamp(&time_text(instant(&report.run.finished))), &short_name(&without_intent)[..8])
}

/// A short name for some bytes.
pub fn fingerprint(bytes: &[u8]) -> String {
    short_name(&String::from_utf8_lossy(bytes))
}

/// Of sorted ids, those that the documents list: of two that ended in one millisecond, only the last.
pub fn listed_attempts(ids: &[String]) -> Vec<&str> {
    ids.chunk_by(|a, b| a.split('-').next() == b.split('-').next())
        .filter_map(|same| Some(same.last()?.as_str()))
        .collect()
}

/// The page that leads from a trace to its report, and its key.
pub fn trace_page(run: &Run, path: &str) -> Option<(String, String)> {
    let id = run.trace_id.as_ref().filter(|id| id.len() == 32 && id.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    let link = encoded(&format!("../{}/{path}/report.html", project_key(&run.project)));
    let page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n<meta http-equiv=\"refresh\" content=\"0; url={link}\">\n\
         <title>terragucci</title>\n<a href=\"{link}\">The report of this trace</a>\n</html>\n"
    );
    Some((format!("traces/{id}.html"), page))
}

//! The cells that several pages have.

use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{BriefRun, RowApproval};
use terragucci_model::store_keys::project_key;
use terragucci_model::text::{counted, grouped_digits};

use crate::cell::Cell;

pub fn text(text: &str) -> Cell {
    Cell::Text(text.into())
}

pub fn code(text: &str) -> Cell {
    Cell::Code(text.into())
}

pub fn number(count: u64) -> Cell {
    Cell::Number(grouped_digits(count))
}

/// To the minute. A page says once that its times are UTC.
pub fn time(time: &str) -> Cell {
    Cell::Number(time.get(..16).unwrap_or(time).replace('T', " "))
}

pub fn as_of(generated: &str) -> Cell {
    Cell::Text(format!("as of {} UTC", time(generated).words()))
}

pub fn short(commit: &str) -> String {
    commit.chars().take(8).collect()
}

pub fn hash(hash: &str) -> Cell {
    Cell::Hash(hash.into(), None)
}

/// The links from a page in a project's folder, `depth` folders below it, to the pages above.
pub fn links_up(project: &str, depth: usize) -> [Cell; 2] {
    let top = "../".repeat(depth + project_key(project).split('/').count());
    [
        Cell::Link("all runs".into(), format!("{top}index.html")),
        Cell::Link("estate".into(), format!("{top}estate.html")),
    ]
}

/// The words, as a link if there is one.
pub fn linked(words: &str, url: Option<&String>) -> Cell {
    url.map_or_else(|| text(words), |url| Cell::Link(words.into(), url.clone()))
}

pub fn duration(seconds: u64) -> String {
    let two = |large: u64, unit: &str, small: u64, rest: &str| match small {
        0 => format!("{large} {unit}"),
        _ => format!("{large} {unit} {small} {rest}"),
    };
    match seconds {
        0..60 => format!("{seconds} s"),
        60..3600 => format!("{} min", seconds / 60),
        3600..86_400 => two(seconds / 3600, "h", seconds / 60 % 60, "min"),
        _ => two(seconds / 86_400, "d", seconds / 3600 % 24, "h"),
    }
}

pub fn count(count: u64, noun: &str) -> String {
    counted(count as usize, noun)
}

/// A word such as `applied` or `refused`, in its colour.
pub fn state(word: &str) -> Cell {
    let class = match word {
        "applied" | "current" | "live" | "create" | "sealed" | "review" | "destroyed" => "good",
        "failed" | "refused" | "delete" | "replace" | "revoked" | "denied" | "error" | "destroy-failed" => "danger",
        "waiting" | "due" | "stale" | "forget" => "caution",
        "update" | "applying" => "update",
        _ if word.starts_with("changed-after") || word.starts_with("denied") => "danger",
        _ => "plain",
    };
    Cell::Badge(class, word.replace('-', " "))
}

pub fn run_name(run: &BriefRun) -> String {
    match (&run.stage, run.wave, run.share) {
        _ if run.source.is_some() => "host runs".into(),
        (Stage::Apply, Some(wave), Some(share)) => format!("apply, wave {wave}, share {share}"),
        (Stage::Apply, Some(wave), None) => format!("apply, wave {wave}"),
        (Stage::Apply, ..) => "apply".into(),
        (Stage::Drift, ..) => "drift check".into(),
        _ => "plan".into(),
    }
}

/// How a run ended, in badges.
pub fn result(run: &BriefRun) -> Cell {
    let failed = run.failed.unwrap_or(0);
    let changed = run.changed.unwrap_or(0);
    let is_drift = run.stage == Stage::Drift;
    let is_apply = run.stage == Stage::Apply && run.source.is_none();
    let waits = run.approval == Some(RowApproval::Waiting);
    let badges = [
        // A pull request is where mistakes are meant to show.
        (failed > 0, if run.is_proposal() { "plain" } else { "danger" }, format!("{} failed", grouped_digits(failed))),
        (waits, "caution", "left waiting for approval".into()),
        (
            run.approval == Some(RowApproval::Approved) && run.waiting_since.is_some(),
            "caution",
            "approved, not applied".into(),
        ),
        (is_apply && run.applied.is_some(), "good", "applied".into()),
        (run.refusal.is_some(), "danger", "refused".into()),
        (run.overridden > 0, "caution", format!("{} overridden", grouped_digits(run.overridden))),
        (is_drift && changed > 0, "caution", format!("{} drifted", grouped_digits(changed))),
        (is_drift && changed + failed == 0, "good", "no drift".into()),
        (
            !is_drift && run.destroys > 0,
            "danger",
            if is_apply && failed > 0 {
                // The totals beside it count only those that were done.
                format!("{} begun", count(run.destroys, "destroy"))
            } else if run.totals.replace >= run.destroys {
                count(run.destroys, "replacement")
            } else if run.totals.replace > 0 {
                format!("{} destroys and replacements", grouped_digits(run.destroys))
            } else {
                count(run.destroys, "destroy")
            },
        ),
    ];
    Cell::Several(
        badges.into_iter().filter(|(holds, ..)| *holds).map(|(_, class, words)| Cell::Badge(class, words)).collect(),
    )
}

/// Such as "+2 ~1 −1 in 3 of 12 roots".
pub fn changes(run: &BriefRun) -> Cell {
    let totals = &run.totals;
    let counts = [("+", totals.create), ("~", totals.update), ("±", totals.replace), ("−", totals.delete)];
    let counts: String =
        counts.iter().filter(|(_, it)| *it > 0).map(|(sign, it)| format!("{sign}{} ", grouped_digits(*it))).collect();
    let all = count(run.roots, if run.source.is_some() { "host" } else { "root" });
    Cell::Number(match run.changed {
        _ if counts.is_empty() && run.failed > Some(0) => format!("unknown in {all}"),
        _ if counts.is_empty() && run.changed <= Some(0) => format!("none in {all}"),
        Some(changed @ 1..) if changed < run.roots => format!("{counts}in {} of {all}", grouped_digits(changed)),
        _ => format!("{counts}in {all}"),
    })
}

pub fn origin(
    commit: &str,
    commit_url: Option<&String>,
    request: Option<&String>,
    request_url: Option<&String>,
) -> Cell {
    let commit = Cell::Hash(commit.into(), commit_url.cloned());
    Cell::Several(
        [commit].into_iter().chain(request.map(|number| linked(&format!("#{number}"), request_url))).collect(),
    )
}

//! The page of the audit trail.

use std::collections::BTreeMap;

use serde_json::Value;
use terragucci_analysis::compare::bare_digest;
use terragucci_model::schema::store::{AuditEntry, AuditKind, AuditSummary, LedgerStatus};
use terragucci_model::text::listed;

use super::words::*;
use super::{Dashboard, Panel};
use crate::cell::Cell;
use crate::outline::Tone;

pub(crate) fn dashboard<'a>(summary: &AuditSummary, entries: &'a [AuditEntry]) -> Dashboard {
    // A line of the ledger names plans, and the run that made those names their commit.
    let plans = |entry: &'a AuditEntry| Some((&entry.project, &entry.what, bare_digest(entry.digest.as_ref()?)));
    let commits = entries.iter().filter_map(|entry| Some((plans(entry)?, entry.detail.get("commit")?.as_str()?)));
    let commits = BTreeMap::from_iter(commits);
    let row = |entry: &'a AuditEntry| {
        let names = |key: &str| {
            let items = entry.detail.get(key)?.as_array()?.iter();
            Some(Cell::Units(
                items.filter_map(|item| item.get("root").unwrap_or(item).as_str().map(String::from)).collect(),
            ))
        };
        let about = ["failed", "moved", "denied", "rules", "roots"].into_iter().find_map(names);
        let detail = |key: &str| entry.detail.get(key).and_then(Value::as_str);
        // The entry of a run names who let it through, and not who ran it.
        let is_of_run = matches!(entry.kind, AuditKind::Apply | AuditKind::Refused);
        let ledger = entry.evidence.commit.as_ref().map(|commit| text(&format!("ledger {}", short(commit))));
        vec![
            time(&entry.at),
            text(&entry.project),
            text(&entry.kind.as_str().replace('-', " ")),
            code(&entry.what),
            state(&entry.result),
            Cell::text(if is_of_run { detail("actor") } else { entry.who.as_deref() }),
            Cell::text(entry.who.as_ref().filter(|_| is_of_run)),
            Cell::Several(vec![
                detail("commit")
                    .or_else(|| commits.get(&plans(entry)?).copied())
                    .or(detail("head"))
                    .map(hash)
                    .unwrap_or_default(),
                Cell::text(detail("author").map(|name| format!("by {name}"))),
            ]),
            Cell::Several(vec![about.unwrap_or_default(), Cell::text(detail("reason"))]),
            entry.digest.as_ref().and_then(|digest| digest.rsplit(':').next()).map(hash).unwrap_or_default(),
            ledger.unwrap_or_else(|| Cell::link("report", entry.evidence.url.as_ref())),
        ]
    };
    let sources = summary
        .projects
        .iter()
        .map(|it| vec![text(&it.project), state(it.ledger.as_str()), Cell::text(it.error.as_ref())]);
    let sources = Panel::new("sources", "What was read", &["Project", "Ledger", "Fault"], sources);
    let has_faults = summary.projects.iter().any(|project| project.error.is_some());
    let kinds: Vec<_> =
        summary.kinds.iter().map(|(kind, count)| format!("{} {count}", kind.replace('-', " "))).collect();
    let left_out = (summary.entries > entries.len() as u64)
        .then(|| format!("These are the newest {}. {} has all.", entries.len(), summary.record));
    let accepted = summary.accepted_edits.iter().map(|edit| format!("An edit that was accepted: {edit}."));
    let edits = summary.edits.iter().map(|edit| format!("An edit: {edit}.")).chain(accepted);
    let unread =
        Vec::from_iter(summary.projects.iter().filter(|it| it.ledger == LedgerStatus::None).map(|it| &it.project));
    let unread = (!unread.is_empty()).then(|| {
        format!("No ledger was read for {}, so requests and approvals may be missing.", listed(unread.iter(), 5))
    });
    let trouble = if !summary.edits.is_empty() {
        ", and the trail was edited"
    } else if has_faults {
        ", and not all could be read"
    } else {
        ""
    };
    let heads =
        &["When", "Project", "Event", "Of", "Result", "Who", "Approved by", "Commit", "About", "Digest", "Evidence"];
    Dashboard {
        title: "Audit trail".into(),
        facts: vec![
            as_of(&summary.generated),
            Cell::Link("estate".into(), "estate.html".into()),
            linked(&summary.record, Some(&summary.record)),
        ],
        tone: if has_faults || !summary.edits.is_empty() { Tone::Danger } else { Tone::Plain },
        headline: count(summary.entries, "event") + trouble,
        scope: String::new(),
        caveats: edits.chain(left_out).chain(unread).collect(),
        panels: vec![
            Panel::new("events", "Events, newest first", heads, entries.iter().map(row))
                .open(Tone::Plain)
                .noting(&kinds.join(" · ")),
            if has_faults { sources.open(Tone::Danger) } else { sources },
        ],
    }
}

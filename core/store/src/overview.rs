//! The three documents that `estate` writes, from the projects' summary documents.

use jiff::Timestamp;
use terragucci_model::schema::Stage;
use terragucci_model::schema::store::{
    AuditLink, AuditSummary, Document, Dora, DoraLink, Estate, History, HistoryLink, LedgerStatus,
};
use terragucci_model::text::{counted, listed};

use crate::audit::{Record, report_entry_id};
use crate::project::ProjectDocuments;
use crate::{dora, estate, history, time};

pub struct Overview {
    pub estate: Estate,
    pub history: Option<History>,
    pub dora: Dora,
}

pub fn overview(
    projects: &[ProjectDocuments],
    record: Option<&Record>,
    summary: Option<&AuditSummary>,
    now: Timestamp,
) -> Overview {
    let dora = dora::dora(projects, record, now);
    let caveats = caveats(projects, record, summary);
    let history =
        history::history(projects, record, now).map(|history| History { caveats: caveats.clone(), ..history });
    let generated = || time::text(now);
    let estate = estate::estate(projects, record, now);
    let estate = Estate {
        audit: summary.map(|it| AuditLink {
            page: "audit.html".into(),
            entries: it.entries,
            generated: it.generated.clone(),
            ..Default::default()
        }),
        history: history.as_ref().map(|it| HistoryLink {
            page: "history.html".into(),
            resources: it.resources.len() as u64,
            generated: generated(),
            ..Default::default()
        }),
        dora: Some(DoraLink {
            file: Dora::FILE.into(),
            generated: generated(),
            deployments: dora.estate.deployments,
            ..Default::default()
        }),
        caveats: caveats.into_iter().chain(unread_ledgers(&estate, summary)).collect(),
        ..estate
    };
    Overview { estate, history, dora }
}

/// Only a ledger tells of an approval whose job has not run again.
fn unread_ledgers(estate: &Estate, summary: Option<&AuditSummary>) -> Option<String> {
    let audited = || summary.iter().flat_map(|summary| &summary.projects);
    let is_read = |name: &String| audited().any(|it| it.project == *name && it.ledger == LedgerStatus::Read);
    let waiting = estate.projects.iter().filter(|project| !project.waiting.is_empty());
    let unread = Vec::from_iter(waiting.map(|project| &project.project).filter(|name| !is_read(name)));
    (!unread.is_empty()).then(|| {
        format!(
            "The ledger of {} was not read, so what waits there may have been approved: run “terragucci audit” in its checkout, or give it --ledger.",
            listed(unread.iter(), 10)
        )
    })
}

fn caveats(projects: &[ProjectDocuments], record: Option<&Record>, summary: Option<&AuditSummary>) -> Vec<String> {
    let known: foldhash::HashSet<_> = record.iter().flat_map(|record| &record.entries).map(|entry| &entry.id).collect();
    let applies = projects.iter().flat_map(|own| own.rows_of(Stage::Apply));
    let unaudited =
        applies.filter(|row| !known.contains(&report_entry_id(&row.project, &row.path, &row.finished))).count();
    let mut caveats = Vec::new();
    if unaudited > 0 {
        caveats.push(format!(
            "The audit trail lacks {}, so approvers and deployments are missing: run “terragucci audit” first.",
            counted(unaudited, "apply run")
        ));
    }
    if record.is_some_and(|record| !record.edits(summary).is_empty()) {
        caveats.push(
            "The audit trail was edited, so an approver may be wrong: “terragucci audit --check” says where.".into(),
        );
    }
    caveats
}

//! The three documents that `estate` writes, from the projects' summary documents.

use terragucci_model::text::counted;
use terragucci_pipeline::time::time_text;

use super::*;

/// What was read of one project.
#[derive(Default)]
pub struct ProjectDocuments {
    pub project: String,
    /// The link to its folder, with a final slash, if there can be one.
    pub base: Option<String>,
    /// With the rows of its archive that the metrics need. `None` when it has none, or `error` says why not.
    pub index: Option<RunIndex>,
    pub error: Option<String>,
    pub inventory: Inventory,
    pub changes: Changes,
    pub states: States,
    pub edges: Edges,
    pub view: Option<RunView>,
    pub environments: Environments,
}

impl ProjectDocuments {
    pub(super) fn link(&self, key: &str) -> Option<String> {
        Some(self.base.clone()? + &keys::encoded(key))
    }

    pub(super) fn report(&self, path: &str) -> Option<String> {
        self.link(&format!("{path}/report.html"))
    }

    /// Newest first.
    pub(super) fn rows(&self) -> impl DoubleEndedIterator<Item = &Row> + Clone {
        self.index.iter().flat_map(|index| &index.reports).filter(|row| row.project == self.project)
    }

    pub(super) fn rows_of(
        &self,
        stage: terragucci_model::schema::Stage,
    ) -> impl DoubleEndedIterator<Item = &Row> + Clone {
        self.rows().filter(move |row| row.stage == stage && row.source.is_none())
    }

    /// Unless the newest apply found that the repository has fewer waves.
    pub(super) fn has_wave(&self, number: u32) -> bool {
        self.view.as_ref().filter(|view| view.is_whole).is_none_or(|view| number as usize <= view.waves.len())
    }

    /// The commit whose run view the estate needs.
    pub fn applied_commit(&self) -> Option<&str> {
        Some(&self.rows_of(terragucci_model::schema::Stage::Apply).next()?.commit)
    }

    /// The days of the archive that the metrics need: their weeks, and as many before them for the first plans.
    pub fn archived_days(&self, now: i64) -> Vec<String> {
        let first = time_text(now - 2 * dora::WEEKS * dora::WEEK);
        let days = self.index.iter().flat_map(|index| &index.left_out).flat_map(|left_out| left_out.days.keys());
        days.filter(|day| **day >= first).cloned().collect()
    }
}

pub struct Overview {
    pub estate: Estate,
    pub history: Option<History>,
    pub dora: Dora,
}

pub fn overview(
    projects: &[ProjectDocuments],
    record: Option<&Record>,
    summary: Option<&AuditSummary>,
    now: i64,
) -> Overview {
    let (history, dora) = (history::history(projects, record, now), dora::dora(projects, record, now));
    let caveats = caveats(projects, record, summary);
    let history = history.map(|history| History { caveats: caveats.clone(), ..history });
    let generated = || time_text(now);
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
        caveats,
        ..estate::estate(projects, now)
    };
    Overview { estate, history, dora }
}

fn caveats(projects: &[ProjectDocuments], record: Option<&Record>, summary: Option<&AuditSummary>) -> Vec<String> {
    let known: foldhash::HashSet<_> = record.iter().flat_map(|record| &record.entries).map(|entry| &entry.id).collect();
    let applies = projects.iter().flat_map(|own| own.rows_of(terragucci_model::schema::Stage::Apply));
    let unaudited =
        applies.filter(|row| !known.contains(&report_entry_id(&row.project, &row.path, &row.finished))).count();
    let behind = (unaudited > 0).then(|| {
        format!(
            "The audit trail lacks {}, so approvers and deployments are missing: run “terragucci audit” first.",
            counted(unaudited, "apply run")
        )
    });
    let is_edited = record.is_some_and(|record| !record.edits(summary).is_empty());
    behind
        .into_iter()
        .chain(is_edited.then(|| {
            "The audit trail was edited, so an approver may be wrong: “terragucci audit --check” says where.".into()
        }))
        .collect()
}

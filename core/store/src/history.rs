//! Who changed each resource, and who approved it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_core::digest::lines_hash;
use terragucci_model::schema::store::{Document, History, PastApply, ResourceHistory};

use crate::audit::{Record, detail_text, report_entry_id};
use crate::project::ProjectDocuments;
use crate::time;

pub(super) fn resource_id(project: &str, root: &str, address: &str) -> String {
    format!("h-{}", &lines_hash([project, root, address])[..16])
}

/// `None` while no apply has changed anything.
pub(super) fn history(projects: &[ProjectDocuments], record: Option<&Record>, now: Timestamp) -> Option<History> {
    let entries: foldhash::HashMap<_, _> =
        record.iter().flat_map(|it| &it.entries).map(|entry| (&entry.id, entry)).collect();
    let mut resources = BTreeMap::<_, ResourceHistory>::new();
    for own in projects {
        let mut rows: Vec<_> = own.changes.changes.iter().collect();
        rows.sort_by_cached_key(|row| time::parse(&row.finished));
        for row in rows {
            let resource =
                resources.entry((&own.project, &row.root, &row.address)).or_insert_with(|| ResourceHistory {
                    id: resource_id(&own.project, &row.root, &row.address),
                    project: own.project.clone(),
                    root: row.root.clone(),
                    address: row.address.clone(),
                    ..ResourceHistory::default()
                });
            resource.r#type.clone_from(&row.r#type);
            resource.record_versions = row.record_versions.clone().or(resource.record_versions.take());
            // The id holds the run's time. Its folder alone would not do, because a rerun has the same one.
            let entry = entries.get(&report_entry_id(&own.project, &row.path, &row.finished));
            resource.applies.push(PastApply {
                actions: row.actions.clone(),
                attributes: row.attributes.clone(),
                previous_address: row.previous_address.clone(),
                commit: row.commit.clone(),
                wave: row.wave,
                finished: row.finished.clone(),
                plan_digest: row.plan_digest.clone(),
                set_digest: row.set_digest.clone(),
                pull_request: row.pull_request.clone(),
                report: own.report(&row.path),
                author: row.author.clone(),
                started_by: row.started_by.clone(),
                reached_by: row.reached_by.clone(),
                failed: row.failed.clone(),
                approver: entry.map(|entry| entry.who.clone()),
                approval: entry.and_then(|entry| Some(detail_text(entry, "approval")?.into())),
                ..PastApply::default()
            });
        }
    }
    let left_out =
        projects.iter().filter_map(|own| Some((own.project.clone(), own.changes.left_out.as_ref()?.newest.clone())));
    (!resources.is_empty()).then(|| History {
        generated: time::text(now),
        audit: record.is_some(),
        resources: resources.into_values().collect(),
        left_out: left_out.collect(),
        ..History::empty()
    })
}

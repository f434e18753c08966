//! The entry for the report of a wave.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use terragucci_model::schema::{Approval, PolicyResult, RefusalReason, Report, Root, WaveState};

use super::{detail, hash};
use crate::facts::{applied_wave, failed_roots, totals};
use crate::keys::run_of;
use crate::{AuditEntry, AuditKind, Document, Evidence, EvidenceSource, Row};

pub fn report_entry_id(project: &str, path: &str, finished: &str) -> String {
    hash(["report", project, run_of(path), finished])
}

/// `key` is that of the report in `bucket`. A job that only decided for its shares has no entry.
pub fn report_entry(report: &Report, row: &Row, bucket: &str, key: &str) -> Option<AuditEntry> {
    let wave = applied_wave(report).filter(|wave| wave.state != Some(WaveState::Applying))?;
    let verdicts = || report.roots.iter().filter_map(|root| Some((root, root.policy.as_ref()?)));
    let denied = verdicts()
        .filter(|(root, it)| root.is_failed() && it.result != PolicyResult::Passed && it.r#override.is_none());
    let denied: BTreeMap<_, _> = denied.map(|(root, it)| (&root.path, it.rules.clone().unwrap_or_default())).collect();
    let overrides = || verdicts().filter_map(|(root, it)| Some((root, it.r#override.as_ref()?)));
    let mut members =
        json!({ "wave": wave.number, "commit": row.commit, "roots": wave.roots, "pull_request": row.pull_request });
    let (kind, who, result);
    match wave.refused.as_ref().map(|it| &it.reason).or((!denied.is_empty()).then_some(&RefusalReason::Policy)) {
        Some(reason) => {
            (kind, who) = (AuditKind::Refused, wave.refused.as_ref().and_then(|it| it.by.clone()));
            members["approved"] = json!(wave.refused.as_ref().and_then(|it| it.approved.as_ref()));
            if *reason == RefusalReason::Policy {
                (members["denied"], members["rules"]) = (json!(Vec::from_iter(denied.keys())), json!(denied));
                result = "denied-by-policy".into();
            } else {
                members["moved"] = json!(wave.refused.as_ref().map(|it| &it.roots));
                result = format!("changed-after-{reason}");
            }
        }
        None => {
            let (failed, waits) = (failed_roots(report), wave.approval == Approval::Waiting);
            let overriders =
                Vec::from_iter(overrides().map(|(_, it)| it.by.as_str()).collect::<BTreeSet<_>>()).join(", ");
            let approver = wave.gate.as_ref().and_then(|gate| gate.approved_by.clone());
            (kind, who) = (AuditKind::Apply, approver.or(Some(overriders).filter(|names| !names.is_empty())));
            result = if !failed.is_empty() {
                "failed"
            } else if waits {
                "waiting"
            } else {
                "applied"
            }
            .into();
            let state = |root: &Root| {
                let it = root.state.as_ref()?;
                Some(detail(
                    json!({ "root": root.path, "location": it.location, "version_id": it.version_id, "versioning": it.versioning }),
                ))
            };
            let granted = overrides().map(|(root, it)| json!({ "root": root.path, "by": it.by, "rules": it.rules, "reason": it.reason, "digest": it.digest }));
            (members["gate"], members["changes"], members["failed"]) =
                (json!(wave.approval), json!(totals(report)), json!(failed));
            members["overrides"] = granted.collect();
            members["state_versions"] = json!(Vec::from_iter(report.roots.iter().filter_map(state)));
        }
    }
    let (bucket, key, job_url) = (Some(bucket.into()), Some(key.into()), row.job_url.clone());
    Some(AuditEntry {
        id: report_entry_id(&row.project, &row.path, &row.finished),
        kind,
        project: row.project.clone(),
        at: row.finished.clone(),
        who,
        what: format!("wave-{}", wave.number),
        digest: wave.set_digest.clone(),
        result,
        evidence: Evidence { source: EvidenceSource::Report, bucket, key, job_url, ..Evidence::default() },
        detail: detail(members),
        ..AuditEntry::empty()
    })
}

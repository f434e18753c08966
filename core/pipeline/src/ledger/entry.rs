//! One line of the ledger. The fields are upstream's, unless a comment says that they are ours.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use terragucci_analysis::compare::bare_digest;
use terragucci_core::digest::lines_hash;
use terragucci_model::json::compact;
use terragucci_model::schema::ApprovalNeed;

use super::commit::COMMITS_FILE;
use super::{CommitEntry, CommitStep, EntryTime, EphemeralEvent, EventKind, GateName, VERSION};

/// In hex digits. It must be too long for a change to be made to fit an id that a reviewer has copied.
const ID_LENGTH: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind")]
pub enum LedgerEntry {
    /// A job asks for an approval, or records a denial that can be overridden.
    #[serde(rename = "pending")]
    Request(RequestEntry),
    /// A person approves a wave, or overrides a denial.
    #[serde(rename = "resolution")]
    Approval(ApprovalEntry),
    /// An apply starts under an approval.
    #[serde(rename = "applied")]
    Used(UseEntry),
    /// Ours. That apply has succeeded, so the approval cannot serve a retry.
    #[serde(rename = "finished")]
    Finished(UseEntry),
    /// Ours. The wave has since applied without needing an approval, so earlier requests and approvals are void.
    #[serde(rename = "closed")]
    Closed(ClosedEntry),
    #[serde(untagged)]
    Ephemeral(EphemeralEvent),
    /// Ours.
    #[serde(untagged)]
    Commit(CommitEntry),
    /// A kind that this release does not know, or an entry that lacks a field which its kind requires. It decides
    /// nothing, but new entries are dated after it.
    #[serde(untagged)]
    Unknown(Header),
}

/// The fields of every entry about a gate.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Header {
    version: u32,
    pub op: String,
    pub gate: String,
    pub timestamp: EntryTime,
}

/// What a request asks to apply, and what an approval allows. Upstream writes only `plan_digest`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Terms {
    /// The digest of the wave's set of plans, or of a denial.
    pub plan_digest: Option<String>,
    /// It also covers what upstream's digest leaves out, such as moves, imports and large numbers.
    pub exact_digest: Option<String>,
    /// It also covers the values that the exact digest leaves out because they are hidden.
    pub hidden_digest: Option<String>,
    /// Which definition of the exact digest that is. Lines without one have the first.
    pub digest_version: Option<u32>,
    /// The digest of where the states are kept, and of the provisioners.
    pub context_digest: Option<String>,
    /// The root and name of each failed step that the approval waives.
    pub holds: Option<BTreeSet<(String, String)>>,
    /// The roots that have yet to apply, and that these plans may go before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub past: Option<BTreeSet<String>>,
    /// The plans count as the same as long as they differ only in these values.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub open: Option<OpenValues>,
    /// What an approver may put into `open`, since it has differed between two plans of this commit.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub varying: Option<OpenValues>,
    pub repository: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct OpenValues {
    /// The root and the name of each.
    pub values: BTreeSet<(String, String)>,
    /// Covers all else that the exact and the hidden digest do.
    pub digest: String,
}

impl OpenValues {
    /// Such as "a.b.tags.Built in prod".
    pub fn names(&self) -> Vec<String> {
        self.values.iter().map(|(root, name)| format!("{name} in {root}")).collect()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RequestEntry {
    #[serde(flatten)]
    pub header: Header,
    #[serde(flatten)]
    pub terms: Terms,
    /// `None` if the time is unreadable. The request then counts as expired, and still voids older approvals.
    #[serde(deserialize_with = "EntryTime::if_readable")]
    pub expires_at: Option<EntryTime>,
    pub description: Option<String>,
    pub members: Option<Vec<Member>>,
    /// Ours. The exact digest of each root.
    pub exact_members: Option<BTreeMap<String, String>>,
    /// Ours. By root, what the context digest covers, redacted, for an approver to read.
    pub contexts: Option<BTreeMap<String, ShownContext>>,
    /// For a denial, the policy rules that denied.
    pub rules: Option<Vec<String>>,
    pub run_id: Option<String>,
    pub commit: Option<String>,
    /// Ours. The name of the approval mode by which the job will judge an answer.
    pub mode: Option<String>,
    /// Ours. Who must approve, for a person to read. The job works that out again when it decides.
    pub needs: Option<Vec<ApprovalNeed>>,
    /// Ours. The globs by which the job was asked for its roots, unless it took those that were due.
    pub only: Option<Vec<String>>,
    /// Tells upstream's MCP server that an agent must not answer this request.
    pub never_over_mcp: Option<bool>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ShownContext {
    /// Where the root's state is kept.
    pub state: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub provisioners: Vec<String>,
}

/// One root of a request, or its cost.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Member {
    pub member: String,
    pub plan_digest: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ApprovalEntry {
    #[serde(flatten)]
    pub header: Header,
    #[serde(flatten)]
    pub terms: Terms,
    /// Who approved. Several reviewers are joined by commas.
    #[serde(rename = "resolvedBy")]
    pub by: String,
    /// For an override, its reason.
    pub note: Option<String>,
    pub relayed_by: Option<String>,
    pub environment: Option<String>,
    pub seal: Option<Seal>,
    /// Ours. A signature over the fields that the seal leaves out.
    pub second_signature: Option<String>,
    /// `pr-review` if a job recorded this from a review. The next three fields then say which review.
    pub via: Option<String>,
    #[serde(rename = "pr")]
    pub pull_request: Option<u64>,
    pub head: Option<String>,
    pub reviewers: Option<Vec<String>>,
    /// Ours. The roots that the review was used for.
    pub roots: Option<BTreeSet<String>>,
    /// Ours. If `via` is `comment`, the id of that comment on `pull_request`. Only the forge can prove it.
    pub comment: Option<u64>,
}

/// An SSH signature on an approval.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Seal {
    pub signer: String,
    /// The key's fingerprint, for people to read. A check takes the key from the signature instead.
    pub key: String,
    pub signature: String,
}

/// The start or the end of an apply under an approval.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UseEntry {
    #[serde(flatten)]
    pub header: Header,
    pub plan_digest: Option<String>,
    /// The time of the approval, which identifies it. `None` if that is missing or unreadable.
    #[serde(default, deserialize_with = "EntryTime::if_readable")]
    pub approved_at: Option<EntryTime>,
    pub approved_by: Option<String>,
    pub run_id: Option<String>,
    pub commit: Option<String>,
    /// Ours.
    pub repository: Option<String>,
    /// Ours. For a job that applies one share of a wave: its number, and the number of shares.
    pub share: Option<(u32, u32)>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ClosedEntry {
    #[serde(flatten)]
    pub header: Header,
    pub commit: Option<String>,
}

fn read<T: DeserializeOwned>(line: &Value) -> Option<T> {
    T::deserialize(line).ok()
}

impl LedgerEntry {
    /// `None` for a line that is not an entry, which readers skip. Unknown fields are ignored.
    pub fn parse(text: &str) -> Option<Self> {
        let mut line: Value = serde_json::from_str(text.trim_start_matches('\u{feff}')).ok()?;
        if line["version"] != VERSION {
            return None;
        }
        if let Some(id) = line.get_mut("runId").filter(|id| id.is_number()) {
            *id = id.to_string().into();
        }
        if read::<EventKind>(&line["kind"]).is_some() {
            return read(&line).map(Self::Ephemeral);
        }
        if read::<CommitStep>(&line["kind"]).is_some() {
            return read(&line).map(Self::Commit);
        }
        if line.get("planDigest").is_some_and(|digest| !digest.is_string()) {
            return None;
        }
        let kind = read::<Option<String>>(&line["kind"])?;
        let kind = kind.as_deref().unwrap_or("resolution");
        // Skipping the record of a use would make its approval usable again, so it takes the approval's time instead.
        if matches!(kind, "applied" | "finished") && read::<EntryTime>(&line["timestamp"]).is_none() {
            line["timestamp"] = line["approvedAt"].clone();
        }
        let header = read::<Header>(&line).filter(Header::is_complete)?;
        let names_approver = line["resolvedBy"].as_str().is_some_and(|name| !name.trim().is_empty());
        match kind {
            "pending" if !line["expiresAt"].is_null() => read(&line).map(Self::Request),
            "resolution" if names_approver => read(&line).map(Self::Approval),
            "applied" => read(&line).map(Self::Used),
            "finished" => read(&line).map(Self::Finished),
            "closed" => read(&line).map(Self::Closed),
            _ => Some(Self::Unknown(header)),
        }
    }

    /// The line to store. Its keys are sorted, and a field without a value is left out, as upstream leaves it out.
    pub fn to_json(&self) -> String {
        let mut line = serde_json::to_value(self).unwrap_or_default();
        if let Some(fields) = line.as_object_mut() {
            fields.retain(|_, value| !value.is_null());
        }
        line.to_string()
    }

    /// The file that the entry belongs in. Each kind that upstream does not know has a file of its own.
    pub fn path(&self) -> String {
        match self {
            Self::Request(RequestEntry { header, .. })
            | Self::Approval(ApprovalEntry { header, .. })
            | Self::Unknown(header) => format!("_gates/{}.jsonl", header.op),
            Self::Used(entry) => format!("_gates/{}/applied.jsonl", entry.header.op),
            Self::Finished(entry) => format!("_gates/{}/finished.jsonl", entry.header.op),
            Self::Closed(entry) => format!("_gates/{}/closed.jsonl", entry.header.op),
            Self::Ephemeral(event) => event.path().into(),
            Self::Commit(_) => COMMITS_FILE.into(),
        }
    }

    /// `None` for the entries that no gate reads.
    pub fn header(&self) -> Option<&Header> {
        match self {
            Self::Request(entry) => Some(&entry.header),
            Self::Approval(entry) => Some(&entry.header),
            Self::Used(entry) | Self::Finished(entry) => Some(&entry.header),
            Self::Closed(entry) => Some(&entry.header),
            Self::Unknown(header) => Some(header),
            Self::Ephemeral(_) | Self::Commit(_) => None,
        }
    }
}

impl Header {
    pub(crate) fn new(name: &GateName, at: Timestamp) -> Self {
        Self { version: VERSION, op: name.op.into(), gate: name.gate.clone(), timestamp: at.into() }
    }

    /// The header of another entry about the same gate.
    pub(crate) fn with_time(&self, at: Timestamp) -> Self {
        Self { timestamp: at.into(), ..self.clone() }
    }

    pub fn at(&self) -> Timestamp {
        self.timestamp.instant()
    }

    fn is_complete(&self) -> bool {
        !self.op.is_empty() && !self.gate.is_empty() && self.at() > Timestamp::UNIX_EPOCH
    }
}

/// Upstream writes the same digest with and without the prefix `jcs1-`.
fn is_same_digest(own: Option<&str>, other: &str) -> bool {
    own.is_some_and(|own| bare_digest(own) == bare_digest(other))
}

impl Terms {
    /// A short name for all that these terms bind. An untouched value moves the set digest, so that is left out.
    pub fn id(&self) -> String {
        let plan_digest = self.plan_digest.clone().filter(|_| self.exact_digest.is_none());
        lines_hash([compact(&Self { plan_digest, ..self.clone() }).as_str()])[..ID_LENGTH].to_owned()
    }

    /// The terms of an answer to a request with these.
    pub fn answered(mut self, leaves_open: bool) -> Self {
        if leaves_open {
            self.open = self.varying.take();
        }
        self
    }

    pub fn has_plan_digest(&self, digest: &str) -> bool {
        is_same_digest(self.plan_digest.as_deref(), digest)
    }
}

impl ApprovalEntry {
    /// An unsigned approval with no note.
    pub(crate) fn new(header: Header, terms: Terms, by: String) -> Self {
        Self {
            header,
            terms,
            by,
            note: None,
            relayed_by: None,
            environment: None,
            seal: None,
            second_signature: None,
            via: None,
            pull_request: None,
            head: None,
            reviewers: None,
            roots: None,
            comment: None,
        }
    }
}

impl UseEntry {
    /// Whether this is a use of `approval`, or of a later approval of the same plans. If the entry does not say which
    /// approval it used, it counts against every one that was given before it.
    pub(crate) fn spends(&self, approval: &ApprovalEntry) -> bool {
        let approved_at = self.approved_at.as_ref().map_or(self.header.at(), EntryTime::instant);
        let digest = approval.terms.plan_digest.as_deref();
        digest.is_some_and(|digest| is_same_digest(self.plan_digest.as_deref(), digest))
            && approved_at >= approval.header.at()
    }
}

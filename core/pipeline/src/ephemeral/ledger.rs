//! The ledger's record of copies, and which of them are live.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use terragucci_model::schema::store::{CopiedRoot, Environment, EnvironmentStatus};

use crate::gate::{Asker, GateName, Ledger, without_nulls};
use crate::time::{instant, time_text};

const DONE: &str = "_gates/tf-ephemeral/done.jsonl";
/// Ours. It is written while a job runs, so that the next can go on from a killed one.
const STARTED: &str = "_gates/tf-ephemeral/started.jsonl";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct EventRoot {
    pub root: String,
    pub location: String,
    pub result: String,
    /// Ours. This apply changed a resource, so there is a state from now on.
    #[serde(rename = "wroteState", skip_serializing_if = "std::ops::Not::not")]
    pub wrote_state: bool,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Event {
    version: u32,
    kind: String,
    op: String,
    gate: String,
    pr: u64,
    suffix: String,
    timestamp: String,
    commit: String,
    run_id: Option<String>,
    result: String,
    roots: Vec<EventRoot>,
    pub by: String,
    pub plan_digest: Option<String>,
    pub expires_at: Option<String>,
    pub approved_by: Option<String>,
    pub reason: Option<String>,
}

impl Event {
    pub const START: &str = "ephemeral-start";
    /// Ours. Some roots are destroyed, and the others are next.
    pub const PROGRESS: &str = "ephemeral-progress";
    pub const APPLY: &str = "ephemeral-apply";
    pub const DESTROY: &str = "ephemeral-destroy";

    /// Its result is the worst of its roots'.
    pub fn new(kind: &str, pull_request: u64, asker: &Asker, roots: Vec<EventRoot>) -> Self {
        let GateName { op, gate } = GateName::copy(pull_request);
        let done = if matches!(kind, Self::DESTROY | Self::PROGRESS) { "destroyed" } else { "applied" };
        Self {
            version: 1,
            kind: kind.into(),
            op: op.into(),
            suffix: gate.clone(),
            gate,
            pr: pull_request,
            timestamp: time_text(asker.now),
            commit: asker.commit.clone(),
            run_id: asker.run_id.clone(),
            result: if roots.iter().all(|root| root.result == done) { done } else { "failed" }.into(),
            roots,
            ..Self::default()
        }
    }

    /// The path of its file, and its line.
    pub fn line(&self) -> (String, String) {
        (if matches!(&*self.kind, Self::START | Self::PROGRESS) { STARTED } else { DONE }.into(), without_nulls(self))
    }
}

#[derive(Default)]
pub struct Live {
    pub environment: Environment,
    pub roots: BTreeMap<String, LiveRoot>,
}

#[derive(Debug, Clone, Default)]
pub struct LiveRoot {
    /// The one that last applied it. A later one may no longer have the root.
    pub commit: String,
    pub location: String,
    pub has_state: bool,
    /// It may not plan any more, since the outputs that it reads go next.
    pub is_destroyed: bool,
}

/// Any apply, even one that failed, adds its roots. Only a destroy of all of them ends a copy.
pub fn live_copies(ledger: &Ledger) -> BTreeMap<u64, Live> {
    let lines = [STARTED, DONE].into_iter().flat_map(|path| ledger.text(path).lines());
    let mut events: Vec<Event> = lines.filter_map(|line| serde_json::from_str(line).ok()).collect();
    events.sort_by_key(|event| instant(&event.timestamp));
    let mut copies = BTreeMap::<_, Live>::new();
    for event in events.into_iter().filter(|event| event.version == 1) {
        match event.kind.as_str() {
            Event::DESTROY if event.result == "destroyed" => _ = copies.remove(&event.pr),
            Event::DESTROY => copies
                .get_mut(&event.pr)
                .into_iter()
                .for_each(|it| it.environment.status = EnvironmentStatus::DestroyFailed),
            Event::PROGRESS => {
                let roots = copies.get_mut(&event.pr).into_iter().flat_map(|live| &mut live.roots);
                roots.for_each(|(path, root)| root.is_destroyed |= event.roots.iter().any(|it| it.root == *path));
            }
            Event::START | Event::APPLY => {
                let Live { environment: own, roots } = copies.entry(event.pr).or_default();
                for EventRoot { root, location, wrote_state, .. } in event.roots {
                    // A root that was renamed is known by its state.
                    let is_same = |path: &String, it: &LiveRoot| *path == root || it.location == location;
                    let has_state = wrote_state || roots.iter().any(|(path, it)| it.has_state && is_same(path, it));
                    roots.retain(|path, it| !is_same(path, it));
                    roots.insert(
                        root,
                        LiveRoot { commit: event.commit.clone(), location, has_state, is_destroyed: false },
                    );
                }
                let listed = |(root, live): (&String, &LiveRoot)| CopiedRoot {
                    root: root.clone(),
                    location: live.location.clone(),
                    ..CopiedRoot::default()
                };
                *own = Environment {
                    pull_request: event.pr,
                    suffix: event.suffix,
                    roots: roots.iter().map(listed).collect(),
                    commit: event.commit,
                    expires: event.expires_at.unwrap_or(event.timestamp.clone()),
                    applied: event.timestamp,
                    approved_by: event.approved_by.or(own.approved_by.take()),
                    ..Environment::default()
                };
            }
            _ => {}
        }
    }
    copies
}

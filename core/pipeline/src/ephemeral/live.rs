//! Which ephemeral environments exist, by replaying the ledger's events.

use std::collections::BTreeMap;

use jiff::Timestamp;
use terragucci_model::schema::store::{Environment, EnvironmentStatus, EphemeralRoot};

use crate::ledger::{EntryTime, EphemeralEvent, EventKind, EventResult, EventRoot, Ledger, Scope};

/// An environment that was applied, and is not yet wholly destroyed.
#[derive(Default)]
pub struct Live {
    /// Its row in the store's list.
    pub environment: Environment,
    /// An environment whose last apply gives no readable expiry expired when it was applied. This is `None` if that
    /// time is unreadable too.
    pub expires: Option<EntryTime>,
    pub roots: BTreeMap<String, LiveRoot>,
}

#[derive(Debug, Clone, Default)]
pub struct LiveRoot {
    /// The commit that last applied this root. Its destroy needs that code, since a later commit may lack the root.
    pub commit: String,
    /// Where the environment keeps this root's state.
    pub location: String,
    /// An apply has changed a resource, so that state must exist.
    pub has_state: bool,
    /// A destroy that stopped part way has removed this root. It is not planned again, since the outputs that it reads
    /// may be gone too.
    pub is_destroyed: bool,
}

/// The live environments by pull request. Any apply adds its roots, even a failed one. Only a destroy that succeeded
/// for every root ends an environment.
pub fn live_environments(ledger: &Ledger, scope: &Scope) -> BTreeMap<u64, Live> {
    let mut environments = BTreeMap::<_, Live>::new();
    let is_own = |event: &EphemeralEvent| event.config.as_ref().is_none_or(|config| *config == scope.key);
    for event in ledger.ephemeral_events().into_iter().filter(is_own) {
        let number = event.pull_request;
        match (event.kind, environments.get_mut(&number)) {
            (EventKind::Start | EventKind::Apply, _) => environments.entry(number).or_default().add_apply(event),
            (EventKind::Destroy, Some(_)) if event.result == EventResult::Destroyed => {
                environments.remove(&number);
            }
            (EventKind::Destroy, Some(live)) => live.environment.status = EnvironmentStatus::DestroyFailed,
            (EventKind::Progress, Some(live)) => live.mark_destroyed(&event.roots),
            (EventKind::Destroy | EventKind::Progress, None) => {}
        }
    }
    environments
}

impl Live {
    /// An environment is only kept while the ledger shows that it may be.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.as_ref().is_none_or(|expires| expires.instant() <= now)
    }

    pub fn mark_destroyed(&mut self, destroyed: &[EventRoot]) {
        for (path, root) in &mut self.roots {
            root.is_destroyed |= destroyed.iter().any(|it| it.root == *path);
        }
    }

    fn add_apply(&mut self, event: EphemeralEvent) {
        for EventRoot { root, location, wrote_state, .. } in event.roots {
            // A root that was renamed is recognized by the location of its state.
            let is_same = |path: &String, it: &LiveRoot| *path == root || it.location == location;
            let has_state = wrote_state || self.roots.iter().any(|(path, it)| it.has_state && is_same(path, it));
            self.roots.retain(|path, it| !is_same(path, it));
            self.roots
                .insert(root, LiveRoot { commit: event.commit.clone(), location, has_state, is_destroyed: false });
        }
        let listed = |(root, live): (&String, &LiveRoot)| EphemeralRoot {
            root: root.clone(),
            location: live.location.clone(),
            ..EphemeralRoot::default()
        };
        self.expires = event.expires_at.or(event.timestamp.clone());
        let text = |time: Option<&EntryTime>| time.map(|time| time.as_str().to_owned()).unwrap_or_default();
        self.environment = Environment {
            pull_request: event.pull_request,
            suffix: event.suffix,
            roots: self.roots.iter().map(listed).collect(),
            commit: event.commit,
            expires: text(self.expires.as_ref()),
            applied: text(event.timestamp.as_ref()),
            approved_by: event.approved_by.or(self.environment.approved_by.take()),
            ..Environment::default()
        };
    }
}

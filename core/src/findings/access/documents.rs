//! Where policies are kept, and following one that is unknown into the data source that will make it.

use foldhash::{HashMap, HashSet};
use terragucci_catalog::{Kind, PolicyLanguage, Purpose, ResourceType, Role};
use terragucci_model::schema::{Access, Action, Json};

use super::grants::{account_of, compare, gains};
use super::losses::losses;
use super::policy::{Accepted, PRINCIPAL, Policy};
use super::{Peers, Shift};
use crate::findings::PlanContext;
use crate::findings::instances::Instances;
use crate::findings::object::Object;
use crate::plan::{LOCAL, Verb};
use crate::redact::{Redacted, Side, Value};

const SOURCES: [&str; 2] = ["source_policy_documents", "override_policy_documents"];
/// How deep documents that are made of others are followed, and how many for one attribute.
const MAX_DEPTH: usize = 3;
const MAX_SOURCES: usize = 16;

pub(super) fn judge(object: &Object<'_, '_>, peers: &Peers<'_, '_, '_>) -> Vec<Shift> {
    let rows = object.entry.catalog.policies.iter().filter(|row| object.changes(row.path));
    let unlisted = unlisted_policies(object).map(|path| (path, PolicyLanguage::Iam));
    let all = rows.map(|row| (row.path, row.language)).chain(unlisted);
    all.filter_map(|(path, language)| judge_one(object, path, language, peers)).collect()
}

/// The attributes of any other type that hold a policy in AWS's JSON.
pub(in crate::findings) fn unlisted_policies<'c>(object: &Object<'_, 'c>) -> impl Iterator<Item = &'c str> {
    let holds_policy = |side: &Json| side.as_json().starts_with("\"{") && side.as_json().contains(r#"\"Effect\""#);
    let attributes = object.change.attributes.iter().filter(|_| {
        object.entry.catalog.policies.is_empty() && !matches!(object.purpose(), Purpose::Value | Purpose::Metadata)
    });
    attributes.filter(move |it| it.before.iter().chain(&it.after).any(holds_policy)).map(|it| it.path.as_str())
}

fn read(language: PolicyLanguage, side: &Side<'_>, values: &[Value]) -> Policy {
    match language {
        PolicyLanguage::Iam | PolicyLanguage::Limit => Policy::of_documents(values),
        PolicyLanguage::KubernetesClusterRole => Policy::of_rules(values, None),
        PolicyLanguage::KubernetesRole => {
            Policy::of_rules(values, Some(side.text("metadata.namespace").as_deref().unwrap_or("its namespace")))
        }
        PolicyLanguage::AzureRole => Policy::of_permissions(values),
        PolicyLanguage::GoogleRole => Policy::of_actions(values),
    }
}

fn judge_one(
    object: &Object<'_, '_>,
    path: &str,
    language: PolicyLanguage,
    peers: &Peers<'_, '_, '_>,
) -> Option<Shift> {
    let (before, after) = (object.before.at(path), object.after.at(path));
    let (old, mut new) = (read(language, &object.before, &before), read(language, &object.after, &after));
    let mut guess = None;
    if after == [Value::Unknown] {
        let (address, name) = (&*object.entry.address, path.split('.').next()?);
        // These objects read back a policy that another resource sets.
        let is_computed = !object.r#type().ends_with("policy") && name != "assume_role_policy";
        if is_computed && object.change.action != Action::Update && peers.context.code.sets(address, name) != Some(true)
        {
            return None;
        }
        match peers.deferred_documents(address, name)[..] {
            [only] => new = peers.document(only, 0),
            [] => guess = peers.document_behind_local(address, name),
            _ => {}
        }
    } else if before.is_empty() && after.is_empty() {
        return None;
    }
    let (direction, grants) = compare(&old, guess.as_ref().unwrap_or(&new));
    // A guess can show a gain, and cannot rule one out.
    let seems_no_wider = guess.is_some() && matches!(direction, Access::Same | Access::Narrower);
    // Without its limit, an endpoint or an account allows whatever the other policies do.
    let lifts_limit = language == PolicyLanguage::Limit && after.is_empty() && direction != Access::Wider;
    let direction = if seems_no_wider || lifts_limit { Access::Unknown } else { direction };
    let is_trusted = |account: &str| {
        let tests =
            old.statements.iter().filter(|it| it.allows).flat_map(|it| &it.tests).filter(|it| it.subject == PRINCIPAL);
        let mut admitted =
            tests.flat_map(|test| if let Accepted::Texts(patterns) = &test.accepted { &patterns[..] } else { &[] });
        let was_admitted = admitted.any(|pattern| account_of(&pattern.written) == Some(account));
        if was_admitted { Some(true) } else { peers.is_own_account(account) }
    };
    let is_private = object.entry.catalog.paths(Role::PrivateNetwork).any(|path| !object.after.at(path).is_empty());
    let only_limits = language == PolicyLanguage::Limit || is_private;
    let gains = grants.iter().flat_map(|grant| gains(grant, only_limits, &is_trusted)).collect();
    let is_kept = |action: &str| {
        peers.actions().get(action).is_some_and(|holders| holders.iter().any(|it| *it != object.change.address))
    };
    let losses = if guess.is_none() && direction != Access::Same { losses(&old, &new, &is_kept) } else { Vec::new() };
    Some(Shift { path: Some(path.into()), direction, gains, losses, seems_no_wider })
}

impl Peers<'_, '_, '_> {
    /// The addresses of the changed policies that newly name each action.
    fn actions(&self) -> &HashMap<String, Vec<String>> {
        self.actions.get_or_init(|| {
            let mut holders = HashMap::<_, Vec<_>>::default();
            for object in self.objects {
                for row in object.entry.catalog.policies.iter().filter(|row| object.changes(row.path)) {
                    let [old, new] =
                        [&object.before, &object.after].map(|side| read(row.language, side, &side.at(row.path)));
                    let had: HashSet<_> = old.actions().collect();
                    for action in new.actions().filter(|action| !had.contains(action)) {
                        holders.entry(action.to_owned()).or_default().push(object.change.address.clone());
                    }
                }
            }
            holders
        })
    }

    /// The arguments of the one deferred document that an attribute refers to.
    pub(super) fn deferred_arguments(&self, address: &str, attribute: &str) -> Option<Side<'_>> {
        let [only] = self.deferred_documents(address, attribute)[..] else { return None };
        Some(self.context.entries[only].object.after)
    }

    /// The documents that are read at apply, by their positions in the plan.
    fn deferred(&self) -> &Instances {
        self.deferred.get_or_init(|| {
            let reads = self.context.entries.iter().enumerate().filter(|(_, entry)| entry.verb == Some(Verb::Read));
            let documents = reads.filter(|(_, entry)| entry.catalog.is(Kind::PolicyDocument));
            Instances::new(documents.map(|(position, entry)| (position, &*entry.address)))
        })
    }

    /// Those that an attribute refers to.
    fn deferred_documents(&self, address: &str, attribute: &str) -> Vec<usize> {
        let (deferred, references) = (self.deferred(), self.context.code.referenced(address, attribute));
        let mut found =
            Vec::from_iter(references.iter().flat_map(|it| deferred.named(it, address)).copied().take(MAX_SOURCES));
        found.sort_unstable();
        found.dedup();
        found
    }

    /// For an attribute that is made from a local: the one deferred document of that module which is part of no other.
    fn document_behind_local(&self, address: &str, attribute: &str) -> Option<Policy> {
        let references = self.context.code.referenced(address, attribute);
        let module = references.iter().find_map(|reference| reference.strip_suffix(LOCAL))?;
        let own = self.deferred().in_module(module);
        let parts = own
            .iter()
            .flat_map(|at| SOURCES.map(|name| self.deferred_documents(&self.context.entries[*at].address, name)));
        let parts: HashSet<_> = (own.len() <= MAX_SOURCES).then(|| parts.flatten().collect())?;
        let [only] = Vec::from_iter(own.iter().filter(|at| !parts.contains(at)))[..] else { return None };
        Some(self.document(*only, 0))
    }

    /// What the known arguments of a deferred document say.
    fn document(&self, position: usize, depth: usize) -> Policy {
        let entry = &self.context.entries[position];
        let arguments = entry.object.after;
        let merged = |name: &str| {
            let (unknown, known): (Vec<_>, Vec<_>) =
                arguments.at(name).into_iter().partition(|value| *value == Value::Unknown);
            let mut policy = Policy::of_documents(&known);
            if !unknown.is_empty() {
                let sources =
                    if depth < MAX_DEPTH { self.deferred_documents(&entry.address, name) } else { Vec::new() };
                policy.is_partial |= sources.len() < unknown.len();
                sources.into_iter().for_each(|source| policy.add(self.document(source, depth + 1)));
            }
            policy
        };
        let [mut policy, overrides] = SOURCES.map(merged);
        policy.add(Policy::of_blocks(&arguments.at("statement")));
        policy.add(overrides);
        policy
    }

    /// `None` if nothing in the plan says which accounts are the root's.
    pub(super) fn is_own_account(&self, account: &str) -> Option<bool> {
        let own = self.accounts.get_or_init(|| own_accounts(self.context));
        (!own.is_empty()).then(|| own.contains(account))
    }
}

/// Those that the root's objects are in, and those that its credentials are for.
pub(in crate::findings) fn own_accounts(context: &PlanContext<'_>) -> HashSet<String> {
    let is_own = |resource: &Redacted<'_>| {
        resource.has("mode", "managed")
            || resource.shown_of("type").is_some_and(|it| ResourceType::of(&it).is(Kind::CallerIdentity))
    };
    let in_state = context.plan.prior_resources().filter(is_own).filter_map(|resource| resource.get("values"));
    let objects = context.entries.iter().filter_map(|entry| entry.object.before.redacted()).chain(in_state);
    objects.filter_map(|object| account_of(&object.get("arn")?.shown()?).map(String::from)).collect()
}

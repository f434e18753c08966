//! A wave that is split over jobs: one decides, and each of the others applies its share.

use serde::{Deserialize, Serialize};
use terragucci_core::digest::{Binding, Digests, SecretDigests};
use terragucci_model::schema::{Approval, Root, Wave, WaveCost};
use terragucci_model::{Error, Result};

use super::{ApprovalContext, ApprovalTarget, Decision, Outcome};
use crate::ledger::{ApprovalEntry, DIGEST_VERSION};

/// The share, from 1, of the root at this position of its wave.
pub fn share_of(position: usize, shares: u32) -> u32 {
    position as u32 % shares + 1
}

/// The file in which the deciding job tells the other jobs which plans passed the gate.
#[derive(Serialize, Deserialize)]
pub struct Decided {
    version: u32,
    pub wave: u32,
    pub shares: u32,
    pub digest: String,
    pub approval: Approval,
    changes: bool,
    pub commit: String,
    members: Vec<DecidedRoot>,
    hidden_digest: Option<String>,
    /// For each share, the exact digest and the hidden digest of its roots.
    share_digests: Vec<(String, Option<String>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<WaveCost>,
    #[serde(rename = "circumstances")]
    context: ApprovalContext,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct DecidedRoot {
    member: String,
    plan_digest: Option<String>,
    /// Only for a root that would do something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exact_digest: Option<String>,
    changing: bool,
}

/// Why a share may not apply, with the roots that it concerns.
#[derive(Debug, PartialEq)]
pub enum ShareRefusal {
    Moved(Vec<String>),
    Unapproved(Vec<String>),
}

impl Decided {
    pub fn new(
        wave: &Wave,
        roots: &[Root],
        context: ApprovalContext,
        shares: u32,
        commit: &str,
        binding: &dyn Fn(&[&Root]) -> Binding,
    ) -> Self {
        let of_share = |share| {
            let own = roots.iter().enumerate().filter(|(position, _)| share_of(*position, shares) == share);
            let binding = binding(&Vec::from_iter(own.map(|(_, root)| root)));
            (binding.exact.clone(), binding.hidden())
        };
        let member = |root: &Root| DecidedRoot {
            member: root.path.clone(),
            plan_digest: root.plan_digest.clone(),
            exact_digest: root.exact_digest.clone().filter(|_| root.would_act()),
            changing: root.changing,
        };
        Self {
            version: DIGEST_VERSION,
            hidden_digest: wave.hidden_digest.clone(),
            share_digests: (1..=shares).map(of_share).collect(),
            wave: wave.number,
            shares,
            digest: wave.set_digest.clone().unwrap_or_default(),
            approval: wave.approval.clone(),
            changes: roots.iter().any(Root::would_act),
            commit: commit.into(),
            members: roots.iter().map(member).collect(),
            cost: wave.cost.clone(),
            context,
        }
    }

    pub fn parse(bytes: Vec<u8>) -> Result<Self> {
        let decided = serde_json::from_str::<Self>(&terragucci_core::decode_text(bytes)?)
            .ok()
            .filter(|it| it.version == DIGEST_VERSION);
        decided.ok_or_else(|| {
            Error::input("this is not the decision on a wave")
                .with_hint("give the file that `stage tf-apply --shares N` wrote, with this version")
        })
    }

    pub fn has_root(&self, path: &str) -> bool {
        self.members.iter().any(|root| root.member == path)
    }

    pub fn to_json(&self) -> String {
        terragucci_model::json::indented(self)
    }

    /// What the whole wave's approval was asked for. It is computed again from the members, so that an edited file
    /// matches no approval. The share's `own` context counts over the one in the file.
    pub fn target(&self, own: &ApprovalContext, digests: &Digests) -> Option<ApprovalTarget> {
        let root = |root: &DecidedRoot| Root {
            path: root.member.clone(),
            plan_digest: root.plan_digest.clone(),
            exact_digest: root.exact_digest.clone(),
            changing: root.changing,
            // The file does not say why a root acts. One placeholder invocation is enough to make `would_act` true.
            invocations: root.exact_digest.iter().map(|_| Default::default()).collect(),
            ..Root::default()
        };
        let roots: Vec<_> = self.members.iter().map(root).collect();
        let wave = Wave { cost: self.cost.clone(), ..Wave::default() };
        let mut context = self.context.clone();
        context.contexts.extend(own.contexts.clone());
        context.holds.extend(own.holds.clone());
        let roots = Vec::from_iter(&roots);
        let mut target = ApprovalTarget::of_wave(&wave, &roots, &context, "", digests, &SecretDigests::default())?;
        target.binding = Binding::published(&target.binding.exact, self.hidden_digest.as_deref());
        Some(target).filter(|target| target.digest == self.digest)
    }

    /// The approval in the ledger that the deciding job used. Anyone could have edited its file, so that is no proof.
    /// `decision` is the gate's on [`Self::target`] now. The deciding job has recorded its use of the approval, so one
    /// whose use is still to be recorded is another approval.
    pub fn used_approval(decision: &Decision) -> Option<&ApprovalEntry> {
        match (&decision.outcome, &decision.entries[..]) {
            (Outcome::Approved(approval), []) => Some(approval),
            _ => None,
        }
    }

    /// Whether a share may apply its `roots`. `binding` is theirs, and `waits` says that their own gate asks for an
    /// approval.
    pub fn admit(
        &self,
        share: u32,
        roots: &[Root],
        binding: &Binding,
        waits: bool,
        approval: Option<&ApprovalEntry>,
    ) -> std::result::Result<(), ShareRefusal> {
        let moved = self.moved(share, roots, binding);
        let acting = Vec::from_iter(roots.iter().filter(|root| root.would_act()).map(|root| root.path.clone()));
        if !moved.is_empty() {
            Err(ShareRefusal::Moved(moved))
        } else if (waits || self.approval == Approval::Approved) && approval.is_none() && !acting.is_empty() {
            Err(ShareRefusal::Unapproved(acting))
        } else {
            Ok(())
        }
    }

    /// The roots of a share whose plans are not those that were decided on. A share with nothing left to do has none,
    /// so that a finished share can be run again.
    pub(super) fn moved(&self, share: u32, roots: &[Root], binding: &Binding) -> Vec<String> {
        let decided = (share as usize).checked_sub(1).and_then(|position| self.share_digests.get(position));
        let is_decided = decided.is_some_and(|(exact, hidden)| binding.is_named_by(exact, hidden.as_deref()));
        let members: foldhash::HashMap<_, _> = self.members.iter().map(|root| (&root.member, root)).collect();
        let looks_same = |root: &Root| {
            let exact = root.exact_digest.as_ref().filter(|_| root.would_act());
            members.get(&root.path).is_some_and(|decided| decided.exact_digest.as_ref() == exact)
        };
        let paths = |keep: &dyn Fn(&Root) -> bool| {
            Vec::from_iter(roots.iter().filter(|root| keep(root)).map(|root| root.path.clone()))
        };
        let moved = paths(&|root| !looks_same(root));

        if !roots.iter().any(Root::would_act) {
            Vec::new()
        } else if moved.is_empty() && !is_decided {
            paths(&Root::would_act)
        } else {
            moved
        }
    }
}

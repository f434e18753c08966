//! The pull requests behind an apply: what their notes showed, and who approved that.

use std::collections::BTreeMap;

use terragucci_model::Error;
use terragucci_model::schema::{Report, Root, Unshown};
use terragucci_model::text::listed;
use terragucci_pipeline::changes::reached;
use terragucci_pipeline::gate::{
    Arrival, Comment, Contract, NoteFacts, PullRequest, Reviewed, Shown, Standing, reviewed,
};

use crate::forge::{self, Forge};
use crate::stage::run_context::config_in;
use crate::stage::{Base, Plans};
use crate::{Result, console};

/// The forge is asked about this many commits. A root that last applied before them is held to their notes alone.
const MAX_COMMITS: usize = 100;

struct MergedRequest {
    request: PullRequest,
    /// Those of the account that posts the notes.
    comments: Vec<Comment>,
    note_authors: Vec<String>,
}

impl MergedRequest {
    fn read(client: &dyn Forge, number: u64) -> Result<Self> {
        let (request, mut comments, note_authors) =
            (client.pull_request(number)?, client.comments(number)?, client.note_authors()?);
        comments.retain(|comment| comment.is_by(&note_authors));
        Ok(Self { request, comments, note_authors })
    }

    fn shown_by(&self, note: Option<&Comment>) -> Option<Shown> {
        NoteFacts::of(&note?.body).shown(self.comments.iter().map(|comment| comment.body.as_str()))
    }

    fn newest_note(&self) -> Option<&Comment> {
        self.comments.iter().rfind(|comment| comment.is_note_by(&self.note_authors))
    }
}

/// The commits that a wave's roots have not applied yet, with the pull requests that they came by.
pub struct Merges {
    client: Result<Box<dyn Forge>>,
    contract: Contract,
    /// By the position of its commit among the contract's arrivals.
    requests: BTreeMap<usize, Result<MergedRequest>>,
    /// For each root that would act.
    standings: BTreeMap<String, Standing>,
}

impl Merges {
    pub fn find(plans: &Plans<'_>, report: &Report, reviewed: Option<&Shown>) -> Self {
        let (context, top) = (plans.context, &plans.checkout.top);
        let has_ledger = context.recorder.as_ref().is_some_and(|recorder| recorder.has_ledger());
        let (client, mut since) = (forge::connect(context.forge), BTreeMap::new());
        let mut standing = |root: &Root| {
            let last = context.turn.record.last_applied(&root.path).map(|commit| commit.id.clone());
            let commits: &Vec<_> = since.entry(last.clone()).or_insert_with(|| {
                let base = last.map(|id| Base::fetched(id, top)).or(context.base.clone()).filter(|_| client.is_ok());
                base.and_then(|base| base.commits_since().ok()).unwrap_or_default()
            });
            let had_state = plans.attempts.iter().any(|it| it.path == root.path && it.had_state());
            let is_unrecorded = has_ledger && had_state && !context.turn.record.knows(&root.path);
            (root.path.clone(), Standing { commits: commits.len(), is_unrecorded })
        };
        let standings = report.roots.iter().filter(|root| root.would_act()).map(&mut standing).collect();
        let contract = Contract { arrivals: Vec::new(), reviewed: reviewed.cloned() };
        let mut merges = Self { client, contract, requests: BTreeMap::new(), standings };
        let commits = since.into_values().max_by_key(Vec::len).filter(|all| !all.is_empty());
        let commits = commits.unwrap_or_else(|| vec![context.run.commit.clone()]);
        if !report.roots.is_empty() {
            merges.ask_forge(&commits[..commits.len().min(MAX_COMMITS)], plans);
        }
        merges
    }

    fn ask_forge(&mut self, commits: &[String], plans: &Plans<'_>) {
        let (Ok(client), context) = (&self.client, plans.context) else { return };
        let reaches = |commit: &String| {
            let own = Base::new(commit.clone(), &plans.checkout.top);
            let files = own.parent()?.differences(&own).ok()?;
            Some(
                reached(&files, &context.repository.graph, config_in(plans.checkout).as_deref())
                    .roots
                    .into_keys()
                    .collect(),
            )
        };
        let mut notes = BTreeMap::<u64, Shown>::new();
        for (position, commit) in commits.iter().enumerate() {
            let named =
                context.run.pull_request.as_ref().filter(|_| position == 0).and_then(|number| number.parse().ok());
            let Some(number) = named.map(Ok).or_else(|| client.merged_as(commit).transpose()) else {
                self.contract.arrivals.push(Arrival::default());
                continue;
            };
            let known = number.as_ref().ok().and_then(|number| notes.get(number)).cloned();
            let note = known.unwrap_or_else(|| {
                let request = number.and_then(|number| MergedRequest::read(&**client, number));
                let note = match &request {
                    Ok(merged) => merged.shown_by(merged.newest_note()).ok_or_else(|| {
                        format!(
                            "pull request {} has no note with a record of its changes by this job's account",
                            merged.request.number
                        )
                    }),
                    Err(error) => Err(format!("the forge did not say which note {commit} had: {}", error.message())),
                };
                let note = note
                    .inspect_err(|why| console::warning(&format!("{why}, so that showed nothing")))
                    .unwrap_or_default();
                notes.extend(request.as_ref().ok().map(|merged| (merged.request.number, note.clone())));
                self.requests.insert(position, request);
                note
            });
            let reaches = reaches(commit).unwrap_or_else(|| self.standings.keys().cloned().collect());
            self.contract.arrivals.push(Arrival { note: Some(note), reaches });
        }
    }

    /// The changes that no note showed. The log names the roots that no review is known for.
    pub fn unshown(&self, report: &Report, is_open: &dyn Fn(&str, &str) -> bool) -> Vec<Unshown> {
        let acting = || report.roots.iter().filter_map(|root| Some((root, *self.standings.get(&root.path)?)));
        let unbound = acting().filter(|(root, standing)| !self.contract.binds(&root.path, *standing));
        let unbound = Vec::from_iter(unbound.map(|(root, _)| &root.path));
        if !unbound.is_empty() {
            let why =
                if self.client.is_ok() { "came by no pull request" } else { "have no forge to ask and no --reviewed" };
            console::note(&format!(
                "No one is known to have reviewed the changes of {}: they {why}.",
                listed(unbound.iter(), 10)
            ));
        }
        acting().flat_map(|(root, standing)| self.contract.unshown(root, standing, is_open)).collect()
    }

    /// What the reviews say of `roots`. If `by_root`, it is enough that approved notes showed each change. Else, or failing
    /// that, it is the review of the last pull request that concerns them, with the digests that its note has for the wave.
    pub fn reviewed(
        &self,
        wave: u32,
        roots: &[&Root],
        by_root: bool,
        is_open: &dyn Fn(&str, &str) -> bool,
    ) -> Result<Reviewed> {
        let client = self.client.as_ref().map_err(Clone::clone)?;
        let mut verdicts = Vec::new();
        for (position, merged) in &self.requests {
            let merged = merged.as_ref().map_err(Clone::clone)?;
            let reviews = client.reviews(&merged.request)?;
            let note = merged.request.reviewed_note(&merged.comments, &merged.note_authors, &reviews);
            let verdict = reviewed(wave, &merged.request, note, &reviews);
            let shown = merged.shown_by(note).filter(|_| matches!(verdict, Reviewed::Approved { .. }));
            verdicts.push((*position, verdict, shown));
        }
        let is_covered = |root: &&Root| {
            let commits = self.standings.get(&root.path).map_or(0, |standing| standing.commits);
            let notes = verdicts.iter().filter(|(position, ..)| *position < commits).flat_map(|(.., shown)| shown);
            let notes = Vec::from_iter(notes.filter(|note| note.has_root(&root.path)));
            !notes.is_empty() && Shown::missing(root, &notes, is_open).is_empty()
        };
        let concerns_them =
            |shown: &Option<Shown>| shown.as_ref().is_some_and(|it| roots.iter().any(|root| it.has_root(&root.path)));
        match verdicts
            .iter()
            .find(|(.., shown)| concerns_them(shown))
            .filter(|_| by_root && roots.iter().all(is_covered))
        {
            Some((_, Reviewed::Approved { pull_request, head, reviewers, .. }, _)) => Ok(Reviewed::Approved {
                pull_request: *pull_request,
                head: head.clone(),
                reviewers: reviewers.clone(),
                noted: None,
            }),
            // A pull request that showed none of these roots says nothing of them.
            _ => {
                let newest = verdicts.into_iter().find(|(.., shown)| shown.is_none() || concerns_them(shown));
                newest
                    .map(|(_, verdict, _)| verdict)
                    .ok_or_else(|| Error::refused("no pull request showed these plans"))
            }
        }
    }

    /// Names the pull request in the report, and says how the plans differ from those that its note previewed.
    pub fn describe(&self, report: &mut Report, forge: terragucci_core::ForgeKind) {
        let Some(Ok(merged)) = self.requests.get(&0) else { return };
        crate::facts::set_pull_request(&mut report.run, forge, merged.request.number);
        let note = merged.request.note(&merged.comments, &merged.note_authors);
        let preview = note.and_then(|note| NoteFacts::of(&note.body).preview(merged.request.number, &report.roots));
        for wave in &mut report.waves {
            wave.preview.clone_from(&preview);
        }
    }
}

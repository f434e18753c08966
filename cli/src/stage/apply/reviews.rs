//! The pull requests behind an apply: what their notes showed, and who approved that.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use terragucci_model::Error;
use terragucci_model::buckets::each_once;
use terragucci_model::schema::{ApprovalNeed, ReachedBy, Report, Root, Unshown};
use terragucci_model::text::listed;
use terragucci_pipeline::changes::reached;
use terragucci_pipeline::gate::{
    Approver, Arrival, Contract, NoteFacts, NotedRequest, PullRequest, Reviewed, Shown, Standing, Unapplied,
    comment_pointers, covering_reviews, is_proven_by,
};
use terragucci_pipeline::ledger::{ApprovalEntry, BRANCH, GateName, Ledger};

use crate::conversation::{Conversation, OwnComments, warn_unless};
use crate::stage::run_context::config_in;
use crate::stage::{Base, Plans, RunContext};
use crate::{Result, console, forge};

/// The forge is asked about this many commits. A root that last applied before them is held to their notes alone.
const MAX_COMMITS: usize = 100;
const MAX_NAMED_COMMITS: usize = 10;

struct MergedRequest {
    request: PullRequest,
    comments: OwnComments,
    /// The roots that its note showed, or that its commits reach.
    roots: BTreeSet<String>,
    authors: OnceCell<Result<Vec<String>>>,
}

impl MergedRequest {
    fn read(conversation: &Conversation, number: u64) -> Result<Self> {
        let (request, comments) = (conversation.forge.pull_request(number)?, conversation.own_comments(number)?);
        Ok(Self { request, comments, roots: BTreeSet::new(), authors: OnceCell::new() })
    }
}

/// The commits that a wave's roots have not applied yet, with the pull requests that they came by.
pub struct Merges {
    /// `None` where no forge is set up.
    conversation: Option<Result<Conversation>>,
    contract: Contract,
    /// By the position of its commit among the contract's arrivals.
    requests: BTreeMap<usize, Result<MergedRequest>>,
    /// For each root of the wave.
    standings: BTreeMap<String, Standing>,
}

impl Merges {
    pub fn find(plans: &Plans<'_>, report: &Report, reviewed: Option<&Shown>) -> Self {
        let (context, top) = (plans.context, &plans.checkout.top);
        let has_ledger = context.recorder.as_ref().is_some_and(|recorder| recorder.has_ledger());
        let has_forge = !report.roots.is_empty() && forge::connect(context.forge).is_ok();
        let (conversation, mut since) = (has_forge.then(|| Conversation::open(context.forge)), BTreeMap::new());
        let mut standing = |root: &Root| {
            let last = context.turn.record.last_applied(&root.path).map(|commit| commit.id.clone());
            let commits: &Vec<_> = since.entry(last.clone()).or_insert_with(|| {
                let base = last.map(|id| Base::fetched(id, top)).or(context.base.clone()).filter(|_| has_forge);
                base.and_then(|base| base.commits_since().ok()).unwrap_or_default()
            });
            let had_state = plans.attempts.iter().any(|it| it.path == root.path && it.had_state());
            let is_unrecorded = has_ledger && had_state && !context.turn.record.knows(&root.path);
            (root.path.clone(), Standing { commits: commits.len(), is_unrecorded })
        };
        let standings = report.roots.iter().map(&mut standing).collect();
        let contract = Contract { arrivals: Vec::new(), reviewed: reviewed.cloned() };
        let mut merges = Self { conversation, contract, requests: BTreeMap::new(), standings };
        let commits = since.into_values().max_by_key(Vec::len).filter(|all| !all.is_empty());
        let commits = commits.unwrap_or_else(|| vec![context.run.commit.clone()]);
        merges.ask_forge(&commits[..commits.len().min(MAX_COMMITS)], plans);
        merges
    }

    fn ask_forge(&mut self, commits: &[String], plans: &Plans<'_>) {
        let (Some(conversation), context) = (&self.conversation, plans.context) else { return };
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
        let mut positions = BTreeMap::new();
        for (position, commit) in commits.iter().enumerate() {
            let conversation = conversation.as_ref().map_err(Clone::clone);
            let named =
                context.run.pull_request.as_ref().filter(|_| position == 0).and_then(|number| number.parse().ok());
            let merged = conversation.clone().and_then(|it| it.forge.merged_as(commit));
            let Some(number) = merged.clone().ok().flatten().or(named).map(Ok).or(merged.transpose()) else {
                self.contract.arrivals.push(Arrival::default());
                continue;
            };
            // A rebase brings several commits of one pull request.
            let first = number.as_ref().map_or(position, |number| *positions.entry(*number).or_insert(position));
            let read = || MergedRequest::read(conversation?, number?);
            let request = self.requests.entry(first).or_insert_with(read);
            let note = request.as_ref().ok().and_then(|merged| merged.comments.shown());
            match &*request {
                _ if note.is_some() || first != position => {}
                Ok(merged) => console::warning(&format!(
                    "pull request {} has no note with a record of its changes by this job's account, so it showed nothing",
                    merged.request.number
                )),
                Err(error) => console::warning(&format!("{commit} counts as not shown, because {}", error.message())),
            }
            let reaches: BTreeSet<_> = reaches(commit).unwrap_or_else(|| self.standings.keys().cloned().collect());
            if let Ok(merged) = request {
                merged.roots.extend(note.iter().flat_map(Shown::roots).chain(&reaches).cloned());
            }
            self.contract.arrivals.push(Arrival { note: Some(note.unwrap_or_default()), reaches });
        }
    }

    fn conversation(&self) -> Result<&Conversation> {
        let conversation = self.conversation.as_ref().ok_or_else(|| Error::usage("there is no forge to ask"))?;
        conversation.as_ref().map_err(Clone::clone)
    }

    /// Each pull request by its number, with its roots.
    pub fn carried(&self) -> BTreeMap<u64, BTreeSet<String>> {
        self.requests.values().flatten().map(|merged| (merged.request.number, merged.roots.clone())).collect()
    }

    fn is_unapplied(&self, position: usize, root: &str) -> bool {
        self.standings.get(root).is_some_and(|standing| position < standing.commits)
    }

    /// Those who wrote what a root is about to apply. It fails if the forge does not say.
    pub fn authors_of(&self, root: &str, context: &RunContext) -> Result<Vec<String>> {
        let mut authors =
            Vec::from_iter(commits_of(root, context).into_iter().flat_map(|[_, name, address]| [name, address]));
        for (_, merged) in self.requests.iter().filter(|(position, _)| self.is_unapplied(**position, root)) {
            let merged = merged.as_ref().map_err(Clone::clone)?;
            if merged.roots.contains(root) {
                authors
                    .extend(merged.authors.get_or_init(|| self.conversation()?.authors_of(&merged.request)).clone()?);
            }
        }
        Ok(each_once(authors))
    }

    fn reached_by(&self, root: &str, context: &RunContext) -> ReachedBy {
        let is_first_apply = !context.turn.record.knows(root)
            && self.standings.get(root).is_some_and(|standing| !standing.is_unrecorded);
        let commits = match &context.recorder {
            Some(recorder) if is_first_apply && recorder.has_ledger() => recorder.log(&files_of(root, context)),
            _ => commits_of(root, context),
        };
        let reaches = |position: usize| {
            self.is_unapplied(position, root) && self.contract.arrivals[position].reaches.contains(root)
        };
        let requests = self.requests.iter().filter(|(position, _)| reaches(**position));
        ReachedBy {
            commits: commits.iter().take(MAX_NAMED_COMMITS).map(|[id, ..]| id.clone()).collect(),
            authors: each_once(commits.into_iter().map(|[_, name, _]| name)),
            pull_requests: requests.flat_map(|(_, merged)| merged).map(|it| it.request.number.to_string()).collect(),
            ..ReachedBy::default()
        }
    }

    /// The answers to a gate's request that the forge confirms as the comments of people who may write.
    pub fn proven_comments(&self, name: &GateName, ledger: &Ledger) -> Vec<ApprovalEntry> {
        let is_proven = |line: &ApprovalEntry| {
            let forge = &self.conversation()?.forge;
            let comments = forge.comments(line.pull_request.unwrap_or_default())?;
            if !comments.iter().any(|comment| is_proven_by(line, comment, name, ledger)) {
                Err(Error::refused("it is deleted or edited, or does not approve this request"))
            } else if !forge.may_write(&line.by)? {
                Err(Error::refused("its author may not write to the repository"))
            } else {
                Ok(())
            }
        };
        let lines = comment_pointers(name, ledger).into_iter();
        lines
            .filter(|line| {
                warn_unless(&format!("the comment of {} is not confirmed", line.by), is_proven(line)).is_some()
            })
            .collect()
    }

    /// The changes that no note showed. The log names the roots that no review is known for.
    pub fn unshown(&self, report: &Report, is_open: &dyn Fn(&str, &str) -> bool) -> Vec<Unshown> {
        let acting = || {
            report
                .roots
                .iter()
                .filter(|root| root.would_act())
                .filter_map(|root| Some((root, *self.standings.get(&root.path)?)))
        };
        let unbound = acting().filter(|(root, standing)| !self.contract.binds(&root.path, *standing));
        let unbound = Vec::from_iter(unbound.map(|(root, _)| &root.path));
        if !unbound.is_empty() {
            let why = if self.conversation.is_some() {
                "they came by no pull request"
            } else {
                "no forge is connected, and --reviewed names no report"
            };
            console::note(&format!(
                "No one is known to have reviewed the changes of {}: {why}.",
                listed(unbound.iter(), 10)
            ));
        }
        let unrecorded =
            Vec::from_iter(acting().filter(|(_, standing)| standing.is_unrecorded).map(|(root, _)| &root.path));
        if !unrecorded.is_empty() {
            console::warning(&format!(
                "the ledger has no record of {}, whose states hold resources. If the branch {BRANCH} was deleted, push it again from a clone, where it is refs/terragucci/ledger",
                listed(unrecorded.iter(), 10)
            ));
        }
        acting().flat_map(|(root, standing)| self.contract.unshown(root, standing, is_open)).collect()
    }

    /// What the reviews say of `roots`. If `by_root`, it is enough that approved notes showed each change. Else, or failing
    /// that, it is the review of the last pull request that concerns them, with the digests that its note has for the wave.
    pub fn reviewed(
        &self,
        wave: u32,
        (roots, by_root): (&[&Root], bool),
        needs: &[ApprovalNeed],
        others: &[Approver],
        is_open: &dyn Fn(&str, &str) -> bool,
    ) -> Result<Reviewed> {
        let (conversation, mut all) = (self.conversation()?, Vec::<(usize, NotedRequest)>::new());
        for (position, merged) in &self.requests {
            let merged = merged.as_ref().map_err(Clone::clone)?;
            if roots.iter().any(|root| merged.roots.contains(&root.path)) {
                all.push((*position, conversation.with_reviews(&merged.request, &merged.comments)?));
            }
        }
        let since = |root: &str| {
            let concerns = |position: &usize| {
                self.is_unapplied(*position, root)
                    && self.requests[position].as_ref().is_ok_and(|it| it.roots.contains(root))
            };
            let commits = self.standings.get(root).map_or(0, |standing| standing.commits);
            Unapplied {
                requests: all.iter().filter(|(position, _)| concerns(position)).map(|(_, noted)| noted).collect(),
                has_direct_push: commits > MAX_COMMITS
                    || self.contract.arrivals.iter().take(commits).any(|it| it.note.is_none()),
            }
        };
        let covering = by_root.then(|| covering_reviews(roots, &since, needs, others, is_open)).flatten();
        let of_newest = || {
            let newest = &all.first()?.1;
            let mut reviewed = newest.reviewed(wave, needs, others);
            if let (Reviewed::Partly { noted, .. }, Some(shown)) = (&mut reviewed, &newest.shown) {
                noted.take_if(|_| {
                    by_root && roots.iter().all(|root| Shown::missing(root, &[shown], is_open).is_empty())
                });
            }
            Some(reviewed)
        };
        covering.or_else(of_newest).ok_or_else(|| Error::refused("no pull request showed these plans"))
    }

    /// Names in the report what reached each root and the newest pull request, and says how the plans differ from those that its note previewed.
    pub fn describe(&self, report: &mut Report, context: &RunContext) {
        for root in report.roots.iter_mut().filter(|root| root.would_act()) {
            root.reached_by = Some(self.reached_by(&root.path, context));
        }
        let Some(Ok(merged)) = self.requests.get(&0) else { return };
        crate::facts::set_pull_request(&mut report.run, context.forge, merged.request.number);
        let note = self.conversation().ok().and_then(|it| merged.request.note(&merged.comments.0, &it.authors));
        let preview = note.and_then(|note| NoteFacts::of(&note.body).preview(merged.request.number, &report.roots));
        for wave in &mut report.waves {
            wave.preview.clone_from(&preview);
        }
    }
}

/// The commits that have touched a root's files since its last apply, as [`Base::log_since`] gives them.
fn commits_of(root: &str, context: &RunContext) -> Vec<[String; 3]> {
    let last = context.turn.record.last_applied(root).zip(context.base.as_ref());
    let since = last.map(|(commit, base)| Base::fetched(commit.id.clone(), base.top())).or(context.base.clone());
    since.map(|since| since.log_since(&files_of(root, context))).unwrap_or_default()
}

/// The files and folders in the repository that a root is made of.
fn files_of<'a>(root: &str, context: &'a RunContext) -> Vec<&'a String> {
    let node = context.repository.graph.roots.get(root);
    let paths = node.into_iter().flat_map(|node| node.sources.keys().chain([&node.folder]));
    paths.filter(|path| !path.starts_with('/')).collect()
}

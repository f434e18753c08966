//! After an apply: telling the pull requests that it carried, and those that it made stale.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use terragucci_model::Error;
use terragucci_model::schema::Root;
use terragucci_pipeline::request::{
    Asked, Fate, Outcome, PRECEDENTS_FILE, Part, Precedents, State, has_call, part_of, stale_part,
};

use super::Ended;
use crate::conversation::{Conversation, warn_unless};
use crate::forge::{self, CiEnvironment};
use crate::ledger::{Addition, Branch};
use crate::stage::{Checkout, RunContext};
use crate::{Result, facts};

/// What a job's waves came to.
struct Job<'a> {
    conversation: Conversation,
    context: &'a RunContext,
    waves: &'a [Ended],
    asked: Vec<Asked<'a>>,
    /// The roots that are still due.
    left: BTreeSet<String>,
    error: Option<&'a str>,
}

/// Nothing here changes how the job ends. `error` is what stopped it.
pub fn report_back(context: &RunContext, checkout: &Checkout, waves: &[Ended], error: Option<&Error>) {
    if forge::connect(context.forge).is_err() {
        return;
    }
    let tell = || {
        let Some(recorder) = &context.recorder else { return Ok(()) };
        let asked = waves.iter().filter_map(|ended| {
            Some(Asked {
                wave: ended.built.report.waves.first()?,
                report: ended.asked.as_ref()?,
                moved: ended.moved.as_ref(),
                context: &ended.approval_context,
            })
        });
        // If a newer commit has begun, its job will say how things stand.
        let Ok(outlook) = recorder.read()?.outlook(&context.repository.graph, recorder) else { return Ok(()) };
        let job = Job {
            conversation: Conversation::open(context.forge)?,
            context,
            waves,
            asked: asked.collect(),
            left: outlook.left().filter(|_| recorder.has_ledger()).cloned().collect(),
            error: error.or(waves.iter().find_map(|ended| ended.error.as_ref())).map(Error::message),
        };
        job.tell_all(checkout)
    };
    warn_unless("the pull requests were not told of this apply", tell());
}

/// For a job that stopped before it knew its roots.
pub fn report_stop(error: &Error) {
    let kind = CiEnvironment::get().forge(None);
    let Ok(conversation) = Conversation::open(kind) else { return };
    let run = facts::run(kind, None, None);
    let outcome = Outcome {
        fates: BTreeMap::new(),
        asked: &[],
        approvers: BTreeSet::new(),
        error: Some(error.message()),
        job_url: run.job_url.as_deref(),
    };
    let tell = || {
        conversation
            .forge
            .merged_as(&run.commit)?
            .map_or(Ok(()), |number| tell_request(&conversation, number, &outcome, true))
    };
    warn_unless("no pull request was told of this", tell());
}

/// Unless the job `has_news` of the pull request, it does not replace what an earlier one said.
fn tell_request(conversation: &Conversation, number: u64, outcome: &Outcome<'_>, has_news: bool) -> Result<()> {
    let (request, comments) = (conversation.forge.pull_request(number)?, conversation.own_comments(number)?);
    let earlier = comments.main().and_then(|comment| part_of(&comment.body, Part::Apply));
    let (state, description) = outcome.status();
    if !has_news && earlier.is_some_and(|said| state != State::Success || said.starts_with("**Applied")) {
        return Ok(());
    }
    conversation.set_status(&request.head, "apply", state, &description);
    if outcome.waits() {
        conversation.set_status(&request.head, "approval", State::Pending, "The apply waits for an approval");
    } else if state == State::Success {
        conversation.set_status(&request.head, "approval", State::Success, "No approval is outstanding");
    }
    conversation.set_outcome(number, &comments, &outcome.part())?;
    for (comment, text) in comments.0.iter().filter_map(|it| Some((it, outcome.settled_call(&it.body)?))) {
        conversation.forge.edit_comment(number, comment.id, &text)?;
    }
    let call = outcome.call().filter(|call| !comments.0.last().is_some_and(|last| has_call(&last.body, call)));
    call.map_or(Ok(()), |call| conversation.forge.post_comment(number, &call).map(drop))
}

impl Job<'_> {
    fn roots(&self) -> impl Iterator<Item = (&Ended, &Root)> {
        self.waves.iter().flat_map(|ended| ended.built.report.roots.iter().map(move |root| (ended, root)))
    }

    fn changed_roots(&self) -> impl Iterator<Item = &Root> {
        self.roots().map(|(_, root)| root).filter(|root| root.applied_changes.is_some())
    }

    /// `None` for a root that had nothing to do, and that the note did not say would.
    fn fate<'s>(&'s self, name: &str, is_shown: bool) -> Option<Fate<'s>> {
        let found = self.roots().find(|(_, root)| root.path == name);
        match found {
            Some((_, root)) if root.is_failed() => Some(Fate::Failed(root)),
            Some((_, root)) if root.applied_changes.is_some() => Some(Fate::Applied),
            Some((ended, _))
                if ended.asked.as_ref().is_some_and(|asked| asked.root(name).is_some_and(Root::would_act)) =>
            {
                Some(Fate::Waits(ended.built.report.run.wave?))
            }
            _ if self.left.contains(name) => Some(Fate::Due),
            _ => is_shown.then_some(Fate::Applied),
        }
    }

    fn tell_all(&self, checkout: &Checkout) -> Result<()> {
        let (conversation, commit) = (&self.conversation, &self.context.run.commit);
        let mut carried = BTreeMap::<u64, BTreeSet<String>>::new();
        for (number, roots) in self.waves.iter().flat_map(|ended| &ended.carried) {
            carried.entry(*number).or_default().extend(roots.iter().cloned());
        }
        let in_job = BTreeSet::from_iter(
            self.roots().map(|(_, root)| root.path.clone()).chain(self.context.turn.stopped.iter().cloned()),
        );
        let named = self.context.run.pull_request.as_ref().and_then(|number| number.parse().ok());
        let newest = conversation.forge.merged_as(commit).or_else(|error| named.map(Some).ok_or(error))?.or(named);
        // What came by no pull request is told to the one whose job this is.
        let unclaimed =
            Vec::from_iter(in_job.iter().filter(|root| !carried.values().any(|roots| roots.contains(*root))).cloned());
        if let Some(number) = newest {
            carried.entry(number).or_default().extend(unclaimed);
        }
        for (number, roots) in &carried {
            let shown = conversation.own_comments(*number)?.shown().unwrap_or_default();
            let names = BTreeSet::from_iter(roots.iter().chain(shown.roots()));
            let error = self.error.filter(|_| Some(*number) == newest);
            let outcome = Outcome { error, ..self.outcome(names.into_iter(), &|root| shown.has_root(root)) };
            let has_news = error.is_some() || !roots.is_disjoint(&in_job);
            tell_request(conversation, *number, &outcome, has_news)?;
        }
        let all = BTreeSet::from_iter(in_job.iter().chain(&self.left));
        let whole = self.outcome(all.into_iter(), &|_| false);
        // Whoever gave a command somewhere else, as on the issue on drift, is answered there.
        if let Some(prompt) =
            CiEnvironment::get().prompt().filter(|it| it.comment.is_some() && !carried.contains_key(&it.number))
        {
            conversation.forge.post_comment(prompt.number, &whole.part())?;
        }
        let (state, description) = whole.status();
        conversation.set_status(commit, "apply", state, &description);
        if self.changed_roots().next().is_some() {
            warn_unless("this apply is no precedent", self.record_precedents(checkout, &carried));
            let by =
                newest.map_or_else(|| commit.chars().take(12).collect(), |number| conversation.forge.reference(number));
            self.mark_stale(&Vec::from_iter(carried.keys().copied()), &by)?;
        }
        Ok(())
    }

    fn outcome<'s>(&'s self, roots: impl Iterator<Item = &'s String>, is_shown: &dyn Fn(&str) -> bool) -> Outcome<'s> {
        let fates =
            BTreeMap::from_iter(roots.filter_map(|root| Some((root.as_str(), self.fate(root, is_shown(root))?))));
        let applied =
            self.roots().filter(|(_, root)| root.applied_changes.is_some() && fates.contains_key(&*root.path));
        let names =
            applied.filter_map(|(ended, _)| ended.built.report.waves.first()?.gate.as_ref()?.approved_by.as_ref());
        let approvers = names.flat_map(|names| names.split(',')).collect();
        Outcome {
            fates,
            asked: &self.asked,
            approvers,
            error: self.error,
            job_url: self.conversation.job_url.as_deref(),
        }
    }

    fn record_precedents(&self, checkout: &Checkout, carried: &BTreeMap<u64, BTreeSet<String>>) -> Result<()> {
        let branch = Branch::of_checkout(&checkout.top);
        branch.append("Record the edits", |snapshot| {
            let (mut precedents, mut is_files_only) =
                (Precedents::parse(branch.file(snapshot, PRECEDENTS_FILE).as_deref()), false);
            for root in self.changed_roots() {
                let by = carried
                    .iter()
                    .rfind(|(_, roots)| roots.contains(&root.path))
                    .map(|(number, _)| self.conversation.forge.reference(*number));
                is_files_only |= precedents.add(root, by.as_deref(), Timestamp::now());
            }
            Ok((
                Addition {
                    files: vec![(PRECEDENTS_FILE.into(), precedents.to_json())],
                    is_files_only,
                    ..Addition::default()
                },
                (),
            ))
        })
    }

    fn mark_stale(&self, carried: &[u64], by: &str) -> Result<()> {
        for (number, comments) in self.conversation.other_open_requests(carried)? {
            let shown = comments.shown().unwrap_or_default();
            let roots =
                Vec::from_iter(self.changed_roots().map(|root| root.path.clone()).filter(|root| shown.has_root(root)));
            if !roots.is_empty() {
                self.conversation.set_part(number, &comments, Part::Stale, &stale_part(&roots, by))?;
            }
        }
        Ok(())
    }
}

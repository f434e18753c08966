//! `respond comment`: answering a command or a review, and saying which job is to follow.

use jiff::{SignedDuration, Timestamp};
use terragucci_model::Error;
use terragucci_pipeline::gate::{
    ApprovalRules, Approver, Command, Comment, Mode, Naming, PullRequest, Request, answer_marker, answered_comment,
    counted_for, objection_of_all, waiting_requests,
};
use terragucci_pipeline::ledger::{ApprovalEntry, GateName, LedgerEntry};
use terragucci_pipeline::request::need_words;
use terragucci_view::note::line;

use crate::args::RespondArgs;
use crate::conversation::{Conversation, OwnComments, RECENT_REQUESTS, warn_unless};
use crate::environment::variable;
use crate::forge::{CiEnvironment, Prompt};
use crate::ledger::{Addition, Branch, Snapshot};
use crate::stage::{find_top, rules};
use crate::{Exit, Result, console, facts, settings};

/// Where no event brings a comment, an older one is left unanswered.
const LONGEST_DELAY: SignedDuration = SignedDuration::from_hours(24);

/// The job that is to follow, as `name=value` lines.
enum Next {
    Plan(PullRequest),
    /// With more arguments for `stage tf-apply`.
    Apply(String),
}

struct Responder {
    conversation: Conversation,
    branch: Branch,
    rules: ApprovalRules,
    next: Option<Next>,
}

pub fn run(args: &RespondArgs) -> Result<Exit> {
    let (top, config) = find_top(args.config.as_deref())?;
    let settings = settings::load_settings(config.as_deref(), &facts::project(None))?;
    let kind = CiEnvironment::get().forge(settings.config.forge);
    let conversation = Conversation::open(kind)?;
    let mut responder = Responder {
        conversation,
        branch: Branch::of_checkout(&top),
        rules: rules::of_checkout(&settings, &top)?,
        next: None,
    };
    match CiEnvironment::get().prompt() {
        Some(Prompt { number, comment: None, .. }) => responder.after_review(number)?,
        Some(Prompt { number, comment: Some((id, _)), .. }) => responder.answer_all(number, None, &|it| it.id == id)?,
        // On Gitea a merge applies on its own event, and only a direct push is left for this one.
        None if variable("GITHUB_EVENT_NAME").as_deref() == Some("push") => {
            let commit = facts::run(kind, None, None).commit;
            responder.next =
                responder.conversation.forge.merged_as(&commit)?.is_none().then(|| Next::Apply(String::new()));
        }
        None => {
            let is_recent =
                |comment: &Comment| comment.at.is_some_and(|at| Timestamp::now().duration_since(at) < LONGEST_DELAY);
            for request in responder.conversation.forge.recent_requests(false, RECENT_REQUESTS)? {
                responder.answer_all(request.number, Some(request), &is_recent)?;
            }
        }
    }
    console::print(&match responder.next {
        Some(Next::Plan(request)) => {
            format!("run=plan\npr={}\ncommit={}\nbase=origin/{}\n", request.number, request.head, request.target)
        }
        Some(Next::Apply(arguments)) => format!("run=apply\narguments={arguments}\n"),
        None => "run=\n".into(),
    })?;
    Ok(Exit::Done)
}

/// The forge's times are in whole seconds, so the event's text is needed to tell a quick edit.
fn is_edited(comment: &Comment) -> bool {
    let posted = CiEnvironment::get().prompt().and_then(|prompt| prompt.comment?.1);
    comment.is_edited || posted.is_some_and(|posted| posted.trim() != comment.body.trim())
}

fn root_flags<'a>(globs: impl IntoIterator<Item = &'a String>) -> String {
    globs.into_iter().filter(|glob| Command::is_plain(glob)).map(|glob| format!(" --root {glob}")).collect()
}

impl Responder {
    fn after_review(&mut self, number: u64) -> Result<()> {
        let request = self.conversation.forge.pull_request(number)?;
        if request.is_open {
            let comments = self.conversation.own_comments(number)?;
            warn_unless("the note does not show this review", self.conversation.update_approvals(&request, &comments));
        } else if request.is_merged && self.rules.mode == Mode::Review && !self.waiting(&self.branch.read()?).is_empty()
        {
            self.next = Some(Next::Apply(String::new()));
        }
        Ok(())
    }

    fn waiting(&self, snapshot: &Snapshot) -> Vec<Request> {
        waiting_requests(GateName::APPLY, &snapshot.ledger, &self.rules)
    }

    /// Answers each new command that `is_meant`. `polled` is the pull request, if no event has brought it.
    fn answer_all(
        &mut self,
        number: u64,
        polled: Option<PullRequest>,
        is_meant: &dyn Fn(&Comment) -> bool,
    ) -> Result<()> {
        let (own, others): (Vec<_>, Vec<_>) =
            self.conversation.forge.comments(number)?.into_iter().partition(|it| it.is_by(&self.conversation.authors));
        let own = OwnComments(own);
        if let Some(request) = polled.filter(|request| request.is_open) {
            warn_unless("a note does not show its reviews", self.conversation.update_approvals(&request, &own));
        }
        // With a person's own token, that person's commands are among our comments.
        for comment in others.iter().chain(&own.0).filter(|comment| is_meant(comment)) {
            let is_answered = own.0.iter().any(|reply| answered_comment(&reply.body) == Some(comment.id));
            let Some(command) = Command::parse(&comment.body).filter(|_| !is_answered) else { continue };
            if !self.conversation.forge.may_write(&comment.author)? {
                console::warning(&format!(
                    "{} may not write to the repository, so the command gets no answer",
                    comment.author
                ));
                continue;
            }
            let reply = match command {
                _ if is_edited(comment) => {
                    "An edited comment is no command, since others can edit it. Post a new one.".into()
                }
                Ok(command) => self.obey(command, number, comment, &own).unwrap_or_else(|error| {
                    console::error(&error);
                    line(&terragucci_view::Rich::default().words("That failed: ").code(error.message()))
                }),
                Err(usage) => usage.into(),
            };
            console::note(&format!("The answer to {}: {reply}", comment.author));
            self.conversation.forge.post_comment(number, &format!("{reply}\n\n{}", answer_marker(comment.id)))?;
        }
        Ok(())
    }

    /// Returns the reply.
    fn obey(&mut self, command: Command, number: u64, comment: &Comment, own: &OwnComments) -> Result<String> {
        // A command may stand on an issue, such as that on drift.
        let request = self.conversation.forge.pull_request(number).ok();
        Ok(match (command, request) {
            (Command::Plan { .. }, Some(request)) if request.is_open && request.is_fork => {
                "A comment does not plan a fork's code, which would get this repository's credentials.".into()
            }
            (Command::Plan { root }, Some(request)) if request.is_open => {
                let unaffected = root.filter(|root| own.shown().is_some_and(|shown| !shown.has_root(root)));
                self.conversation.forge.start_plan(number)?;
                self.next.get_or_insert(Next::Plan(request));
                let remark = unaffected.map(|root| format!(" In the last plan, `{root}` was not affected."));
                format!("Planning again; the note will be updated.{}", remark.unwrap_or_default())
            }
            (Command::Plan { .. }, _) => "Only an open pull request can be planned.".into(),
            (Command::Apply { .. }, Some(request)) if !request.is_merged => {
                "This is not merged, and only the default branch applies.".into()
            }
            (Command::Apply { last_wave, root }, _) => {
                let up_to = last_wave.map(|wave| format!(" --up-to {wave}")).unwrap_or_default();
                self.next = Some(Next::Apply((up_to + &root_flags(&root)).trim().into()));
                "Applying what the gate lets through.".into()
            }
            (Command::Approve { id, leaves_open }, _) => self.approve(&id, leaves_open, number, comment)?,
        })
    }

    /// Records the approval with a pointer to its comment, which the apply checks with the forge again.
    fn approve(&mut self, id: &str, leaves_open: bool, number: u64, comment: &Comment) -> Result<String> {
        let naming = Naming { request: Some(id), ..Naming::default() };
        let approver = Approver { name: comment.author.clone(), is_proven: true };
        let answered = self.branch.append(&format!("Approve request {id}"), |snapshot| {
            let refuse = |why: &str| Ok((Addition::default(), Err(why.to_owned())));
            let mut named = self.waiting(snapshot).into_iter().filter(|request| request.is_named_by(&naming));
            let Some(request) = named.next() else {
                return refuse("Nothing waits under that id. It may be approved already, or its plans have changed since; the note above has the newest.");
            };
            if request.needs_seal(&self.rules) {
                return refuse("Under `approval: sealed` a comment is no approval. Run `terragucci approve`, and then comment `/terragucci apply`.");
            } else if named.next().is_some() || request.may_be_mistaken(&naming) {
                return Err(Error::refused("another request begins with that id too, so give all of it"));
            } else if leaves_open && request.entry.terms.varying.is_none() {
                return refuse("No value of this request is known to differ from plan to plan, so approve it without `--leave-open`.");
            } else if let Some(why) = objection_of_all(request.needs(), &approver) {
                return refuse(&format!("**This approval does not count:** {why}."));
            }
            let answer = request.answer(&comment.author, None, Timestamp::now().max(request.not_before));
            let terms = answer.terms.clone().answered(leaves_open);
            let answer = ApprovalEntry { via: Some("comment".into()), pull_request: Some(number), comment: Some(comment.id), terms, ..answer };
            Ok((Addition::of([LedgerEntry::Approval(answer)]), Ok(request)))
        })?;
        let request = match answered {
            Ok(request) => request,
            Err(why) => return Ok(why),
        };
        let approvers = [request.approvers.clone(), vec![approver]].concat();
        let open = request.needs().iter().map(|need| counted_for(need, &approvers)).filter(|need| !need.met);
        let open = String::from_iter(open.map(|need| format!("\n- {}", line(&need_words(&need)))));
        // Reviews may make up for what is missing, and only the apply counts those.
        if open.is_empty() || self.rules.mode == Mode::Review {
            self.next = Some(Next::Apply(root_flags(request.entry.only.iter().flatten()).trim().into()));
        }
        Ok(if open.is_empty() {
            "Approved. Applying it now.".into()
        } else if self.rules.mode == Mode::Review {
            "Recorded. If that is enough with the reviews, **it applies now**.".into()
        } else {
            format!("Recorded. This is still needed:\n{open}")
        })
    }
}

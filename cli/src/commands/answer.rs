//! `approve` and `override`: showing what waits, and answering it in the ledger.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::Duration;

use jiff::Timestamp;
use terragucci_analysis::Query;
use terragucci_core::render;
use terragucci_model::text::{listed, visible, visible_lines};
use terragucci_model::{Error, Report};
use terragucci_pipeline::gate::{ApprovalRules, Naming, Request, counted_for, seal_time, waiting_requests};
use terragucci_pipeline::ledger::{GateName, LedgerEntry, Scope};

use terragucci_pipeline::request::need_words;

use crate::args::{AnswerArgs, ApproveArgs, OverrideArgs};
use crate::forge::CiEnvironment;
use crate::ledger::{Addition, Branch, Snapshot};
use crate::stage::{find_top, rules, scope_of};
use crate::{Exit, Result, console, facts, settings, signing};

/// The ledger as a person's checkout sees it.
struct Approver<'a> {
    args: &'a AnswerArgs,
    branch: Branch,
    snapshot: Snapshot,
    rules: ApprovalRules,
    repository: String,
    scope: Scope,
    leaves_open: bool,
}

pub fn approve(args: &ApproveArgs) -> Result<Exit> {
    let unknown = || {
        Error::usage(format!("`{}` names no gate", args.gate.join(" "))).with_hint("give `wave-2`, or `ephemeral 17`")
    };
    let wanted = match &args.gate[..] {
        [] => None,
        [wave] => Some(GateName::wave(wave.trim_start_matches("wave-").parse().map_err(|_| unknown())?)),
        [word, number] if word == "ephemeral" => Some(GateName::ephemeral(number.parse().map_err(|_| unknown())?)),
        _ => return Err(unknown()),
    };
    let approver = Approver { leaves_open: args.leave_open, ..Approver::open(&args.answer)? };
    let naming = Naming { plan: args.plan.as_deref(), exact: args.exact.as_deref(), request: args.request.as_deref() };
    let mut waiting: Vec<_> =
        [GateName::APPLY, GateName::EPHEMERAL].into_iter().flat_map(|op| approver.waiting(op, &naming)).collect();
    let named = |request: &Request| format!("{} ({})", gate_words(request), request.digest());
    let all = listed(Vec::from_iter(waiting.iter().map(named)).iter(), 20);
    let others = if all.is_empty() {
        "a wave asks for one when `stage tf-apply` exits 3".into()
    } else {
        format!("these wait: {all}")
    };
    let is_wanted = |name: &GateName| match &wanted {
        Some(wanted) => (name.op, name.without_label()) == (wanted.op, &wanted.gate),
        None => name.op == GateName::APPLY || naming.request.is_some(),
    };
    waiting.retain(|request| is_wanted(&request.name) && request.is_named_by(&naming));
    match (&waiting[..], naming.text()) {
        ([only], _) => approver.answer(only, None, &naming),
        ([], Some(name)) => {
            console::error(&Error::usage(format!("nothing waits for an approval of {name}")).with_hint(others));
            Ok(Exit::Failed)
        }
        ([], None) => {
            let which = wanted.map_or(if all.is_empty() { "nothing waits" } else { "no wave waits" }.into(), |name| {
                format!("{} does not wait", name.gate)
            });
            Err(Error::usage(format!("{which} for an approval")).with_hint(others))
        }
        _ if naming.request.is_some() => Err(Error::usage("several configs have this request")
            .with_hint("run this in the folder of the one that you mean, or give --config")),
        _ => Err(Error::usage("several waves wait, so name one").with_hint(others)),
    }
}

/// A request's gate, as `approve` takes it.
fn gate_words(request: &Request) -> String {
    request.name.without_label().replacen("pr-", "ephemeral ", 1)
}

/// The flags that answer exactly this request.
fn naming_flags(request: &Request) -> String {
    let terms = &request.entry.terms;
    if request.name.op == GateName::OVERRIDE {
        return format!("--request {}", terms.id());
    }
    let exact = terms.exact_digest.iter().map(|digest| format!(" --exact {digest}"));
    format!("--plan {}{} --request {}", request.digest(), String::from_iter(exact), terms.id())
}

pub fn r#override(args: &OverrideArgs) -> Result<Exit> {
    if args.reason.trim().is_empty() {
        return Err(Error::usage("--reason is blank")
            .with_hint("say why this plan may break the rule; the audit trail keeps it"));
    }
    let approver = Approver::open(&args.answer)?;
    let root = terragucci_pipeline::paths::resolved(".", &args.root);
    let naming = Naming { request: args.request.as_deref(), ..Naming::default() };
    let waiting = approver.waiting(GateName::OVERRIDE, &naming);
    let is_meant = |request: &&Request| {
        (request.name.gate == root || request.name.without_label() == root) && request.is_named_by(&naming)
    };
    let request = waiting.iter().find(is_meant).ok_or_else(|| {
        Error::usage(format!(
            "no {}denial of {root} waits for an override",
            if args.request.is_some() { "such " } else { "" }
        ))
        .with_hint("`stage tf-apply` records one, if `policy.override` at the base lists someone")
    })?;
    let denying: BTreeSet<_> = request.entry.rules.iter().flatten().map(String::as_str).collect();
    if denying != args.rule.iter().map(|rule| rule.trim()).collect() {
        let hint = format!("give --rule {}", console::shell_word(&Vec::from_iter(denying).join(",")));
        return Err(Error::usage(format!("--rule must name exactly the rules that denied {root}")).with_hint(hint));
    }
    approver.answer(request, Some(args.reason.trim()), &naming)
}

impl<'a> Approver<'a> {
    fn open(args: &'a AnswerArgs) -> Result<Self> {
        let (top, config): (PathBuf, _) = find_top(args.config.as_deref())?;
        let project = facts::project(None);
        let branch = Branch::of_checkout(&top);
        let rules = rules::of_checkout(&settings::load_settings(config.as_deref(), &project)?, &top)?;
        let scope = scope_of(&top, config.as_deref());
        Ok(Self {
            args,
            scope,
            snapshot: branch.read()?,
            repository: branch.repository(&project),
            branch,
            rules,
            leaves_open: false,
        })
    }

    /// The requests that wait under this checkout's config, and those under another config that the approver has named.
    fn waiting(&self, op: &'static str, naming: &Naming<'_>) -> Vec<Request> {
        let mut waiting = waiting_requests(op, &self.snapshot.ledger, &self.rules);
        let is_own = |request: &Request| self.scope.own_part_of(&request.name.gate).is_some();
        // Two configs with equal plans have requests of one name.
        let names_own = waiting.iter().any(|request| is_own(request) && request.is_named_by(naming));
        let names_other = naming.request.is_some() && !names_own;
        waiting.retain(|request| is_own(request) || (names_other && request.is_named_by(naming)));
        waiting
    }

    fn show(&self, request: &Request) -> Result<()> {
        let stored = self.branch.file(&self.snapshot, &request.name.report_path(request.digest()));
        match stored.map(|json| Report::parse(&json)) {
            Some(Ok(mut report)) if request.is_shown_by(&report, &settings::digests()) => {
                // The report was stored without these, and would offer an approval that cannot count.
                for wave in report.waves.iter_mut().filter(|_| request.counts_only_proven()) {
                    wave.approval_rules = request.needs().to_vec();
                }
                console::print(&(render::summary(&report, &Query::default(), console::style()) + "\n"))?;
            }
            None => console::warning("the ledger holds no report of these plans, so they cannot be shown here"),
            Some(_) => {
                return Err(Error::refused(format!(
                    "the ledger's report for {} is not of the plans that wait",
                    request.name.gate
                ))
                .with_hint("find out who changed it; if the digests are keyed, check TERRAGUCCI_DIGEST_KEY"));
            }
        }
        let entry = &request.entry;
        let holds = entry
            .terms
            .holds
            .as_ref()
            .map(|all| listed(all.iter().map(|(root, step)| format!("`{step}` in {root}")), 50));
        let past = entry.terms.past.as_ref().map(|roots| listed(roots.iter(), 50));
        let [open, varying] =
            [&entry.terms.open, &entry.terms.varying].map(|it| it.as_ref().map(|it| it.names().join(", ")));
        let (open, varying) = if self.leaves_open { (varying, None) } else { (open, varying) };
        let varying = varying.map(|names| format!("{names}; --leave-open approves whatever they become"));
        let needs = request.needs().iter().map(|need| counted_for(need, &request.approvers));
        let needs =
            Vec::from_iter(needs.filter(|need| need.proven || need.count > 1).map(|need| need_words(&need).plain()));
        let needs = (!needs.is_empty()).then(|| needs.join("; "));
        let id = entry.terms.id();
        let facts = [
            ("Waiting", entry.description.as_deref()),
            ("Failed steps", holds.as_deref()),
            ("Needs", needs.as_deref()),
            ("Left open", open.as_deref()),
            ("Varying", varying.as_deref()),
            ("Goes before", past.as_deref()),
            ("Repository", entry.terms.repository.as_deref()),
            ("Commit", entry.commit.as_deref()),
            ("Since", Some(entry.header.timestamp.as_str())),
            ("Digest", Some(request.digest())),
            ("Exact digest", entry.terms.exact_digest.as_deref()),
            ("Hidden digest", entry.terms.hidden_digest.as_deref()),
            ("Request", Some(&id)),
        ];
        for (root, context) in entry.contexts.iter().flatten() {
            console::print(&format!("The state of {}: {}\n", visible(root), visible(&context.state)))?;
            for provisioner in &context.provisioners {
                console::print(&format!("  {}\n", visible_lines(provisioner).replace('\n', "\n  ")))?;
            }
        }
        let facts =
            facts.into_iter().filter_map(|(name, text)| Some(format!("{:15}{}\n", format!("{name}:"), visible(text?))));
        if let Some(other) = entry.terms.repository.as_ref().filter(|it| !facts::is_same_project(it, &self.repository))
        {
            console::warning(&format!(
                "the job that asks calls its repository {other}, and this checkout is of {}",
                self.repository
            ));
        }
        console::print(&String::from_iter(facts))
    }

    fn answer(&self, request: &Request, reason: Option<&str>, naming: &Naming<'_>) -> Result<Exit> {
        let args = self.args;
        let gate = visible(&request.name.gate);
        let verb = if reason.is_some() { "Override" } else { "Approve" };
        let signs = args.sign.is_some() || request.needs_seal(&self.rules);
        let key = signs.then(|| signing::key(args.sign.clone().flatten())).transpose()?;
        if self.leaves_open && request.entry.terms.varying.is_none() {
            return Err(Error::usage("no value of this request is known to differ from plan to plan")
                .with_hint("approve it without --leave-open, or run its job once more"));
        }
        self.show(request)?;
        let needs_proof = request.counts_only_proven() && !request.needs_seal(&self.rules);
        let command = format!("terragucci approve {} {}", gate_words(request), naming_flags(request));
        let how = match reason {
            Some(_) => format!("add {}", naming_flags(request)),
            None if needs_proof => {
                format!("comment `/terragucci approve {}`, or run `{command} --sign`", request.short_id())
            }
            None => format!("run `{command}`"),
        };
        if args.dry_run {
            console::print(&format!("Nothing was recorded. To answer exactly this, {}.\n", visible(&how)))?;
            return Ok(Exit::Done);
        }
        if needs_proof && !signs {
            return Err(Error::usage("nothing was recorded, because an unsigned approval does not prove who gave it")
                .with_hint(how));
        }
        let actor = args.actor.clone().or_else(|| CiEnvironment::get().actor());
        let actor = actor.filter(|name| !name.trim().is_empty() && !name.contains(char::is_control));
        let actor = actor
            .ok_or_else(|| Error::usage("it is not known who you are").with_hint("give --actor NAME, on one line"))?;
        // An override names its root and its rules, which is enough unless another plan of it was denied too.
        let is_named = (naming.text().is_some() || reason.is_some()) && !request.may_be_mistaken(naming);
        if !std::io::stdin().is_terminal() && !is_named {
            let cause = if naming.text().is_some() || reason.is_some() {
                "an earlier request fits that too, and you may have seen that one"
            } else {
                "without a terminal you cannot be asked, so the request must be named"
            };
            return Err(Error::usage(format!("nothing was recorded, because {cause}"))
                .with_hint(format!("if you mean what is shown above, {how}")));
        }
        let asks = std::io::stdin().is_terminal() && !(is_named && naming.text().is_some());
        if asks && !console::confirm(&format!("{verb} {gate} as {}?", visible(&actor))) {
            console::print("Nothing was recorded.\n")?;
            return Ok(Exit::Failed);
        }
        let now = Timestamp::now();
        let at = if signs { seal_time(now, request.not_before) } else { now.max(request.not_before) };
        // A sealed approval can be dated a moment ahead. Wait for that moment, so that no apply seems to come before
        // it.
        if let Ok(ahead) = Duration::try_from(at.duration_since(now)) {
            std::thread::sleep(ahead.min(Duration::from_secs(1)));
        }
        let mut answer = request.answer(actor.trim(), reason, at);
        answer.terms = answer.terms.answered(self.leaves_open);
        if let Some(key) = key {
            answer.add_seal(|text| signing::sign(&key, text))?;
        }
        self.branch.append(&format!("{verb} {gate}"), |now| {
            let newest = waiting_requests(request.name.op, &now.ledger, &self.rules)
                .into_iter()
                .find(|it| it.name == request.name);
            if newest.is_some_and(|newest| newest.entry != request.entry) {
                Err(Error::refused(format!("{gate} asked again while you looked"))
                    .with_hint("run this again to see its plans"))
            } else {
                Ok((Addition::of([LedgerEntry::Approval(answer.clone())]), ()))
            }
        })?;
        let doubt = request.doubt(&answer, &self.rules);
        for doubt in doubt.iter() {
            console::warning(&format!("by the files of this checkout, it will not count: {doubt}"));
        }
        let is_outdated = request.is_of_another_release();
        if is_outdated {
            console::warning("another release of terragucci asked for this, so a job of this release will ask again");
        }
        let signed = if signs { ", signed" } else { "" };
        let next = if doubt.is_none() && !is_outdated { " Run its job again to apply it." } else { "" };
        console::print(&format!("Recorded for {gate} as {}{signed}.{next}\n", visible(&actor)))?;
        Ok(Exit::Done)
    }
}

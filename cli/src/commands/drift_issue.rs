//! `respond drift`: one issue, which is open while something has drifted or is merged but not applied.

use terragucci_model::Error;
use terragucci_model::schema::Stage;
use terragucci_pipeline::gate::waiting_requests;
use terragucci_pipeline::ledger::GateName;
use terragucci_pipeline::request::drift_issue;

use crate::args::{DriftIssueArgs, RepositoryArgs};
use crate::conversation::Conversation;
use crate::ledger::Branch;
use crate::stage::{Base, Checkout, Recorder, RunContext, rules};
use crate::{Exit, Result, console};

pub fn run(args: &DriftIssueArgs) -> Result<Exit> {
    let report = super::read_report(&args.report)?;
    if report.run.stage != Stage::Drift {
        return Err(Error::usage("it is not the report of a check for drift")
            .about(args.report.display())
            .with_hint("run `terragucci stage tf-drift` first"));
    }
    let repository = RepositoryArgs { config: args.respond.config.clone(), ..RepositoryArgs::default() };
    let checkout = Checkout::new(&repository)?;
    let context = RunContext::of_checkout(&repository, &checkout)?;
    let recorder = Recorder::open(&checkout, &context.scope)?;
    let due = recorder.due_at(&Base::new("HEAD".into(), &checkout.top), &context.repository.graph)?;
    let mut waiting = Vec::new();
    if !due.is_empty() {
        let rules = rules::of_checkout(&context.repository.settings, &checkout.top)?;
        waiting = waiting_requests(GateName::APPLY, &Branch::of_checkout(&checkout.top).read()?.ledger, &rules);
        waiting.retain(|request| context.scope.own_part_of(&request.name.gate).is_some());
    }
    // A check of some roots must neither hide nor close what another found.
    let covered = context.scope.label.iter().chain(&report.run.only_roots).map(|part| format!(" {part}"));
    let covered = String::from_iter(covered);
    let title = format!("Infrastructure differs from its code{}{covered}", if covered.is_empty() { "" } else { ":" });
    let conversation = Conversation::open(context.forge)?;
    let (forge, text) =
        (&conversation.forge, drift_issue(&report, &Vec::from_iter(due.keys()), &waiting, context.forge.note_limit()));
    let done = match (forge.open_issue(&title, &conversation.authors)?, text) {
        (None, None) => "Nothing has drifted, and no issue is open".into(),
        (None, Some(text)) => format!("Opened issue {}", forge.save_issue(None, &title, &text, true)?),
        (Some((number, _)), Some(text)) => {
            format!("Updated issue {}", forge.save_issue(Some(number), &title, &text, true)?)
        }
        (Some((number, earlier)), None) => {
            let text = format!("**The last check found nothing.** The one before it said:\n\n---\n\n{earlier}");
            format!("Closed issue {}", forge.save_issue(Some(number), &title, &text, false)?)
        }
    };
    console::print(&format!("{done}.\n")).map(|()| Exit::Done)
}

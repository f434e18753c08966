//! `plan-note`: one comment on the pull request, kept up to date.

use jiff::Timestamp;
use terragucci_analysis::Query;
use terragucci_core::render;
use terragucci_model::schema::{ApprovalNeed, Root};
use terragucci_model::{Error, Report};
use terragucci_pipeline::gate::{
    Comment, Draft, Mode, NotedRequest, PullRequest, comment_body, has_same_plans, kept_marker, noted_head,
    record_part, record_parts, since_last_push,
};
use terragucci_pipeline::request::{
    PRECEDENTS_FILE, Part, Precedents, State, approval_part, overlap_part, part_of, with_part,
};
use terragucci_view::Style;

use crate::args::PlanNoteArgs;
use crate::conversation::{Conversation, warn_unless};
use crate::forge::CiEnvironment;
use crate::ledger::Branch;
use crate::{Exit, Result, console, facts, host, settings};

pub fn run(args: &PlanNoteArgs) -> Result<Exit> {
    super::report::check_report_url(args.report_url.as_deref())?;
    let report = super::read_report(&args.report)?;
    super::require_plan(&report, &args.report)?;
    let forge = CiEnvironment::get().forge(args.forge.or(settings::load_config(args.config.as_deref())?.forge));
    if CiEnvironment::get().is_merge_queue() && args.pr.is_none() && !args.dry_run {
        let conversation = Conversation::open(forge)?;
        set_plan_status(&conversation, &report.run.commit, &report);
        conversation.set_status(&report.run.commit, "approval", State::Success, "Each pull request has its own");
        return console::print("Set the statuses of the merge queue.\n").map(|()| Exit::Done);
    }
    let number = facts::run(forge, None, None).pull_request.or(report.run.pull_request.clone());
    let number = args.pr.or(number.and_then(|number| number.parse().ok()));
    let number = number
        .ok_or_else(|| Error::usage("there is no pull request to comment on").with_hint("give --pr, or set TG_PR"))?;
    let note = host::read_file(&super::report_folder(&args.report).join("note.md"));
    let note = note.and_then(terragucci_core::decode_text).ok();
    let head = CiEnvironment::get().head_behind(&report.run.commit);
    let note = note.filter(|note| noted_head(note).as_ref() == Some(&report.run.commit));
    let draft = Draft { note: &note.unwrap_or_default(), head: &head, since: "", url: args.report_url.as_deref() };
    let body = comment_body(&report, &draft, forge);
    if args.dry_run {
        return console::print(&body).map(|()| Exit::Done);
    }

    let conversation = Conversation::open(forge)?;
    let (request, comments) = (conversation.forge.pull_request(number)?, conversation.own_comments(number)?);
    let earlier = comments.newest_note();
    let done = |words: &str| console::print(&format!("{words} on pull request {number}.\n")).map(|()| Exit::Done);
    if head != request.head {
        console::warning(&format!(
            "the report is of {head}, and the pull request is at {}; no review will count for it",
            request.head
        ));
        if request.note(&comments.0, &conversation.authors).is_some() {
            return done("Left the newer note");
        }
    }
    // A new text would void the reviews that came before it, for the roots that hide a value.
    let same = earlier
        .filter(|earlier| has_same_plans(&earlier.body, &body) && visible_part(&earlier.body) == visible_part(&body));
    let write = |earlier: Option<&Comment>, body: &str| match earlier {
        Some(earlier) => conversation.forge.edit_comment(number, earlier.id, body),
        None => conversation.forge.post_comment(number, body),
    };
    let mut comment = same.cloned().unwrap_or_else(|| {
        let since = earlier.and_then(|earlier| since_last_push(&report, &earlier.body)).unwrap_or_default();
        let kept = earlier
            .zip(comments.shown())
            .map(|(earlier, shown)| kept_marker(&report, earlier, &shown))
            .unwrap_or_default();
        Comment { body: comment_body(&report, &Draft { since: &since, ..draft }, forge) + &kept, ..Comment::default() }
    });
    for part in record_parts(&report).iter().filter(|_| same.is_none()) {
        write(comments.0.iter().rfind(|it| record_part(&it.body) == record_part(part)), part)?;
    }
    let (approvals, state, description) = approval_part(&judged_needs(&report, &request, &comment, &conversation));
    let others = warn_unless("no overlap is said", conversation.other_open_requests(&[number])).into_iter().flatten();
    let others = Vec::from_iter(
        others.filter_map(|(number, comments)| Some((conversation.forge.reference(number), comments.shown()?))),
    );
    for (part, text) in [
        (Part::Stale, String::new()),
        (Part::Approval, approvals),
        (Part::Precedent, precedents().part(&report, Timestamp::now())),
        (Part::Overlap, overlap_part(&report, &others)),
    ] {
        if part_of(&comment.body, part).unwrap_or_default() != text.trim() {
            comment.body = with_part(&comment, part, &text);
        }
    }
    if same.is_none_or(|same| same.body != comment.body) {
        let author = write(earlier, &comment.body)?.author;
        if !author.is_empty() && !conversation.authors.iter().any(|name| name.eq_ignore_ascii_case(&author)) {
            console::warning(&format!(
                "set TG_NOTE_AUTHOR={author} here and for the apply, or this note will not be found again"
            ));
        }
    }
    set_plan_status(&conversation, &head, &report);
    conversation.set_status(&head, "approval", state, description);
    if !report.roots.iter().any(|root| root.would_act() || root.is_failed()) && report.deferred.is_empty() {
        conversation.set_status(&head, "apply", State::Success, "Nothing to apply");
    }
    done(if same.is_some() {
        "Left the same note"
    } else if earlier.is_some() {
        "Updated the note"
    } else {
        "Posted the note"
    })
}

fn set_plan_status(conversation: &Conversation, commit: &str, report: &Report) {
    let state = if report.roots.iter().any(Root::is_failed) { State::Failure } else { State::Success };
    let summary = render::summary(report, &Query::default(), Style::FILE.brief());
    conversation.set_status(commit, "plan", state, summary.lines().find(|line| !line.is_empty()).unwrap_or_default());
}

/// Who must approve, with those whose reviews hold for `note`.
fn judged_needs(
    report: &Report,
    request: &PullRequest,
    note: &Comment,
    conversation: &Conversation,
) -> Vec<ApprovalNeed> {
    let mut needs = Vec::<ApprovalNeed>::new();
    // Waves that need the same of the same people are said once.
    for need in report.waves.iter().flat_map(|wave| &wave.approval_rules) {
        match needs.iter_mut().find(|other| ApprovalNeed { roots: need.roots.clone(), ..(*other).clone() } == *need) {
            Some(other) => other.roots.extend(need.roots.iter().cloned()),
            None => needs.push(need.clone()),
        }
    }
    let read = || {
        // A note that is about to be written is newer than every review.
        let note =
            Comment { at: note.at.or(Some(Timestamp::MAX)), author: conversation.authors.join(""), ..note.clone() };
        let counts_reviews = needs.iter().any(|need| need.mode == Mode::Review.name());
        let reviews = if counts_reviews { conversation.forge.reviews(request)? } else { Vec::new() };
        Ok(NotedRequest {
            request: request.clone(),
            note: Some(note),
            shown: None,
            reviews,
            authors: conversation.authors_of(request)?,
        })
    };
    match (!needs.is_empty()).then(|| warn_unless("no review is counted yet", read())).flatten() {
        Some(noted) => needs.iter().map(|need| noted.judge(need)).collect(),
        None => needs,
    }
}

/// There are none outside a checkout with a ledger.
fn precedents() -> Precedents {
    let branch = Branch::of_checkout(std::path::Path::new("."));
    let snapshot = branch.has_remote().then(|| warn_unless("no precedent is said", branch.read())).flatten();
    Precedents::parse(snapshot.and_then(|snapshot| branch.file(&snapshot, PRECEDENTS_FILE)).as_deref())
}

/// The note in a comment, without what differs from job to job: its link and its markers.
fn visible_part(body: &str) -> Vec<&str> {
    let lines = body.lines().skip_while(|line| !line.starts_with("## terragucci "));
    lines.filter(|line| !line.trim().is_empty() && !line.starts_with("<!--") && !line.starts_with("[Open ")).collect()
}

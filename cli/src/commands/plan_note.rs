//! `plan-note`: one comment on the pull request, kept up to date.

use terragucci_model::Error;
use terragucci_pipeline::gate::{
    Comment, Draft, comment_body, has_same_plans, noted_head, record_part, record_parts, since_last_push,
};

use crate::args::PlanNoteArgs;
use crate::forge::{self, CiEnvironment};
use crate::{Exit, Result, console, facts, host, settings};

pub fn run(args: &PlanNoteArgs) -> Result<Exit> {
    super::report::check_report_url(args.report_url.as_deref())?;
    let report = super::read_report(&args.report)?;
    super::require_plan(&report, &args.report)?;
    let forge = CiEnvironment::get().forge(args.forge.or(settings::load_config(args.config.as_deref())?.forge));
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

    let client = forge::connect(forge)?;
    let request = client.pull_request(number)?;
    let authors = client.note_authors()?;
    let comments = client.comments(number)?;
    let earlier = comments.iter().rev().find(|comment| comment.is_note_by(&authors));
    if head != request.head {
        console::warning(&format!(
            "the report is of {head}, and the pull request is at {}; no review will count for it",
            request.head
        ));
    }
    // An edit would void the reviews that came before it, so other plans of the same commit get a comment of their own.
    let same_commit = earlier.filter(|earlier| noted_head(&earlier.body).as_ref() == Some(&head));
    let is_approved =
        same_commit.is_some_and(|it| client.reviews(&request).is_ok_and(|reviews| it.is_approved(&reviews)));
    let done = match earlier {
        Some(_) if head != request.head && request.note(&comments, &authors).is_some() => "Left the newer note",
        Some(earlier)
            if has_same_plans(&earlier.body, &body) && (is_approved || earlier.body.contains(visible_part(&body))) =>
        {
            "Left the same note"
        }
        _ => {
            let write = |earlier: Option<&Comment>, body: &str| match earlier.filter(|_| !is_approved) {
                Some(earlier) => client.edit_comment(number, earlier.id, body),
                None => client.post_comment(number, body),
            };
            for part in record_parts(&report) {
                write(
                    comments.iter().rfind(|it| it.is_by(&authors) && record_part(&it.body) == record_part(&part)),
                    &part,
                )?;
            }
            let since = earlier.and_then(|earlier| since_last_push(&report, &earlier.body)).unwrap_or_default();
            let stored = write(earlier, &comment_body(&report, &Draft { since: &since, ..draft }, forge))?;
            let author = stored.author;
            if !author.is_empty() && !authors.iter().any(|name| name.eq_ignore_ascii_case(&author)) {
                console::warning(&format!(
                    "set TG_NOTE_AUTHOR={author} here and for the apply, or this note will not be found again"
                ));
            }
            if earlier.is_some() && !is_approved { "Updated the note" } else { "Posted the note" }
        }
    };
    console::print(&format!("{done} on pull request {number}.\n")).map(|()| Exit::Done)
}

/// A comment from its title on.
fn visible_part(body: &str) -> &str {
    body.split_once("## ").map_or(body, |(_, rest)| rest).trim_end()
}

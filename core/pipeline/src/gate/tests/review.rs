use super::*;

fn note(author: &str, head: &str) -> Comment {
    let marker = json!({"head": head, "waves": [{"number": 1, "digest": "sha256:aa"}]});
    let body = format!("The plan\n<!-- terragucci:waves {marker} -->\n");
    Comment { id: 1, author: author.into(), body, at: Some(time(5).parse().unwrap()), is_edited: false }
}

fn pull_request() -> PullRequest {
    PullRequest { number: 9, author: "al".into(), head: "h1".into(), ..PullRequest::default() }
}

fn review(author: &str, state: ReviewState, minute: u32) -> Review {
    let at = Some(time(minute).parse().unwrap());
    Review { author: author.into(), state, is_of_head: true, may_write: true, at }
}

#[test]
fn a_review_counts_only_from_another_writer_who_saw_the_note() {
    use ReviewState::{Approved, ChangesRequested, Withdrawn};
    let by = |author| review(author, Approved, 6);
    let cases = [
        (vec![by("cy"), by("bo")], Ok("bo,cy")),
        (vec![by("al"), by("bo")], Ok("bo")),
        (vec![Review { at: None, ..by("bo") }], Ok("bo")),
        (vec![review("bo", ChangesRequested, 6), review("Bo", Approved, 7)], Ok("Bo")),
        (vec![], Err("no review approves")),
        (vec![by("bo"), review("bo", Withdrawn, 7)], Err("no review approves")),
        (vec![by("bo"), review("cy", ChangesRequested, 7)], Err("cy asks for changes")),
        (vec![by("AL")], Err("is the author's own")),
        (vec![by("bot")], Err("is a job's")),
        (vec![by("github-actions[bot]")], Err("is a job's")),
        (vec![Review { is_of_head: false, ..by("bo") }], Err("is of an earlier commit")),
        (vec![Review { may_write: false, ..by("bo") }], Err("may not write")),
        (vec![review("bo", Approved, 4)], Err("is older than the note")),
    ];
    for (reviews, expected) in cases {
        match (reviewed(1, &pull_request(), Some(&note("bot", "h1")), &reviews), expected) {
            (Reviewed::Approved { reviewers, .. }, Ok(names)) => assert_eq!(reviewers.join(","), names),
            (Reviewed::Not { why, .. }, Err(cause)) => assert!(why.contains(cause), "{why}"),
            (found, _) => panic!("{reviews:?} gave {found:?}"),
        }
    }
}

#[test]
fn only_the_jobs_note_on_the_last_commit_says_what_was_reviewed() {
    let cases = [("BOT", "h1", true), ("eve", "h1", false), ("bot", "h0", false)];
    for (author, head, expected) in cases {
        let (request, comments) = (pull_request(), [note(author, head)]);
        let note = request.note(&comments, &["bot".into()]);
        let found = reviewed(1, &request, note, &[review("bo", ReviewState::Approved, 6)]);
        assert_eq!(matches!(found, Reviewed::Approved { .. }), expected, "by {author} on {head}");
    }
}

#[test]
fn a_review_approves_the_plans_of_its_note_once() {
    let recorded = with(
        approval(NOW),
        json!({"resolvedBy": "bo,cy", "via": "pr-review", "pr": 9, "head": "h1", "reviewers": ["bo", "cy"], "roots": ["app", "net"]}),
    );
    let spent = [with(recorded.clone(), json!({"timestamp": time(2)})), used(3, 2), finished(4, 2)];
    let (approved, refuses) = ("approved by bo,cy +resolution +applied", "refuses app net +pending");
    let cases: [(_, _, &[Value], _); 8] = [
        (None, None, &[], "waits +pending"),
        (Some("sha256:aa"), Some("exact"), &[], approved),
        (Some("sha256:aa"), None, &[], approved),
        (None, Some("exact"), &[], approved),
        (Some("sha256:bb"), Some("exact"), &[], approved),
        (Some("sha256:bb"), None, &[], refuses),
        (Some("sha256:aa"), Some("other"), &[], refuses),
        (Some("sha256:aa"), Some("exact"), &spent, "waits +pending"),
    ];
    for (digest, exact, lines, expected) in cases {
        let reviewed = |_: &[Approver]| Reviewed::Approved {
            pull_request: 9,
            head: "h1".into(),
            reviewers: vec!["bo".into(), "cy".into()],
            noted: Some(Box::new(Terms {
                plan_digest: digest.map(String::from),
                exact_digest: exact.map(String::from),
                digest_version: Some(2),
                ..Terms::default()
            })),
        };
        let decision = decide(&GateName::wave(1), &target(), &ledger(lines), &rules(Mode::Review), &job(), &reviewed);
        assert_eq!(outline(&decision), expected, "{digest:?}, {exact:?}");
        if expected == approved {
            assert_eq!(decision.entries[0].to_json(), recorded.to_string());
        }
    }
}

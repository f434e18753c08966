use serde_json::json;
use terragucci_core::Options;

use crate::support::*;

fn stream(name: &str) -> String {
    std::fs::read_to_string(fixture(&format!("streams/terraform/{name}.jsonl"))).unwrap()
}

fn run(text: String) -> Run {
    Run::of_files([("plan.jsonl".into(), text.into())], Options::default()).unwrap()
}

#[test]
fn other_projects_streams_agree_with_their_own_summaries() {
    let Some(folder) = shared("corpus/public") else { return };
    let files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    let streams: Vec<_> = files
        .filter(|path| path.extension().is_some_and(|end| end == "jsonl") || path.ends_with("apply-messages.json"))
        .collect();
    assert_eq!(streams.len(), 14);
    for path in streams {
        let (run, name) = (Run::of_file(&path), path.display().to_string());
        assert_eq!(run.report.holes, [], "{name}");
        assert_eq!(run.report.roots[0].is_failed(), name.contains("validation-error"), "{name}");
        assert_eq!(
            run.json["run"]["stage"] == "tf-apply",
            name.ends_with("-apply.jsonl") || name.ends_with("messages.json"),
            "{name}"
        );
    }
}

#[test]
fn an_apply_says_what_applied_failed_and_never_started() {
    let run = run(stream("apply-failed"));
    assert_eq!(column(&run.json["roots"][0]["changes"], "outcome"), ["failed", "not-started", "applied"]);
    assert_has(&run.note(), "1 created, 1 failed, 1 never started");
    assert_has(&run.note(), "Exit status 3.");
    assert!(!run.everything().contains("disk full"), "a provisioner's command and output stay in the log");
}

#[test]
fn an_all_zero_summary_with_a_changed_output_is_not_no_changes() {
    assert_has(
        &run(stream("plan-outputs-only")).note(),
        "**Changes to read, none flagged** in 1 root: 4 output changes.",
    );
    assert_has(&run(stream("plan-no-changes")).note(), "**No changes** in 1 root.");
}

#[test]
fn a_stream_that_stops_early_fails_and_one_that_lost_a_line_has_a_hole() {
    let whole = stream("plan-mixed");
    let summary = whole.find("\"@message\":\"Plan: ").unwrap();
    for end in [whole[..summary].rfind('\n').unwrap(), summary, whole.len() - 20] {
        assert_has(run(whole[..end].into()).report.roots[0].error.as_ref().unwrap(), "stops early");
    }
    let lossy = run(whole.lines().filter(|line| !line.contains("Plan to delete")).collect::<Vec<_>>().join("\n"));
    assert_has(&lossy.report.holes[0].reason, "the binary counts 2 to add, 1 to change, 2 to destroy");
}

#[test]
fn a_sensitive_applied_output_is_dropped_and_the_others_are_kept() {
    let run = Run::of_file(&fixture("streams/terraform-1.3/apply-sensitive-output.jsonl"));
    let outputs = json!([{"name": "endpoint", "action": "no-op", "after": "v1"}, {"name": "token", "action": "no-op", "sensitive": true}]);
    assert_eq!(run.json["roots"][0]["applied_outputs"], outputs);
}

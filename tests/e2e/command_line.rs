use serde_json::json;

use crate::support::*;

#[test]
fn roots_are_named_by_folder_stem_or_flag() {
    let sandbox = Sandbox::new();
    for path in ["plans/plan.json", "plans/a/tfplan.json", "plans/b/eu.json", "envs/dev/plan.json", "x=y.json"] {
        sandbox.copy("wrapped/plain.json", path);
    }
    sandbox.copy("wrapped/wrong/human.txt", "plans/b/plan.txt");
    sandbox.shell("terragucci report plans --out out").exits(0);
    let report = sandbox.json();
    assert_eq!(column(&report["roots"], "path"), [".", "a", "b/eu"]);
    assert_eq!(report["roots"][2]["plan"], json!({"text": "roots/b/eu/plan.txt", "json": "roots/b/eu/plan.json"}));
    sandbox.shell("terragucci report envs/* x=y.json named=x=y.json p=plans/b piped=- --out out < x=y.json").exits(0);
    assert_eq!(column(&sandbox.json()["roots"], "path"), ["envs/dev", "named", "p/eu", "piped", "x=y"]);
}

#[test]
fn usage_errors_exit_2_and_write_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("empty/README.md", "");
    sandbox.write("typo.yml", "redcat:\n  env: [A]\n");
    sandbox.write("pattern.yml", "redact:\n  patterns: ['CANARY-(']\n");
    let cases = [
        ("$FIXTURES/fleet/before $FIXTURES/fleet/after", "both stand for the root `envs/dev/orders`"),
        ("empty", "no plan was found"),
        ("missing.json", "missing.json: no such file"),
        ("$FIXTURES/fleet/before --config typo.yml", "did you mean `redact`?"),
        ("$FIXTURES/fleet/before --config pattern.yml", "pattern 1 of `redact.patterns`"),
        ("$FIXTURES/fleet/before --fail-on nothing", "possible values"),
    ];
    for (arguments, message) in cases {
        let ran = sandbox.shell(&format!("terragucci report {arguments} --out new/out")).exits(2);
        assert_has(&ran.stderr, message);
        assert!(ran.stdout.is_empty() && !ran.stderr.contains("CANARY") && !sandbox.path("new").exists());
    }
}

#[test]
fn an_unreadable_file_is_a_failed_root_among_the_others() {
    let sandbox = Sandbox::new();
    sandbox.copy("wrapped/plain.json", "plans/good/plan.json");
    sandbox.copy("wrapped/wrong/truncated.json", "plans/bad/plan.json");
    sandbox.copy("wrapped/wrong/human.txt", "plans/bad/plan.txt");
    let ran = sandbox.report("plans").exits(1);
    sandbox.assert_no_canary(&ran);
    let report = sandbox.json();
    assert_eq!(column(&report["roots"], "status"), ["failed", "planned"]);
    assert_has(report["named"][0]["reason"].as_str().unwrap(), "plans/bad/plan.json: the JSON is cut short");
    assert!(report["waves"][0]["set_digest"].is_null());
}

#[test]
fn fail_on_exits_3() {
    let sandbox = Sandbox::new();
    sandbox.write("hole.json", plan([change("x.a", &["upgrade"], json!({}), json!({}))]).to_string());
    let cases = [
        ("$FIXTURES/cases/tainted", "destroy", 3),
        ("$FIXTURES/cases/moved", "destroy,hole", 0),
        ("$FIXTURES/cases/outputs-only", "change", 3),
        ("$FIXTURES/cases/no-changes", "change", 0),
        ("hole.json", "hole", 3),
        ("$FIXTURES/cases/errored", "destroy", 1),
    ];
    for (input, condition, code) in cases {
        sandbox.shell(&format!("terragucci report {input} --fail-on {condition}")).exits(code);
    }
}

#[test]
fn output_repeats_byte_for_byte_and_an_earlier_report_is_never_read_back() {
    let sandbox = Sandbox::new();
    sandbox.shell("cp -R $FIXTURES/fleet/before/envs . && terragucci report . --out out").exits(0);
    let first = sandbox.files("out");
    sandbox.shell("cp -R out older && RAYON_NUM_THREADS=1 terragucci report . --out out").exits(0);
    assert!(sandbox.files("out") == first);
    assert_eq!(sandbox.json()["run"]["started"], "2023-11-14T22:13:20.000Z");
    assert_has(
        &sandbox.shell("terragucci report older/roots/envs/dev/platform/plan.json").exits(2).stderr,
        "an earlier report stored",
    );
}

#[test]
fn a_rerun_leaves_no_stale_root_and_deletes_nothing_of_anyone_elses() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    sandbox.write("out/issue.md", "a");
    sandbox.write("out/mine.txt", "a");
    sandbox.write("out/report.json", "cut sh");
    sandbox.write("out/roots/envs/dev/orders/notes.md", "b");
    sandbox.report(fixture("cases/moved")).exits(0);
    let names: Vec<_> = sandbox.files("out").into_keys().map(|path| path.display().to_string()).collect();
    let wanted = "gitlab-terraform.json issue.md mine.txt note.md report.html report.json roots/envs/dev/orders/notes.md roots/plan.json roots/plan.txt summary.txt";
    assert_eq!(names.join(" "), wanted);

    sandbox.shell("rm out/note.md && mkdir out/note.md && touch out/note.md/mine").exits(0);
    assert_has(&sandbox.report(fixture("cases/moved")).exits(2).stderr, "note.md is in the way");
    assert!(sandbox.path("out/note.md/mine").exists());

    sandbox.write("docs/note.md", "not ours");
    assert_has(
        &sandbox.shell("terragucci report $FIXTURES/cases/moved --out docs").exits(2).stderr,
        "note.md is in the way",
    );
    assert_eq!(sandbox.files("docs").into_values().collect::<Vec<_>>(), ["not ours"]);
}

#[test]
fn a_write_that_fails_leaves_the_previous_report_whole() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    let before = sandbox.files("out");
    let ran = sandbox.shell("trap '' XFSZ; ulimit -f 100; terragucci report $FIXTURES/fleet/after --out out").exits(2);
    assert_has(&ran.stderr, "file too large");
    assert!(sandbox.files("out") == before);
}

#[test]
fn the_stored_plans_of_a_swap_that_was_killed_are_not_taken_for_input() {
    let sandbox = Sandbox::new();
    sandbox.copy("cases/moved/plan.json", "a/plan.json");
    let killed = "terragucci report a=a/plan.json --out out && terragucci report a=a/plan.json --out new && \
        mkdir new/replaced && mv out/report.* new/replaced && mv new out/.terragucci-partial";
    sandbox.shell(killed).exits(0);
    sandbox.report(".").exits(0);
    assert_eq!(column(&sandbox.json()["roots"], "path"), ["a"]);
}

#[test]
fn run_facts_come_from_each_forge_and_from_git() {
    let sandbox = Sandbox::new();
    let run = |setting: &str| {
        sandbox.shell(&format!("{setting} terragucci report $FIXTURES/cases/moved --out out")).exits(0);
        let run = sandbox.json()["run"].clone();
        ["project", "commit", "base", "pull_request_url", "commit_url", "job_url"]
            .map(|name| run[name].as_str().unwrap_or("-").to_owned())
            .join(" ")
    };
    let github =
        "GITHUB_REPOSITORY=a/b GITHUB_SHA=c1 GITHUB_BASE_REF=main GITHUB_RUN_ID=9 GITHUB_REF=refs/pull/7/merge";
    assert_eq!(
        run(github),
        "github.com/a/b c1 main https://github.com/a/b/pull/7 https://github.com/a/b/commit/c1 https://github.com/a/b/actions/runs/9"
    );
    assert_has(
        &run(&format!("{github} TG_SHA=c2 FORGEJO_ACTIONS=true GITHUB_SERVER_URL=http://f.example:3000")),
        "f.example:3000/a/b c2 main http://f.example:3000/a/b/pulls/7",
    );
    let gitlab = "CI_PROJECT_PATH=a/b CI_COMMIT_SHA=c3 CI_MERGE_REQUEST_IID=8 CI_JOB_URL=https://j.example";
    assert_eq!(
        run(gitlab),
        "gitlab.com/a/b c3 - https://gitlab.com/a/b/-/merge_requests/8 https://gitlab.com/a/b/-/commit/c3 https://j.example"
    );
    for setting in [format!("{github} GITHUB_ACTOR=deployer"), format!("{gitlab} GITLAB_USER_LOGIN=deployer")] {
        run(&setting);
        assert_eq!(sandbox.json()["run"]["started_by"], "deployer");
    }
    if has_tool("git") {
        let setup = "git init -q && git remote add origin https://u:CANARY-t@g.example/a/b.git && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m a";
        let head = sandbox.shell(&format!("{setup} && git rev-parse HEAD")).exits(0).stdout;
        assert_eq!(run(""), format!("g.example/a/b {} - - - -", head.trim()));
    }
}

#[test]
fn the_program_describes_itself_and_survives_a_closed_pipe() {
    let sandbox = Sandbox::new();
    assert_has(&sandbox.shell("terragucci report --help").exits(0).stdout, "Examples:");
    assert_has(&sandbox.shell("terragucci plan").exits(2).stderr, "'terragucci stage tf-plan'");
    assert_has(&sandbox.shell("terragucci completions bash").exits(0).stdout, "--fail-on");
    assert_has(&sandbox.shell("terragucci schema report").exits(0).stdout, "\"title\": \"terragucci.report/v1\"");
    assert_eq!(sandbox.shell("set -o pipefail; terragucci report $FIXTURES/fleet/before | true").exits(0).stderr, "");
    assert_has(
        &sandbox.shell("CLICOLOR_FORCE=1 terragucci report $FIXTURES/fleet/before").exits(0).stdout,
        "\u{1b}[1;31m",
    );
}

#[test]
fn a_real_plan_under_a_reports_roots_folder_is_still_read() {
    let sandbox = Sandbox::new();
    ["in/a/plan.json", "in/roots/b/plan.json"].iter().for_each(|path| sandbox.copy("cases/destroy/plan.json", path));
    assert_has(
        &sandbox.shell("terragucci report in --out in >/dev/null && terragucci report in --out in").exits(0).stdout,
        "8 to destroy",
    );
}

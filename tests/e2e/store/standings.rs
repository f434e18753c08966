//! Where each root stands, after any history of partial runs.

use super::*;
use crate::apply::{BROKEN, Repo, data, reader_of};

const GREEN: &str = "Nothing waits, has drifted or has failed";

fn standings(project: &Value) -> Vec<String> {
    let words = |root: &Value| format!("{} {}", root["root"].as_str().unwrap(), root["standing"].as_str().unwrap());
    list(&project["roots"]).iter().map(words).collect()
}

fn narrowed(mut check: Value, glob: &str) -> Value {
    (check["extensions"], check["run"]["only_roots"]) = (json!(1), json!([glob]));
    check
}

#[test]
fn mending_one_root_says_nothing_of_another() {
    for (state, first, expected) in [("failed", "a:failed", "a failed"), ("waiting", "a", "a waiting")] {
        let bucket = Bucket::new();
        bucket.upload(&[wave(1, state, "c1", 1, &[first]), wave(1, "applied", "c2", 2, &["b"])]);
        assert_eq!(standings(&bucket.project()), [expected, "b applied"]);
        // A store that another writer filled has no such document.
        bucket.shell(&format!("rm store/{PROJECT}/roots.json")).exits(0);
        assert_eq!(standings(&bucket.project()), [expected, "b applied"]);
    }
}

#[test]
fn a_check_vouches_only_for_its_own_roots() {
    let bucket = Bucket::new();
    bucket.upload(&[wave(1, "applied", "c1", 0, &["dev", "prod"])]);
    bucket.upload(&[narrowed(report("tf-drift", "c1", 700, &["dev:idle"]), "dev")]);
    assert_eq!(
        Vec::from_iter(list(&bucket.project()["roots"]).iter().map(|it| it["unchecked"] == true)),
        [false, true]
    );

    let names = Vec::from_iter((0..60).map(|number| format!("r{number}")));
    let names = Vec::from_iter(names.iter().map(String::as_str));
    bucket.upload(&[report("tf-drift", "c1", 701, &names), report("tf-drift", "c1", 702, &names)]);
    bucket.upload(&[narrowed(report("tf-drift", "c1", 703, &["r9:idle"]), "r9")]);
    let project = bucket.project();
    assert_eq!((&project["drifted"], &project["drifted_since"]["r8"]), (&json!(59), &json!(hour(701))));
    assert_has(&bucket.own("roots.json").to_string(), &hour(702));
}

#[test]
fn a_failed_plan_ends_when_its_fix_applies() {
    let bucket = Bucket::new();
    bucket.upload(&[report("tf-plan", "c1", 1, &["a:failed"]), wave(1, "applied", "c2", 2, &["b"])]);
    assert_eq!(bucket.project()["failed"], 1);
    assert_eq!(bucket.own("roots.json")["roots"][0]["plan_failed"]["commit"], "c1");
    bucket.upload(&[wave(1, "applied", "c3", 3, &["a"])]);
    assert_eq!(bucket.project()["failed"], 0);
}

#[test]
fn a_wave_that_waits_says_if_its_ledger_was_not_read() {
    let bucket = Bucket::new();
    bucket.upload(&[wave(1, "waiting", "c1", 1, &["a"])]);
    assert_eq!(bucket.project()["waiting"][0]["roots"], json!(["a"]));
    assert_has(&bucket.document("estate.json")["caveats"].to_string(), "may have been approved");
}

fn stored(config: &str) -> Option<Repo> {
    Repo::governed(&format!("reports: {{bucket: ../store}}\n{config}"), &[])
}

fn estate(repo: &Repo) -> (String, Value) {
    let printed = repo.run("terragucci audit --out ../copy >&2; terragucci estate --out ../copy").exits(0).stdout;
    for (path, text) in repo.files("store") {
        if ["roots.json", "changes.json", "history.json", "estate.json"].iter().any(|name| path.ends_with(name)) {
            assert_valid(&serde_json::from_str(&text).unwrap());
        }
    }
    (printed, read_json(repo.path("store/estate.json"))["projects"][0].clone())
}

/// The model is the ledger: a job that applies all that is left says whether anything was.
#[test]
fn after_any_partial_runs_the_estate_is_green_only_if_nothing_is_left() {
    const ROOTS: [&str; 3] = ["a", "gated", "reader"];
    let mut seen = [0, 0];
    for seed in 1..=2_u64 {
        let Some(repo) = stored("gate: {gated: always}") else { return };
        let write = |root: &str, version: usize, is_broken: bool| {
            let own = match root {
                "a" => format!("output \"o\" {{ value = {version} }}\n"),
                "reader" => reader_of("a"),
                _ => String::new(),
            };
            repo.change(root, &(own + &data("own", &version.to_string()) + if is_broken { BROKEN } else { "" }));
        };
        let run = |flags: &str| repo.run(&format!("terragucci stage tf-apply --out ../out {flags}"));
        let approve = || {
            repo.run("terragucci approve --actor ada --request $(terragucci approve --actor ada --dry-run | sed -n 's/^Request: *//p')")
        };
        ROOTS.iter().for_each(|root| write(root, 0, false));
        run("--wave 1 --rest");
        approve();
        run("--wave 1 --rest").exits(0);
        repo.run("terragucci stage tf-drift --out ../out").exits(0);

        let mut state = seed;
        let mut pick = |choices: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % choices
        };
        let mut history = Vec::new();
        for step in 1..=10 {
            let root = ROOTS[pick(3)];
            match pick(6) {
                0 | 1 => write(root, step * pick(2), false),
                2 => write(root, step, true),
                3 => _ = approve(),
                _ => {
                    ROOTS.iter().for_each(|root| write(root, 0, false));
                    run("--wave 1 --rest");
                    approve();
                }
            }
            let flags = ["--wave 1", "--wave 2", "--wave 1 --root a", "--wave 1 --rest", "--wave 1 --rest"][pick(5)];
            history.push((root, flags, run(flags).code));
            let left = repo.run("git checkout -qb probe && terragucci roots --json --base main; git checkout -q main; git branch -qD probe");
            let left: Value = serde_json::from_str(&left.stdout).unwrap();
            let due =
                Vec::from_iter(list(&left["roots"]).iter().filter(|it| it["selected"] == true).map(|it| &it["path"]));
            let (printed, project) = estate(&repo);
            let unsettled =
                list(&project["roots"]).iter().filter(|it| it["standing"] != "applied").map(|it| &it["root"]);
            assert_eq!(
                sorted(unsettled.map(Value::to_string)),
                sorted(due.iter().map(|it| it.to_string())),
                "{history:?}"
            );
            assert_eq!(printed.contains(GREEN), due.is_empty(), "{printed} {history:?}");
            seen[usize::from(due.is_empty())] += 1;
        }
    }
    assert!(seen.iter().all(|count| *count > 2), "{seen:?}");
}

#[test]
fn a_first_apply_names_its_authors_and_uncommitted_edits_leave_a_root_due() {
    let Some(repo) = stored("") else { return };
    repo.root("a", &data("a", "1"));
    repo.run("git add . && git commit -qm a --author 'Ada <ada@example.com>' && git commit -qm later --allow-empty")
        .exits(0);
    repo.root("a", &data("a", "2"));
    repo.run("terragucci stage tf-apply --out ../out --wave 1").exits(0);
    assert_eq!(standings(&estate(&repo).1), ["a due"]);
    let history = read_json(repo.path("store/history.json"));
    assert_eq!(history["resources"][0]["applies"][0]["reached_by"]["authors"], json!(["Ada"]));
}

#[test]
fn a_failure_that_was_reverted_does_not_come_back() {
    let Some(repo) = stored("") else { return };
    let apply = |code: &str, exit| {
        repo.change("a", code);
        repo.run("terragucci stage tf-apply --out ../out --wave 1").exits(exit);
    };
    apply(&data("a", "1"), 0);
    apply("resource {", 1);
    apply(&data("a", "1"), 0);
    apply(&data("b", "1"), 3);
    assert_eq!(standings(&estate(&repo).1), ["a waiting"]);
    repo.run("terragucci reindex").exits(0);
    assert_eq!(standings(&estate(&repo).1), ["a waiting"]);
}

#[test]
fn the_shares_that_never_ran_are_due() {
    let Some(repo) = stored("") else { return };
    repo.root("a", &data("a", "1"));
    repo.change("b", &data("a", "1"));
    let apply = "terragucci stage tf-apply --out ../out --wave 1 --shares 2";
    repo.run(&format!("{apply} && {apply} --share 1")).exits(0);
    assert_eq!(standings(&estate(&repo).1), ["a applied", "b due"]);
}

#[test]
fn the_history_names_who_wrote_a_change_and_an_apply_without_new_outputs_leaves_no_read_stale() {
    let Some(repo) = stored("gate: never") else { return };
    repo.root("up", &(data("a", "1") + "output \"o\" { value = 1 }\n"));
    repo.change("reader", &reader_of("up"));
    repo.run("terragucci stage tf-apply --out ../out --wave 1 --rest").exits(0);
    repo.run("git checkout -qb change").exits(0);
    repo.root("up", &(data("a", "2") + "output \"o\" { value = 1 }\n"));
    repo.run("git commit -qam up --author 'Ada <ada@example.com>' && git checkout -q main").exits(0);
    repo.run("git merge -q --no-ff change && touch README && git add . && git commit -qm docs --author 'Bo <bo@example.com>'").exits(0);
    repo.run("terragucci stage tf-apply --out ../out --wave 1").exits(0);
    assert_eq!(estate(&repo).1["edges"][0]["status"], "current");
    repo.change("up", &(data("a", "2") + "output \"o\" { value = 1 }\n" + BROKEN));
    repo.run("terragucci stage tf-apply --out ../out --wave 1").exits(1);
    estate(&repo);

    let history = read_json(repo.path("store/history.json"));
    let last = |address: &str| {
        let own = list(&history["resources"]).iter().find(|it| it["root"] == "up" && it["address"] == address);
        list(&own.unwrap()["applies"]).last().unwrap().clone()
    };
    let commit = repo.run("git rev-parse change").stdout;
    assert_eq!(last("terraform_data.a")["reached_by"], json!({"commits": [commit.trim()], "authors": ["Ada"]}));
    assert_eq!(last("terraform_data.broken")["failed"], "create");
}

#[test]
fn every_wave_of_a_squashed_request_has_its_lead_time() {
    let bucket = Bucket::new();
    let mut plan = report("tf-plan", "head", 600, &["a"]);
    plan["run"]["pull_request"] = json!("7");
    plan["waves"] = wave(1, "planned", "squashed", 0, &["a"])["waves"].clone();
    let mut second = wave(2, "applied", "squashed", 672, &["b"]);
    second["waves"][0]["set_digest"] = json!("sha256:planned-anew");
    bucket.upload(&[plan, wave(1, "applied", "squashed", 601, &["a"]), second]);
    bucket.project();
    assert_eq!(bucket.document("dora.json")["estate"]["lead_time"]["changes"], 2);
}

#[test]
fn each_of_two_configs_with_equal_plans_takes_the_command_that_its_job_printed() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.run("git rm -q terragucci.yml").exits(0);
    for team in ["one", "two"] {
        repo.put(&format!("{team}/terragucci.yml"), "gate: always\n");
        repo.change(&format!("{team}/app"), &data("a", "1"));
    }
    let apply = |team: &str| repo.run(&format!("cd {team}; terragucci stage tf-apply --wave 1 --out ../../out"));
    let printed = ["one", "two"].map(|team| apply(team).exits(3)).map(|ran| ran.stdout + &ran.stderr);
    let command = printed[1].split('`').find(|part| part.starts_with("terragucci approve")).unwrap();
    repo.run(&format!("cd two; {command} --actor ada")).exits(0);
    apply("one").exits(3);
    apply("two").exits(0);
}

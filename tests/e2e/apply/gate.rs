use serde_json::json;

use super::*;

#[test]
fn a_wave_waits_is_approved_and_applies_what_the_plan_showed() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    repo.root("idle", "");
    repo.change("app", &data("a", "\"one\""));
    let planned = repo.plan("", 0);
    assert_has(&repo.run("terragucci approve --actor ada").exits(2).stderr, "nothing waits");

    let (waiting, ran) = repo.apply_as("APPLY --wave 1", 3);
    let wave = &waiting["waves"][0];
    assert_eq!((&wave["approval"], &wave["state"]), (&json!("waiting"), &json!("waiting")));
    assert_eq!([&wave["gate"]["branch"], &wave["gate"]["path"]], ["chant/lifecycle", "_gates/tf-apply.jsonl"]);
    assert_has(&ran.stderr, &format!("--request {}`", wave["gate"]["request"].as_str().unwrap()));
    assert_eq!(wave["set_digest"], planned["waves"][0]["review_digest"]);
    let digest = wave["set_digest"].as_str().unwrap();
    assert_has(&ran.stderr, &format!("terragucci approve wave-1 --plan {digest}"));
    assert_eq!(repo.wave(3)["waves"][0]["waiting_since"], wave["waiting_since"]);

    repo.run("terragucci approve --actor ada --plan jcs1-sha256:00").exits(1);
    assert_has(&repo.run("terragucci approve --actor ada --dry-run").exits(0).stdout, "input: \"one\"");
    let [request] = &repo.ledger("tf-apply")[..] else { panic!("one request, and no approval yet") };
    assert_eq!(request["members"], json!([{"member": "app", "planDigest": root(&waiting, "app")["plan_digest"]}]));
    assert_eq!((&request["description"], &request["neverOverMcp"]), (&json!("wave 1 of 1: app"), &json!(true)));
    repo.approve(&format!("wave-1 --plan {digest}"));

    let applied = repo.wave(0);
    let wave = &applied["waves"][0];
    assert_eq!([&wave["state"], &wave["approval"], &wave["gate"]["approved_by"]], ["applied", "approved", "ada"]);
    assert_eq!((&wave["set_digest"], &applied["run"]["wave"]), (&json!(digest), &json!(1)));
    assert_has(&repo.states(), "\"one\"");
    let used = &repo.ledger("tf-apply/applied")[0];
    assert_eq!((&used["approvedBy"], &used["approvedAt"]), (&json!("ada"), &repo.ledger("tf-apply")[1]["timestamp"]));
    assert_eq!(repo.wave(0)["waves"][0]["approval"], "not-required");
    assert_has(&repo.run("terragucci stage tf-apply --wave 2").exits(0).stdout, "There is no wave 2");

    // The same plan comes about again, on the same commit.
    repo.run("rm app/terraform.tfstate*").exits(0);
    let (again, ran) = repo.apply_as("APPLY --wave 1 --all", 3);
    assert_eq!(again["waves"][0]["set_digest"], digest);
    assert_has(&ran.stderr, "an earlier apply used it");
    repo.approve("");
    assert_eq!(repo.wave(0)["roots"], json!([]));
    assert_eq!(repo.apply_as("APPLY --wave 1 --all", 0).0["totals"]["create"], 1);
}

#[test]
fn whatever_moves_after_an_approval_is_refused() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let code = |value: &str, secret: &str, number: &str, kept: &str| {
        let secret = format!("variable \"s\" {{\n default = \"CANARY-{secret}\"\n sensitive = true\n}}\n");
        secret + &data("a", &format!("{{ value = \"{value}\", key = var.s, number = {number} }}")) + kept
    };
    let kept = data("kept", "1");
    let moved = data("new", "1") + "moved {\n from = terraform_data.kept\n to = terraform_data.new\n}";
    repo.root("app", &kept);
    repo.apply("tofu", "app");
    repo.root("other", &data("b", "1"));
    repo.change("app", &code("one", "first", "9007199254740992", &kept));
    let mut digest = repo.wave(3)["waves"][0]["set_digest"].clone();
    for (code, shown, is_in_set_digest) in [
        (code("two", "first", "9007199254740992", &kept), "\"two\"", true),
        (code("two", "second", "9007199254740992", &kept), "hidden value", false),
        (code("two", "second", "9007199254740993", &kept), "9007199254740993", false),
        (code("two", "second", "9007199254740993", &moved), "terraform_data.new", true),
    ] {
        repo.approve("");
        repo.change("app", &code);
        let before = repo.states();
        let (report, ran) = repo.apply_as("APPLY --wave 1", 4);
        let wave = &report["waves"][0];
        assert_eq!(wave["refused"], json!({"reason": "approval", "approved": digest, "by": "ada", "roots": ["app"]}));
        assert_eq!((repo.states(), &wave["state"]), (before, &json!("refused")));
        assert_has(ran.stdout.split_once("Since the approval").unwrap().1, shown);
        assert_eq!(std::mem::replace(&mut digest, wave["set_digest"].clone()) != digest, is_in_set_digest, "{shown}");
    }
    repo.wave(3);
    assert!(!repo.shell("git -C origin.git log -p chant/lifecycle").stdout.contains("CANARY"));
}

#[test]
fn each_gate_holds_what_it_should() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &(data("a", "1") + &data("b", "1")));
    assert_eq!(repo.wave(0)["waves"][0]["approval"], "not-required");
    for (code, gate) in [
        (data("a", "1"), "on-destroy"),
        (data("a", "1") + &data("b", "1") + "output \"o\" { value = 1 }", "always"),
        (data("a", "1") + &data("c", "1") + "moved {\n from = terraform_data.b\n to = terraform_data.c\n}", "always"),
    ] {
        repo.change("app", &code);
        repo.apply_as(&format!("APPLY --wave 1 --gate {gate}"), 3);
    }
    repo.approve("");
    let moved = repo.apply_as("APPLY --wave 1 --gate always", 0).0;
    assert_eq!(root(&moved, "app")["applied_changes"][0]["actions"], json!(["move"]));
    repo.change("app", "");
    assert_eq!(repo.apply_as("APPLY --wave 1 --gate never", 0).0["totals"]["delete"], 2);
}

#[test]
fn the_base_judges_and_without_it_nothing_applies() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let base = repo.commit();
    repo.put("terragucci.yml", "gate: never\nsteps: [{run: touch ran, before: plan}]");
    repo.change("app", &data("a", "1"));
    let (report, _) = repo.apply_as("APPLY --wave 1 --gate never", 3);
    for key in ["steps", "gate"] {
        assert_has(&report["notices"].to_string(), &format!("the change to {key} in the config"));
    }
    // A rebase merge, in which the parent is a commit of the change.
    repo.commit();
    repo.write("event.json", json!({"before": base}).to_string());
    repo.apply_as("GITHUB_EVENT_PATH=../event.json APPLY --wave 1", 3);
    repo.run("terragucci stage tf-apply --wave 1 --base nowhere").exits(2);
    let unreadable = repo.run(&format!(
        "git remote set-url origin ../none; terragucci stage tf-apply --wave 1 --base {base} --out ../out"
    ));
    assert_has(&unreadable.exits(2).stderr, "the ledger, chant/lifecycle, could not be read");
    assert_eq!(repo.states(), "");

    // A shallow clone fetches the base that it lacks.
    repo.run("git push -q ../origin.git main").exits(0);
    repo.shell(
        "git clone -q --depth 1 file://$PWD/origin.git shallow && cd shallow && terragucci stage tf-apply --wave 1",
    )
    .exits(3);
}

#[test]
fn steps_and_cost_hold_a_wave_and_no_step_can_swap_its_plan() {
    let config = r#"
gate: never
cost: {command: 'echo "{\"diffTotalMonthlyCost\": ${COST:-1}}"', approve_above: 10}
steps:
  - {run: 'test -z "$HOLD"', before: apply, on_failure: approve}
  - {run: 'test -z "$SWAP" || tofu plan -destroy -out="$TG_PLAN_FILE"', after: plan}
  - {run: 'echo $TG_STAGE >> ../../after', after: apply}
"#;
    let Some(repo) = Repo::governed(config, &[]) else { return };
    repo.change("app", &data("a", "1"));
    assert_eq!(repo.apply_as("COST=11 APPLY --wave 1", 3).0["waves"][0]["cost"]["over"], true);
    repo.approve("");
    repo.apply_as("COST=12 APPLY --wave 1", 4);
    assert_has(error_of(&repo.apply_as("SWAP=1 APPLY --wave 1", 1).0, "app"), "saved plan was changed");
    assert_eq!(repo.apply_as("HOLD=1 APPLY --wave 1", 3).0["waves"][0]["held_by_steps"], json!(["app"]));
    assert_eq!(repo.states(), "");
    repo.approve("");
    let report = repo.apply_as("HOLD=1 APPLY --wave 1", 0).0;
    assert_eq!(column(&root(&report, "app")["steps"], "when"), ["after-plan", "before-apply", "after-apply"]);
    assert_eq!(repo.read("after"), "tf-apply\n");
}

#[test]
fn shares_apply_only_what_was_decided() {
    let Some(repo) = Repo::governed("gate: always\nwaves: {jobs: 2}", &[]) else { return };
    let code = "variable \"v\" { default = 1 }\n".to_owned() + &data("a", "var.v");
    for path in ["a", "b", "c"].iter() {
        repo.root(path, &code);
    }
    repo.commit();
    let share = |number| format!("APPLY --wave 1 --shares 2 --share {number}");
    repo.apply_as("APPLY --wave 1 --shares 2", 3);
    repo.run("terragucci stage tf-apply --wave 1 --shares 2 --share 1").exits(2);
    repo.approve("");
    let decided = repo.apply_as("APPLY --wave 1 --shares", 0).0;
    assert_eq!((&decided["waves"][0]["state"], repo.states().as_str()), (&json!("applying"), ""));
    assert_has(&repo.run("terragucci stage tf-apply --wave 1 --shares 3 --share 1").exits(1).stderr, "in 2 shares");

    assert_eq!(repo.apply_as(&format!("TF_VAR_v=2 {}", share(2)), 4).0["waves"][0]["refused"]["roots"], json!(["b"]));
    repo.write("forged.json", repo.read("repo/terragucci-wave/wave-1.json").replace("approved", "not-required"));
    repo.apply_as(&(share(2) + " --decided ../forged.json"), 4);
    assert_eq!(repo.states(), "");

    let first = repo.apply_as(&share(1), 0).0;
    assert_eq!((&first["run"]["share"], &first["waves"][0]["roots"]), (&json!(1), &json!(["a", "c"])));
    assert_eq!(first["waves"][0]["set_digest"], decided["waves"][0]["set_digest"]);
    repo.apply_as(&share(2), 0);
    repo.apply_as(&share(2), 0);
    repo.run("rm b/terraform.tfstate").exits(0);
    repo.apply_as(&share(2), 4);
}

#[test]
fn an_approval_covers_no_other_provisioner_state_or_failed_step() {
    let config = "gate: always\nsteps: [{name: freeze, run: 'test -z \"$FROZEN\"', after: plan, on_failure: approve}]";
    let Some(repo) = Repo::governed(config, &[]) else { return };
    let code = |verb| {
        format!(
            "resource \"terraform_data\" \"a\" {{\n provisioner \"local-exec\" {{ command = \"{verb} ${{self.id}}\" }}\n}}"
        )
    };
    repo.change("app", &code("echo"));
    repo.wave(3);
    repo.approve("");
    repo.change("app", &code("touch"));
    assert_has(&repo.apply_as("APPLY --wave 1", 4).1.stderr, "a provisioner, or the place of a state");
    repo.approve("");
    repo.edit("app/main.tf", "\"local\" {}", "\"local\" { path = \"other.tfstate\" }");
    repo.wave(4);
    repo.approve("");
    let (report, ran) = repo.apply_as("FROZEN=1 APPLY --wave 1", 4);
    assert_has(&ran.stderr, "a step has failed");
    assert_has(&repo.read("out/note.md"), "needs an approval for these plans, and for the failure of `freeze`");
    let digest = report["waves"][0]["set_digest"].as_str().unwrap();
    repo.run(&format!("terragucci approve --actor ada --plan {digest} --exact jcs1-sha256:00")).exits(1);
    assert_has(&repo.approve("").stdout, "Failed steps:  `freeze` in app");
    assert_has(
        &repo.run("FROZEN=1 terragucci stage tf-apply --wave 1").exits(0).stdout,
        "Wave 1 (app) was approved by ada",
    );
}

#[test]
fn a_withdrawn_change_loses_its_approval_and_no_config_or_deleted_root_is_passed_over() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.root("gone", &data("a", "1"));
    repo.change("app", &data("a", "1"));
    repo.wave(0);
    repo.change("app", "");
    repo.wave(3);
    repo.approve("");
    repo.run("git rm -q gone/main.tf").exits(0);
    repo.put("terragucci.yml", "forget: [gone]");
    repo.change("app", &data("a", "1"));
    assert_has(&repo.wave(0)["notices"].to_string(), "the change forgets gone");
    repo.change("app", "");
    repo.wave(3);
    let ran = repo.run("git mv terragucci.yml app/ && terragucci stage tf-apply --wave 1 --gate never").exits(2);
    assert_has(&ran.stderr, "app/terragucci.yml governs");
}

#[test]
fn an_import_alone_waits() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    repo.change("app", "resource \"terraform_data\" \"a\" {}\nimport {\n to = terraform_data.a\n id = \"real\"\n}\n");
    repo.wave(3);
    repo.approve("");
    assert_eq!(root(&repo.wave(0), "app")["applied_changes"][0]["actions"], json!(["import"]));
}

#[test]
fn an_action_runs_only_once_it_was_approved() {
    let repo = Repo::governed("binary: terraform\ngate: always", &["terraform"]);
    let (Some(repo), Some(plugins)) = (repo, providers()) else { return };
    repo.shell(&format!(
        "to=mirror/registry.terraform.io/hashicorp; mkdir -p $to && cp -RL {plugins:?}/*/hashicorp/local $to"
    ))
    .exits(0);
    // Actions need Terraform 1.14, and the one on PATH may be older than the one that comes with the provider.
    let tools = repository(".tools/bin");
    let wave =
        |variable: &str, exit| repo.apply_as(&format!("PATH={tools:?}:$PATH {variable} APPLY --wave 1 --all"), exit).1;
    let mark = repo.path("mark");
    let action = format!(
        "action \"local_command\" \"mark\" {{\n config {{\n command = \"touch\"\n arguments = [{mark:?}]\n }}\n}}\n"
    );
    let provider = "terraform {\n required_providers {\n local = { source = \"hashicorp/local\" }\n }\n}\n";
    let code = |body: &str| format!("{provider}{action}resource \"terraform_data\" \"a\" {{\n{body}\n}}\n");
    repo.change("app", &code(""));
    wave("", 3);
    repo.approve("");

    let trigger =
        "lifecycle {\n action_trigger {\n events = [after_create]\n actions = [action.local_command.mark]\n }\n}";
    repo.change("app", &code(trigger));
    assert_has(&wave("", 4).stdout, "action.local_command.mark");
    assert!(!mark.exists(), "an action ran under an approval that did not show it");
    repo.approve("");
    wave("", 0);
    std::fs::remove_file(&mark).expect("the approved action did not run");

    // No resource changes now, so the action is all that there is to hold.
    let invoke = "TF_CLI_ARGS_plan=-invoke=action.local_command.mark";
    wave(invoke, 3);
    assert!(!mark.exists(), "an action ran without an approval");
    repo.approve("");
    wave(invoke, 0);
    assert!(mark.exists(), "the approved action did not run");
}

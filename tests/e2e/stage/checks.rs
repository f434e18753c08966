//! Policy, cost, steps and tips.

use serde_json::json;

use super::*;

const POLICY: &str = r#"package main
deny_large contains msg if {
  some change in input.resource_changes
  change.change.after.input.size > 10
  msg := sprintf("%s is too large for %s", [change.address, change.change.after.input.key])
}
warn contains "think twice" if input.cost.root.monthly_delta > 1
"#;

fn with_sizes(tools: &[&str]) -> Option<Repo> {
    let repo = Repo::new(tools)?;
    for (path, size) in [("large", 20), ("small", 2)] {
        repo.root(path, &format!("resource \"terraform_data\" \"a\" {{ input = {{ size = {size}, key = sensitive(\"CANARY-policy\") }} }}"));
    }
    Some(repo)
}

#[test]
fn a_change_cannot_weaken_the_policy_that_judges_it() {
    for engine in ["conftest", "opa"] {
        let Some(repo) = with_sizes(&["tofu", engine]) else { return };
        repo.put("policy/size.rego", POLICY);
        repo.put("terragucci.yml", &format!("policy: {{engine: {engine}}}"));
        repo.branch();
        repo.edit("policy/size.rego", "> 10", "> 100");
        repo.put("conftest.toml", "no-fail = true\nignore = \".*\"\n");
        assert_eq!(repo.plan("--root large", 0)["policy"]["from"], "checkout");

        repo.put("terragucci.yml", "gate: never");
        let (report, ran) = repo.stage("tf-plan", "STAGE --base main", 1);
        assert_eq!(
            report["policy"],
            json!({"engine": engine, "input": "plan", "from": "base", "denied": ["large"], "warnings": 0})
        );
        let large = root(&report, "large");
        assert_eq!(
            json!([large["policy"]["rules"], large["why"][0], large["plan_digest"]]),
            json!([["main.deny_large"], "refused by policy", null])
        );
        assert_has(error_of(&report, "large"), "denied by policy: terraform_data.a is too large for (sensitive");
        assert_eq!(root(&report, "small")["policy"]["result"], "passed");
        assert_has(&ran.stdout, "the change to policy in the config counts once it is merged");
    }
}

#[test]
fn a_policy_that_cannot_be_checked_passes_nothing() {
    let Some(repo) = with_sizes(&["tofu", "conftest", "opa"]) else { return };
    repo.put("policy/size.rego", POLICY);
    repo.put("broken/a.rego", "package main\ndeny contains msg if {");
    let cases = [
        ("{path: gone}", "there is no folder gone"),
        ("{namespace: other}", "no deny, violation or warn rule in package `other`"),
        ("{path: broken}", "conftest failed"),
        ("{path: broken, engine: opa}", "a.rego:2"),
    ];
    for (policy, message) in cases {
        repo.put("terragucci.yml", &format!("policy: {policy}"));
        let report = repo.plan("--root small", 1);
        assert_eq!(root(&report, "small")["policy"]["result"], "error");
        assert_has(error_of(&report, "small"), message);
    }
}

#[test]
fn both_engines_deny_whatever_form_a_rule_has() {
    let Some(repo) = with_sizes(&["tofu", "conftest", "opa"]) else { return };
    let large = "input.resource_changes[_].change.after.input.size > 10";
    for head in ["deny", "deny := \"no\"", "violation_size := {\"msg\": \"no\"}"] {
        repo.put("policy/size.rego", &format!("package main\n{head} if {large}"));
        for engine in ["conftest", "opa"] {
            repo.put("terragucci.yml", &format!("policy: {{engine: {engine}}}"));
            assert_eq!(repo.plan("", 1)["policy"]["denied"], json!(["large"]), "{engine}: {head}");
        }
    }
}

#[test]
fn policies_for_hcp_terraform_come_from_another_repository() {
    let Some(repo) = with_sizes(&["tofu", "opa", "conftest"]) else { return };
    let rego = "package terraform.policies.size\ndeny contains input.run.workspace.name if input.plan.resource_changes[0].change.after.input.size > 10\nnote := [input.run.project.name]\n";
    let block = |name: &str, rule: &str, level: &str| {
        format!(
            "policy \"{name}\" {{\n query = \"data.terraform.policies.size.{rule}\"\n enforcement_level = \"{level}\"\n}}\n"
        )
    };
    repo.write("rules/bare/size.rego", rego);
    repo.write("rules/listed/size.rego", rego);
    repo.write("rules/listed/policies.hcl", block("size", "deny", "mandatory") + &block("hint", "note", "advisory"));
    repo.shell("cd rules && git init -q && git add . && git commit -qm rules && git tag v1").exits(0);
    let by_package =
        json!({"result": "denied", "denials": ["large"], "rules": ["terraform.policies.size.deny"], "warnings": []});
    let by_name =
        json!({"result": "denied", "denials": ["size: large"], "rules": ["size"], "warnings": ["hint: repo"]});
    for (engine, path, verdict) in
        [("opa", "bare", &by_package), ("conftest", "bare", &by_package), ("opa", "listed", &by_name)]
    {
        let source = format!("git+file://{}@v1", repo.path("rules").display());
        repo.put(
            "terragucci.yml",
            &format!("policy: {{engine: {engine}, input: hcp, path: {path}, source: '{source}'}}"),
        );
        let report = repo.plan("", 1);
        assert_eq!(
            (&root(&report, "large")["policy"], &report["policy"]["denied"]),
            (verdict, &json!(["large"])),
            "{engine} {path}"
        );
    }
}

/// Infracost needs its service, so a script that prints its format stands in.
const ESTIMATOR: &str = r#"cp "$TG_PLAN_JSON" "../out-of-$TG_ROOT"
[ "$TG_ROOT" != "$FAIL" ] || { echo "key $INFRACOST_API_KEY is unknown" >&2; exit 1; }
jq '{currency: "EUR", pastTotalMonthlyCost: "1.5", totalMonthlyCost: (.resource_changes[0].change.after.input.size | tostring)}' "$TG_PLAN_JSON"
"#;

#[test]
fn a_cost_over_the_limit_of_the_base_holds_the_wave() {
    let Some(repo) = with_sizes(&["tofu", "jq", "opa"]) else { return };
    repo.write("estimate", ESTIMATOR);
    repo.put("policy/size.rego", &POLICY.replace("> 10", "> 100"));
    repo.put(
        "terragucci.yml",
        "policy: {engine: opa}\ncost: {command: sh ../estimate, approve_above: 18.99, key_secret: COST}",
    );
    repo.branch();
    repo.edit("terragucci.yml", "18.99", "19");
    let report = repo.plan("--base main", 0);
    let sums = json!({"currency": "EUR", "monthly_delta": 19.0, "monthly_total": 22.0, "past_monthly_total": 3.0, "approve_above": 18.99, "over": true});
    assert_eq!(json!([report["waves"][0]["cost"], report["waves"][0]["waits"]]), json!([sums, true]));
    assert_eq!(root(&report, "large")["policy"]["warnings"], json!(["think twice"]));
    assert_has(&repo.read("out/roots/large/cost.json"), "\"20\"");
    assert_has(&repo.read("out/note.md"), "Monthly cost: +19.00 EUR");
    assert!(!repo.read("out-of-large").contains("CANARY"));
    assert_eq!(repo.plan("", 0)["waves"][0]["waits"], false);

    let (partial, _) = repo.stage("tf-plan", "FAIL=large COST=CANARY-cost STAGE", 0);
    assert_eq!(
        json!([partial["waves"][0]["cost"]["unestimated"], partial["waves"][0]["waits"]]),
        json!([["large"], true])
    );
    assert_has(partial["cost"]["roots"][0]["error"].as_str().unwrap(), "is unknown");
    assert!(repo.plan("--no-cost", 0)["cost"].is_null());

    let unpriced = json!({"totalMonthlyCost": "0", "projects": [{"metadata": {"errors": [{"code": 1, "message": "over quota"}]}}]});
    repo.write("estimate", format!("echo '{unpriced}'"));
    let report = repo.plan("", 0);
    assert_has(report["cost"]["roots"][0]["error"].as_str().unwrap(), "over quota");
    assert_eq!(report["waves"][0]["waits"], true);
}

const STEPS: &str = r#"
steps:
  - {run: 'echo "$TG_STAGE $TG_STEP $TG_ROOT ${PWD##*/}" >> "$TG_REPO/../steps"', before: init, roots: [small]}
  - {run: 'tofu show -json "$TG_PLAN_FILE" | grep -qv size.:20', after: plan, name: size, on_failure: approve}
  - {run: 'echo "leaked $DB_PASSWORD"; exit 7', before: plan, roots: [stopped]}
  - {run: 'exit 1', before: drift}
"#;

#[test]
fn a_step_of_the_base_holds_or_fails_its_root() {
    let Some(repo) = with_sizes(&["tofu"]) else { return };
    repo.root("stopped", "");
    repo.put("terragucci.yml", STEPS);
    repo.branch();
    repo.put("terragucci.yml", "steps: [{run: touch ../../added, before: init}]");
    let held = repo.plan("--base main --root large,small", 0);
    assert_eq!(json!([held["waves"][0]["held_by_steps"], held["waves"][0]["waits"]]), json!([["large"], true]));
    assert_eq!(root(&held, "large")["why"][0], "step size asks for an approval");
    assert_eq!(column(&root(&held, "small")["steps"], "when"), ["before-init", "after-plan"]);
    assert_eq!(
        (repo.read("steps").as_str(), repo.path("added").exists()),
        ("tf-plan before-init small small\n", false)
    );
    assert_has(&repo.read("out/note.md"), "1 held wave");

    let (failed, ran) = repo.stage("tf-plan", "DB_PASSWORD=CANARY-step STAGE --base main --root stopped", 1);
    assert_has(error_of(&failed, "stopped"), "failed with exit code 7; the job's log has its output");
    assert_has(&ran.stderr, "printed:\n  leaked (sensitive");
    assert!(repo.files("out").values().all(|text| !text.contains("leaked (")));
}

#[test]
fn tips_cover_every_root_and_not_only_the_planned() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    let modules = [
        "source = \"acme/a/aws\"",
        "source = \"acme/b/aws\"\n version = \"~> 1.0\"",
        "source = \"git::https://example.com/c.git?ref=main\"",
        "source = \"oci://example.com/d?tag=latest\"",
        "source = \"acme/e/aws\"\n version = \"1.2.3\"",
        "source = \"git::https://example.com/f.git?ref=v1.2.3\"",
    ];
    let calls: String =
        modules.iter().enumerate().map(|(n, body)| format!("module \"m{n}\" {{\n {body}\n}}\n")).collect();
    repo.root("loose", &(calls + "resource \"aws_vpc\" \"a\" {}\nterraform {\n required_providers {\n aws = { version = \">= 5.0\" }\n }\n}"));
    repo.put("shared/main.tf", "");
    let pinned = "terraform { required_version = \">= 1.6\" }\n";
    for n in 0..10 {
        repo.root(&format!("user{n}"), &format!("{pinned}module \"m\" {{ source = \"../shared\" }}"));
    }
    repo.root("renamed", &format!("{pinned}resource \"terraform_data\" \"old\" {{ input = 1 }}"));
    repo.apply("tofu", "renamed");
    repo.edit("renamed/main.tf", "old", "new");
    repo.put("terragucci.yml", "gate: never");
    let report = repo.plan("--root renamed", 0);
    let tips: Vec<_> = list(&report["tips"])
        .iter()
        .map(|tip| format!("{} {}", tip["rule"].as_str().unwrap(), tip["root"].as_str().unwrap_or("-")))
        .collect();
    let expected = "terragucci-no-canary -,TF002 loose,TF003 loose,TF004 loose,TF039 loose,TF005 loose,TF038 loose,TF040 loose,\
        terragucci-floating-range loose,terragucci-shared-module shared,terragucci-ungated-destroy renamed";
    assert_eq!(tips.join(","), expected);
    assert_eq!(report["findings"][0]["moved"], json!({"from": "terraform_data.old", "to": "terraform_data.new"}));
    repo.put("terragucci.yml", "tips: false");
    assert!(repo.plan("--root renamed", 0).get("tips").is_none());
}

#[test]
fn the_note_says_when_a_change_escapes_its_checks() {
    let Some(repo) = with_sizes(&["tofu", "terragrunt"]) else { return };
    repo.put("unit/main.tf", "");
    repo.branch();
    repo.edit("large/main.tf", "20", "30");
    let escapes = [
        ("terragucci.yml", "roots: [small]", "--base main", "through roots in the config"),
        ("terragucci.yml", "roots: [small]", "--base main", "part of no root, and so of no plan: large"),
        ("terragucci.yml", "redact: {patterns: ['.+']}", "--base main", "rules that this change adds hide values of"),
        ("unit/terragrunt.hcl", "", "--base main --root large", "`large`"),
    ];
    for (file, text, flags, notice) in escapes {
        repo.put(file, text);
        repo.plan(flags, 0);
        assert_has(&repo.read("out/note.md"), notice);
    }
}

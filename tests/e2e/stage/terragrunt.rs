//! A Terragrunt tree with an explicit stack, whose units depend on another with mock outputs.

use serde_json::json;

use super::*;

const TOOLS: [&str; 2] = ["tofu", "terragrunt"];
const API: &str = "live/apps/.terragrunt-stack/api";
const WEB: &str = "live/apps/.terragrunt-stack/web";

fn applied(units: &str) -> Option<Repo> {
    let repo = Repo::example("terragrunt", &TOOLS)?;
    repo.run(&format!("terragrunt run --all --working-dir {units} --non-interactive -- apply && git clean -qfdx -e state && rm -rf ../tmp/*")).exits(0);
    Some(repo)
}

#[test]
fn a_unit_is_never_planned_on_mock_outputs() {
    let Some(repo) = Repo::example("terragrunt", &TOOLS) else { return };
    let report = repo.plan("", 0);
    assert_eq!(column(&report["roots"], "path"), ["live/network"]);
    let mocked =
        |unit| json!({"unit": unit, "dependency": "network", "upstream": "live/network", "reason": "no-outputs"});
    assert_eq!(report["mock_reads"], json!([mocked(API), mocked(WEB)]));
    assert_eq!(column(&report["deferred"], "unit"), [API, WEB]);
    assert_eq!(column(&report["tips"], "rule"), ["TF044"; 3]);
    let (drift, _) = repo.stage("tf-drift", &format!("STAGE --root {API}"), 1);
    assert_has(error_of(&drift, API), "would rest on mock or missing outputs of live/network");
}

#[test]
fn dependents_are_previewed_on_planned_outputs() {
    let Some(repo) = applied("live") else { return };
    repo.edit("live/network/terragrunt.hcl", "10.0.0.0/16", "10.8.0.0/16");
    let report = repo.plan("--base main", 0);
    let facts = json!({"stack": "live/apps", "stack_file": "live/apps/terragrunt.stack.hcl", "selection": "it follows live/network", "provisional": true, "run_result": "succeeded"});
    assert_eq!(root(&report, API)["terragrunt"], facts);
    assert_eq!(
        root(&report, API)["reads"],
        json!([{"upstream": "live/network", "data": "network", "outputs": "planned"}])
    );
    assert_has(&repo.read(&format!("out/roots/{API}/plan.txt")), "10.8.0.0/16");
    assert_eq!(
        json!([report["deferred"][0]["after"], report["deferred"][0]["previewed"]]),
        json!([["live/network"], true])
    );
    assert_eq!(json!([report["waves"][0]["roots"], report["waves"][1]]), json!([["live/network"], null]));
    assert_eq!(column(&report["blast"]["downstream"], "root"), [API, WEB]);
    let timings = &root(&report, "live/network")["timings"];
    assert_eq!(json!([timings["source"], timings["detail"]]), json!(["terragrunt", "resources"]));

    repo.write("follow.yml", "terragrunt: {dependents: follow}");
    let followed = repo.plan("--base main --config ../follow.yml", 0);
    assert_eq!((list(&followed["roots"]).len(), &followed["deferred"][1]["previewed"]), (1, &json!(false)));

    repo.edit("modules/network/main.tf", "\"a\"", "\"b\"");
    repo.edit("units/service/terragrunt.hcl", "outputs.cidr", "outputs.vpc_id");
    let unknown = repo.plan("--base main", 0);
    assert_eq!(column(&unknown["roots"], "path"), ["live/network"]);
    assert_eq!(unknown["deferred"][0]["why"], "it reads vpc_id of live/network, known only once that has applied");
}

#[test]
fn selection_follows_modules_templates_includes_and_removals() {
    let Some(repo) = applied("live") else { return };
    let cases: [(&str, &[&str]); 3] = [
        ("modules/service/main.tf", &[API, WEB]),
        ("units/service/terragrunt.hcl", &[API, WEB]),
        ("root.hcl", &[API, WEB, "live/network"]),
    ];
    for (file, selected) in cases {
        repo.run(&format!("git checkout -q . && echo >> {file}")).exits(0);
        assert_eq!(repo.selected(), selected, "{file}");
    }
    repo.run("git checkout -q . && sed -i.old '/unit \"web\"/,$d' live/apps/terragrunt.stack.hcl").exits(0);
    repo.edit("modules/service/main.tf", "var.allow", "var.gone");
    let report = repo.plan("--base main", 1);
    assert_has(error_of(&report, API), "Reference to undeclared input variable");
    assert_eq!(root(&report, API)["terragrunt"]["run_result"], "failed");
    assert_eq!(column(&root(&report, WEB)["changes"], "action"), ["delete"]);
    assert_has(
        &repo.run(&format!("terragucci roots --canary {API}")).exits(2).stderr,
        "depends on live/network, which is not one",
    );
}

#[test]
fn each_way_to_read_a_mock_is_found_before_the_plan() {
    let Some(repo) = applied("live/network") else { return };
    repo.run("rm -r live/apps units").exits(0);
    let units = [
        ("disabled", "enabled = false"),
        ("partial", "mock_outputs_merge_strategy_with_state = \"shallow\""),
        ("real", ""),
        ("skipped", "skip_outputs = true"),
    ];
    for (name, setting) in units {
        let block = format!(
            "dependency \"n\" {{\n config_path = \"../network\"\n mock_outputs = {{ cidr = \"x\", extra = 1 }}\n {setting}\n}}"
        );
        repo.put(
            &format!("live/{name}/terragrunt.hcl"),
            &format!("{block}\ninputs = {{ a = dependency.n.outputs.cidr }}"),
        );
        repo.put(&format!("live/{name}/main.tf"), "variable \"a\" {}\noutput \"a\" { value = var.a }");
    }
    repo.put("terragucci.yml", "steps: [{run: test -d .terragrunt-cache, after: init}]");
    let report = repo.plan("--root live/disabled,live/partial,live/real,live/skipped", 0);
    assert_eq!(column(&report["mock_reads"], "reason"), ["disabled", "partial", "skip-outputs"]);
    assert_eq!(report["mock_reads"][1]["keys"], json!(["extra"]));
    assert_eq!(
        json!([root(&report, "live/real")["outputs"][0]["after"], root(&report, "live/real")["steps"][0]["status"]]),
        json!(["10.0.0.0/16", "passed"])
    );
    assert!(["TF041", "TF042"].iter().all(|rule| column(&report["tips"], "rule").contains(&(*rule).into())));
}

#[test]
fn a_unit_leaks_no_local_and_is_followed_to_files_outside_it() {
    let Some(repo) = Repo::new(&TOOLS) else { return };
    let state = "remote_state {\n backend = \"local\"\n generate = { path = \"b.tf\", if_exists = \"overwrite\" }\n \
        config = { path = \"${get_terragrunt_dir()}/../../far.tfstate\" }\n}";
    let values = "terraform {\n extra_arguments \"a\" {\n commands = [\"plan\"]\n \
        arguments = [\"-var-file=${get_terragrunt_dir()}/../a.tfvars\"]\n }\n}\n\
        locals { db_password = \"CANARY-local\" }\ninputs = { a = tonumber(local.db_password) }";
    for (unit, config) in [("gone", state), ("broken", values), ("quiet", "")] {
        repo.put(&format!("{unit}/terragrunt.hcl"), config);
        repo.put(&format!("{unit}/main.tf"), "resource \"terraform_data\" \"a\" {}");
    }
    repo.branch();
    repo.run("terragrunt run --working-dir gone -- apply -auto-approve && rm -rf gone ../tmp/*").exits(0);
    repo.put("a.tfvars", "");
    let report = repo.plan("--base main", 1);
    assert_eq!(column(&report["roots"], "path"), ["broken", "gone"]);
    assert_has(error_of(&report, "broken"), "cannot convert");
    assert_eq!(column(&root(&report, "gone")["changes"], "action"), ["delete"]);
}

#[test]
fn a_dependency_that_a_stack_adds_or_that_names_a_stack_is_followed() {
    let Some(mut repo) = Repo::new(&TOOLS) else { return };
    repo.variables.push(("TG_EXPERIMENT", "stack-dependencies".into()));
    let state = |name: &str| {
        format!("terraform {{\n backend \"local\" {{ path = {:?} }}\n}}\n", repo.path(format!("{name}.tfstate")))
    };
    let user = "variable \"id\" {}\nresource \"terraform_data\" \"a\" { input = var.id }";
    let net =
        "resource \"terraform_data\" \"a\" { triggers_replace = 1 }\noutput \"id\" { value = terraform_data.a.id }";
    for (folder, name, code) in
        [("catalog/units/net", "net", net), ("catalog/units/app", "app", user), ("outside", "outside", user)]
    {
        repo.put(&format!("{folder}/main.tf"), &(state(name) + code));
        repo.put(&format!("{folder}/terragrunt.hcl"), "");
    }
    let stack = r#"
unit "net" {
  source = "../catalog/units/net"
  path   = "net"
}
unit "app" {
  source = "../catalog/units/app"
  path   = "app"
  autoinclude {
    dependency "net" {
      config_path                            = unit.net.path
      mock_outputs                           = { id = "mock-id" }
      mock_outputs_merge_strategy_with_state = "shallow"
    }
    inputs = { id = dependency.net.outputs.id }
  }
}
"#;
    repo.put("live/terragrunt.stack.hcl", stack);
    repo.put(
        "outside/terragrunt.hcl",
        "dependency \"all\" { config_path = \"../live\" }\ninputs = { id = dependency.all.outputs.net.id }",
    );
    repo.branch();
    let apply = "terragrunt run --non-interactive --working-dir $unit -- apply -auto-approve";
    let units = "live/.terragrunt-stack/net live/.terragrunt-stack/app outside";
    repo.run(&format!("set -e; (cd live; terragrunt stack generate); for unit in {units}; do {apply}; done; git clean -qfdx; rm -rf ../tmp/*")).exits(0);
    repo.edit("catalog/units/net/main.tf", "= 1", "= 2");
    let report = repo.plan("--base main", 0);
    assert_eq!(column(&report["roots"], "path"), ["live/.terragrunt-stack/net"]);
    assert_eq!(column(&report["deferred"], "unit"), ["live/.terragrunt-stack/app", "outside"]);
    assert_has(
        report["deferred"][0]["why"].as_str().unwrap(),
        "it reads id of live/.terragrunt-stack/net, known only once",
    );
}

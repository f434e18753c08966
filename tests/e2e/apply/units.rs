//! An apply does with a Terragrunt unit what Terragrunt itself would.

use serde_json::json;

use super::*;

fn unit(repo: &Repo, path: &str, settings: &str, code: &str) {
    let file = r#"${get_env("HOME")}/NAME${get_env("TERRAGUCCI_EPHEMERAL_SUFFIX", "")}.tfstate"#.replace("NAME", path);
    let state = format!("remote_state {{\n backend = \"local\"\n config = {{ path = \"{file}\" }}\n}}\n");
    repo.put(&format!("{path}/terragrunt.hcl"), &(state + settings));
    repo.root(path, code);
}

#[test]
fn an_excluded_unit_is_not_applied_and_the_report_says_so() {
    let Some(repo) = Repo::governed("", &["terragrunt"]) else { return };
    let exclude = |rest: &str| format!("exclude {{\n if = true\n{rest}\n}}\n");
    for (path, settings) in [
        ("plain", String::new()),
        ("frozen", exclude("actions = [\"apply\"]")),
        ("stopped", exclude("actions = [\"apply\"]\n no_run = true")),
        ("unplanned", exclude("actions = [\"plan\"]")),
    ] {
        unit(&repo, path, &settings, &data("a", "1"));
    }
    repo.commit();
    let notices = repo.wave(0)["notices"].to_string();
    assert_eq!(repo.shell("ls *.tfstate").stdout, "plain.tfstate\n");
    assert_has(&notices, "from applies: frozen, stopped");
    assert_has(&notices, "and so from applies too: unplanned");
}

#[test]
fn a_unit_runs_the_binary_that_it_names() {
    let Some(repo) = Repo::governed("", &["terragrunt", "terraform"]) else { return };
    unit(&repo, "named", "terraform_binary = \"terraform\"", &data("a", "1"));
    unit(&repo, "other", "", &data("a", "1"));
    repo.commit();
    repo.wave(0);
    for (path, binary) in [("named", "terraform"), ("other", "tofu")] {
        let version: Value = serde_json::from_str(&repo.shell(&format!("{binary} version -json")).stdout).unwrap();
        assert_eq!(read_json(repo.path(format!("{path}.tfstate")))["terraform_version"], version["terraform_version"]);
    }
}

#[test]
fn a_unit_neither_leaves_its_state_behind_nor_lends_a_name_to_an_environment() {
    let Some(repo) = Repo::governed("gate: never\nephemeral: {roots: [site]}", &["terragrunt"]) else { return };
    unit(&repo, "site", "", &data("bucket", "{ name = \"acme-site\" }"));
    repo.commit();
    repo.wave(0);
    assert_has(&repo.run("terragucci ephemeral up --pr 1").exits(1).stdout, "the same as a real object");

    repo.edit("site/terragrunt.hcl", "/site", "/renamed");
    repo.run("rm -r site/.terragrunt-cache").exits(0);
    repo.commit();
    let report = repo.wave(1);
    assert_has(error_of(&report, "site"), "its old state still holds 1 resource");
    assert_eq!(report["waves"][0]["state"], json!("failed"));
}

#[test]
fn a_unit_that_only_follows_a_changed_one_is_planned_for_real_and_gated() {
    for config in ["", "terragrunt: {dependents: follow}"] {
        let Some(repo) = Repo::governed(config, &["terragrunt"]) else { return };
        unit(&repo, "up", "", "output \"o\" { value = 1 }");
        let reads = "dependency \"up\" { config_path = \"../up\" }\ninputs = { o = dependency.up.outputs.o }";
        unit(
            &repo,
            "down",
            reads,
            "variable \"o\" {}\nresource \"terraform_data\" \"db\" { triggers_replace = var.o }",
        );
        repo.commit();
        repo.apply_as("APPLY --wave 1 --rest", 0);
        repo.edit("up/main.tf", "1", "2");
        repo.commit();
        assert_eq!(repo.apply_as("APPLY --wave 1 --rest", 3).0["waves"][0]["roots"], json!(["down"]), "{config}");
        repo.approve("");
        assert_eq!(repo.apply_as("APPLY --wave 1 --rest", 0).0["totals"]["replace"], 1);
    }
}

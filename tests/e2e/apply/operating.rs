//! Variables at the apply, values that differ in every plan, held locks and failed provisioners.

use serde_json::json;

use super::*;
use crate::servers::wait_until;

#[test]
fn the_apply_gets_the_variables_of_its_plan() {
    for binary in ["tofu", "terraform", "terragrunt"] {
        let config = format!("binary: {binary}\nlayouts:\n  app: {{var_files: [prod.tfvars]}}");
        let Some(repo) = Repo::governed(if binary == "terragrunt" { "" } else { &config }, &[binary]) else { return };
        let seen = repo.path("seen").display().to_string();
        let variables = "variable \"size\" {}\nvariable \"pass\" { ephemeral = true }\nvariable \"job\" {\n ephemeral = true\n default = \"none\"\n}\n";
        let used = format!(
            "resource \"terraform_data\" \"a\" {{\n provisioner \"local-exec\" {{ command = \"echo ${{var.size}} ${{var.pass}} ${{var.job}} > {seen}\" }}\n}}\n"
        );
        repo.root("app", &(variables.to_owned() + &used));
        repo.put("app/terraform.tfvars", "size = \"small\"\npass = \"wrong\"");
        repo.put("app/prod.tfvars", "size = \"large\"\npass = \"right\"");
        if binary == "terragrunt" {
            repo.put("app/terragrunt.hcl", "terraform {\n extra_arguments \"v\" {\n commands = get_terraform_commands_that_need_vars()\n required_var_files = [\"${get_terragrunt_dir()}/prod.tfvars\"]\n }\n}");
        }
        repo.commit();
        repo.apply_as("TF_CLI_ARGS_plan='-var job=given' APPLY --wave 1", 0);
        assert_eq!(repo.read("seen"), "large right given\n", "{binary}");
    }
}

#[test]
fn terraform_is_given_a_constant_wherever_it_needs_one() {
    let Some(repo) = Repo::governed("binary: terraform\nlayouts:\n  app: {var_files: [prod.tfvars]}", &["terraform"])
    else {
        return;
    };
    repo.put("m/main.tf", &data("a", "1"));
    repo.put("app/prod.tfvars", "from = \"../m\"");
    repo.change("app", "variable \"from\" {\n type = string\n const = true\n}\nmodule \"m\" { source = var.from }");
    // The one on PATH may be older than `const`.
    let line = format!("PATH={:?}:$PATH APPLY --wave 1", repository(".tools/bin"));
    assert_eq!(repo.apply_as(&line, 0).0["totals"]["create"], 1);
}

#[test]
fn a_value_that_differs_in_every_plan_can_be_left_open_and_nothing_else_with_it() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let code = "variable \"built\" {}\nvariable \"size\" { default = 1 }\n".to_owned()
        + &data("a", "{ built = var.built, size = var.size }");
    repo.change("app", &code);
    let apply = |variables: &str, exit| repo.apply_as(&format!("TF_VAR_built={variables} APPLY --wave 1"), exit);
    apply("1", 3);
    repo.run(&format!("terragucci approve --actor ada --leave-open --request {}", repo.request(""))).exits(2);
    repo.approve("");
    let (refused, ran) = apply("2", 4);
    assert_eq!(refused["waves"][0]["varying"], json!(["terraform_data.a.input.built in app"]));
    assert_has(&ran.stderr, "--leave-open");
    assert_has(&repo.approve("--leave-open").stdout, "Left open:     terraform_data.a.input.built in app");
    apply("3 TF_VAR_size=9", 4);
    apply("4", 3);
    apply("5", 3);
    repo.approve("--leave-open");
    apply("6", 0);

    // The config's list counts from the base.
    repo.put("terragucci.yml", "gate: always\nvolatile: ['*.input.built']");
    repo.commit();
    apply("6", 0);
    repo.change("app", &(code + &data("b", "1")));
    apply("7", 3);
    repo.approve("");
    apply("8", 0);
}

#[test]
fn a_held_lock_is_told_at_once_and_waited_for() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &data("a", "1"));
    let hold = "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"touch ../held; until grep -q waiting: ../log; do sleep 0.1; done\" }\n}\n";
    repo.write(
        "other/main.tf",
        format!("terraform {{\n backend \"local\" {{ path = \"../repo/app/terraform.tfstate\" }}\n}}\n{hold}"),
    );
    std::thread::scope(|scope| {
        scope.spawn(|| repo.shell("cd other && tofu init && timeout 100 tofu apply -auto-approve").exits(0));
        wait_until("the lock", || repo.path("held").exists());
        repo.run("terragucci stage tf-apply --wave 1 --out ../out 2> ../log").exits(3);
    });
    for words in ["the state of app is locked by ", " since 20", "`force-unlock "] {
        assert_has(&repo.read("log"), words);
    }
}

#[test]
fn what_a_failed_provisioner_printed_is_in_the_log_without_secrets() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    let fails = "resource \"terraform_data\" \"a\" {\n provisioner \"local-exec\" { command = \"echo disk is $((2 * 50))% full, $TF_VAR_pass; false\" }\n}\n";
    repo.change("app", &format!("variable \"pass\" {{ sensitive = true }}\n{fails}"));
    let (report, ran) = repo.apply_as("TF_VAR_pass=CANARY-pass APPLY --wave 1", 1);
    assert_has(&ran.stderr, "disk is 100% full");
    assert!(!report.to_string().contains("100% full"));
}

//! `--reuse`.

use super::shares::estate;
use super::*;
use crate::apply::{data, reader_of};

/// Plans over the report in `out`, and gives the roots that were not reused.
#[track_caller]
fn planned(repo: &Repo, line: &str, exit: i32) -> (Vec<String>, Ran) {
    let (report, ran) = repo.stage("tf-plan", &line.replace("STAGE", "STAGE --reuse ../out"), exit);
    let fresh = list(&report["roots"]).iter().filter(|root| root["reused"].is_null());
    (fresh.map(|root| root["path"].as_str().unwrap().into()).collect(), ran)
}

#[test]
fn a_second_push_plans_what_it_changed_and_gives_the_report_of_a_whole_run() {
    let Some(repo) = estate() else { return };
    let first = repo.plan("--base main", 0);
    // Its secret is marked only in a plan that is reused.
    repo.edit("copy/main.tf", "2]", "3]");
    repo.commit();
    let (fresh, ran) = planned(&repo, "STAGE --base main", 0);
    assert_eq!(fresh, ["copy"]);
    assert_has(&ran.stderr, "planned again, because a file in its folder changed: copy");
    let second = repo.json();
    assert_eq!(root(&second, "prod")["reused"]["commit"], first["run"]["commit"]);
    assert_has(&repo.read("out/note.md"), &first["run"]["commit"].as_str().unwrap()[..7]);

    // A plan is as old as its first run, however often it is taken over.
    assert!(planned(&repo, "STAGE --base main", 0).0.is_empty());
    assert_eq!(root(&repo.json(), "prod")["reused"], root(&second, "prod")["reused"]);
    repo.shell("mv out reused").exits(0);
    assert_eq!(substance(&repo.plan("--base main", 0)), substance(&second));

    repo.run("git checkout -q main && git merge -q change").exits(0);
    assert_eq!(repo.apply_as("APPLY --wave 1 --reviewed ../reused", 3).0["waves"][0]["unshown"], Value::Null);
    repo.approve("");
    repo.run("terragucci stage tf-apply --wave 1 --rest --reviewed ../reused --out ../applied").exits(0);
}

#[test]
fn editing_any_input_of_a_root_plans_it_again() {
    let config = "layouts:\n  app: {var_files: [../vars/app.tfvars]}\n";
    let Some(repo) = Repo::governed(config, &[]) else { return };
    let call = "locals { t = core::file(\"../files/template\") }\nvariable \"v\" { default = 0 }\nmodule \"m\" { source = \"../modules/outer\" }\n";
    repo.root("app", &(call.to_owned() + &reader_of("up") + &data("a", "[var.v, templatestring(local.t, {})]")));
    repo.put("modules/outer/main.tf", "module \"inner\" { source = \"../inner\" }\n");
    repo.put("modules/inner/main.tf", &data("a", "1"));
    repo.put("vars/app.tfvars", "v = 1\n");
    repo.put("files/template", "${file(\"../files/a\")}");
    repo.put("files/a", "1");
    repo.root("up", "output \"o\" { value = 1 }\noutput \"unread\" { value = 1 }\n");
    repo.commit();
    repo.run("touch app/untracked.auto.tfvars").exits(0);
    repo.apply("tofu", "up");
    repo.write("bin/tofu", format!("#!/bin/sh\nexec {} \"$@\"\n", repo.run("command -v tofu").stdout.trim()));
    repo.shell("chmod +x bin/tofu").exits(0);
    let stage = "PATH=$HOME/bin:$PATH STAGE --root app";
    repo.stage("tf-plan", stage, 0);

    let check = |cause: &str, variables: &str| {
        let (fresh, ran) = planned(&repo, &format!("{variables} {stage}"), 0);
        assert_eq!(fresh, ["app"], "{cause}");
        assert_has(&ran.stderr, cause);
    };
    for (edit, cause) in [
        ("echo >> app/main.tf", "a file in its folder"),
        ("echo >> app/untracked.auto.tfvars", "a file in its folder"),
        ("echo '# pins' > app/.terraform.lock.hcl", "a file in its folder"),
        ("echo >> modules/inner/main.tf", "modules/inner"),
        ("echo 'v = 2' > vars/app.tfvars", "vars/app.tfvars"),
        ("echo 2 > files/a", "files/a"),
        ("echo 'gate: always' >> terragucci.yml", "the config"),
        ("echo >> ../bin/tofu", "the binary"),
        (
            "sed -i '/\"o\"/s/1/2/' up/main.tf && tofu -chdir=up init && tofu -chdir=up apply -auto-approve",
            "an output of up",
        ),
        ("echo '{\"version\": 4}' > app/terraform.tfstate", "changed"),
    ] {
        repo.run(edit).exits(0);
        check(cause, "");
    }
    check("the variable TF_VAR_other", "TF_VAR_other=1");
    check("the variable DD_SITE", "TF_VAR_other=1 DD_SITE=eu");
    repo.write("kube", "dev");
    check("changed", "KUBECONFIG=$HOME/kube");
    repo.write("kube", "prod");
    check("the variable KUBECONFIG", "KUBECONFIG=$HOME/kube");
    check("changed", "");

    repo.edit("up/main.tf", "\"unread\" { value = 1", "\"unread\" { value = 2");
    repo.apply("tofu", "up");
    repo.put("README.md", "");
    assert!(planned(&repo, &format!("GITHUB_RUN_NUMBER=7 AWS_SESSION_TOKEN=new {stage}"), 0).0.is_empty());
    assert_has(&planned(&repo, &format!("{stage} --max-age 1ms"), 0).1.stderr, "older than 1ms");
}

#[test]
fn an_apply_a_failure_or_an_unpinned_module_rules_reuse_out() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.write("module/main.tf", data("a", "1"));
    let commit =
        repo.shell("cd module && git init -qb main && git add . && git commit -qm a && git rev-parse HEAD").stdout;
    let call = |name: &str| {
        format!("module \"m\" {{ source = \"git::file://{}?ref={name}\" }}", repo.path("module").display())
    };
    repo.root("pinned", &call(commit.trim()));
    repo.root("floating", &call("main"));
    repo.root("broken", &data("a", "var.missing"));
    let state = repo.path("elsewhere.tfstate");
    repo.put(
        "applied/main.tf",
        &(format!("terraform {{\n backend \"local\" {{ path = {state:?} }}\n}}\n") + &data("a", "1")),
    );
    repo.commit();
    repo.plan("", 1);
    assert_eq!(planned(&repo, "STAGE", 1).0, ["broken", "floating"]);
    // Without the file, only the ledger tells of the apply, as it is with a remote backend.
    repo.run("terragucci stage tf-apply --wave 1 --root applied --out ../applied && rm ../elsewhere.tfstate").exits(0);
    let (fresh, ran) = planned(&repo, "STAGE", 1);
    assert_eq!(fresh, ["applied", "broken", "floating"]);
    assert_has(&ran.stderr, "it has applied since: applied");
}

#[test]
fn a_report_of_another_request_or_key_is_not_reused() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.stage("tf-plan", "TG_PR=1 STAGE", 0);
    for (variables, cause) in [
        ("TG_PR=2", "another pull request"),
        ("TG_PR=2 TERRAGUCCI_PLAN_KEY=0123456789abcdef0123456789abcdef", "another key"),
    ] {
        let (fresh, ran) = planned(&repo, &format!("{variables} STAGE"), 0);
        assert_eq!(fresh, ["app"]);
        assert_has(&ran.stderr, cause);
    }
}

#[test]
fn a_unit_is_planned_again_for_its_inputs_and_its_source() {
    let Some(repo) = Repo::governed("", &["terragrunt"]) else { return };
    repo.put("root.hcl", "inputs = { v = 1 }\n");
    repo.put("modules/m/main.tf", &("variable \"v\" {}\n".to_owned() + &data("a", "var.v")));
    let source = "terraform { source = \"../modules/m\" }\n";
    repo.put("a/terragrunt.hcl", &format!("{source}include {{ path = find_in_parent_folders(\"root.hcl\") }}\n"));
    repo.put("b/terragrunt.hcl", &format!("{source}inputs = {{ v = get_env(\"CI_SIZE\", \"1\") }}\n"));
    repo.commit();
    repo.plan("", 0);
    repo.put("root.hcl", "inputs = { v = 2 }\n");
    assert_eq!(planned(&repo, "STAGE", 0).0, ["a"]);
    assert_eq!(planned(&repo, "CI_SIZE=2 STAGE", 0).0, ["b"]);
    repo.edit("modules/m/main.tf", "var.v", "[var.v]");
    assert_eq!(planned(&repo, "CI_SIZE=2 STAGE", 0).0, ["a", "b"]);
}

//! Applying the several roots of one folder.

use serde_json::json;

use super::*;

#[test]
fn the_workspaces_of_one_folder_plan_at_once_and_wait_and_apply_apart() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.run(&format!("cp -R {:?}/. .", repository("examples/workspaces"))).exits(0);
    repo.commit();
    let (plan, _) = repo.stage("tf-plan", "STAGE", 0);
    assert_eq!(column(&plan["roots"], "path"), ["network@dev", "network@prod"]);
    assert_eq!(column(&plan["deferred"], "unit"), ["app@dev", "app@prod"]);
    let apply = "APPLY --wave 1 --rest --bucket file://$HOME/store";
    for wave in 1..=4 {
        let ran = repo.run(&apply.replace("APPLY", "terragucci stage tf-apply --out ../out"));
        if ran.code == 0 {
            break;
        }
        assert!(wave < 4, "{}", ran.stderr);
        repo.approve("");
    }
    repo.run("git branch -f applied").exits(0);

    // Each plan waits until the other has begun.
    let meet = "touch ~/$TF_WORKSPACE.began; timeout 30 sh -c 'until [ -e ~/dev.began -a -e ~/prod.began ]; do sleep 0.1; done'";
    let tofu = repo.shell("command -v tofu").stdout;
    repo.write(
        "spy/tofu",
        format!("#!/bin/sh\n[ \"$2\" != plan ] || {{ {meet} || exit 1; }}\nexec {} \"$@\"", tofu.trim()),
    );
    repo.shell("chmod +x spy/tofu").exits(0);
    repo.edit("app/main.tf", "retention_days = 7", "retention_days = 14");
    let (plan, _) = repo.stage("tf-plan", "PATH=~/spy:$PATH STAGE --base applied", 0);
    repo.shell("ls dev.began prod.began").exits(0);
    assert_eq!(column(&plan["roots"], "path"), ["app@dev", "app@prod"]);
    repo.commit();

    let state = |name| repo.read(&format!("repo/app/terraform.tfstate.d/{name}/terraform.tfstate"));
    let (report, _) = repo.apply_as(apply, 3);
    assert_eq!(report["waves"][0]["roots"], json!(["app@prod"]));
    assert!(
        state("dev").contains("\"retention_days\":14") && state("prod").contains("\"retention_days\":7"),
        "{}",
        state("dev")
    );
    repo.approve("");
    let (report, _) = repo.apply_as(apply, 0);
    assert_has(&state("prod"), "\"retention_days\":14");
    assert_eq!(root(&report, "app@prod")["state"]["location"], "app/terraform.tfstate.d/prod/terraform.tfstate");
    let rows = repo.shell("cat $(find store -name states.json)").stdout;
    for name in ["app@dev", "app@prod", "network@dev", "network@prod"] {
        assert_has(&rows, &format!("\"{name}\""));
    }
    assert_eq!(repo.stage("tf-drift", "STAGE", 0).0["totals"]["update"], 0);
}

#[test]
fn a_root_keeps_the_gate_of_its_folder_and_of_its_old_name() {
    let layout = |name| format!("layouts: {{app: {{each: [{name}], workspace: live}}}}\n");
    let Some(repo) = Repo::governed(&format!("gate: {{app: always, '**': never}}\n{}", layout("prod")), &[]) else {
        return;
    };
    repo.change("app", &data("a", "1"));
    assert_eq!(repo.wave(3)["waves"][0]["roots"], json!(["app@prod"]));

    let gate = "gate: {'*@prod': always, '**': never}\n";
    let Some(repo) = Repo::governed(&format!("{gate}{}", layout("prod")), &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(3);
    repo.approve("");
    repo.wave(0);
    repo.put("terragucci.yml", &format!("{gate}{}", layout("other")));
    repo.change("app", "");
    assert_eq!(repo.wave(3)["waves"][0]["roots"], json!(["app@other"]));
}

#[test]
fn a_key_that_could_tighten_a_gate_stops_an_apply_and_no_plan() {
    let Some(repo) = Repo::governed("gate: never\nsources: {a: b}\nenvironments: {}\n", &[]) else {
        return;
    };
    repo.change("a", &data("a", "1"));
    assert_has(&repo.stage("tf-plan", "STAGE", 0).1.stderr, "does not act on sources, environments");
    let ran = repo.run("terragucci stage tf-apply --wave 1 --out ../out");
    assert_has(&ran.stderr, "nothing applies, because `environments` in the config may hold a wave");
    repo.put("terragucci.yml", "gate: never\nsources: {a: b}\n");
    repo.commit();
    repo.wave(3);
}

#[test]
fn a_root_that_takes_over_a_state_has_the_gate_of_the_root_that_had_it() {
    let config = |dev, prod| {
        format!(
            "gate: {{'*@prod': always, '**': never}}\n\
             layouts: {{app: [{{each: [dev], workspace: {dev}}}, {{each: [prod], workspace: {prod}}}]}}\n"
        )
    };
    let Some(repo) = Repo::governed(&config("dev", "prod"), &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.put("terragucci.yml", &config("prod", "dev"));
    repo.change("app", &data("a", "2"));
    let (report, _) = repo.apply_as("APPLY --wave 1 --base HEAD~1", 3);
    assert_has(&report["notices"].to_string(), "app@dev takes over the state of app@prod, whose gate is `always`");
    assert_has(&report["waves"][0]["roots"].to_string(), "app@dev");
}

#[test]
fn each_root_applies_the_files_that_its_own_plan_wrote() {
    let config = "gate: never\nlayouts: {app: {each: [dev, prod], workspace: '{name}'}}\n\
                  steps: [{before: plan, roots: [app], run: 'rm -f *.txt; echo $TG_ROOT > $TF_WORKSPACE.txt'}]\n";
    let (Some(repo), Some(plugins)) = (Repo::governed(config, &[]), providers()) else { return };
    let module = r#"
        variable "name" {}
        variable "zip" {}
        data "archive_file" "code" {
          type        = "zip"
          output_path = var.zip
          source {
            content  = var.name
            filename = "name"
          }
        }
        resource "local_file" "uploaded" {
          filename = pathexpand("~/${var.name}.zip")
          source   = data.archive_file.code.output_path
        }
        output "planned" { value = data.archive_file.code.output_sha256 }"#;
    repo.put("modules/function/main.tf", module);
    let call = |name: &str, zip: &str| {
        format!(
            "module \"f\" {{\n source = \"../modules/function\"\n name = {name}\n zip = \"{zip}\"\n}}\n\
             output \"planned\" {{ value = module.f.planned }}\n"
        )
    };
    let copy = "resource \"local_file\" \"note\" {\n source = \"${terraform.workspace}.txt\"\n \
                filename = pathexpand(\"~/${terraform.workspace}.txt\")\n}";
    repo.root("app", &(call("terraform.workspace", "code.zip") + copy));
    for folder in ["a", "b"] {
        repo.root(folder, &call(&format!("{folder:?}"), "../modules/function/code.zip"));
    }
    for folder in ["c", "d"] {
        repo.root(folder, &call(&format!("{folder:?}"), "${pathexpand(\"~/shared/code.zip\")}"));
    }
    repo.mirror("a", &plugins);
    repo.shell("printf '*.zip\\n*.txt\\n' >> repo/.git/info/exclude").exits(0);
    repo.commit();
    let (report, _) = repo.apply_as("APPLY --wave 1 --rest", 0);
    for (path, name) in [("app@dev", "dev"), ("app@prod", "prod"), ("a", "a"), ("b", "b"), ("c", "c"), ("d", "d")] {
        let planned = root(&report, path)["outputs"][0]["after"].as_str().unwrap();
        assert_has(&repo.shell(&format!("sha256sum {name}.zip")).stdout, planned);
    }
    assert_eq!([repo.read("dev.txt"), repo.read("prod.txt")], ["app@dev\n", "app@prod\n"]);
    assert_eq!(repo.shell("sha256sum *.zip | cut -c-64 | sort -u | wc -l").stdout.trim(), "6");
}

#[test]
fn a_root_sees_no_file_that_only_a_sibling_wrote() {
    let step = "cmp -s $TF_WORKSPACE.in copy || cp -p $TF_WORKSPACE.in copy; ln -sfn $TF_WORKSPACE.in link; \
                rm -rf build; mkdir build; touch build/$TF_WORKSPACE";
    let code = r#"
        variable "size" { default = "large" }
        resource "terraform_data" "upload" {
          provisioner "local-exec" { command = "echo ${var.size} $(cat copy link) build/* > ~/${terraform.workspace}.saw" }
        }"#;
    // In one wave, and in two.
    for waves in ["{}", "{canary: ['app@dev']}"] {
        let config = format!(
            "gate: never\nwaves: {waves}\nlayouts: {{app: {{each: [dev, prod], workspace: '{{name}}'}}}}\nsteps:\n\
             - {{before: plan, run: '{step}'}}\n\
             - {{before: init, roots: ['app@dev'], run: 'echo size=1 | tee dev.log > dev.auto.tfvars'}}\n"
        );
        let Some(repo) = Repo::governed(&config, &[]) else { return };
        repo.root("app", code);
        for (file, text) in [("dev.in", "d\n"), ("prod.in", "p\n"), ("copy", "d\n")] {
            repo.put(&format!("app/{file}"), text);
        }
        repo.commit();
        repo.run("terragucci stage tf-apply --wave 1 --rest").exits(0);
        assert_eq!([repo.read("dev.saw"), repo.read("prod.saw")], ["1 d d build/dev\n", "large p p build/prod\n"]);
        assert!(repo.path("repo/app/dev.log").exists() && !repo.path("repo/app/dev.auto.tfvars").exists());
    }
}

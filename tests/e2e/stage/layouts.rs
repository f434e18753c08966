//! Which roots a folder is: by the names of its files, by `layouts`, and by `atlantis.yaml`.

use serde_json::{Value, json};

use super::*;

const PARTIAL: &str = "terraform {\n backend \"s3\" {}\n}\n";
const DATABASES: &str =
    "variable \"dbs\" { default = [] }\nresource \"terraform_data\" \"db\" { for_each = toset(var.dbs) }";

/// Each root as `name workspace files…`, or as `name: why it is refused`.
fn described(roots: &Value) -> Vec<String> {
    let describe = |root: &Value| {
        let name = root["path"].as_str().unwrap();
        if let Some(why) = root["refused"].as_str() {
            return format!("{name}: {}", why.split([':', '\n']).next().unwrap());
        }
        let files = list(&root["var_files"]).iter().chain(list(&root["backend_files"]));
        let files = files.map(|file| file.as_str().unwrap().trim_start_matches("app/"));
        Vec::from_iter([name, root["workspace"].as_str().unwrap_or("-")].into_iter().chain(files)).join(" ")
    };
    sorted(list(&roots["roots"]).iter().map(describe))
}

#[test]
fn the_names_of_a_folders_files_say_which_roots_it_is() {
    const UNKNOWN: &str = "app: it is not known how it is planned";
    let cases: [(&str, &str, &[&str]); 19] = [
        ("", "terraform.tfvars a.auto.tfvars example.tfvars tests/a.tfvars", &["app -"]),
        ("", "prod.tfvars backend.hcl", &["app - prod.tfvars backend.hcl"]),
        ("", "config.s3.tfbackend", &["app - config.s3.tfbackend"]),
        ("", "env/prod.tfvars", &["app@prod prod env/prod.tfvars"]),
        (
            "",
            "dev.tfvars local.tfvars.json common.tfvars backend.hcl",
            &[
                "app@dev dev common.tfvars dev.tfvars backend.hcl",
                "app@local local common.tfvars local.tfvars.json backend.hcl",
            ],
        ),
        (
            "",
            "env/a.tfvars env/b.tfvars backends/a.hcl backend-b.conf",
            &["app@a - env/a.tfvars backends/a.hcl", "app@b - env/b.tfvars backend-b.conf"],
        ),
        ("", "envs/a/terraform.tfvars envs/a/backend.hcl", &["app@a - envs/a/terraform.tfvars envs/a/backend.hcl"]),
        ("", "env/a.tfvars env/b.tfvars env/a.tfbackend", &[UNKNOWN]),
        ("", "backend.hcl config.tfbackend", &[UNKNOWN]),
        (
            "",
            "env/a/a.tfvars env/a/common.tfvars env/b.tfvars env/b/common.tfvars global.tfvars",
            &[
                "app@a a global.tfvars env/a/common.tfvars env/a/a.tfvars",
                "app@b b global.tfvars env/b/common.tfvars env/b.tfvars",
            ],
        ),
        ("", "env/a.tfvars config/common.tfvars", &["app@a a config/common.tfvars env/a.tfvars"]),
        ("", "env/a/common.tfvars env/b/common.tfvars", &[UNKNOWN]),
        ("", "env/dev/eu.tfvars env/prod/eu.tfvars", &[UNKNOWN]),
        ("", "prod.tfvars prod.tfbackend", &["app@prod - prod.tfvars prod.tfbackend"]),
        ("", "inner/code.tf inner/a.tfvars", &["app -"]),
        ("TF_WORKSPACE=b", "env/a.tfvars env/b.tfvars", &["app - env/b.tfvars"]),
        ("TF_WORKSPACE=c", "env/a.tfvars env/b.tfvars", &[UNKNOWN]),
        ("TF_CLI_ARGS_plan='-var-file env/a.tfvars'", "env/a.tfvars env/b.tfvars", &["app -"]),
        ("TF_CLI_ARGS_init=-backend-config=key=k", "backend.hcl", &["app -"]),
    ];
    for (variables, files, expected) in cases {
        let Some(repo) = Repo::new(&[]) else { return };
        repo.put("app/main.tf", PARTIAL);
        for (number, file) in files.split(' ').enumerate() {
            repo.put(
                &format!("app/{file}"),
                &if file.contains("backend") { format!("key = \"{number}\"") } else { String::new() },
            );
        }
        let roots = repo.run(&format!("{variables} terragucci roots --json")).exits(0).stdout;
        assert_eq!(described(&serde_json::from_str(&roots).unwrap()), expected, "{variables} {files}");
    }
}

#[test]
fn a_few_lines_of_config_cover_many_folders() {
    let Some(mut repo) = Repo::new(&[]) else { return };
    for file in ["apps/a/main.tf", "apps/b/main.tf", "apps/plain/main.tf", "dns/main.tf"] {
        repo.put(file, PARTIAL);
    }
    for file in [
        "apps/a/vars/dev.tfvars",
        "apps/a/vars/all.tfvars",
        "apps/a/vars/prod.tfvars",
        "apps/b/vars/prod.tfvars",
        "shared/prod.tfvars",
    ] {
        repo.put(file, "");
    }
    let config = r#"
layouts:
  apps/*:
    each: vars/*.tfvars
    var_files: ["{top}/shared/{name}.tfvars?", vars/all.tfvars?]
    backend_config: ["key={2}/{name}.tfstate"]
    env: {AWS_SECRET_ACCESS_KEY: "${KEY}"}
  dns:
    - {}
    - {each: [eu, us], workspace: "{name}"}
"#;
    repo.put("terragucci.yml", config);
    assert_has(&described(&repo.roots(""))[0], "its layout has ${KEY}, which has no value here");
    repo.variables.push(("KEY", "CANARY-key".into()));
    assert_eq!(
        described(&repo.roots("")),
        [
            "apps/a@dev - apps/a/vars/all.tfvars apps/a/vars/dev.tfvars",
            "apps/a@prod - shared/prod.tfvars apps/a/vars/all.tfvars apps/a/vars/prod.tfvars",
            "apps/b@prod - shared/prod.tfvars apps/b/vars/prod.tfvars",
            "apps/plain -",
            "dns -",
            "dns@eu eu",
            "dns@us us",
        ]
    );
    let table = repo.run("terragucci roots").stdout;
    assert_has(
        &table,
        "(from `layouts`: variables ../../shared/prod.tfvars, vars/prod.tfvars; backend key; env AWS_SECRET",
    );
    assert!(!table.contains("CANARY"));
    assert_eq!(
        column(&repo.roots("--layers 'dns@us;apps/a'")["roots"], "path"),
        ["dns@us", "apps/a@dev", "apps/a@prod"]
    );
    repo.branch();
    repo.put("shared/dev.tfvars", "");
    repo.put("apps/a/vars/dev.tfvars", "\n");
    assert_eq!(repo.selected(), ["apps/a@dev"]);
    assert_eq!(column(&repo.roots("--canary '**/*@prod'")["roots"], "path")[..2], ["apps/a@prod", "apps/b@prod"]);

    repo.put("terragucci.yml", "layouts: {apps/a: {each: var/*.tfvars}, dns: {var_files: [no.tfvars]}}");
    let faults = repo.run("terragucci config check").exits(2).stderr;
    assert_has(&faults, "apps/a: `each` in its layout matches none of its files");
    assert_has(&faults, "dns: it is given dns/no.tfvars, which does not exist");

    repo.put("terragucci.yml", "layouts: {dns: {each: [a, b]}}");
    assert!(described(&repo.roots("")).contains(&"dns@a: it would share its state with dns@b".into()));
    for (layout, message) in [
        ("{workspace: '{name}'}", "with `each` {name}"),
        ("{each: '*/*.tfvars'}", "paths with one `*`"),
        ("{env: {PATH: x}}", "no PATH under `env`"),
        ("{var_file: x}", "var_files`?"),
        ("[{}, {}]", "two roots would have the name dns"),
    ] {
        repo.put("terragucci.yml", &format!("layouts: {{dns: {layout}}}"));
        assert_has(&repo.run("terragucci roots").exits(2).stderr, message);
    }
}

#[test]
fn the_projects_of_an_atlantis_yaml_are_roots() {
    let Some(repo) = Repo::new(&[]) else { return };
    for folder in ["app", "db", "custom", "unlisted"] {
        repo.put(&format!("{folder}/main.tf"), PARTIAL);
    }
    for file in ["app/env/prod.tfvars", "custom/a.tfvars", "lib/x.txt"] {
        repo.put(file, "");
    }
    let atlantis = r#"
version: 3
projects:
  - &app {name: app-prod, dir: ./app, workspace: prod, depends_on: [db-eu], autoplan: {when_modified: ["*.tf", "../lib/**"]}}
  - {<<: *app, name: app-dev, workspace: dev, depends_on: []}
  - {name: db-eu, dir: db, workflow: regions}
  - {name: db-us, dir: db, workflow: regions}
  - {dir: custom, workflow: on-the-server, execution_order_group: 1}
workflows:
  regions:
    plan:
      steps:
        - init: {extra_args: ["-backend-config=key=$PROJECT_NAME"]}
        - run: terraform plan -input=false -out $PLANFILE -var-file "../vars/${PROJECT_NAME}.tfvars"
"#;
    repo.put("atlantis.yaml", atlantis);
    let roots = repo.roots("");
    assert_eq!(
        described(&roots),
        [
            "app@dev dev",
            "app@prod prod env/prod.tfvars",
            "custom: only running its workflow in atlantis.yaml would show its variables, workspace or backend",
            "db@db-eu default vars/db-eu.tfvars",
            "db@db-us default vars/db-us.tfvars",
            "unlisted -",
        ]
    );
    assert_eq!(
        (&root(&roots, "app@prod")["follows"], &root(&roots, "custom")["wave"]),
        (&json!(["db@db-eu"]), &json!(3))
    );
    repo.branch();
    repo.put("lib/x.txt", "\n");
    assert_eq!(repo.selected(), ["app@dev", "app@prod", "custom"]);
    repo.put("atlantis.yaml", "projects: CANARY");
    assert_eq!(
        repo.run("terragucci roots").exits(2).stderr.lines().next(),
        Some("error: atlantis.yaml: its `projects` are not as Atlantis reads them")
    );
}

/// The data folder stays outside the checkout, since a second `init` would ask to migrate the workspaces.
fn apply_workspace(repo: &Repo, binary: &str, name: &str, flags: &str) {
    let apply =
        format!("{binary} init && {binary} workspace select -or-create {name} && {binary} apply -auto-approve {flags}");
    repo.run(&format!("cd app; mv ../../data .terraform; {apply} && mv .terraform ../../data")).exits(0);
}

#[test]
fn a_change_to_one_workspaces_var_file_plans_that_workspace() {
    for binary in ["tofu", "terraform"] {
        let Some(repo) = Repo::new(&[binary]) else { continue };
        repo.root("app", DATABASES);
        for name in ["dev", "prod"] {
            repo.put(&format!("app/env/{name}.tfvars"), &format!("dbs = [\"{name}\"]"));
            apply_workspace(&repo, binary, name, &format!("-var-file=env/{name}.tfvars"));
        }
        repo.branch();
        repo.put("app/env/prod.tfvars", "dbs = []");
        let flags = format!("--base main --binary {binary}");
        let report = repo.plan(&flags, 0);
        assert_eq!(column(&report["roots"], "path"), ["app@prod"]);
        assert_eq!(column(&report["named"], "address"), ["terraform_data.db[\"prod\"]"]);
        repo.run("git mv -f app/env/prod.tfvars app/env/live.tfvars").exits(0);
        let report = repo.plan(&flags, 1);
        assert_eq!(column(&root(&report, "app@prod")["changes"], "action"), ["delete"]);
        assert_has(
            error_of(&report, "app@live"),
            "no workspace live\nhint: make it with `workspace new`, or say how it is planned in terragucci.yml, such as\nlayouts:\n  \"app\":\n    each: \"env/*.tfvars\"",
        );
    }
}

#[test]
fn the_lines_that_a_failed_root_suggests_keep_all_that_was_inferred() {
    let cases = [
        ("env/common.tfvars env/a.tfvars env/b.tfvars backend.hcl", "env/qa.tfvars"),
        ("terraform.tfvars shared.tfvars a.tfvars b.tfvars backend.tfvars", "qa.tfvars"),
        ("global.tfvars env/a.tfvars env/b.tfvars backends/a.hcl backends/b.hcl", "env/qa.tfvars"),
    ];
    for (files, added) in cases {
        let Some(repo) = Repo::new(&["tofu"]) else { return };
        repo.root("app", DATABASES);
        for (n, file) in files.split(' ').enumerate() {
            let text = if file.starts_with("backends/") { format!("path = \"{n}.tfstate\"") } else { String::new() };
            repo.put(&format!("app/{file}"), &text);
        }
        repo.branch();
        let inferred = described(&repo.roots(""));
        repo.put(&format!("app/{added}"), "");
        let report = repo.plan("--base main", 1);
        let [failed] = list(&report["roots"]) else { panic!("{files}: {}", report["roots"]) };
        assert_has(
            failed["error"].as_str().unwrap(),
            if files.contains("backends/") { "by name, for qa" } else { "qa" },
        );
        repo.put("terragucci.yml", failed["error"].as_str().unwrap().split_once("such as\n").unwrap().1);
        let configured = described(&repo.roots(""));
        assert_eq!((&configured[..2], configured.len()), (&inferred[..], 3), "{files}");
    }
}

#[test]
fn roots_whose_backend_files_are_missing_are_told_so() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", "");
    repo.put("terragucci.yml", "layouts: {app: {each: [a, b], backend_config: ['typo/{name}.hcl']}}");
    assert_has(&described(&repo.roots(""))[0], "app@a: its backend file app/typo/a.hcl cannot be read");
}

#[test]
fn a_reader_is_selected_when_its_upstream_leaves_the_state_that_it_reads() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("net", "output \"id\" { value = 1 }");
    repo.put("net/backend.hcl", "path = \"../old.tfstate\"");
    repo.root(
        "app",
        "data \"terraform_remote_state\" \"net\" {\n backend = \"local\"\n config = { path = \"../old.tfstate\" }\n}",
    );
    repo.root("dns", "");
    repo.run("cd net && tofu init -backend-config=backend.hcl && tofu apply -auto-approve && rm -r .terraform")
        .exits(0);
    repo.branch();
    repo.run("cp old.tfstate new.tfstate").exits(0);
    repo.put("net/backend.hcl", "path = \"../new.tfstate\"");
    let report = repo.plan("--base main", 0);
    assert_eq!(column(&report["roots"], "path"), ["app", "net"]);
    assert_eq!(texts(&report["notices"]), ["app reads the state that net had, which no root writes after this change"]);
    repo.run("git rm -rfq net").exits(0);
    assert_eq!(repo.selected(), ["app"]);
}

#[test]
fn a_root_fails_where_its_plan_would_leave_a_workspace_out() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", DATABASES);
    repo.write("a.tfvars", "dbs = [\"a\"]");
    apply_workspace(&repo, "tofu", "prod", "-var-file=../../a.tfvars");
    assert_has(error_of(&repo.plan("", 1), "app"), "only its default workspace would be planned, and it also has prod");
    apply_workspace(&repo, "tofu", "default", "-var-file=../../a.tfvars");
    repo.put("app/env/prod.tfvars", "dbs = [\"a\"]");
    let report = repo.plan("", 1);
    let (cause, lines) = error_of(&report, "app@prod").split_once("such as\n").unwrap();
    assert_has(cause, "its default workspace holds 1 resource too");
    repo.put("terragucci.yml", lines);
    assert_eq!(column(&repo.plan("", 0)["roots"], "path"), ["app", "app@prod"]);
}

#[test]
fn a_backend_file_that_points_at_an_empty_state_fails_its_root() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", "resource \"terraform_data\" \"db\" {}");
    repo.put("app/backend.hcl", "path = \"../old.tfstate\"");
    repo.run("cd app && tofu init -backend-config=backend.hcl && tofu apply -auto-approve && rm -r .terraform")
        .exits(0);
    repo.branch();
    assert_eq!(repo.plan("", 0)["totals"]["create"], 0);
    repo.put("app/backend.hcl", "path = \"../new.tfstate\"");
    assert_has(error_of(&repo.plan("--base main", 1), "app"), "its old state still holds 1 resource");
    repo.put("other/main.tf", "terraform {\n backend \"http\" {}\n}\n");
    assert_has(error_of(&repo.plan("--root other", 1), "other"), "its backend has no `address`; say how it is planned");
}

#[test]
fn roots_that_share_a_folder_see_a_fetched_module_where_a_run_by_hand_does() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.write("module/main.tf", "resource \"terraform_data\" \"a\" { triggers_replace = path.module }");
    repo.shell("cd module && git init -q && git add -A && git commit -qm module").exits(0);
    repo.root("app", &format!("module \"m\" {{ source = \"git::file://{}\" }}", repo.path("module").display()));
    for name in ["dev", "prod"] {
        repo.put(&format!("app/env/{name}.tfvars"), "");
        apply_workspace(&repo, "tofu", name, "");
    }
    let report = repo.plan("", 0);
    assert_eq!((list(&report["roots"]).len(), &report["named"]), (2, &json!([])));
}

#[test]
fn an_atlantis_workflow_is_read_whole_or_its_project_fails() {
    const UNREAD: &str =
        "app: only running its workflow in atlantis.yaml would show its variables, workspace or backend";
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", DATABASES);
    for (steps, expected) in [
        ("{env: {name: TF_WORKSPACE, value: prod}}, plan", "app prod"),
        ("{run: terraform workspace select -or-create prod}, plan", "app prod"),
        ("{run: tflint}, {env: {name: DAY, command: date}}, plan", "app default"),
        ("{env: {name: TF_VAR_dbs, command: list}}, plan", UNREAD),
        ("{run: cp ../prod.tfvars x.auto.tfvars}, plan", UNREAD),
        ("{run: terraform workspace select $STAGE}, plan", UNREAD),
        ("{plan: {extra_args: ['-var-file=$(top)/a.tfvars']}}", UNREAD),
    ] {
        repo.put(
            "atlantis.yaml",
            &format!(
                "projects: [{{dir: app, workflow: default}}]\nworkflows: {{default: {{plan: {{steps: [{steps}]}}}}}}"
            ),
        );
        assert_eq!(described(&repo.roots("")), [expected], "{steps}");
    }
    for (file, cause) in [
        (
            "projects: [{dir: app, workflow: default}]\nworkflows: {default: {plan: {steps: [{plan: {extra_args: [-target=a.b]}}]}}}",
            "such as -target",
        ),
        ("projects: [{dir: app, branch: /release/}, {dir: .}]", "keeps it to some branches"),
    ] {
        repo.put("atlantis.yaml", file);
        assert_has(&described(&repo.roots(""))[0], cause);
    }
    repo.put("atlantis.yaml", "projects: [{dir: app, workflow: on-the-server}]");
    assert_eq!(described(&repo.roots("")), [UNREAD]);
}

#[test]
fn no_two_roots_share_a_state_or_a_name_and_a_linked_folder_has_var_files() {
    let Some(repo) = Repo::new(&[]) else { return };
    let s3 = |more| format!("terraform {{\n backend \"s3\" {{\n bucket = \"b\"\n key = \"k\"\n {more}\n }}\n}}\n");
    for (folder, more) in [("a", ""), ("b", "encrypt = true"), ("c", "endpoints = { s3 = \"https://other.test\" }")] {
        repo.put(&format!("{folder}/main.tf"), &s3(more));
    }
    repo.put("env/prod.tfvars", "");
    repo.root("app", "");
    repo.run("ln -s ../env app/env").exits(0);
    let expected = [
        "a: it would share its state with b",
        "app@prod prod env/prod.tfvars",
        "b: it would share its state with a",
        "c -",
    ];
    assert_eq!(described(&repo.roots("")), expected);
    repo.branch();
    repo.put("env/prod.tfvars", "\n");
    assert_eq!(repo.selected(), ["app@prod"]);
    repo.root("app@prod", "");
    assert_has(&repo.run("terragucci roots").exits(2).stderr, "two roots would have the name app@prod");
}

#[test]
fn a_report_says_what_no_code_shows_of_a_root() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", DATABASES);
    repo.root("web", "");
    for file in ["web/env/dev.tfvars", "web/env/prod.tfvars"] {
        repo.put(file, "");
    }
    repo.write("a.tfvars", "dbs = [\"a\"]");
    repo.run("cd app && tofu init && tofu workspace new blue && tofu apply -auto-approve -var-file=../../a.tfvars")
        .exits(0);
    repo.branch();
    repo.put("app/dev.tfvars", "");
    repo.put("web/x.tf", "");
    let ran = repo.run("terragucci stage tf-plan --base main --out ../out").exits(1);
    for words in ["app is now planned with app/dev.tfvars", "app is planned in the workspace blue", "\"web\":"] {
        assert_has(&ran.stdout, words);
    }
}

#[test]
fn a_changed_var_file_that_no_root_is_given_fails_the_roots_that_it_fits() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", "variable \"size\" { default = 1 }");
    repo.root("dns", "variable \"zone\" { default = 1 }");
    repo.branch();
    repo.put("env/example.tfvars", "size = 2\n");
    assert_eq!(repo.selected(), [""; 0]);
    repo.put("env/prod.tfvars", "size = 0\n");
    let report = repo.plan("--base main", 1);
    assert_eq!(column(&report["roots"], "path"), ["app"]);
    assert_has(error_of(&report, "app"), "each: \"../env/*.tfvars\"");
}

#[test]
fn the_hint_for_a_refused_atlantis_project_keeps_its_gate_and_its_order() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", DATABASES);
    repo.root("net", "");
    let app = "{dir: app, branch: /release/, apply_requirements: [approved], depends_on: [network]}";
    repo.put("atlantis.yaml", &format!("projects: [{app}, {{dir: net, name: network}}]"));
    let hint = repo.run("terragucci config check").exits(2).stderr;
    assert_has(&hint, "gate: {\"app\": always}");
    assert_has(&hint, "waves: {after: {\"app\": [\"net\"]}}");
}

#[test]
fn the_commands_of_an_atlantis_workflow_are_not_dropped_unsaid() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", "");
    let workflow = "{plan: {steps: [init, plan]}, apply: {steps: [{run: ./backup}, apply]}}";
    repo.put("atlantis.yaml", &format!("projects: [{{dir: app, workflow: w}}]\nworkflows: {{w: {workflow}}}"));
    let warnings = |steps: &str| {
        repo.put("terragucci.yml", &format!("steps: [{steps}]"));
        repo.run("terragucci config check").exits(0).stderr
    };
    assert_has(&warnings(""), "the commands in workflows.w.apply of");
    assert_has(&warnings("{run: ./lint, after: plan}"), "the commands in workflows.w.apply of");
    assert!(!warnings("{run: ./backup, before: apply}").contains("atlantis.yaml"));
}

#[test]
fn the_keys_of_atlantis_that_have_no_effect_are_named() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", "");
    let file = "automerge: true\ndelete_source_branch_on_merge: false\n\
        projects: [{dir: app, workflow: w, repo_locks: {mode: on_apply}}]\n\
        workflows: {w: {apply: {steps: [{apply: {extra_args: [-parallelism=1]}}]}}}";
    repo.put("atlantis.yaml", file);
    let warning = repo.run("terragucci config check").exits(0).stderr;
    assert_has(&warning, "no effect here: `automerge`, `repo_locks`, the flags of workflows.w.apply.");
}

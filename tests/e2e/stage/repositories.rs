//! The shapes of real repositories: what is a root in them, what a change selects, and what config is proposed.

use serde_json::json;

use super::*;
use crate::apply::data;

fn names(repo: &Repo) -> Vec<String> {
    sorted(list(&repo.roots("")["roots"]).iter().map(|root| root["path"].as_str().unwrap().into()))
}

fn reads(root: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{root}\" {{\n backend = \"local\"\n config = {{ path = \"../{root}/terraform.tfstate\" }}\n}}\n"
    )
}

/// Saves what `config check` proposes as the config.
fn take_proposal(repo: &Repo) {
    let said = repo.run("terragucci config check").stdout;
    assert!(!said.contains("none is needed"), "{said}");
    let proposal = &said[said.find("layouts:").unwrap()..];
    assert_has(&repo.run("terragucci init --forge github && git clean -qfd").exits(0).stdout, proposal);
    repo.put("terragucci.yml", proposal);
}

#[test]
fn modules_examples_and_linked_folders_are_no_roots_and_a_likely_one_is_named() {
    let Some(repo) = Repo::new(&[]) else { return };
    let provider = "provider \"terraform\" {}\n";
    for name in ["stages/one", "dns/example.com", "load-tests/prod", "tests/fixtures/a", "old/db", "old/kept", "common"]
    {
        repo.root(name, &data("a", "1"));
    }
    repo.put("lib/net/main.tf", &data("a", "1"));
    repo.put("lib/net/demo/main.tf", &format!("{provider}module \"m\" {{ source = \"../\" }}"));
    repo.put("shared-modules/db/main.tf", provider);
    repo.put("stages/two/main.tf", "variable \"n\" {}\nmodule \"m\" { source = \"../../lib/net\" }");
    repo.put("stages/two/terraform.tfvars", "n = 1");
    repo.run("mkdir linking && ln -s ../common/main.tf linking").exits(0);
    repo.branch();
    assert_eq!(names(&repo), ["dns/example.com", "linking", "load-tests/prod", "old/db", "old/kept", "stages/one"]);

    repo.put("stages/two/terraform.tfvars", "n = 2");
    assert_has(error_of(&repo.plan("--base main", 1), "stages/two"), "not known to be a root");
    take_proposal(&repo);
    repo.edit("terragucci.yml", "layouts:", "roots: ['!old/db', '!l*/**']\nlayouts:");
    assert_eq!(names(&repo), ["dns/example.com", "old/kept", "stages/one", "stages/two"]);
    assert_eq!(repo.roots("--base main")["removed"], json!([]));
    repo.edit("terragucci.yml", "!old/db", "!old");
    assert_has(&repo.run("terragucci config check").exits(2).stderr, "`!old`, which matches no folder");
}

#[test]
fn a_change_selects_neither_the_root_around_it_nor_for_a_readme() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("app", &data("a", "file(\"inner/read.json\")"));
    repo.root("app/inner", "");
    repo.root("vague", &data("a", "file(uuid())"));
    for (file, expected) in [
        ("app/inner/more.tf", &["app/inner"][..]),
        ("app/inner/read.json", &["app", "app/inner", "vague"]),
        ("README.md", &[]),
        ("tests/case.yaml", &[]),
        ("data.yaml", &["vague"]),
    ] {
        repo.branch();
        repo.put(file, "");
        repo.run("git add -A").exits(0);
        assert_eq!(repo.selected(), expected, "{file}");
    }
}

#[test]
fn a_repeated_key_loses_no_read_and_the_last_counts() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("up", "output \"o\" { value = \"first\" }");
    let locals = "locals {\n m = { k = \"é\", \"k\" = 2, k = 3, \"k\" : 4, k = \"up\" }\n}\n";
    let read = reads("up").replace("../up", "../${local.m.k}");
    repo.root("reader", &format!("{locals}{read}{}", data("a", "data.terraform_remote_state.up.outputs.o")));
    repo.apply("tofu", "up reader");
    repo.branch();
    repo.edit("up/main.tf", "first", "second");
    assert_has(&root(&repo.plan("--base main", 0), "reader")["changes"].to_string(), "second");
}

#[test]
fn roots_that_read_each_other_go_on_in_an_order_that_the_config_can_turn() {
    let Some(repo) = Repo::new(&[]) else { return };
    for (name, code) in [("a", reads("b")), ("b", reads("a")), ("other", String::new())] {
        repo.root(name, &code);
    }
    repo.branch();
    let follows = |repo: &Repo, name| root(&repo.roots(""), name)["follows"].clone();
    assert_eq!([follows(&repo, "a"), follows(&repo, "b")], [json!([]), json!(["a"])]);
    repo.put("b/more.tf", "");
    assert_eq!(repo.selected(), ["a", "b"]);
    repo.put("terragucci.yml", "waves: {after: {a: [b]}}");
    assert_eq!([follows(&repo, "a"), follows(&repo, "b")], [json!(["b"]), json!([])]);
}

#[test]
fn var_files_elsewhere_refuse_their_roots_until_the_proposal_is_taken() {
    let Some(repo) = Repo::new(&[]) else { return };
    let cloud = "terraform {\n cloud {\n organization = \"o\"\n workspaces { tags = [\"t\"] }\n }\n}\nvariable \"env\" { default = \"\" }\n";
    for stack in ["db", "net", "web"] {
        repo.put(&format!("stacks/{stack}/main.tf"), cloud);
        ["dev", "prod"].iter().for_each(|env| repo.put(&format!("variables/{env}/{stack}.tfvars"), ""));
    }
    ["dev", "prod"]
        .iter()
        .for_each(|env| repo.put(&format!("variables/{env}/common.tfvars"), &format!("env = \"{env}\"")));
    repo.put(
        "stacks/db/read.tf",
        "data \"tfe_outputs\" \"net\" {\n organization = \"o\"\n workspace = \"net-${var.env}\"\n}",
    );
    repo.put("team/api/main.tf", "terraform {\n backend \"s3\" { key = \"api\" }\n}\nvariable \"size\" {}");
    repo.put("team/tfvars/qa.tfvars", "size = 1");
    repo.put("team/backends/qa.hcl", "bucket = \"qa\"");
    repo.branch();
    assert!(list(&repo.roots("")["roots"]).iter().all(|root| root["refused"].is_string()));

    take_proposal(&repo);
    repo.run("terragucci config check").exits(0);
    assert_eq!(root(&repo.roots(""), "team/api@qa")["backend_files"], json!(["team/backends/qa.hcl"]));
    repo.branch();
    repo.put("variables/prod/net.tfvars", "# changed");
    assert_eq!(repo.selected(), ["stacks/db@prod", "stacks/net@prod"]);
}

#[test]
fn a_folders_workspaces_come_from_its_backend_or_from_a_file() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", &data("a", "terraform.workspace"));
    repo.run("cd app && tofu init && tofu workspace new blue && tofu workspace new green && touch terraform.tfstate.d/{blue,green}/.keep && rm -r .terraform").exits(0);
    repo.branch();
    take_proposal(&repo);
    assert_eq!(names(&repo), ["app@blue", "app@green"]);
    assert_has(&root(&repo.plan("", 0), "app@green")["changes"].to_string(), "green");

    repo.put("terragucci.yml", "layouts: {app: {each: '{top}/{1}.yaml#envs.name', workspace: '{name}'}}");
    repo.put("app.yaml", "envs: [{name: blue}]");
    repo.branch();
    repo.put("app.yaml", "envs: [{name: blue}, {name: red}]");
    assert_eq!(repo.selected(), ["app@blue", "app@red"]);
    repo.put("app.yaml", "environments: []");
    assert_has(
        &repo.run("terragucci config check").exits(2).stderr,
        "app.yaml: it has no list of names at `envs.name`",
    );
}

#[test]
fn in_a_job_no_root_applies_whose_state_is_in_the_checkout() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &data("a", "1"));
    assert_has(error_of(&repo.apply_as("CI=true APPLY --wave 1", 1).0, "app"), "lost with this job's checkout");
    repo.edit("app/main.tf", "\"local\" {}", &format!("\"local\" {{ path = {:?} }}", repo.path("lasting.tfstate")));
    repo.commit();
    repo.apply_as("CI=true APPLY --wave 1", 0);
}

#[test]
fn terragrunt_selects_by_all_that_it_reads_and_plain_roots_stand_beside_it() {
    let Some(repo) = Repo::new(&["terragrunt", "tofu"]) else { return };
    let include = "include \"root\" { path = find_in_parent_folders() }\n";
    repo.put(
        "live/terragrunt.hcl",
        "locals { all = yamldecode(file(\"${get_parent_terragrunt_dir()}/../all.yaml\")) }",
    );
    let units = [
        ("parent", "yamldecode(file(find_in_parent_folders(\"env.yaml\")))"),
        ("glob", "[for name in fileset(\"${get_repo_root()}/teams\", \"*.yaml\") : name]"),
    ];
    for (name, input) in units {
        repo.put(&format!("live/prod/{name}/terragrunt.hcl"), &format!("{include}inputs = {{ v = {input} }}"));
        repo.put(&format!("live/prod/{name}/main.tf"), "terraform {\n backend \"local\" {}\n}");
    }
    let hook = "terraform {\n before_hook \"h\" {\n commands = [\"apply\"]\n execute = [\"sh\", \"${get_repo_root()}/hook.sh\"]\n}\n}";
    repo.put(
        "runs/terragrunt.hcl",
        &format!("{hook}\ninputs = {{ v = run_cmd(\"--terragrunt-quiet\", \"cat\", \"../run.txt\") }}"),
    );
    repo.put("runs/main.tf", &reads("plain").replace("terraform.tfstate", "own.tfstate"));
    repo.put("catalog/unit/terragrunt.hcl", "");
    repo.put("catalog/unit/main.tf", "");
    let stack = "locals { own = read_terragrunt_config(\"own.hcl\") }\nunit \"u\" {\n source = \"../catalog/unit\"\n path = \"u\"\n}";
    repo.put("stack/terragrunt.stack.hcl", stack);
    repo.put("stack/own.hcl", "locals { deep = file(\"../deep.txt\") }");
    repo.put(
        "plain/main.tf",
        &format!("terraform {{\n backend \"local\" {{ path = \"own.tfstate\" }}\n}}\n{}", data("a", "\"first\"")),
    );
    repo.put("unused/main.tf", "terraform {\n backend \"s3\" {}\n}");
    for file in
        ["all.yaml", "env.yaml", "live/prod/env.yaml", "teams/a.yaml", "teams/b.yaml", "deep.txt", "hook.sh", "run.txt"]
    {
        repo.put(file, "[1]");
    }
    repo.apply("tofu", "plain");
    assert_eq!(names(&repo), ["live/prod/glob", "live/prod/parent", "plain", "runs", "stack/.terragrunt-stack/u"]);
    for (change, expected) in [
        ("echo '[2]' >all.yaml", &["live/prod/glob", "live/prod/parent"][..]),
        ("rm live/prod/env.yaml", &["live/prod/parent"]),
        ("rm teams/b.yaml", &["live/prod/glob"]),
        ("echo 2 >deep.txt", &["stack/.terragrunt-stack/u"]),
        ("echo >hook.sh", &["runs"]),
        ("echo 2 >run.txt", &["runs"]),
        ("sed -i.old s/first/second/ plain/main.tf", &["plain", "runs"]),
    ] {
        repo.branch();
        repo.run(change).exits(0);
        assert_eq!(repo.selected(), expected, "{change}");
    }
    assert_eq!(root(&repo.roots(""), "runs")["follows"], json!(["plain"]));
    assert_has(&root(&repo.plan("--base main", 0), "plain")["changes"].to_string(), "second");
}

#[test]
fn an_atlantis_project_gets_what_atlantis_gave_it() {
    let Some(repo) = Repo::governed("", &["terraform"]) else { return };
    let variables = "variable \"size\" {}\nvariable \"team\" {}\nvariable \"dir\" {}\n";
    repo.root(
        "envs/prod",
        &(variables.to_owned() + &data("a", "join(\"|\", [var.size, var.team, var.dir, basename(path.cwd)])")),
    );
    repo.put("envs/prod/env/default.tfvars", "size = \"big\"");
    let workflow = "workflows:\n  w: {plan: {steps: [{plan: {extra_args: [-var, size=small, -var, 'team=Platform Team', -var dir=$REPO_REL_DIR]}}]}}\n";
    let projects = |more: &str| {
        repo.put("atlantis.yaml", &format!("projects:\n- {{dir: 'envs/*', workflow: w, {more}}}\n{workflow}"))
    };
    for (more, cause) in [
        ("depends_on: [net]", "depends on `net`"),
        ("autoplan: {enable: false}", "did you mean `enabled`"),
        ("}\n- {dir: Envs", "`dir: Envs`"),
    ] {
        projects(more);
        assert_has(&repo.run("terragucci config check").exits(2).stderr, cause);
    }
    projects("terraform_distribution: terraform, apply_requirements: [approved]");
    repo.commit();
    let (report, ran) = repo.apply_as("APPLY --wave 1", 3);
    assert_has(&ran.stderr, "`apply_requirements`");
    assert_has(&root(&report, "envs/prod")["changes"].to_string(), "big|Platform Team|envs/prod|prod");
    assert_eq!(root(&report, "envs/prod")["binary"]["name"], "terraform");

    repo.approve("");
    repo.wave(0);

    // The change that takes the requirement out is still held to it.
    projects("terraform_distribution: terraform");
    repo.edit("envs/prod/env/default.tfvars", "big", "bigger");
    repo.commit();
    repo.wave(3);

    repo.edit("atlantis.yaml", "[-var,", "[-destroy, -var,");
    assert_has(&repo.run("terragucci config check").exits(2).stderr, "such as -target or -destroy");
    repo.put("envs/prod/blue.tfvars", "");
    repo.put("atlantis.yaml", "projects: [{dir: envs/prod, workspace: blue}]");
    assert_has(&repo.run("terragucci config check").exits(2).stderr, "a workflow on the server may");
}

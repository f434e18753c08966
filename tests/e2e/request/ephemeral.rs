use serde_json::json;

use crate::apply::*;
use crate::servers::{Server, s3_request};

/// Its destroy fails while `FAIL` is set.
const FAILS_TO_GO: &str = "resource \"terraform_data\" \"b\" {\n provisioner \"local-exec\" {\n when = destroy\n command = \"test -z \\\"$FAIL\\\"\"\n }\n}";

fn ephemeral_states(repo: &Repo) -> String {
    repo.run("find . -name '*-pr-*.tfstate' | sort | xargs -r cat").stdout
}

#[track_caller]
fn ephemeral(repo: &Repo, line: &str, exit: i32) -> Ran {
    let before = repo.states();
    let status = repo.run("git status --porcelain").stdout;
    let ran = repo.run(&line.replace("EPHEMERAL", "terragucci ephemeral")).exits(exit);
    assert_eq!(
        (repo.states(), repo.run("git status --porcelain").stdout),
        (before, status),
        "a real state or the checkout changed"
    );
    assert_eq!(repo.shell("ls -A tmp").stdout, "");
    ran
}

#[test]
fn an_environment_comes_up_behind_its_gate_and_goes_without_touching_the_original() {
    let config =
        "gate: always\nroots: ['*']\nephemeral: {roots: [net, app, extra], ttl: 2h}\nreports: {bucket: ../store}";
    let Some(mut repo) = Repo::governed(config, &[]) else { return };
    let forge = StandIn::start(&mut repo, false);
    let reads = "data \"terraform_remote_state\" \"net\" {\n backend = \"local\"\n config = { path = \"../net/terraform.tfstate\" }\n}\n";
    repo.put("net/main.tf", &(data("a", "1") + "output \"id\" { value = terraform_data.a.id }"));
    repo.root("app", &(data("a", "data.terraform_remote_state.net.outputs.id") + reads));
    repo.root("other", &data("a", "1"));
    repo.apply("tofu", "net app other");
    repo.branch();
    repo.put("terragucci.yml", "gate: never\nephemeral: {roots: ['*']}");
    repo.change("extra", &data("a", "\"new\""));

    // With this flag, `init` would take over any state that it found.
    let up = "TF_CLI_ARGS_init=-force-copy EPHEMERAL up --pr 1";
    assert_has(&ephemeral(&repo, up, 3).stderr, "terragucci approve ephemeral 1 --plan");
    assert_has(&repo.run("terragucci approve").exits(2).stderr, "these wait: ephemeral 1 (");
    assert_has(&repo.approve("ephemeral 1").stdout, "3 to create");
    assert_has(&ephemeral(&repo, up, 0).stdout, "is live until");
    let real_id =
        read_json(repo.path("repo/net/terraform.tfstate"))["outputs"]["id"]["value"].as_str().unwrap().to_owned();
    assert!(!repo.read("repo/net/terraform-pr-1.tfstate").contains(&real_id));
    assert_has(&repo.read("repo/app/terraform-pr-1.tfstate"), &real_id);

    let listed = || {
        let list = read_json(repo.shell("find $PWD/store -name ephemeral.json").stdout.trim());
        assert_valid(&list);
        list["environments"].clone()
    };
    let live = listed()[0].clone();
    assert_eq!(
        (column(&live["roots"], "root"), &live["approved_by"]),
        (["app", "extra", "net"].map(String::from).into(), &json!("ada"))
    );
    ephemeral(&repo, up, 0);
    assert_eq!(listed()[0]["expires"], live["expires"]);
    repo.run("terragucci audit --bucket ../store -o ../a && terragucci estate --bucket ../store -o ../e").exits(0);
    let estate = read_json(repo.path("e/estate.json"));
    assert_valid(&estate);
    assert_valid(&read_json(repo.path("store/index.json")));
    assert_eq!((&estate["totals"]["ephemeral"], &estate["projects"][0]["ephemeral"]), (&json!(1), &listed()));
    assert_has(&repo.read("a/audit.jsonl"), "\"kind\":\"ephemeral-apply\"");

    // The request drops a root, which its environment still has. Its destroy fails once.
    repo.run("git rm -qr extra/main.tf").exits(0);
    repo.change("app", &format!("{reads}{FAILS_TO_GO}"));
    ephemeral(&repo, up, 3);
    repo.approve("ephemeral 1");
    ephemeral(&repo, up, 0);
    forge.set("pulls/1", json!({"state": "open"}));
    assert_has(&ephemeral(&repo, "EPHEMERAL sweep", 0).stdout, "Left alone: 1 live");
    ephemeral(&repo, "FAIL=1 EPHEMERAL down --pr 1", 1);
    assert_eq!(listed()[0]["status"], "destroy-failed");
    assert_has(&repo.run("terragucci estate --bucket ../store -o ../e").stdout, "1 failed teardown");
    assert_has(&repo.read("repo/net/terraform-pr-1.tfstate"), "terraform_data");
    forge.set("pulls/1", json!({"state": "closed"}));
    ephemeral(&repo, "EPHEMERAL sweep", 0);
    assert_eq!((listed(), ephemeral_states(&repo).contains("terraform_data")), (json!([]), false));
    assert_eq!(
        column(&json!(repo.ledger("tf-ephemeral/done")), "result"),
        ["applied", "applied", "applied", "failed", "destroyed"]
    );
    assert_has(&ephemeral(&repo, "EPHEMERAL down --pr 1", 0).stdout, "has no ephemeral environment");
}

#[test]
fn an_environment_that_could_reach_a_real_state_or_object_is_refused() {
    let step = "{after: init, run: '[ -z \"$SELECT\" ] || tofu workspace new $SELECT'}";
    let Some(repo) = Repo::governed(&format!("gate: never\nephemeral: {{roots: [app]}}\nsteps: [{step}]"), &[]) else {
        return;
    };
    repo.root("app", &data("a", "1"));
    repo.apply("tofu", "app");
    repo.branch();
    let backend = |block: &str| format!("terraform {{\n backend {block}\n}}\n{}", data("a", "1"));
    for (file, code, variables, exit, cause) in [
        ("app", backend("\"pg\" {}"), "", 2, "its backend is pg"),
        ("app", backend("\"s3\" { bucket = \"b\" }"), "", 2, "`key` is not known before"),
        ("twin", backend("\"local\" { path = \"../app/terraform-pr-1.tfstate\" }"), "", 2, "would be that of twin"),
        ("app", backend("\"local\" {}"), "TF_CLI_ARGS_apply=\"-lock=false '--state-out=x'\"", 2, "names a state"),
        ("app", backend("\"local\" {}"), "SELECT=prod", 1, "not the ephemeral environment's own"),
        (
            "app",
            backend("\"local\" {}") + "import {\n to = terraform_data.a\n id = \"real\"\n}",
            "",
            1,
            "must not import",
        ),
    ] {
        repo.put(&format!("{file}/main.tf"), &code);
        repo.commit();
        assert_has(&ephemeral(&repo, &format!("{variables} EPHEMERAL up --pr 1"), exit).stderr, cause);
        repo.run("git reset -q --hard main").exits(0);
    }
    assert_eq!((ephemeral_states(&repo).as_str(), repo.ledger("tf-ephemeral/started").len()), ("", 0));
    repo.run("ln -s terraform.tfstate app/terraform-pr-1.tfstate").exits(0);
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 1", 1).stderr, "its state is not empty");
}

#[test]
fn an_environment_whose_state_moved_or_vanished_is_not_taken_for_destroyed() {
    let Some(repo) = Repo::governed("gate: never\nephemeral: {roots: [app]}", &[]) else { return };
    let code = |path: &str| format!("terraform {{\n backend \"local\" {{ path = \"{path}\" }}\n}}\n{}", data("a", "1"));
    repo.put("app/main.tf", &code("a.tfstate"));
    repo.commit();
    ephemeral(&repo, "EPHEMERAL up --pr 1 && EPHEMERAL up --pr 2", 0);
    repo.put("app/main.tf", &code("b.tfstate"));
    repo.commit();
    for line in ["EPHEMERAL up --pr 1", "EPHEMERAL down --pr 1 --head HEAD"] {
        assert_has(&ephemeral(&repo, line, 1).stdout, "a-pr-1.tfstate, and this run would use");
    }
    repo.edit_ledger("sed -i 's/\"commit\":\"[0-9a-f]*/\"commit\":\"gone/' _gates/tf-ephemeral/*.jsonl");
    assert_has(&ephemeral(&repo, "EPHEMERAL down --pr 1", 1).stderr, "--head");
    ephemeral(&repo, "EPHEMERAL down --pr 1 --head HEAD^", 0);
    assert!(!repo.read("repo/app/a-pr-1.tfstate").contains("terraform_data"));

    repo.run("rm app/a-pr-2.tfstate").exits(0);
    assert_has(&ephemeral(&repo, "EPHEMERAL down --pr 2 --head HEAD^", 1).stdout, "a-pr-2.tfstate is gone");
    ephemeral(&repo, "EPHEMERAL down --pr 2 --forget", 0);
    assert_has(&ephemeral(&repo, "EPHEMERAL sweep", 0).stdout, "Left alone: 0 live");
}

#[test]
fn an_environment_has_its_submodules_and_its_code_and_steps_know_what_it_is() {
    let step = |when| {
        format!("- {{name: s, {when}, run: 'echo $TG_STEP $TG_EPHEMERAL $TERRAGUCCI_EPHEMERAL_SUFFIX >> ~/steps'}}\n")
    };
    let config =
        format!("gate: never\nephemeral: {{roots: [app]}}\nsteps:\n{}{}", step("before: plan"), step("after: apply"));
    let Some(repo) = Repo::governed(&config, &[]) else { return };
    repo.write("module/main.tf", format!("variable \"name\" {{}}\n{}", data("a", "var.name")));
    repo.run("(cd ../module && git init -q && git add . && git commit -qm m) && git -c protocol.file.allow=always submodule -q add $HOME/module m").exits(0);
    let call = "module \"m\" {\n source = \"../m\"\n name = \"web${var.terragucci_ephemeral_suffix}\"\n}\n";
    repo.change("app", &format!("variable \"terragucci_ephemeral_suffix\" {{ default = \"\" }}\n{call}"));
    ephemeral(&repo, "EPHEMERAL up --pr 7", 0);
    assert_has(&ephemeral_states(&repo), "web-pr-7");
    ephemeral(&repo, "EPHEMERAL down --pr 7", 0);
    assert_eq!(repo.read("steps"), "before-plan up -pr-7\nafter-apply up -pr-7\nbefore-plan down -pr-7\n");
    repo.run("git submodule -q deinit m").exits(0);
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 7", 1).stderr, "the submodule m is left out");
}

#[test]
fn environments_on_s3_have_keys_of_their_own_and_are_swept_when_they_expire() {
    let Some(mut repo) = Repo::governed("gate: never\nephemeral: {roots: ['*']}", &["terragrunt"]) else { return };
    let Some(server) = Server::s3(&mut repo) else { return };
    let backend = |key: &str| format!("terraform {{\n{}\n}}\n", server.backend("plain", key));
    repo.put("app/main.tf", &(backend("app.tfstate") + &data("a", "1")));
    repo.commit();
    repo.wave(0);
    let state = |key: &str| s3_request(&repo, &format!("plain/{key}")).exits(0).stdout;
    let real = state("app.tfstate");
    ephemeral(&repo, "EPHEMERAL up --pr 2", 0);
    assert_has(&state("app-pr-2.tfstate"), "terraform_data");

    let unit = |suffix: &str| {
        let path = repo.path("repo/unit");
        let generate = "generate = { path = \"b.tf\", if_exists = \"overwrite\" }";
        format!(
            "remote_state {{\n backend = \"local\"\n {generate}\n config = {{ path = \"{}{suffix}.tfstate\" }}\n}}\n",
            path.display()
        )
    };
    repo.put("app/main.tf", &data("a", "1"));
    repo.put("app/terragrunt.hcl", &unit("-pr-3"));
    repo.commit();
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 3", 2).stderr, "TERRAGUCCI_EPHEMERAL_SUFFIX");
    let unit = unit("${get_env(\"TERRAGUCCI_EPHEMERAL_SUFFIX\", \"\")}");
    let flag = "terraform {\n extra_arguments \"x\" {\n commands = [\"apply\"]\n arguments = [\"-state=real\"]\n }\n}";
    repo.put("app/terragrunt.hcl", &(unit.clone() + flag));
    repo.commit();
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 3", 2).stderr, "name a state");
    repo.put("app/terragrunt.hcl", &unit);
    repo.commit();
    ephemeral(&repo, "EPHEMERAL up --pr 3", 0);
    assert_has(&ephemeral_states(&repo), "terraform_data");

    repo.edit_ledger("sed -i 's/\"expiresAt\":\"20/\"expiresAt\":\"19/' _gates/tf-ephemeral/*.jsonl");
    ephemeral(&repo, "EPHEMERAL sweep", 0);
    assert!(!(state("app-pr-2.tfstate") + &ephemeral_states(&repo)).contains("terraform_data"));
    assert_eq!((state("app.tfstate"), &repo.ledger("tf-ephemeral/done")[3]["reason"]), (real, &json!("expired")));
}

#[test]
fn units_come_up_wave_by_wave_and_a_destroy_goes_on_where_it_stopped() {
    let Some(repo) = Repo::governed("gate: never\nephemeral: {roots: [app]}", &["terragrunt"]) else { return };
    let path = r#"${get_env("HOME")}/${basename(get_terragrunt_dir())}${get_env("TERRAGUCCI_EPHEMERAL_SUFFIX", "")}"#;
    let state = format!("remote_state {{\n backend = \"local\"\n config = {{ path = \"{path}\" }}\n}}\n");
    let reads = "dependency \"net\" { config_path = \"../net\" }\ninputs = { id = dependency.net.outputs.id }";
    repo.put("net/terragrunt.hcl", &state);
    repo.put("app/terragrunt.hcl", &(state + reads));
    repo.root("net", &format!("{FAILS_TO_GO}\noutput \"id\" {{ value = terraform_data.b.id }}"));
    repo.change("app", &data("a", "1"));
    assert_has(
        &ephemeral(&repo, "EPHEMERAL up --pr 1", 2).stderr,
        "it reads the ephemeral state of net, and there is none",
    );

    repo.put("terragucci.yml", "gate: always\nephemeral: {roots: [net, app]}");
    repo.commit();
    for _wave in 1..=2 {
        ephemeral(&repo, "EPHEMERAL up --pr 1", 3);
        repo.approve("ephemeral 1");
    }
    ephemeral(&repo, "EPHEMERAL up --pr 1", 0);
    assert_has(&repo.read("app-pr-1"), "terraform_data");
    assert_has(&ephemeral(&repo, "FAIL=1 EPHEMERAL down --pr 1", 1).stderr, "still has net\n");
    ephemeral(&repo, "EPHEMERAL down --pr 1", 0);
    assert!(!(repo.read("app-pr-1") + &repo.read("net-pr-1")).contains("terraform_data"));
}

#[test]
fn an_environment_keeps_its_paths_between_runs_and_follows_a_renamed_root() {
    let Some(repo) = Repo::governed("gate: never\nephemeral: {roots: ['*']}", &[]) else { return };
    let backend = "terraform {\n backend \"local\" { path = \"../shared.tfstate\" }\n}\n";
    repo.put("old/main.tf", &(data("a", "abspath(path.module)") + backend));
    repo.commit();
    ephemeral(&repo, "EPHEMERAL up --pr 1", 0);
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 1", 0).stdout, "No changes");
    repo.run("git mv old new").exits(0);
    repo.commit();
    ephemeral(&repo, "EPHEMERAL up --pr 1", 0);
    assert_has(&ephemeral(&repo, "EPHEMERAL down --pr 1 --head HEAD^", 1).stderr, "has no root new");
    ephemeral(&repo, "EPHEMERAL down --pr 1", 0);
    assert!(!ephemeral_states(&repo).contains("terraform_data"));
}

#[test]
fn an_environment_waits_by_default_and_takes_no_real_objects_name() {
    let Some(repo) = Repo::governed("ephemeral: {roots: [site]}", &[]) else { return };
    let code = |name: &str| {
        let variable = "variable \"terragucci_ephemeral_suffix\" { default = \"\" }\n";
        variable.to_owned() + &data("bucket", &format!("{{ name = \"{name}\" }}"))
    };
    repo.change("site", &code("acme-site"));
    repo.wave(0);
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 1", 1).stdout, "the same as a real object");
    repo.change("site", &code("acme-site${var.terragucci_ephemeral_suffix}"));
    ephemeral(&repo, "EPHEMERAL up --pr 1", 3);
    repo.approve("ephemeral 1");
    ephemeral(&repo, "EPHEMERAL up --pr 1", 0);
    assert_has(&ephemeral_states(&repo), "acme-site-pr-1");

    // Once a pull request is merged, only its event has its number.
    repo.write("event.json", json!({"action": "closed", "number": 1, "pull_request": {"number": 1}}).to_string());
    let merged = "GITHUB_REPOSITORY=acme/infra GITHUB_REF=refs/heads/main GITHUB_EVENT_PATH=../event.json";
    ephemeral(&repo, &format!("{merged} EPHEMERAL down"), 0);
    assert!(!ephemeral_states(&repo).contains("acme-site"));
}

#[test]
fn a_state_that_the_backend_refuses_is_kept() {
    let Some(repo) = Repo::governed("gate: never\nephemeral: {roots: [site]}", &[]) else { return };
    // GitLab's state API for a token that expires during the apply.
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let address = format!("http://{}/api/v4/projects/1/terraform/state/site", server.server_addr());
    std::thread::spawn(move || {
        for request in server.incoming_requests() {
            let status = match request.method() {
                tiny_http::Method::Get => 404,
                _ if request.url().contains("/lock") => 200,
                _ => 403,
            };
            request.respond(tiny_http::Response::empty(status)).unwrap();
        }
    });
    repo.put(
        "site/main.tf",
        &format!("terraform {{\n backend \"http\" {{ address = \"{address}\" }}\n}}\n{}", data("a", "1")),
    );
    repo.commit();
    assert_has(&ephemeral(&repo, "EPHEMERAL up --pr 17", 1).stderr, "errored-pr-17.tfstate");
    assert_has(&repo.read("repo/site/errored-pr-17.tfstate"), "terraform_data");
}

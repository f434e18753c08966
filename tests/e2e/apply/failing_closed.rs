//! What cannot be read or was not named stops an apply, and what has applied is always said.

use super::*;

#[test]
fn off_a_terminal_only_a_named_request_is_approved() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let code = |command: &str| {
        format!("resource \"terraform_data\" \"a\" {{\n provisioner \"local-exec\" {{ command = \"{command}\" }}\n}}")
    };
    repo.change("app", &code("echo seen"));
    let (_, ran) = repo.apply_as("APPLY --wave 1", 3);
    let printed = ran.stderr.split('`').nth(1).unwrap().to_owned();
    assert_has(&repo.read("out/note.md"), &printed);
    let unnamed = repo.run("echo n | terragucci approve --actor ada").exits(2);
    assert_has(&unnamed.stdout, "echo seen");
    assert_has(&unnamed.stderr, "the request must be named");

    // Only the provisioner differs, which no plan shows.
    repo.change("app", &code("echo unseen"));
    repo.wave(3);
    repo.run(&format!("{printed} --actor ada")).exits(1);
    assert_eq!(column(&repo.ledger("tf-apply").into(), "kind"), ["pending", "pending"]);
}

#[test]
fn by_default_a_forget_waits_and_a_moved_state_fails() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &(data("a", "1") + &data("b", "1")));
    repo.wave(0);
    repo.change("app", &(data("a", "1") + "removed {\n from = terraform_data.b\n}"));
    repo.wave(3);

    repo.approve("");
    repo.wave(0);

    repo.edit("app/main.tf", "\"local\" {}", "\"local\" { path = \"first.tfstate\" }");
    repo.run("mv app/terraform.tfstate app/first.tfstate").exits(0);
    repo.branch();
    repo.wave(0);
    repo.edit("app/main.tf", "first", "other");
    repo.commit();
    for report in [repo.plan("--base main", 1), repo.wave(1)] {
        assert_has(error_of(&report, "app"), "its old state still holds 1 resource");
    }
    repo.run("cp app/first.tfstate app/other.tfstate").exits(0);
    repo.wave(0);
}

#[test]
fn a_shallow_clone_fetches_its_base_or_stops() {
    let Some(repo) = Repo::governed("policy: {engine: opa}", &["opa"]) else { return };
    repo.put(
        "policy/a.rego",
        "package main\ndeny contains \"no 2\" if input.resource_changes[_].change.after.input == 2",
    );
    repo.root("gone", &data("a", "1"));
    repo.root("app", &data("a", "1"));
    repo.apply("tofu", "gone");
    repo.run("git add -f gone/terraform.tfstate").exits(0);
    repo.branch();
    repo.run("git rm -qr gone policy && : > terragucci.yml").exits(0);
    repo.commit();
    repo.change("app", &data("a", "2"));
    repo.run("git push -q origin main change && git clone -q --depth 1 -b change file://$HOME/origin.git ../shallow")
        .exits(0);

    let plan = "cd shallow && GITHUB_REPOSITORY=acme/infra GITHUB_BASE_REF=main terragucci stage tf-plan --out ../out";
    let unreachable = repo.shell(&format!("mv origin.git away; ({plan}); code=$?; mv away origin.git; exit $code"));
    assert_has(&unreachable.exits(2).stderr, "the base, origin/main, cannot be had");
    repo.shell(plan).exits(1);
    assert_has(error_of(&repo.json(), "app"), "denied by policy: no 2");
    assert_eq!(column(&root(&repo.json(), "gone")["changes"], "action"), ["delete"]);
}

#[test]
fn a_broken_config_at_the_base_neither_blocks_its_mend_nor_opens_the_gate() {
    for broken in ["redact: {patterns: ['(?=x)']}", "gate: [", "gate: sometimes"] {
        let Some(repo) = Repo::governed("gate: always", &[]) else { return };
        repo.put("terragucci.yml", broken);
        repo.branch();
        repo.put("terragucci.yml", "gate: never");
        repo.change("app", &data("a", "1"));
        assert_has(&repo.plan("--base main", 0)["notices"].to_string(), "judges this run");
        repo.wave(3);
        repo.approve("");
        repo.wave(0);
    }
}

#[test]
fn a_base_with_a_term_that_is_gone_does_not_leave_the_change_to_a_looser_ancestor() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.put("terragucci.yml", "findings: {rules: [{name: odd, query: 'is:near', message: Odd}]}");
    repo.branch();
    repo.put("terragucci.yml", "gate: never");
    repo.change("app", &data("a", "1"));
    assert_eq!(repo.plan("--base main", 0)["waves"][0]["waits"], true);
    repo.wave(3);
    repo.approve("");
    repo.wave(0);
}

#[test]
fn an_apply_whose_report_cannot_be_written_says_that_it_applied() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &data("a", "1"));
    // The page is larger than this limit on a file's size, and the state is smaller.
    let ran = repo.run("trap '' XFSZ; ulimit -f 200; terragucci stage tf-apply --wave 1 --out ../out").exits(1);
    assert_has(&ran.stderr, "wave 1 was applied, but its report could not be written");
    assert_has(&ran.stdout, "1 created");
}

#[test]
fn an_update_that_turns_out_to_need_nothing_is_said_so_once() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    let code = |input| data("a", input) + &data("b", "length(terraform_data.a.output)");
    repo.change("app", &code("\"one\""));
    repo.wave(0);
    repo.change("app", &code("\"two\""));
    let (report, ran) = repo.apply_as("APPLY --wave 1", 0);
    assert_eq!(column(&root(&report, "app")["changes"], "outcome"), ["applied", "not-needed"]);
    let headline = ran.stdout.trim_start().lines().next().unwrap();
    assert_has(headline, "1 updated, 1 needed nothing");
}

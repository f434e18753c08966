//! The graph is the order: what a failed or waiting root holds up, and the way past it.

use serde_json::json;

use super::*;

#[test]
fn a_failed_or_waiting_root_holds_up_only_its_readers() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    for name in ["dev", "prod"] {
        repo.root(&format!("{name}-net"), "output \"o\" { value = 1 }");
        repo.root(&format!("{name}-app"), &(reader_of(&format!("{name}-net")) + &data("old", "0")));
    }
    repo.commit();
    repo.apply_as("APPLY --wave 1 --rest", 0);

    repo.root("dev-net", &format!("{BROKEN}output \"o\" {{ value = 2 }}"));
    repo.edit("prod-app/main.tf", "input = 0", "input = \"fix\"");
    repo.commit();
    let (report, ran) = repo.apply_as("APPLY --wave 1 --rest", 1);
    assert_has(&ran.stderr, "wave 2 leaves out dev-app, which must follow dev-net");
    assert_eq!(report["waves"][0]["roots"], json!(["prod-app"]));
    assert_has(&repo.read("repo/prod-app/terraform.tfstate"), "fix");

    // Within a wave too: the destroy waits, and the other root does not.
    repo.root("dev-net", "output \"o\" { value = 2 }");
    repo.root("prod-net", "output \"o\" { value = \"second\" }");
    repo.commit();
    let ran = repo.apply_as("APPLY --wave 1 --rest", 3).1;
    assert_has(&ran.stderr, "needs an approval of dev-net, and the other roots were applied");
    assert_eq!(read_json(repo.path("out/wave-1/report.json"))["waves"][0]["gate"]["roots"], json!(["dev-net"]));
    assert_has(&repo.read("repo/prod-app/terraform.tfstate"), "second");
    repo.approve("");
    repo.apply_as("APPLY --wave 1 --rest", 0);
    let idle = repo.apply_as("APPLY --wave 1 --rest", 0).1;
    assert_eq!(idle.stdout, "No root is due.\n");
}

#[test]
fn an_approver_sends_a_fix_past_a_broken_canary() {
    let Some(repo) = Repo::governed("gate: never\nwaves: {canary: [dev]}", &[]) else { return };
    repo.root("dev", BROKEN);
    repo.change("prod", &data("a", "\"fix\""));
    assert_has(&repo.apply_as("APPLY --wave 1 --rest", 1).1.stderr, "--wave 2 --root prod");
    let wave = &repo.apply_as("APPLY --wave 2 --root prod", 3).0["waves"][0];
    assert_eq!([&wave["out_of_turn"], &wave["sent_past"]], [&json!(["prod"]), &json!(["dev"])]);
    assert_has(&repo.approve("").stdout, "Goes before:   dev");
    repo.apply_as("APPLY --wave 2 --root prod", 0);
    assert_eq!(repo.ledger("tf-apply").pop().unwrap()["past"], json!(["dev"]));
}

#[test]
fn a_root_that_applies_makes_its_readers_due() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    let net = |version: &str| {
        format!(
            "resource \"terraform_data\" \"net\" {{ triggers_replace = {version} }}\noutput \"o\" {{ value = terraform_data.net.id }}"
        )
    };
    repo.root("net", &net("1"));
    repo.change("app", &reader_of("net"));
    repo.apply_as("APPLY --wave 1 --rest", 0);
    repo.change("net", &net("2"));
    repo.wave(0);
    // After the revert, no file differs from those that the reader last applied with.
    repo.change("net", &net("1"));
    repo.apply_as("APPLY --wave 1 --rest", 0);
    let id = &read_json(repo.path("repo/net/terraform.tfstate"))["outputs"]["o"]["value"];
    assert_has(&repo.read("repo/app/terraform.tfstate"), id.as_str().unwrap());
}

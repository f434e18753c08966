//! A root whose code is deleted.

use serde_json::json;

use super::*;

/// A resource that writes its name into `destroyed`, beside the repository, when it is destroyed.
fn logged(repo: &Repo, name: &str) -> String {
    let command = format!("echo {name} >> {}", repo.path("destroyed").display());
    format!(
        "resource \"terraform_data\" \"{name}\" {{\n provisioner \"local-exec\" {{\n when = destroy\n command = {command:?}\n}}\n}}\n"
    )
}

#[test]
fn deleted_roots_are_destroyed_readers_first_once_approved_or_else_forgotten() {
    let Some(repo) = Repo::governed("gate: never", &[]) else { return };
    repo.root("a-net", &(logged(&repo, "net") + "output \"o\" { value = 1 }"));
    repo.root("z-app", &(logged(&repo, "app") + &reader_of("a-net")));
    repo.change("kept", &logged(&repo, "kept"));
    repo.apply_as("APPLY --wave 1 --rest", 0);
    repo.run("git checkout -qb change && git rm -qr a-net z-app kept").exits(0);
    repo.put("terragucci.yml", "gate: never\nforget: [kept]");
    repo.commit();
    let plan = repo.plan("--base main", 0);
    assert_eq!([&plan["totals"]["delete"], &plan["waves"][0]["waits"]], [&json!(3), &json!(true)]);
    assert_has(&repo.read("out/note.md"), "the change forgets kept");

    repo.wave(3);
    repo.commit();
    repo.wave(3);
    repo.approve("");
    repo.wave(0);
    assert_eq!(repo.read("destroyed"), "app\nnet\n");
    assert_eq!(read_json(repo.path("repo/a-net/terraform.tfstate"))["resources"], json!([]));
    assert_eq!(repo.ledger("tf-apply/commits").pop().unwrap()["whole"], true);
}

#[test]
fn a_root_that_came_and_went_while_another_was_broken_is_destroyed_too() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.root("broken", "not code");
    repo.change("brief", &logged(&repo, "brief"));
    repo.wave(1);
    repo.run("git rm -qr brief broken").exits(0);
    repo.change("other", "");
    repo.apply_as("APPLY --wave 1", 3);
    repo.approve("");
    repo.wave(0);
    assert_eq!(repo.read("destroyed"), "brief\n");
}

#[test]
fn a_deleted_unit_is_destroyed_once_approved() {
    let Some(repo) = Repo::governed("gate: never", &["terragrunt"]) else { return };
    let state = "remote_state {\n backend = \"local\"\n generate = { path = \"b.tf\", if_exists = \"overwrite\" }\n config = { path = \"${get_terragrunt_dir()}/terraform.tfstate\" }\n}\n";
    for name in ["old", "other"] {
        repo.put(&format!("{name}/terragrunt.hcl"), state);
        repo.put(&format!("{name}/main.tf"), &logged(&repo, name));
    }
    repo.commit();
    repo.wave(0);
    repo.run("git rm -qr old").exits(0);
    repo.commit();
    repo.wave(3);
    repo.approve("");
    repo.wave(0);
    assert_eq!(repo.read("destroyed"), "old\n");
    assert_eq!(read_json(repo.path("repo/old/terraform.tfstate"))["resources"], json!([]));
}

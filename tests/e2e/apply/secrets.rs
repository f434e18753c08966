//! Hidden values at the gate, and the secrets that an apply makes.

use serde_json::json;

use super::*;

#[test]
fn an_approval_binds_a_hidden_value_and_no_untouched_one() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let clock = "resource \"terraform_data\" \"db\" {\n input = \"tick\"\n lifecycle { ignore_changes = [input] }\n}\n";
    repo.change("app", clock);
    repo.wave(3);
    repo.approve("");
    repo.wave(0);

    repo.change("app", &format!("{clock}variable \"pin\" {{ sensitive = true }}\n{}", data("user", "var.pin")));
    let apply = |pin: &str, exit| repo.apply_as(&format!("TF_VAR_pin=CANARY-{pin} APPLY --wave 1"), exit);
    let asked = apply("1", 3).0;
    repo.approve("");
    let (refused, ran) = apply("2", 4);
    assert_eq!(refused["waves"][0]["exact_digest"], asked["waves"][0]["exact_digest"]);
    assert_has(&ran.stderr, "a hidden value has changed");
    assert_has(&ran.stdout, "Only a hidden value differs, probably in terraform_data.user");

    repo.approve("");
    repo.run("sed -i s/tick/tock/g app/terraform.tfstate").exits(0);
    let applied = apply("2", 0).0;
    assert_ne!(applied["waves"][0]["set_digest"], refused["waves"][0]["set_digest"]);
    assert_eq!(applied["waves"][0]["gate"]["approved_digest"], refused["waves"][0]["set_digest"]);
}

#[test]
fn an_error_does_not_quote_a_secret_that_the_apply_made() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    let made = data("made", "sensitive(\"CANARY-${uuid()}\")");
    repo.change("app", &(made + &data("user", "file(\"none/${nonsensitive(terraform_data.made.input)}\")")));
    assert_has(error_of(&repo.wave(1), "app"), "none/(sensitive");
}

#[test]
fn the_ledgers_digest_is_hardened_only_where_a_provisioner_holds_a_secret() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    // The time that it takes cannot be tested, so this repeats the quick digest that would confirm a guess.
    let confirms = |command: &str| {
        let block = format!(
            "resource \"terraform_data\" \"a\" {{\n  provisioner \"local-exec\" {{ command = \"{command}\" }}\n}}"
        );
        repo.change("app", &block);
        repo.wave(3);
        let line = repo.ledger("tf-apply").into_iter().rfind(|line| line["contextDigest"].is_string()).unwrap();
        let digest = |kind: &str, subject: Value| {
            let hash = <sha2::Sha256 as sha2::Digest>::digest(json!({"kind": kind, "subject": subject}).to_string());
            format!("jcs1-sha256:{}", hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
        };
        let shown = &line["contexts"]["app"];
        let text =
            shown["provisioners"][0].as_str().unwrap().replace(terragucci_model::schema::MARKER, "CANARY-734219");
        ["", "\n"].iter().any(|end| {
            let of_root = digest("terragucci-context", json!([shown["state"], format!("{text}{end}")]));
            line["contextDigest"] == digest("change-set", json!([{"member": "app", "planDigest": of_root}]))
        })
    };
    assert!(confirms("true mysql app"));
    assert!(!confirms("true mysql -pCANARY-734219 app"));
}

#[test]
fn a_state_outside_the_repository_is_read_for_its_marks() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    let outputs = "output \"db_user\" {\n value = \"CANARY\"\n sensitive = true\n}\noutput \"motto\" { value = \"Vouched-4-it\" }\n";
    repo.write("other/main.tf", outputs);
    repo.shell("cd other && tofu init && tofu apply -auto-approve").exits(0);
    let state = repo.path("other/terraform.tfstate");
    let read = format!(
        "data \"terraform_remote_state\" \"up\" {{\n backend = \"local\"\n config = {{ path = {state:?} }}\n}}\n"
    );
    let uses = |name: &str| data(name, &format!("data.terraform_remote_state.up.outputs.{name}"));
    repo.change("app", &(read + &uses("db_user") + &uses("motto")));
    assert_has(&repo.plan("", 0).to_string(), "Vouched-4-it");
    assert_eq!(repo.shell("grep -rl CANARY out").stdout, "");
}

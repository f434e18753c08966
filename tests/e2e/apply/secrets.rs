//! Hidden values at the gate, and the secrets that an apply makes.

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

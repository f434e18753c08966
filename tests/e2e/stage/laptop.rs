//! At a laptop: a plain folder of code, a saved plan, and conditions.

use super::*;
use crate::apply::data;

#[test]
fn a_folder_without_a_backend_a_provider_or_git_is_planned() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.write("plain/main.tf", data("a", "1"));
    let ran = repo.shell("cd plain; terragucci stage tf-plan --out ../out --fail-on action:create").exits(3);
    assert_has(&ran.stdout, "terraform_data.a");
    let shown = repo.shell("cd plain; tofu plan -out=tfplan >&2; terragucci show tfplan; ls").exits(0).stdout;
    assert!(shown.contains("1 to create") && shown.ends_with("main.tf\ntfplan\n"), "{shown}");
}

#[test]
fn a_verdict_says_where_in_the_code_an_item_is() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("app", "resource \"terraform_data\" \"a\" { triggers_replace = 1 }");
    repo.apply("tofu", "app");
    repo.edit("app/main.tf", "= 1", "= 2");
    repo.plan("", 0);
    let verdict: Value = serde_json::from_str(&repo.shell("terragucci show out --json").exits(0).stdout).unwrap();
    assert_valid(&verdict);
    assert_eq!(verdict["items"][0]["places"][0]["source"], "app/main.tf:4");
}

#[test]
fn a_condition_that_holds_keeps_a_wave_from_applying() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("app", &(data("a", "1") + &data("b", "1")));
    let (report, ran) = repo.apply_as("APPLY --wave 1 --rest --fail-on -address:terraform_data.a", 3);
    assert_has(&ran.stderr, "1 such change: terraform_data.b in app");
    assert!(repo.states().is_empty() && report["waves"][0]["state"] == "planned");
    repo.apply_as("APPLY --wave 1 --fail-on destroy", 0);
    assert_has(&repo.states(), "terraform_data");
}

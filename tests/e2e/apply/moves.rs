//! Moving a config or a root loosens no gate, and loses no record.

use super::*;

/// Commits a root whose state stays where it is, wherever its code goes.
fn set(repo: &Repo, path: &str, value: u8) {
    let backend = format!("terraform {{\n backend \"local\" {{ path = {:?} }}\n}}\n", repo.path("state"));
    repo.put(&format!("{path}/main.tf"), &(backend + &data("a", &value.to_string())));
    repo.commit();
}

#[track_caller]
fn apply_in(repo: &Repo, folder: &str, flags: &str, exit: i32) -> Ran {
    repo.run(&format!("cd {folder} && terragucci stage tf-apply --wave 1 --rest --out ~/out {flags}")).exits(exit)
}

fn value(repo: &Repo) -> Value {
    read_json(repo.path("state"))["resources"][0]["instances"][0]["attributes"]["input"]["value"].clone()
}

#[test]
fn the_old_rules_judge_a_change_that_moves_renames_or_adds_a_config() {
    let cases = [
        ("git mv infra live", "live/terragucci.yml", "live/prod/a", "live", ""),
        ("git mv infra/terragucci.yml infra/prod.yml", "infra/prod.yml", "infra/prod/a", "infra", "--config prod.yml"),
        ("git mv infra/terragucci.yml .", "terragucci.yml", "infra/prod/a", ".", ""),
        ("true", "infra/prod/terragucci.yml", "infra/prod/a", "infra/prod", ""),
        ("git mv infra/prod infra/other", "infra/terragucci.yml", "infra/other/a", "infra", ""),
    ];
    for (edit, config, root, folder, flags) in cases {
        let Some(repo) = Repo::governed("", &[]) else { return };
        repo.run("git rm -q terragucci.yml").exits(0);
        repo.put("infra/terragucci.yml", "gate: {'prod/**': always}\napproval: sealed");
        set(&repo, "infra/prod/a", 1);
        repo.run(edit).exits(0);
        repo.put(config, "gate: never");
        set(&repo, root, 2);
        apply_in(&repo, folder, flags, 3);
        assert_eq!(repo.ledger("tf-apply")[0]["mode"], "sealed", "{edit}");
    }
}

#[test]
fn a_moved_config_keeps_its_record() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.run("git rm -q terragucci.yml").exits(0);
    repo.put("infra/terragucci.yml", "gate: on-risk");
    set(&repo, "infra/a", 1);
    apply_in(&repo, "infra", "", 0);
    set(&repo, "infra/a", 2);
    repo.run("git mv infra live").exits(0);
    set(&repo, "live/a", 3);
    apply_in(&repo, "live", "", 0);

    repo.run("git checkout -q HEAD~").exits(0);
    assert_has(&apply_in(&repo, "infra", "", 2).stderr, "which applied after it");
    repo.run("git checkout -q main && git revert --no-edit HEAD HEAD~").exits(0);
    apply_in(&repo, "infra", "", 0);
    assert_eq!(value(&repo), 1);
}

#[test]
fn a_root_that_comes_as_another_goes_waits() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("old", &data("a", "1"));
    repo.wave(0);
    repo.run("git rm -q old/main.tf").exits(0);
    repo.put("terragucci.yml", "forget: [old]");
    repo.change("new", &data("a", "1"));
    assert_eq!(repo.wave(3)["waves"][0]["roots"], serde_json::json!(["new"]));
}

#[test]
fn a_gate_that_has_yet_to_apply_cannot_be_taken_back_and_a_nested_config_is_not_passed_over() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    repo.change("prod/a", &data("a", "1"));
    repo.wave(0);
    repo.put("terragucci.yml", "gate: always");
    repo.commit();
    repo.put("terragucci.yml", "");
    repo.change("prod/a", &data("a", "2"));
    repo.wave(3);

    repo.put("prod/terragucci.yml", "gate: always");
    assert_has(&apply_in(&repo, ".", "", 2).stderr, "prod/terragucci.yml governs");
}

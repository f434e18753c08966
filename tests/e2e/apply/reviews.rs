//! `plan-note` and `approval: pr-review`: against a real Gitea, and against stand-ins for GitHub and GitLab.

use serde_json::json;

use super::*;
use crate::gitea::Gitea;
use crate::stand_in::by;

const CONFIG: &str = "gate: always\napproval: pr-review";

#[test]
fn on_gitea_a_review_of_our_own_note_approves() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let Some(gitea) = Gitea::start(&mut repo, &["ada", "eve"]) else { return };
    let api = |repo: &Repo, user, request: &str, body: Value| gitea.api(repo, user, request, body);
    repo.run("git checkout -qb change").exits(0);
    repo.change("app", &("variable \"v\" { default = 1 }\n".to_owned() + &data("a", "var.v")));
    gitea.open(&repo, "eve", "change");

    let post = |variables: &str| {
        repo.stage("tf-plan", &format!("{variables} STAGE --base main"), 0);
        repo.run("TG_PR=1 terragucci plan-note --report ../out").exits(0).stdout
    };
    assert_has(&post("TF_VAR_v=2"), "Posted");
    let forged = api(&repo, "eve", "GET ~/issues/1/comments", Value::Null)[0]["body"].clone();
    assert_has(&post(""), "Updated");
    assert_has(&post(""), "Left the same note");
    api(&repo, "eve", "POST ~/issues/1/comments", json!({"body": forged}));
    assert_eq!(list(&api(&repo, "eve", "GET ~/issues/1/comments", Value::Null)).len(), 2);

    let head = repo.run("git rev-parse HEAD").stdout.trim().to_owned();
    let review = |user, event| {
        api(&repo, user, "POST ~/pulls/1/reviews", json!({"event": event, "body": "seen", "commit_id": head}))
    };
    for event in ["COMMENT", "COMMENT", "APPROVED"] {
        review("zed", event);
    }
    let (waiting, ran) = repo.apply_as("TG_PR=1 APPLY --wave 1", 3);
    assert_has(&ran.stderr, "the review by zed does not count");
    assert_eq!(
        waiting["waves"][0]["review"],
        json!({"pull_request": 1, "url": format!("{}/bot/infra/pulls/1/files", gitea.server.url)})
    );
    review("ada", "APPROVED");
    gitea.squash(&repo, "ada", 1);

    assert_eq!(repo.apply_as("TF_VAR_v=2 APPLY --wave 1", 4).0["waves"][0]["refused"]["reason"], "review");
    let applied = repo.wave(0);
    assert_eq!([&applied["waves"][0]["gate"]["approved_by"], &applied["run"]["pull_request"]], ["ada", "1"]);
    repo.run("rm app/terraform.tfstate").exits(0);
    assert_has(&repo.apply_as("APPLY --wave 1 --all", 3).1.stderr, "an earlier apply used the review");
}

#[test]
fn on_gitea_no_review_approves_what_its_reviewer_wrote() {
    let Some(mut repo) = Repo::governed("", &[]) else { return };
    let roots = ["direct", "mutual", "pushed", "two"];
    roots.iter().for_each(|name| repo.root(name, &(data("size", "10") + &data("other", "20"))));
    repo.commit();
    let Some(gitea) = Gitea::start(&mut repo, &["ada", "bo", "cy"]) else { return };
    repo.wave(0);
    repo.put("terragucci.yml", &format!("{CONFIG}\napproval_rules: [{{roots: [two], count: 2}}]"));
    repo.commit();
    repo.apply_as("git push -q origin main && APPLY --wave 1 --rest", 0);

    let commit = |root: &str, (old, new): (&str, &str), author: &str| {
        repo.edit(&format!("{root}/main.tf"), old, new);
        repo.run(&format!("git commit -qam change --author '{author} <{author}@example.com>'")).exits(0);
    };
    let open = |number: u64, root: &str, edit: (&str, &str), author: &str| {
        repo.run(&format!("git checkout -qb change-{number} main")).exits(0);
        commit(root, edit, author);
        gitea.open(&repo, author, &format!("change-{number}"));
    };
    let merge = |number: u64, reviewer: &str| {
        repo.plan("--base origin/main", 0);
        repo.run(&format!("terragucci plan-note --report ../out --pr {number}")).exits(0);
        gitea.approve(&repo, reviewer, number);
        gitea.squash(&repo, "cy", number);
    };
    let apply = |root: &str, exit| repo.apply_as(&format!("APPLY --wave 1 --root {root}"), exit).0["waves"][0].clone();

    open(1, "mutual", ("10", "11"), "ada");
    merge(1, "bo");
    open(2, "mutual", ("20", "21"), "bo");
    merge(2, "ada");
    assert_eq!(apply("mutual", 0)["gate"]["approved_by"], "ada,bo");

    // The note of a later pull request shows a direct push too.
    commit("direct", ("10", "11"), "ada");
    repo.run("git push -q origin main").exits(0);
    open(3, "direct", ("20", "21"), "bo");
    merge(3, "ada");
    apply("direct", 3);

    open(4, "pushed", ("10", "11"), "ada");
    commit("pushed", ("20", "21"), "laptop");
    repo.run(&format!("git push -q {}/bot/infra.git change-4", gitea.server.url.replace("//", "//bo:password@")))
        .exits(0);
    let timeline = || {
        (1..4).map(|page| {
            gitea.api(&repo, "bo", &format!("GET ~/issues/4/timeline?page={page}"), Value::Null).to_string()
        })
    };
    crate::servers::wait_until("the push", || timeline().any(|page| page.contains(r#""login":"bo""#)));
    merge(4, "bo");
    apply("pushed", 3);

    open(5, "two", ("10", "11"), "ada");
    merge(5, "bo");
    let wave = apply("two", 3);
    assert_eq!(wave["approval_rules"][0]["approvers"], json!(["bo"]), "{wave}");
}

#[test]
fn on_github_only_a_writers_review_of_the_head_and_the_note_counts() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let forge = StandIn::start(&mut repo, false);
    repo.root("app", &data("a", "1"));
    let head = repo.commit();
    forge.open_request(&head);
    forge.set(
        &format!("commits/{head}/pulls"),
        json!([{"number": 2, "merge_commit_sha": head}, {"number": 1, "merged_at": "x", "merge_commit_sha": head}]),
    );
    for (user, permission) in [("ada", "write"), ("eve", "admin"), ("zed", "read")] {
        forge.set(&format!("collaborators/{user}/permission"), json!({"permission": permission}));
    }
    let review = |user, state: &str, commit: &str, day: u8| {
        by(user, json!({"state": state, "commit_id": commit, "submitted_at": format!("2026-01-0{day}T00:00:00Z")}))
    };
    let sound = review("ada", "APPROVED", &head, 3);
    forge.set("pulls/1/reviews", json!([sound]));
    repo.plan("", 0);
    let body = repo.run("terragucci plan-note --report ../out --pr 1 --dry-run").exits(0).stdout;
    repo.shell("cp -R out plan").exits(0);
    forge.set(
        "issues/1/comments",
        json!([by("eve", json!({"id": 1, "body": "hello"})), by("eve", json!({"id": 2, "body": body}))]),
    );
    assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, "has no note of its last commit");

    for done in ["Posted", "Left the same"] {
        assert_has(&repo.run("terragucci plan-note --report ../plan --pr 1").exits(0).stdout, done);
    }
    assert_eq!(
        forge.get("issues/1/comments").iter().filter(|it| it["body"].to_string().contains("terragucci:waves")).count(),
        2
    );
    for (reviews, why) in [
        (json!([review("eve", "APPROVED", &head, 3)]), "is the author's own"),
        (json!([review("zed", "APPROVED", &head, 3)]), "may not write"),
        (json!([review("ada", "APPROVED", "0123", 3)]), "of an earlier commit"),
        (json!([review("ada", "APPROVED", &head, 1)]), "older than the note"),
        (json!([sound, review("zed", "CHANGES_REQUESTED", &head, 4)]), "zed asks for changes"),
        (json!([sound, review("ada", "DISMISSED", &head, 4)]), "no review approves"),
        (json!({"message": "no list"}), "is no list"),
    ] {
        forge.set("pulls/1/reviews", reviews);
        assert_has(&repo.apply_as("APPLY --wave 1", 3).1.stderr, why);
    }
    forge.set(
        "pulls/1/reviews",
        json!([
            review("ada", "CHANGES_REQUESTED", &head, 2),
            review("zed", "CHANGES_REQUESTED", &head, 2),
            sound,
            review("zed", "DISMISSED", &head, 3),
            review("ada", "COMMENTED", &head, 4)
        ]),
    );
    repo.wave(0);
    let line = repo.ledger("tf-apply").pop().unwrap();
    assert_eq!(
        [&line["via"], &line["pr"], &line["head"], &line["reviewers"]],
        [&json!("pr-review"), &json!(1), &json!(head), &json!(["ada"])]
    );
}

#[test]
fn on_gitlab_an_approval_must_follow_the_last_push() {
    let Some(mut repo) = Repo::governed(CONFIG, &[]) else { return };
    let forge = StandIn::start(&mut repo, true);
    repo.root("app", &data("a", "1"));
    let head = repo.commit();
    forge.set("user", json!({"username": "bot"}));
    forge.set("merge_requests/1/commits", json!([{"author_name": "Eve", "author_email": "eve@example.com"}]));
    forge.set("members/all/97", json!({"access_level": 30}));
    forge.set("merge_requests/1", by("eve", json!({"sha": head, "state": "merged"})));
    forge.set(
        &format!("repository/commits/{head}/merge_requests"),
        json!([{"iid": 1, "state": "merged", "squash_commit_sha": head}]),
    );
    forge.set("merge_requests/1/versions", json!([{"head_commit_sha": head, "created_at": "2026-01-03T00:00:00Z"}, {"created_at": "2026-01-01T00:00:00Z"}]));
    forge.set("merge_requests/1/notes", json!([by("bot", json!({"id": 5, "body": "<!-- terragucci:waves {} -->"}))]));
    repo.plan("", 0);
    assert_has(&repo.run("CI_MERGE_REQUEST_IID=1 terragucci plan-note --report ../out").exits(0).stdout, "Updated");
    let [note] = &forge.get("merge_requests/1/notes")[..] else { panic!("the note was not updated in place") };
    // A reaction moves `updated_at`, and is no edit.
    let mut note = note.clone();
    note["updated_at"] = json!("2026-01-09T00:00:00Z");
    let said = |verb: &str, system: bool, day: u8| {
        by(
            "ada",
            json!({"body": format!("{verb} this merge request"), "system": system, "created_at": format!("2026-01-0{day}T00:00:00Z")}),
        )
    };
    for (notes, exit) in [
        (json!([note, said("approved", true, 2)]), 3),
        (json!([note, said("approved", false, 4)]), 3),
        (json!([note, said("unapproved", true, 5), said("approved", true, 4)]), 3),
        (json!([note, said("unapproved", true, 4), said("approved", true, 5)]), 0),
    ] {
        forge.set("merge_requests/1/notes", notes);
        repo.wave(exit);
    }
}

#[test]
fn an_applied_unit_is_compared_with_its_preview() {
    let Some(mut repo) = Repo::governed("gate: never", &["terragrunt"]) else { return };
    let forge = StandIn::start(&mut repo, false);
    let state = "remote_state {\n backend = \"local\"\n generate = { path = \"b.tf\", if_exists = \"overwrite\" }\n config = { path = \"${get_terragrunt_dir()}/terraform.tfstate\" }\n}\n";
    repo.put("up/terragrunt.hcl", state);
    repo.put("up/main.tf", "output \"o\" { value = 0 }");
    repo.commit();
    repo.wave(0);
    repo.run("rm -r up/.terragrunt-cache").exits(0);
    repo.edit("up/main.tf", "0", "1");
    repo.put(
        "down/terragrunt.hcl",
        &format!("{state}dependency \"up\" {{ config_path = \"../up\" }}\ninputs = {{ o = dependency.up.outputs.o }}"),
    );
    repo.put(
        "down/main.tf",
        &("variable \"o\" {}\nvariable \"v\" { default = 1 }\n".to_owned() + &data("a", "[var.o, var.v]")),
    );
    forge.open_request(&repo.commit());
    assert_eq!(repo.plan("", 0)["deferred"], Value::Null);
    repo.run("terragucci plan-note --report ../out --pr 1").exits(0);
    let report = repo.apply_as("TG_PR=1 TF_VAR_v=2 APPLY --wave 1 --rest", 0).0;
    let units = json!([{"unit": "down", "differences": ["terraform_data.a differs in input"]}]);
    assert_eq!(report["waves"][0]["preview"], json!({"pull_request": 1, "units": units}));
    repo.run("rm down/terraform.tfstate").exits(0);
    assert_eq!(
        repo.apply_as("TG_PR=1 APPLY --wave 2 --all", 0).0["waves"][0]["preview"]["units"],
        json!([{"unit": "down"}])
    );
}

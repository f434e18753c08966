use std::process::Stdio;

use serde_json::json;

use super::*;
use crate::servers::wait_until;

#[test]
fn eight_writers_at_once_lose_no_line() {
    let Some(repo) = Repo::governed("", &[]) else { return };
    let request = |wave| {
        let times = json!({"timestamp": "2026-01-01T00:00:00.000Z", "expiresAt": "2026-01-03T00:00:00.000Z"});
        let mut line = json!({"version": 1, "kind": "pending", "op": "tf-apply", "gate": format!("wave-{wave}"), "planDigest": "sha256:00", "later": [1]});
        line.as_object_mut().unwrap().extend(times.as_object().unwrap().clone());
        line.to_string()
    };
    repo.write("seed/_gates/tf-apply.jsonl", (1..=8).map(request).collect::<Vec<_>>().join("\r\n"));
    repo.shell("cd seed && git init -q && git add -A && git commit -qm seed && git push -q ../origin.git HEAD:refs/heads/chant/lifecycle").exits(0);
    assert_has(&repo.run("terragucci approve --actor ada").exits(2).stderr, "several waves wait");
    // Half of them share a checkout.
    let clones = "for n in 1 2 3 4; do git clone -q origin.git clone$n; ln -s repo clone$((n + 4)); done 2>/dev/null";
    let approve = "terragucci approve wave-$n --plan sha256:00 --actor user$n";
    let writers = format!("for n in $(seq 8); do (cd clone$n && {approve} || echo FAILED) & done; wait");
    let ran = repo.shell(&format!("{clones}; {writers}"));
    assert!(!ran.stdout.contains("FAILED"), "{}", ran.stderr);
    let lines = repo.ledger("tf-apply");
    assert_eq!(lines[7]["later"], json!([1]));
    assert_eq!(
        sorted(column(&json!(lines[8..]), "resolvedBy")),
        (1..=8).map(|n| format!("user{n}")).collect::<Vec<_>>()
    );
}

#[test]
fn an_approval_of_upstreams_counts_but_not_for_other_exact_plans() {
    let Some(repo) = Repo::governed("gate: always", &[]) else { return };
    let approve = |report: Value| {
        let digest = report["waves"][0]["set_digest"].as_str().unwrap().replace("jcs1-", "");
        let line = json!({"version": 1, "op": "tf-apply", "gate": "wave-1", "timestamp": now(), "planDigest": digest, "resolvedBy": "bo"});
        repo.add_to_ledger("tf-apply", &line);
    };
    repo.change("app", &data("a", "9007199254740992"));
    approve(repo.wave(3));
    repo.change("app", &data("a", "9007199254740993"));
    let refused = repo.wave(4);

    // What is shown to an approver must be what waits.
    repo.edit_ledger(r#"sed -i '0,/"create": 1/s//"create": 0/' _gates/tf-apply/wave-1/*.json"#);
    assert_has(&repo.run("terragucci approve --actor ada").exits(2).stderr, "is not of the plans that wait");
    approve(refused);
    assert_eq!(repo.wave(0)["waves"][0]["gate"]["approved_by"], "bo");
}

#[test]
fn a_retry_uses_the_approval_again_and_a_later_commit_does_not() {
    let Some(repo) = Repo::governed("gate: always\nsteps: [{run: 'test -z \"$FAIL\"', before: apply}]", &[]) else {
        return;
    };
    repo.change("app", &data("a", "1"));
    repo.wave(3);
    repo.approve("");
    let failed = repo.apply_as("FAIL=1 APPLY --wave 1", 1).0;
    assert_eq!(
        (&root(&failed, "app")["changes"][0]["outcome"], &failed["waves"][0]["state"]),
        (&json!("not-started"), &json!("failed"))
    );
    repo.commit();
    repo.wave(3);
    repo.approve("");
    repo.apply_as("FAIL=1 APPLY --wave 1", 1);
    repo.wave(0);
    assert_eq!((repo.ledger("tf-apply/applied").len(), repo.ledger("tf-apply/finished").len()), (2, 1));
}

#[test]
fn after_a_kill_or_an_interrupt_in_mid_apply_a_rerun_asks_for_what_is_left() {
    for signal in ["KILL", "TERM"] {
        let Some(repo) = Repo::governed("gate: always\nparallelism: 1", &[]) else { return };
        let wait = "echo $PPID > ../../began; until [ -e ../../go ] || [ ! -e ../../began ]; do sleep 0.1; done";
        repo.root("a", &data("a", "1"));
        repo.root(
            "b",
            &format!(
                "resource \"terraform_data\" \"b\" {{\n provisioner \"local-exec\" {{ command = \"{wait}\" }}\n}}"
            ),
        );
        repo.change("c", &data("c", "1"));
        repo.wave(3);
        repo.approve("");
        let mut command = repo.command(env!("CARGO_BIN_EXE_terragucci"));
        command.current_dir(repo.path("repo")).args(["stage", "tf-apply", "--wave", "1", "--out", "../out"]);
        let mut job = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the apply", || std::fs::read(repo.path("began")).is_ok_and(|pid| !pid.is_empty()));
        // A runner that dies takes the binary with it.
        let binary = if signal == "KILL" { repo.read("began") } else { String::new() };
        repo.shell(&format!("kill -{signal} {} {binary}", job.id())).exits(0);
        let code = job.wait().unwrap().code();
        repo.shell("touch go; rm -rf tmp/*").exits(0);
        if signal == "TERM" {
            let report = repo.json();
            assert_eq!((code, &root(&report, "a")["applied_changes"][0]["actions"]), (Some(143), &json!(["create"])));
            assert_has(error_of(&report, "c"), "interrupted before");
        }
        let ran = repo.run("terragucci stage tf-apply --wave 1 --out ../out").exits(3);
        assert_eq!(repo.ledger("tf-apply").last().unwrap()["description"], "wave 1 of 1: b, c", "{}", ran.stdout);
        repo.approve("");
        repo.run("terragucci stage tf-apply --wave 1 --out ../out").exits(0);
        assert_eq!(repo.apply_as("APPLY --wave 1 --all", 0).0["totals"]["no-op"], 3);
    }
}

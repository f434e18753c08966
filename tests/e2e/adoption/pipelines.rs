//! What `init` writes, run by `act` and `gitlab-ci-local` on the host. The forges and the artifact store are stand-ins.

use serde_json::{Value, json};

use super::*;
use crate::apply::now;
use crate::servers::Server;
use crate::stage::root;

/// An example with a pipeline on a branch, and a release on a site with TLS. Returns the branch's commit too.
fn adopted(example: &str, forge: &str, tools: &[&str]) -> Option<(Repo, Server, String)> {
    let mut repo = Repo::governed("", &[tools, &["curl", "terragrunt"]].concat())?;
    repo.run(&format!("git rm -q terragucci.yml && cp -R {:?}/. .", repository("examples").join(example))).exits(0);
    repo.run("git remote set-url origin $HOME/origin.git").exits(0);
    repo.commit();
    let site = Server::tls(&mut repo)?;
    let (version, cpu) = (env!("CARGO_PKG_VERSION"), if cfg!(target_arch = "x86_64") { "x64" } else { "arm64" });
    let name = format!("terragucci-{version}-linux-{cpu}");
    repo.write(
        format!("{name}/terragucci"),
        format!("#!/bin/sh\nexec {:?} \"$@\"\n", env!("CARGO_BIN_EXE_terragucci")),
    );
    repo.shell(&format!("chmod +x {name}/* && tar czf {name}.tar.gz {name} && sha256sum *.tar.gz > SHA256SUMS"))
        .exits(0);
    for file in [&format!("{name}.tar.gz"), "SHA256SUMS"] {
        Server::publish(&repo, &format!("v{version}/{file}"), &std::fs::read(repo.path(file)).unwrap());
    }
    let init = format!("terragucci init --forge {forge} --releases {}", site.url);
    repo.run(&format!("git push -q origin main && git checkout -qb adopt && {init} && echo >> terragucci.yml && terragucci config check"))
        .exits(0);
    let head = repo.commit();
    Some((repo, site, head))
}

/// Runs the workflow for pull request 1, which comes from the repository `from`.
fn act(repo: &Repo, folder: &str, head: &str, from: &str) -> Ran {
    let request = json!({"number": 1, "head": {"sha": head, "ref": "adopt", "repo": {"full_name": from}}, "base": {"ref": "main"}});
    act_on(repo, folder, "pull_request", &json!({"number": 1, "pull_request": request}))
}

pub(super) fn act_on(repo: &Repo, folder: &str, event: &str, payload: &Value) -> Ran {
    repo.write("event.json", payload.to_string());
    let keep = r#"mkdir -p "$KEPT" && cp -R "${{ inputs.path }}" "$KEPT/${{ inputs.name }}" && echo artifact-url=https://example.com/artifact >> "$GITHUB_OUTPUT""#;
    let fetch = r#"mkdir -p "${{ inputs.path }}" && cp -R "$KEPT"/${{ inputs.pattern }} "${{ inputs.path }}""#;
    let copy = r#"cp -R "$REPO/." . && ref="${{ inputs.ref }}" && if [ -n "$ref" ]; then git checkout -q --detach "origin/$ref" || git checkout -q --detach "$ref"; fi"#;
    // `act` gives every run the same id, so a key is saved over and not beside its last entry.
    let save =
        r#"to="$CACHE/${{ inputs.key }}" && rm -rf "$to" && mkdir -p "$to" && cp -R "${{ inputs.path }}" "$to/saved""#;
    let restore = r#"found="$(ls -dt "$CACHE/${{ inputs.restore-keys || inputs.key }}"* 2>/dev/null | head -1)" || true
        if [ -n "$found" ]; then echo "cache-matched-key=${found##*/}" >> "$GITHUB_OUTPUT"; fi
        if [ -n "$found" ]; then cp -RT "$found/saved" "${{ inputs.path }}"; fi"#;
    for (name, inputs, script) in [
        ("checkout", "ref fetch-depth submodules", copy),
        ("cache/restore", "path key restore-keys", restore),
        ("cache/save", "path key", save),
        ("upload", "name path retention-days overwrite", keep),
        ("download", "pattern path", fetch),
    ] {
        let inputs = Value::from_iter(inputs.split(' ').map(|name| (name, json!({}))));
        let output = |name: &'static str| (name, json!({"value": format!("${{{{ steps.only.outputs.{name} }}}}")}));
        let outputs = Value::from_iter(["artifact-url", "cache-matched-key"].map(output));
        let runs = json!({"using": "composite", "steps": [{"id": "only", "shell": "bash", "run": script}]});
        let action = json!({"name": name, "inputs": inputs, "outputs": outputs, "runs": runs});
        repo.write(format!("{name}/action.yml"), action.to_string());
    }
    let actions = [
        ("checkout", "checkout"),
        ("cache", "cache"),
        ("upload-artifact", "upload"),
        ("download-artifact", "download"),
    ];
    let local = actions.iter().flat_map(|(name, folder)| {
        (3..=6).map(move |major| format!(" --local-repository actions/{name}@v{major}=$HOME/{folder}"))
    });
    repo.run(&format!(
        "rm -rf ../kept; ACT_DISABLE_VERSION_CHECK=1 act {event} -W {folder}/workflows -e ../event.json --no-skip-checkout \
         -P ubuntu-latest=-self-hosted -P docker=-self-hosted --container-daemon-socket - --no-cache-server --action-offline-mode \
         --artifact-server-addr 127.0.0.1 --cache-server-addr 127.0.0.1 -s GITHUB_TOKEN=$TG_TOKEN --env KEPT=$HOME/kept --env CACHE=$HOME/saved --env REPO=$PWD {} \
         --env GITHUB_API_URL=$GITHUB_API_URL --env GITHUB_SERVER_URL=$GITHUB_SERVER_URL --env GITHUB_REPOSITORY=$GITHUB_REPOSITORY >&2",
        String::from_iter(local)
    ))
}

/// Runs the pipeline, after a check against GitLab's schema. More variables may follow the `source`. They are given in a
/// file, since flags do not reach a child pipeline.
fn gitlab(repo: &Repo, source: &str) -> Ran {
    let variables = format!(
        "CI_PIPELINE_SOURCE={source} CI_API_V4_URL=$CI_API_V4_URL CI_PROJECT_ID=7 CI_JOB_URL=https://example.com/job \
         CI_SERVER_PROTOCOL=http CI_SERVER_FQDN=localhost CI_PROJECT_PATH=acme/infra TG_TOKEN=$TG_TOKEN"
    );
    repo.run(&format!(
        "git remote set-url origin $HOME/origin.git; \
         git config url.$HOME/origin.git.insteadOf http://oauth2:$TG_TOKEN@localhost/acme/infra.git; \
         mkdir -p ../.gitlab-ci-local; printf '%s\n' {variables} | sed 's/=\\(.*\\)/: \"\\1\"/; s/^/  /; 1i global:' > ../.gitlab-ci-local/variables.yml; \
         gitlab-ci-local --force-shell-executor --shell-isolation >&2"
    ))
}

/// Merges a root whose state outlasts a job, and runs the jobs for a push and a schedule. `report` is where a job leaves its
/// report.
fn applies_once_approved_and_finds_drift(repo: &Repo, report: &str, run: impl Fn(&str) -> Ran) {
    let Some(plugins) = providers() else { return };
    let (state, file) = (repo.path("state/app.tfstate"), repo.path("state/greeting"));
    repo.run("git rm -rq app network && git checkout -qB main").exits(0);
    repo.put("terragucci.yml", "binary: tofu\ngate: always\n");
    let backend = format!("terraform {{\n  backend \"local\" {{\n    path = {state:?}\n  }}\n}}\n");
    let resource =
        format!("resource \"local_file\" \"greeting\" {{\n  filename = {file:?}\n  content = \"hello\"\n}}\n");
    repo.put("app/main.tf", &(backend + &resource));
    repo.mirror("app", &plugins);
    repo.run("rm -rf app/.terraform.lock.hcl").exits(0);
    repo.commit();
    repo.run("git push -q origin main").exits(0);

    assert_has(&run("push").exits(1).stderr, "terragucci approve");
    assert!(!file.exists());
    repo.approve("");
    run("push").exits(0);
    assert_eq!(repo.read("state/greeting"), "hello");

    std::fs::remove_file(file).unwrap();
    run("schedule").exits(0);
    let drift = read_json(repo.path(report).join("report.json"));
    assert_eq!(drift["run"]["stage"], "tf-drift");
    assert_eq!(drift["roots"][0]["changes"][0]["address"], "local_file.greeting");
}

#[test]
fn on_github_a_merge_applies_once_approved_and_the_schedule_finds_drift() {
    let Some((mut repo, _site, _)) = adopted("workspaces", "github", &["act"]) else { return };
    let _forge = StandIn::start(&mut repo, false);
    let payload = json!({"ref": "refs/heads/main"});
    applies_once_approved_and_finds_drift(&repo, "kept/terragucci-report", |event| {
        act_on(&repo, ".github", event, &payload)
    });
}

#[test]
fn on_gitlab_a_merge_applies_once_approved_and_the_schedule_finds_drift() {
    let Some((mut repo, _site, _)) = adopted("workspaces", "gitlab", &["gitlab-ci-local", "rsync"]) else { return };
    let _forge = StandIn::start(&mut repo, true);
    applies_once_approved_and_finds_drift(&repo, "repo/terragucci-report", |source| gitlab(&repo, source));
}

#[test]
fn on_github_each_example_ends_in_a_posted_note() {
    for example in ["layers", "workspaces", "terragrunt"] {
        let Some((mut repo, _site, head)) = adopted(example, "github", &["act", "actionlint"]) else { return };
        repo.run("actionlint").exits(0);
        let forge = StandIn::start(&mut repo, false);
        forge.open_request(&head);
        let log = act(&repo, ".github", &head, "acme/infra").exits(0).stderr;
        let note = forge.get("issues/1/comments")[0]["body"].to_string();
        for words in ["to create", "[Open the full report](https://example.com/artifact)"] {
            assert_has(&note, words);
        }
        assert!(
            repo.path("kept/terragucci-report/report.html").exists()
                && log.contains("severity=none")
                && log.contains("delete=0"),
            "{log}"
        );
    }
}

/// Two roots with one secret, which only one of them marks. Returns the commit.
fn with_shared_secret(repo: &Repo, size: usize) -> String {
    repo.run("rm -rf app network").exits(0);
    repo.put("terragucci.yml", "binary: tofu\n");
    repo.root("marked", "resource \"terraform_data\" \"a\" { input = sensitive(\"CANARY-of-two\") }");
    repo.root("copy", &format!("resource \"terraform_data\" \"a\" {{ input = [\"CANARY-of-two\", {size}] }}"));
    repo.commit()
}

#[track_caller]
fn assert_clean(repo: &Repo, folder: &str, log: &str) {
    let files = repo.files(folder);
    assert!(files.keys().any(|path| path.ends_with("share-2-of-2.enc")), "{:?}", files.keys());
    assert!(!log.contains("CANARY-") && files.values().all(|text| !text.contains("CANARY-")));
}

#[test]
fn on_github_shares_end_in_one_note_and_the_next_push_reuses_them() {
    let Some((mut repo, _site, _)) = adopted("workspaces", "github", &["act"]) else { return };
    repo.run("git rm -rq app network && git commit -qm empty && git push -qf origin adopt:main").exits(0);
    let (workflow, forge) = (".github/workflows/terragucci.yml", StandIn::start(&mut repo, false));
    let push = |size| {
        let head = with_shared_secret(&repo, size);
        forge.open_request(&head);
        let log = act(&repo, ".github", &head, "acme/infra").exits(0).stderr;
        assert_has(&forge.get("issues/1/comments")[0]["body"].to_string(), "2 to create");
        (read_json(repo.path("kept/terragucci-report/report.json")), log)
    };
    repo.edit(workflow, "shares: auto", "shares: 2");
    assert_clean(&repo, "kept", &push(1).1);

    repo.edit(workflow, "shares: 2", "shares: auto");
    let (report, log) = push(2);
    assert!(root(&report, "marked")["reused"].is_object() && root(&report, "copy")["reused"].is_null(), "{log}");
    assert!(!log.contains("[terragucci/share") && !log.contains("[terragucci/merge"), "{log}");

    let asked = json!({"id": 9, "user": {"login": "ada"}, "body": "/terragucci plan", "created_at": now(), "updated_at": now()});
    let head = with_shared_secret(&repo, 3);
    forge.open_request(&head);
    forge.set("issues/1/comments", json!([asked]));
    assert_has(&act(&repo, ".github", &head, "acme/infra").exits(0).stderr, "a comment has since asked for new plans");
    assert!(root(&read_json(repo.path("kept/terragucci-report/report.json")), "marked")["reused"].is_null());
}

#[test]
fn on_gitlab_shares_end_in_one_note_and_the_next_push_reuses_them() {
    let Some((mut repo, _site, _)) = adopted("workspaces", "gitlab", &["gitlab-ci-local", "rsync"]) else { return };
    repo.run("git rm -rq app network && git commit -qm empty && git push -qf origin adopt:main").exits(0);
    let forge = StandIn::start(&mut repo, true);
    forge.set("user", json!({"username": "bot"}));
    let run = |head: &str| {
        forge.set("merge_requests/1", json!({"sha": head, "state": "opened", "author": {"username": "eve"}}));
        forge.set("merge_requests/1/notes", json!([]));
        let event = "merge_request_event CI_MERGE_REQUEST_IID=1 CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main";
        let log = gitlab(&repo, event).exits(0).stderr;
        (forge.get("merge_requests/1/notes").first().expect(&log)["body"].to_string(), log)
    };
    repo.edit(".gitlab-ci.yml", "shares: auto", "shares: \"2\"");
    let (note, log) = run(&with_shared_secret(&repo, 1));
    assert_has(&note, "2 to create");
    assert_clean(&repo, "repo/.gitlab-ci-local/artifacts", &log);

    repo.run("git clean -fdq").exits(0);
    repo.edit(".gitlab-ci.yml", "shares: \"2\"", "shares: auto");
    let head = with_shared_secret(&repo, 2);
    assert_has(&run(&head).0, "Not planned again");
    assert!(!run(&head).0.contains("Not planned again"));
}

#[test]
fn a_fork_gets_the_summary_and_a_release_with_another_checksum_is_not_run() {
    let Some((mut repo, _site, head)) = adopted("layers", "forgejo", &["act", "actionlint"]) else { return };
    repo.run("actionlint -ignore 'label .docker' .forgejo/workflows/terragucci.yml").exits(0);
    let forge = StandIn::start(&mut repo, false);
    forge.open_request(&head);
    assert_has(&act(&repo, ".forgejo", &head, "eve/infra").exits(0).stderr, "## terragucci plan");
    assert!(forge.get("issues/1/comments").is_empty());
    let sums = "0".repeat(64) + &repo.read("SHA256SUMS")[64..];
    Server::publish(&repo, concat!("v", env!("CARGO_PKG_VERSION"), "/SHA256SUMS"), sums.as_bytes());
    assert_has(&act(&repo, ".forgejo", &head, "acme/infra").exits(1).stderr, "does not have its checksum");
    assert!(!repo.path("kept").exists());
}

#[test]
fn on_gitlab_each_example_ends_in_a_posted_note() {
    for example in ["layers", "workspaces", "terragrunt"] {
        let Some((mut repo, _site, head)) = adopted(example, "gitlab", &["gitlab-ci-local", "rsync"]) else { return };
        let forge = StandIn::start(&mut repo, true);
        forge.set("user", json!({"username": "bot"}));
        forge.set("merge_requests/1", json!({"sha": head, "state": "opened", "author": {"username": "eve"}}));
        forge.set("merge_requests/1/notes", json!([]));
        gitlab(&repo, "merge_request_event CI_MERGE_REQUEST_IID=1 CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main").exits(0);
        let note = forge.get("merge_requests/1/notes")[0]["body"].to_string();
        for words in ["to create", "https://example.com/job/artifacts/file/terragucci-report/report.html"] {
            assert_has(&note, words);
        }
        assert_has(&repo.read("repo/terragucci-report/outputs.env"), "TERRAGUCCI_SEVERITY=none");
    }
}

#[test]
fn after_cargo_install_the_jobs_build_the_same_commit() {
    let Some(mut repo) = Repo::governed("", &["act"]) else { return };
    // In the place of terragucci's own sources, which take minutes to build.
    repo.write("source/Cargo.toml", "[package]\nname = \"terragucci\"\nversion = \"0.0.0\"\nedition = \"2021\"\n");
    let run = format!(
        "std::process::Command::new({:?}).args(std::env::args().skip(1)).status()",
        env!("CARGO_BIN_EXE_terragucci")
    );
    repo.write("source/src/main.rs", format!("fn main() {{ std::process::exit({run}.unwrap().code().unwrap()) }}"));
    let cargo = format!("export PATH={:?}:$PATH", std::path::Path::new(env!("CARGO")).parent().unwrap());
    let commit = format!(
        "{cargo}; cd source && git init -q && cargo generate-lockfile -q && git add -A && git commit -qm source && git rev-parse HEAD"
    );
    let commit = repo.shell(&commit).exits(0).stdout.trim().to_owned();
    let url = "https://example.com/terragucci.git";
    repo.write(
        "installed/.crates.toml",
        format!("[v1]\n\"terragucci 0.2.0 (git+{url}?branch=main#{commit})\" = [\"terragucci\"]\n"),
    );
    repo.root("app", "");
    let copy = format!(
        "mkdir ../installed/bin && {{ ln {0:?} ../installed/bin || cp {0:?} ../installed/bin; }}",
        env!("CARGO_BIN_EXE_terragucci")
    );
    repo.run(&format!("git remote set-url origin $HOME/origin.git && git push -q origin main && {copy} && ../installed/bin/terragucci init --forge github")).exits(0);
    assert_has(
        &repo.read("repo/.github/workflows/terragucci.yml"),
        &format!("source: {url:?}\n          revision: {commit:?}\n"),
    );

    repo.edit(".github/workflows/terragucci.yml", url, &format!("file://{}", repo.path("source").display()));
    let (head, forge) = (repo.commit(), StandIn::start(&mut repo, false));
    forge.open_request(&head);
    let path = std::env::var("PATH").unwrap();
    repo.variables
        .push(("PATH", format!("{}:{path}", std::path::Path::new(env!("CARGO")).parent().unwrap().display())));
    assert_has(&act(&repo, ".github", &head, "acme/infra").exits(0).stderr, "package `terragucci v0.0.0");
    assert_has(&forge.get("issues/1/comments")[0].to_string(), "terragucci plan");
}

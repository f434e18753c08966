//! `stage tf-plan`, `stage tf-drift` and `roots`, on git repositories and with the real programs.

mod checks;
mod choudoufu;
mod expressions;
mod graph;
mod laptop;
mod layouts;
mod planning;
mod reading;
mod repositories;
mod reuse;
mod running;
mod services;
mod shares;
mod terragrunt;

use std::io::Read;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use crate::support::*;

/// A git repository at `repo` in a sandbox. Reports go to `out` beside it.
pub struct Repo(Sandbox);

impl Deref for Repo {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Repo {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

impl Repo {
    /// `None` when one of the tools is missing.
    pub fn new(tools: &[&str]) -> Option<Self> {
        tools.iter().chain(&["git"]).all(|tool| has_tool(tool)).then_some(())?;
        let mut sandbox = Sandbox::new();
        // No test may download a release or a provider.
        sandbox.variables.push(("TERRAGUCCI_RELEASES_URL", "nowhere".into()));
        sandbox.write(
            ".terraformrc",
            format!("provider_installation {{\n filesystem_mirror {{\n path = {:?}\n }}\n}}\n", sandbox.path("mirror")),
        );
        sandbox.variables.push(("TMPDIR", sandbox.path("tmp").display().to_string()));
        sandbox.write(".gitconfig", "[user]\nname = test\nemail = test@example.com\n");
        sandbox.shell("mkdir tmp mirror && git init -q -b main repo").exits(0);
        Some(Self(sandbox))
    }

    /// Committed on `main`, and not applied.
    pub fn example(name: &str, tools: &[&str]) -> Option<Self> {
        let repo = Self::new(tools)?;
        repo.run(&format!("cp -R {:?}/. .", repository("examples").join(name))).exits(0);
        repo.branch();
        Some(repo)
    }

    pub fn put(&self, path: &str, contents: &str) {
        self.write(format!("repo/{path}"), contents);
    }

    /// A root with a local backend.
    pub fn root(&self, path: &str, code: &str) {
        self.put(&format!("{path}/main.tf"), &format!("terraform {{\n  backend \"local\" {{}}\n}}\n{code}\n"));
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) {
        let text = self.read(&format!("repo/{path}"));
        assert_has(&text, old);
        self.put(path, &text.replace(old, new));
    }

    /// Makes the files as they are `main`, and starts a change from there.
    pub fn branch(&self) {
        self.run(
            "git add -A && git commit -q --allow-empty -m base && git checkout -q -B change && git branch -f main",
        )
        .exits(0);
    }

    pub fn run(&self, line: &str) -> Ran {
        self.shell(&format!("cd repo; {line}"))
    }

    /// Lets `init` find the provider that `root` uses.
    pub fn mirror(&self, root: &str, plugins: &std::path::Path) {
        // The clouds' providers take 2 GB.
        const SMALL: &str = "{local,archive}";
        // Each binary looks for `hashicorp/local` under its own host, which it names when it lists the providers.
        let host = "$(tofu -chdir=$root providers | sed -n 's|.*provider\\[\\([^/]*\\)/hashicorp.*|\\1|p' | head -1)";
        self.run(&format!(
        "root={root}; tofu -chdir=$root init; host={host}; rm -r $root/.terraform; to=../mirror/$host/hashicorp; mkdir -p $to && cp -RL {plugins:?}/*/hashicorp/{SMALL} $to"
    ))
    .exits(0);
    }

    pub fn apply(&self, binary: &str, roots: &str) {
        let apply = format!(
            "{binary} -chdir=$root init && {binary} -chdir=$root apply -auto-approve && rm -rf $root/.terraform"
        );
        self.run(&format!("set -e; for root in {roots}; do {apply} || exit 1; done")).exits(0);
    }

    /// Runs a stage, and checks what holds for every run. `line` has `STAGE` in the place of the command.
    #[track_caller]
    pub fn stage(&self, stage: &str, line: &str, exit: i32) -> (Value, Ran) {
        let snapshot =
            || self.run("find . -name .git -prune -o -print | sort; git status --porcelain; git diff").stdout;
        let before = snapshot();
        let ran = self.run(&line.replace("STAGE", &format!("terragucci stage {stage} --out ../out"))).exits(exit);
        assert_eq!(snapshot(), before, "the checkout changed");
        assert_eq!(self.shell("ls -A tmp").stdout, "", "something was left in the temporary folder");
        self.assert_no_canary(&ran);
        self.shell("TERRAGUCCI_DIGEST_KEY=CANARY-4 terragucci verify out").exits(0);
        (self.json(), ran)
    }

    #[track_caller]
    pub fn plan(&self, flags: &str, exit: i32) -> Value {
        self.stage("tf-plan", &format!("STAGE {flags}"), exit).0
    }

    /// What `terragucci roots --json` prints.
    #[track_caller]
    pub fn roots(&self, flags: &str) -> Value {
        serde_json::from_str(&self.run(&format!("terragucci roots --json {flags}")).exits(0).stdout).unwrap()
    }

    #[track_caller]
    pub fn selected(&self) -> Vec<String> {
        let roots = self.roots("--base main");
        sorted(
            list(&roots["roots"])
                .iter()
                .filter(|root| root["selected"] == true)
                .map(|root| root["path"].as_str().unwrap().into()),
        )
    }
}

#[track_caller]
pub fn root<'a>(report: &'a Value, path: &str) -> &'a Value {
    list(&report["roots"])
        .iter()
        .find(|root| root["path"] == path)
        .unwrap_or_else(|| panic!("no root {path} in {report:#}"))
}

/// What a report says of the plans, without how and when they were made.
pub fn substance(report: &Value) -> Value {
    let mut report = report.clone();
    for member in ["run", "timings"] {
        report.as_object_mut().unwrap().remove(member);
    }
    for root in report["roots"].as_array_mut().unwrap() {
        root.as_object_mut().unwrap().retain(|name, _| !["timings", "reused"].contains(&name.as_str()));
    }
    report
}

#[track_caller]
pub fn error_of<'a>(report: &'a Value, path: &str) -> &'a str {
    root(report, path)["error"].as_str().unwrap_or_else(|| panic!("{path} did not fail"))
}

/// A server on loopback that answers with the files of a folder, or with nothing, and keeps each request.
pub fn serve(folder: std::path::PathBuf) -> (String, Arc<Mutex<Vec<String>>>) {
    answer_with(move |request, _| {
        let file = std::fs::read(folder.join(&request.url()[1..]));
        let status = if file.is_ok() || *request.method() == tiny_http::Method::Post { 200 } else { 404 };
        tiny_http::Response::from_data(file.unwrap_or_default()).with_status_code(status)
    })
}

pub type Response = tiny_http::Response<std::io::Cursor<Vec<u8>>>;

/// A server on loopback that keeps each request. `answer` is given the request and its body.
pub fn answer_with(
    mut answer: impl FnMut(&tiny_http::Request, Vec<u8>) -> Response + Send + 'static,
) -> (String, Arc<Mutex<Vec<String>>>) {
    let server = tiny_http::Server::http("127.0.0.1:0").unwrap();
    let requests = Arc::new(Mutex::new(Vec::new()));
    let url = format!("http://{}", server.server_addr());
    let kept = Arc::clone(&requests);
    std::thread::spawn(move || {
        for mut request in server.incoming_requests() {
            let headers: Vec<_> = request.headers().iter().map(ToString::to_string).collect();
            let mut body = Vec::new();
            Read::read_to_end(request.as_reader(), &mut body).unwrap();
            kept.lock().unwrap().push(format!(
                "{} {}\n{}",
                request.url(),
                headers.join(" "),
                String::from_utf8_lossy(&body)
            ));
            let response = answer(&request, body);
            _ = request.respond(response);
        }
    });
    (url, requests)
}

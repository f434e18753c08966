//! `stage tf-apply` and the commands around its gate, with real `tofu`, git and a bare remote.

mod contract;
mod deleted;
mod failing_closed;
mod gate;
mod layouts;
mod ledger;
mod moves;
mod operating;
mod order;
mod overrides;
mod record;
mod report;
mod reviews;
mod seals;
mod secrets;
mod units;

use serde_json::Value;

pub use crate::stage::{Repo, error_of, root};
pub use crate::stand_in::StandIn;
pub use crate::support::*;

/// A resource with this `input`.
pub fn data(name: &str, input: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  input = {input}\n}}\n")
}

/// A read of a root's local state, and a resource that holds its output `o`.
pub fn reader_of(root: &str) -> String {
    let read = format!(
        "data \"terraform_remote_state\" \"up\" {{\n backend = \"local\"\n config = {{ path = \"../{root}/terraform.tfstate\" }}\n}}\n"
    );
    read + &data("reader", "data.terraform_remote_state.up.outputs.o")
}

/// A resource whose creation fails.
pub const BROKEN: &str =
    "resource \"terraform_data\" \"broken\" {\n provisioner \"local-exec\" { command = \"false\" }\n}\n";

impl Repo {
    /// With a config that is already committed, and a bare `origin`.
    pub fn governed(config: &str, tools: &[&str]) -> Option<Self> {
        let mut repo = Self::new(&[tools, &["tofu"]].concat())?;
        repo.variables.retain(|(name, _)| *name != "SOURCE_DATE_EPOCH");
        repo.put(".gitignore", "*.tfstate*\n.terragrunt-cache\n.terragrunt-stack\nterragucci-wave\n");
        repo.put("terragucci.yml", config);
        repo.run("git init -q --bare -b main ../origin.git && git remote add origin ../origin.git").exits(0);
        repo.commit();
        Some(repo)
    }

    pub fn commit(&self) -> String {
        self.run("git add -A && git commit -q --allow-empty -m change && git rev-parse HEAD")
            .exits(0)
            .stdout
            .trim()
            .into()
    }

    /// Commits a root with this code.
    pub fn change(&self, path: &str, code: &str) {
        self.root(path, code);
        self.commit();
    }

    /// Runs an apply, and checks what holds for every one. `line` has `APPLY` in the place of the command.
    #[track_caller]
    pub fn apply_as(&self, line: &str, exit: i32) -> (Value, Ran) {
        let snapshot = || self.run("git status --porcelain; git branch; git rev-parse HEAD").stdout;
        let before = snapshot();
        let ran = self.run(&line.replace("APPLY", "terragucci stage tf-apply --out ../out")).exits(exit);
        assert_eq!(snapshot(), before, "the checkout changed");
        assert_eq!(self.shell("ls -A tmp").stdout, "", "something was left in the temporary folder");
        self.assert_no_canary(&ran);
        self.shell("terragucci verify out").exits(0);
        assert_valid(&read_json(self.path("out/wave.json")));
        (self.json(), ran)
    }

    /// The report on wave 1. Unless it exits 0 or 1, no state has changed.
    #[track_caller]
    pub fn wave(&self, exit: i32) -> Value {
        let before = self.states();
        let report = self.apply_as("APPLY --wave 1", exit).0;
        assert!(exit < 2 || self.states() == before, "something was applied");
        report
    }

    pub fn states(&self) -> String {
        self.run("find . -name terraform.tfstate -not -path '*/.terraform/*' | sort | xargs -r cat").stdout
    }

    /// The id of the request that waits, as a person reads it from `approve --dry-run`.
    #[track_caller]
    pub fn request(&self, flags: &str) -> String {
        let shown = self.run(&format!("terragucci approve --actor ada --dry-run {flags}")).exits(0).stdout;
        shown.rsplit_once("--request ").unwrap().1.split('`').next().unwrap().into()
    }

    /// Looks at what waits, and then approves exactly that.
    #[track_caller]
    pub fn approve(&self, flags: &str) -> Ran {
        self.run(&format!("terragucci approve --actor ada {flags} --request {}", self.request(flags))).exits(0)
    }

    /// The lines of a file under `_gates`.
    pub fn ledger(&self, name: &str) -> Vec<Value> {
        let text = self.shell(&format!("git -C origin.git show chant/lifecycle:_gates/{name}.jsonl")).stdout;
        text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Runs a shell line in a clone of the ledger, and pushes what it did.
    pub fn edit_ledger(&self, line: &str) {
        let clone = "rm -rf clone && git clone -q -b chant/lifecycle origin.git clone && cd clone";
        self.shell(&format!("{clone} && {line} && git add -A && git commit -qm edit && git push -q")).exits(0);
    }

    /// Without a final newline, as another writer may leave it.
    pub fn add_to_ledger(&self, name: &str, line: &Value) {
        self.write("line", format!("\nnot json\n{line}"));
        self.edit_ledger(&format!("cat ../line >> _gates/{name}.jsonl"));
    }
}

pub fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now()).replace(".777Z", ".778Z")
}

//! The report store: in a folder, on SeaweedFS and on Azurite.

mod attention;
mod caps;
mod losses;
mod metrics;
mod standings;
mod story;
mod writers;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use serde_json::{Value, json};

pub use crate::support::*;

pub const PROJECT: &str = "example.com/acme/infra";

/// A sandbox whose store is the folder `store`, and whose time is 2026-10-31T00:00Z.
pub struct Bucket(pub Sandbox);

impl Deref for Bucket {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl DerefMut for Bucket {
    fn deref_mut(&mut self) -> &mut Sandbox {
        &mut self.0
    }
}

/// So many hours into October 2026.
pub fn hour(hours: i64) -> String {
    let start: jiff::Timestamp = "2026-10-01T00:00:00Z".parse().unwrap();
    terragucci_store::time::text(start + jiff::SignedDuration::from_hours(hours))
}

/// A report in which each root has one update, unless it is `root:idle` or `root:failed`.
pub fn report(stage: &str, commit: &str, hours: i64, roots: &[&str]) -> Value {
    let root = |name: &&str| {
        let (path, kind) = name.split_once(':').unwrap_or((name, "changed"));
        let change = json!({"address": "a.b", "type": "a", "action": "update", "attributes": [], "fold": "open"});
        json!({
            "path": path, "status": if kind == "failed" { "failed" } else { "planned" }, "plan_digest": "sha256:01", "counts": {},
            "plan": {}, "changes": Vec::from_iter((kind == "changed").then_some(change)), "highlights": [], "fold": "open", "why": [],
        })
    };
    let run = json!({"project": PROJECT, "commit": commit, "stage": stage, "binary": "tofu", "runtime": "forge", "started": hour(hours), "finished": hour(hours)});
    json!({
        "schema": "terragucci.report/v1", "minor": 32, "run": run, "change_set": "", "unit": "member", "units": 1, "totals": {}, "groups": [],
        "roots": Vec::from_iter(roots.iter().map(root)), "waves": [], "named": [], "holes": [], "redaction": {"marker": "", "values": 0},
    })
}

/// That of a wave in this `state`.
pub fn wave(number: u32, state: &str, commit: &str, hours: i64, roots: &[&str]) -> Value {
    let mut report = report("tf-apply", commit, hours, roots);
    let approval = if state == "waiting" { "waiting" } else { "not-required" };
    report["run"]["wave"] = json!(number);
    report["waves"] = json!([{"number": number, "roots": column(&report["roots"], "path"), "set_digest": format!("sha256:{commit}"), "approval": approval, "state": state}]);
    for root in report["roots"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .filter(|root| state != "waiting" && root["status"] == "planned")
    {
        root["resources"] = json!([{"address": "a.b", "type": "a", "provider": "p"}]);
        root["state"] = json!({"backend": "s3", "versioning": "on", "version_id": format!("v{hours}")});
        root["applied_changes"] = json!(Vec::from_iter(
            list(&root["changes"])
                .iter()
                .map(|_| json!({"address": "a.b", "type": "a", "actions": ["update"], "attributes": ["x"]}))
        ));
    }
    report
}

impl Bucket {
    pub fn new() -> Self {
        let mut sandbox = Sandbox::new();
        sandbox.variables = vec![("SOURCE_DATE_EPOCH", "1793404800".into())];
        sandbox.write("terragucci.yml", "reports: {bucket: 'file://store'}");
        Self(sandbox)
    }

    /// Writes a run directory, and gives its name.
    pub fn directory(&self, report: &Value) -> String {
        let name = format!("runs/{}", terragucci_store::keys::fingerprint(report.to_string().as_bytes()));
        self.write(format!("{name}/report.json"), report.to_string());
        self.write(format!("{name}/report.html"), format!("the page of {}", report["run"]["finished"]));
        name
    }

    #[track_caller]
    pub fn upload<'a>(&self, reports: impl IntoIterator<Item = &'a Value>) {
        for report in reports {
            self.shell(&format!("terragucci upload {}", self.directory(report))).exits(0);
        }
    }

    /// A valid document of the store.
    #[track_caller]
    pub fn document(&self, key: &str) -> Value {
        let document = read_json(self.path("store").join(key));
        assert_valid(&document);
        document
    }

    #[track_caller]
    pub fn own(&self, name: &str) -> Value {
        self.document(&format!("{PROJECT}/{name}"))
    }

    /// After `audit` and `estate`: the estate's first project.
    #[track_caller]
    pub fn project(&self) -> Value {
        self.shell("terragucci audit && terragucci estate").exits(0);
        self.document("estate.json")["projects"][0].clone()
    }

    pub fn trail(&self) -> Vec<Value> {
        self.read("store/audit.jsonl")
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .inspect(assert_valid)
            .collect()
    }

    /// Every file but the pages that compare, of which another order of uploads leaves more.
    pub fn contents(&self) -> BTreeMap<String, String> {
        let files = self.files("store").into_iter().map(|(path, text)| (path.display().to_string(), text));
        files.filter(|(path, _)| !path.contains("/compare-") && !path.contains(".terragucci-partial")).collect()
    }

    #[track_caller]
    pub fn assert_holds(&self, expected: &BTreeMap<String, String>) {
        let found = self.contents();
        assert_eq!(Vec::from_iter(found.keys()), Vec::from_iter(expected.keys()));
        for (path, text) in expected.iter().filter(|(path, _)| path.ends_with(".json")).chain(expected) {
            assert!(found[path] == *text, "{path} differs:\n{:.1500}\nexpected:\n{text:.1500}", found[path]);
        }
    }

    /// Leaves only the runs' own folders.
    pub fn forget_derived(&self) {
        self.shell("find store -type f -not -path '*/tf-*' -delete").exits(0);
    }
}

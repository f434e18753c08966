use serde_json::json;
use sha2::{Digest, Sha256};

use super::*;

const POLICY: &str = r#"package main
deny_big contains "too big" if input.resource_changes[_].change.after.input > 10
deny_huge contains "far too big" if input.resource_changes[_].change.after.input > 100
"#;

#[test]
fn an_override_covers_one_plan_and_its_rules() {
    let Some(repo) = Repo::governed("policy: {engine: opa, override: [Ada]}\nreports: {bucket: ../store}", &["opa"])
    else {
        return;
    };
    repo.put("policy/rules.rego", POLICY);
    repo.commit();
    repo.root("fine", &data("a", "1"));
    repo.put("policy/rules.rego", "package main\ndeny contains 1 if false");
    repo.change("app", &data("a", "11"));
    let grant = |actor: &str, rules: &str| {
        repo.run(&format!("terragucci override app --actor {actor} --rule {rules} --reason 'it is needed'"))
    };
    assert_has(&grant("ada", "main.deny_big").exits(2).stderr, "no denial of app");
    let (denied, ran) = repo.apply_as("APPLY --wave 1", 1);
    assert_eq!(denied["waves"][0]["refused"], json!({"reason": "policy", "roots": ["app"]}));
    assert_eq!(repo.run("ls */terraform.tfstate").stdout, "fine/terraform.tfstate\n");
    assert_has(&ran.stderr, "terragucci override app --rule main.deny_big");
    repo.put("policy/rules.rego", POLICY);
    repo.run("git commit -qa --amend -m again").exits(0);

    assert_has(&grant("ada", "main.deny_big,main.deny_huge").exits(2).stderr, "exactly the rules");
    assert_has(&grant("eve", "main.deny_big").exits(0).stderr, "will not count");
    assert_has(&repo.apply_as("APPLY --wave 1", 1).1.stderr, "the override by eve does not count");

    let denial = repo.ledger("policy-override").remove(0);
    let digest = |rule: &str| {
        let hash = Sha256::digest(
            ["policy-override", "app", denial["members"][0]["planDigest"].as_str().unwrap(), rule].join("\n"),
        );
        format!("sha256:{}", hash.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    };
    assert_eq!(denial["planDigest"], digest("main.deny_big"));
    let of_other_rules = json!({
        "version": 1, "op": "policy-override", "gate": "app", "timestamp": now(), "planDigest": digest("main.deny_huge"),
        "resolvedBy": "ada", "note": "why",
    });
    repo.add_to_ledger("policy-override", &of_other_rules);
    assert_eq!(repo.wave(4)["waves"][0]["refused"]["reason"], "override");

    assert_has(&grant("ada", "main.deny_big").exits(0).stdout, "too big");
    repo.change("app", &data("a", "12"));
    let request = repo.apply_as("APPLY --wave 1", 4).1.stderr.split("--request ").nth(1).unwrap()[..32].to_owned();
    assert_has(&grant("ada", "main.deny_big").exits(2).stderr, "an earlier request fits that too");
    grant("ada", &format!("main.deny_big --request {request}")).exits(0);
    let planned = repo.plan("", 1);
    let applied = repo.wave(0);
    for (report, status) in [(&planned, "failed"), (&applied, "planned")] {
        let app = root(report, "app");
        let policy = &report["policy"];
        let granted = &app["policy"]["override"];
        assert_eq!([&app["status"], &granted["by"], &granted["reason"]], [status, "ada", "it is needed"]);
        assert_eq!([&policy["overridden"], &policy["overriders"]], [&json!(["app"]), &json!(["Ada"])]);
    }
    assert_eq!(root(&applied, "app")["policy"]["override"]["plan_digest"], root(&applied, "app")["plan_digest"]);
    assert_eq!(repo.ledger("policy-override/applied").len(), 1);

    repo.run("terragucci audit -o ../audit && terragucci estate -o ../estate").exits(0);
    let [index, estate] = ["index", "estate"].map(|name| read_json(repo.path(format!("store/{name}.json"))));
    assert_valid(&index);
    assert_valid(&estate);
    assert_eq!(
        (&estate["totals"]["overridden_roots"], &index["reports"][2]["refusal"]),
        (&json!(1), &json!("override"))
    );
    let trail: Vec<Value> = repo
        .read("store/audit.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .inspect(assert_valid)
        .collect();
    let last = |result: &str| trail.iter().rfind(|entry| entry["result"] == result).unwrap();
    assert_eq!(last("denied-by-policy")["detail"]["rules"], json!({"app": ["main.deny_big"]}));
    assert_eq!(
        [&last("applied")["who"], &last("changed-after-override")["kind"], &last("unsigned")["detail"]["reason"]],
        ["ada", "refused", "it is needed"]
    );
}

//! Findings through the command line.

use serde_json::json;

use crate::support::*;

#[test]
fn findings_on_community_modules_hold() {
    let Some(cases) = shared("corpus/modules") else { return };
    let tool = cases.join("../../tools/check-review");
    let line = format!("python3 {tool:?} {:?} {cases:?} --findings", env!("CARGO_BIN_EXE_terragucci"));
    if has_tool("python3") {
        Sandbox::new().shell(&line).exits(0);
    }
}

#[test]
fn the_command_line_fails_on_risk_and_explains_a_rule() {
    let sandbox = Sandbox::new();
    for (port, exit) in [(22, 3), (443, 0)] {
        let rule = json!({"type": "ingress", "protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": ["0.0.0.0/0"]});
        sandbox.write("plan.json", plan([create("aws_security_group_rule.db", rule)]).to_string());
        sandbox.shell("terragucci report plan.json --fail-on risk").exits(exit);
    }
    assert_has(&sandbox.shell("terragucci explain backups-off").exits(0).stdout, "`backup_retention_period` becomes 0");
    assert_has(&sandbox.shell("terragucci explain backup-off").exits(2).stderr, "did you mean `backups-off`");
}

#[test]
fn a_routine_replacement_is_a_destroy_and_no_risk() {
    let sandbox = Sandbox::new();
    let layer =
        change("aws_lambda_layer_version.a", &["delete", "create"], json!({"s3_key": "1"}), json!({"s3_key": "2"}));
    sandbox.write("plan.json", plan([layer]).to_string());
    sandbox.shell("terragucci report plan.json --fail-on risk").exits(0);
    sandbox.shell("terragucci report plan.json --fail-on destroy").exits(3);
    assert_has(&sandbox.shell("terragucci explain index-shifted").exits(0).stdout, "Cure: Use `for_each`");
}

#[cfg(unix)]
#[test]
fn the_gate_holds_a_high_finding_that_its_own_change_cannot_silence() {
    use crate::apply::{Repo, data};

    let rule = "findings: {rules: [{name: forty-two, query: 'attr:input 42', message: Not that}]}";
    let Some(repo) = Repo::governed(rule, &[]) else { return };
    repo.change("app", &data("a", "1"));
    repo.wave(0);
    repo.put("terragucci.yml", "");
    repo.change("app", &data("a", "42"));
    assert_has(&repo.wave(3)["notices"].to_string(), "the change to findings");
    repo.approve("");
    repo.wave(0);
}

#[cfg(unix)]
#[test]
fn a_real_plan_gives_its_causes_through_modules_and_each_change_its_line() {
    let Some(mut repo) = crate::stage::Repo::new(&["tofu"]) else { return };
    repo.variables.extend([("GITHUB_REPOSITORY", "acme/infra".into()), ("GITHUB_SHA", "abc".into())]);
    let user = "\u{feff}variable \"name\" {}\r\n\r\nresource \"terraform_data\" \"user\" {\r\n triggers_replace = \"of-${var.name}\"\r\n}\r\n";
    repo.put("modules/user/main.tf", user);
    let call = "module \"m\" {\n source = \"../modules/user\"\n name = terraform_data.origin.id\n}";
    repo.root("app", &format!("resource \"terraform_data\" \"origin\" {{ triggers_replace = 1 }}\n{call}"));
    repo.apply("tofu", "app");
    repo.edit("app/main.tf", "= 1", "= 2");
    let changes = repo.plan("", 0)["roots"][0]["changes"].clone();
    assert_eq!(column(&changes, "source"), ["modules/user/main.tf:3", "app/main.tf:4"]);
    assert_eq!(changes[0]["caused_by"], "terraform_data.origin");
    assert_has(&repo.read("out/note.md"), "[`app/main.tf:4`](https://github.com/acme/infra/blob/abc/app/main.tf#L4)");
}

use serde_json::json;

use crate::support::*;

#[test]
fn the_config_adds_patterns_names_and_variables_and_allows_names() {
    let mut sandbox = Sandbox::new();
    let after =
        json!({"a": "key CANARY-42", "pin_code": "CANARY-b", "c": "is CANARY-from-env", "page_token": "shown-value"});
    sandbox.write("plan.json", plan([create("x.a", after)]).to_string());
    sandbox.write(
        "terragucci.yml",
        "redact:\n  patterns: ['CANARY-[0-9]+']\n  names: [pin_*]\n  env: [DEPLOY_KEY]\n  allow: [page_token]\n",
    );
    sandbox.variables.push(("DEPLOY_KEY", "CANARY-from-env".into()));
    let ran = sandbox.report("plan.json").exits(0);
    sandbox.assert_no_canary(&ran);
    assert_has(&ran.stdout, "shown-value");
}

#[test]
fn a_plan_without_marks_shows_names_only_unless_asked() {
    let sandbox = Sandbox::new();
    let ran = sandbox.report(fixture("cases/old-terraform-0-13")).exits(0);
    assert_has(&ran.stdout, "before Terraform 0.15.1");
    assert_has(&ran.stdout, "content: (sensitive)");
    assert_has(
        &sandbox.shell("terragucci report $FIXTURES/cases/old-terraform-0-13 --show-unmarked").exits(0).stdout,
        "CANARY-",
    );
}

#[test]
fn a_changes_own_rules_uncover_nothing_and_hide_neither_an_address_nor_a_setting() {
    let mut sandbox = Sandbox::new();
    let side = |cidr: &str, n: u8| json!({"cidr": cidr, "password": format!("CANARY-{n}"), "pin": format!("CANARY-pin-{n}"), "code": format!("CANARY-new-{n}")});
    let changes = [update("x.a", side("10.0.0.0/8", 1), side("0.0.0.0/0", 2)), delete("x.customers[\"eu\"]")];
    sandbox.write("plan.json", plan(changes).to_string());
    sandbox.write("terragucci.yml", "redact:\n  names: [pin]\n");
    sandbox
        .shell("git init -qb main && git add . && git -c user.name=a -c user.email=a@example.com commit -qm base")
        .exits(0);
    let own = "digests: upstream\nredact:\n  allow: [password]\n  patterns: ['CANARY-new-.', customers, eu, '0[.]0']\n";
    sandbox.write("terragucci.yml", own);
    for base in ["main", "unfetched"] {
        sandbox.variables.push(("TG_BASE", base.into()));
        let ran = sandbox.report("plan.json").exits(0);
        assert_has(&ran.stderr, "`redact` in the config");
        assert_eq!(sandbox.json()["digests"], "redacted");
        assert!(!sandbox.read("out/report.json").contains("CANARY-1"));
        if base == "main" {
            sandbox.assert_no_canary(&ran);
            for shown in
                ["x.customers[\"eu\"]", "\"0.0.0.0/0\"", "rules that this change adds hide values of x.a.code in"]
            {
                assert_has(&ran.stdout, shown);
            }
        }
    }
}

#[test]
fn a_change_that_moves_its_config_is_still_held_to_the_old_rules() {
    for change in ["git mv infra live", "mkdir live && git mv infra/terragucci.yml live"] {
        let mut sandbox = Sandbox::new();
        sandbox.write("plan.json", plan([create("x.a", json!({"code": "CANARY-1"}))]).to_string());
        sandbox.write("infra/terragucci.yml", "redact:\n  patterns: ['CANARY-.']\n");
        let git = "git -c user.name=a -c user.email=a@example.com";
        let base = format!("git init -qb main && git add . && {git} commit -qm base && git checkout -qb change");
        let drop_rule = format!("echo 'tips: false' > live/terragucci.yml && {git} commit -qam change");
        sandbox.shell(&format!("{base} && {change} && {drop_rule}")).exits(0);
        sandbox.variables.push(("TG_BASE", "main".into()));
        let ran = sandbox.shell("cd live && terragucci report ../plan.json --out ../out").exits(0);
        assert_has(&ran.stderr, "`redact` in the config counts once it is merged");
        sandbox.assert_no_canary(&ran);
    }
}

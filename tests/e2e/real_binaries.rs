//! From code to report, with OpenTofu and Terraform themselves.

use crate::support::*;

const CODE: &str = r#"
variable "size" {
  type    = number
  default = 1
}
variable "password" {
  sensitive = true
  default   = "CANARY-real-1"
}
resource "terraform_data" "app" { input = { size = var.size, login = var.password } }
resource "terraform_data" "node" { count = 3 - var.size }
"#;

#[test]
fn a_saved_plan_is_converted_and_its_streams_are_read() {
    for binary in ["tofu", "terraform"].into_iter().filter(|binary| has_tool(binary)) {
        let sandbox = Sandbox::new();
        sandbox.write("live/app/main.tf", CODE);
        let steps = "init; $B apply -auto-approve; $B plan -var size=2 -out=tfplan -json > plan.jsonl; $B show -no-color tfplan > plan.txt";
        sandbox.shell(&format!("set -e; B={binary}; cd live/app; $B {steps}")).exits(0);
        sandbox.assert_no_canary(&sandbox.report("live").exits(0));
        let planned = sandbox.json();
        assert_eq!(column(&planned["named"], "address"), ["terraform_data.node[1]"]);
        assert_eq!(planned["roots"][0]["binary"]["name"], binary);
        assert_has(&sandbox.read("out/note.md"), "input.size: 1 → 2");

        sandbox
            .shell(&format!(
                "set -e; B={binary}; cd live/app; $B show -json tfplan > plan.json; $B apply -json tfplan > apply.jsonl"
            ))
            .exits(0);
        sandbox.assert_no_canary(&sandbox.report("live").exits(0));
        let applied = sandbox.json();
        assert_eq!(column(&applied["roots"][0]["changes"], "outcome"), ["applied", "applied"]);
        assert_eq!(applied["waves"][0]["set_digest"], planned["waves"][0]["review_digest"]);

        // A plan's time is in whole seconds.
        let replan = format!(
            "cd live/app; rm *.jsonl; mkdir ../db; cp plan.json ../db; sleep 1; {binary} plan -destroy -out=tfplan"
        );
        sandbox.shell(&replan).exits(0);
        assert_has(&sandbox.report("live").exits(1).stderr, "tfplan beside it is a newer plan");
        assert_eq!(column(&sandbox.json()["roots"], "path"), ["app", "db"]);
        sandbox.shell("cd live/app; mv tfplan new.tfplan; terragucci show .").exits(2);
        sandbox.shell(&format!("cd live/app; {binary} show -json new.tfplan > plan.json; touch new.tfplan")).exits(0);
        sandbox.report("live").exits(0);
    }
}

//! Whole notes and summaries, so that a change in wording is reviewed as a diff. `cargo insta review` updates them.

use crate::support::*;

/// A fixture, and the flags of its report.
const CASES: [(&str, &str); 14] = [
    ("terraform/fleet/before", ""),
    ("terraform/terragrunt/failed", ""),
    ("terraform/cases/action-triggered", ""),
    ("terraform/cases/check-failed", ""),
    ("terraform/cases/create-before-destroy", ""),
    ("terraform/cases/data-read-at-apply", ""),
    ("terraform/cases/errored", ""),
    ("terraform/cases/import", ""),
    ("terraform/cases/json-in-string", ""),
    ("terraform/cases/moved", ""),
    ("terraform/cases/multi-line", ""),
    ("terraform/cases/refresh-only-drift", "--stage tf-drift"),
    ("terraform/cases/sensitive-nested", ""),
    ("openvox/fleet", ""),
];

#[test]
fn notes_and_summaries() {
    for (path, flags) in CASES {
        let sandbox = Sandbox::new();
        sandbox.shell(&format!("terragucci report \"$FIXTURES/../{path}\" --project acme --out out {flags}"));
        let name = path.replace('/', "-");
        for file in ["note.md", "summary.txt"] {
            insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
                insta::assert_snapshot!(format!("{name}.{file}"), sandbox.read(&format!("out/{file}")));
            });
        }
    }
}

#[test]
fn a_comparison() {
    let sandbox = Sandbox::new();
    let reports =
        "for side in before after; do terragucci report $FIXTURES/fleet/$side --project acme --out $side; done";
    sandbox.shell(reports).exits(0);
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("comparison", sandbox.shell("terragucci diff before after").exits(0).stdout);
    });
}

//! The published format: its schemas, and reports that others wrote.

use crate::support::*;

#[test]
fn upstreams_reports_load_render_and_verify() {
    let Some(folder) = shared("conformance/upstream-reports") else { return };
    for name in ["plan-four-roots.json", "apply-one-root.json"] {
        assert_loads_and_renders(&folder.join(name));
        let verified = Sandbox::new().shell(&format!("terragucci verify '{}'", folder.join(name).display())).exits(0);
        assert_has(&verified.stdout, "ok         waves[0].set_digest");
    }
}

#[test]
fn the_published_command_reads_the_report_out_of_the_page() {
    if !has_tool("jq") {
        return;
    }
    let command = r#"sed -n '/id="terragucci-report"/,/<\/script>/p' out/report.html | sed '1d;$d' | jq -r '.named[] | select(.action == "delete") | .address'"#;
    for (input, address) in [
        ("fleet/before", "aws_s3_bucket.legacy_index"),
        ("cases/awkward-keys", r#"terraform_data.item["gone \"q\".[1]</script>"]"#),
    ] {
        let sandbox = Sandbox::new();
        sandbox.report(fixture(input)).exits(0);
        assert_eq!(sandbox.shell(command).exits(0).stdout.trim_end(), address);
        assert_eq!(sandbox.read("out/report.html").matches("id=\"terragucci-report\"").count(), 1);
    }
}

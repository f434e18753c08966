//! Destroys and replacements that hold no wave.

use super::*;

fn waits(changes: impl IntoIterator<Item = Value>, gate: &str) -> bool {
    Run::with([("root", plan(changes))], configured(&format!("gate: {gate}"))).report.waves[0].waits.unwrap()
}

fn task(memory: u32, image: &str) -> Value {
    let values = |memory, image| json!({"arn": "arn:task:1", "memory": memory, "image": image});
    replace("aws_ecs_task_definition.a", values(2048, "api:1"), values(memory, image), "image", &["arn"])
}

#[test]
fn a_revision_is_judged_by_its_diff_and_is_still_named() {
    assert!(!waits([task(2048, "api:2")], "on-risk") && waits([task(2048, "api:2")], "on-destroy"));
    assert!(waits([task(256, "api:2")], "on-risk"));

    let service = update("aws_ecs_service.a", json!({"task_definition": "arn:task:1"}), json!({}));
    let run = one_root([task(2048, "api:2"), with(service, "after_unknown", json!({"task_definition": true}))]);
    assert_eq!(run.json["named"][0]["routine"], true);
    for part in ["none flagged", "Routine: 1 replacement.", "-/+ aws_ecs_task_definition.a", "\"api:1\" → \"api:2\""]
    {
        assert_has(&run.note(), part);
    }
}

#[test]
fn what_forces_another_destroy_is_not_routine() {
    let forced = replace("aws_instance.a", json!({"task": "arn:task:1"}), json!({}), "task", &["task"]);
    let run = one_root([task(2048, "api:2"), forced]);
    assert!(run.report.named.iter().all(|named| !named.routine));
}

#[test]
fn a_certificate_that_loses_a_name_or_goes_for_good_is_held() {
    let names = |names: &[&str]| json!({"subject_alternative_names": names});
    let reissued = |new| {
        replace(
            "aws_acm_certificate.a",
            names(&["a.example", "b.example"]),
            names(new),
            "subject_alternative_names",
            &[],
        )
    };
    assert!(!waits([reissued(&["a.example", "b.example", "c.example"])], "on-risk"));
    assert!(waits([reissued(&["a.example"])], "on-risk") && waits([delete("aws_acm_certificate.a")], "on-risk"));
}

#[test]
fn a_destroy_passes_only_with_a_sign_that_nothing_depends_on_it() {
    let member =
        |member: &str| destroy("google_project_iam_member.a", json!({"role": "roles/viewer", "member": member}));
    let rule = |state: &str| destroy("aws_cloudwatch_event_rule.a", json!({"state": state}));
    for (routine, held) in [
        (delete("acme_dashboard.a"), delete("acme_frob.a")),
        (member("user:ada@example.com"), member("serviceAccount:api@p.iam.gserviceaccount.com")),
        (rule("DISABLED"), rule("ENABLED")),
        (delete("aws_route.temporary"), delete("aws_s3_bucket.temporary")),
    ] {
        assert_eq!([routine, held.clone()].map(|change| waits([change], "on-risk")), [false, true], "{held}");
    }
    assert!(waits([delete("terraform_data.a")], "on-risk"));

    let template = || destroy("aws_launch_template.a", json!({"id": "lt-0a1b2c3d"}));
    let group = json!({"launch_template": [{"id": "lt-0a1b2c3d"}]});
    let user = change("aws_autoscaling_group.a", &["no-op"], group.clone(), group);
    assert!(!waits([template()], "on-risk") && waits([template(), user], "on-risk"));

    let sensor = || plan([destroy("aws_ecs_service.a", json!({"name": "temp-sensors"}))]);
    assert_eq!(["lab", "prod"].map(|root| Run::of([(root, sensor())]).report.named[0].routine), [true, false]);
    assert_has(&Run::of([("lab", sensor())]).note(), "- aws_ecs_service.a  # routine: temp-sensors");
    let own_rule = configured("findings: {rules: [{name: destroys, query: 'action:destroy', message: Destroys}]}");
    assert!(!Run::with([("lab", sensor())], own_rule).report.named[0].routine);
}

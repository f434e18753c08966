//! Which edit forces which replacements, and where in the code a change is.

use super::*;

#[test]
fn an_edit_leads_the_replacements_that_it_forces() {
    let follower =
        |address, name: &str, id| replace(address, json!({name: id, "id": address}), json!({}), name, &[name, "id"]);
    let run = one_root([
        follower("aws_instance.web", "subnet_id", "aws_subnet.a"),
        follower("aws_subnet.a", "vpc_id", "vpc-1"),
        replace("aws_lb.own", json!({"name": "a"}), json!({"name": "b"}), "name", &[]),
        replace(
            "aws_vpc.main",
            json!({"id": "vpc-1", "cidr_block": "10.0.0.0/16"}),
            json!({"cidr_block": "10.1.0.0/16"}),
            "cidr_block",
            &["id"],
        ),
    ]);
    let causes =
        Vec::from_iter(list(&run.json["roots"][0]["changes"]).iter().map(|change| change["caused_by"].as_str()));
    assert_eq!(causes, [Some("aws_vpc.main"), None, Some("aws_vpc.main"), None]);
    let note = run.note();
    assert_has(
        &note,
        r#"forced by `cidr_block: "10.0.0.0/16" → "10.1.0.0/16"`. From this follow **2 more replacements**"#,
    );
    assert_eq!(open_part(&note).matches("aws_instance.web").count(), 1, "{note}");
    assert_has(&note, "**2 things to check**");
}

#[test]
fn an_update_that_follows_a_replacement_is_named_with_what_it_changes() {
    let record = update("x_record.apex", json!({"id": "apex", "targets": ["ip-0a1b2c3d"]}), json!({"id": "apex"}));
    let run = one_root([
        replace("x_address.edge", json!({"id": "ip-0a1b2c3d", "name": "a"}), json!({"name": "b"}), "name", &["id"]),
        with(record, "after_unknown", json!({"targets": true})),
    ]);
    assert_has(&open_part(&run.note()), "From this follows **1 update**: `x_record.apex (targets)`.");
}

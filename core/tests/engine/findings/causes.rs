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
    assert_has(&note, r#"(`"10.0.0.0/16" → "10.1.0.0/16"`). **This forces 2 more replacements**"#);
    assert!(note.find("**replace** `aws_vpc.main`") < note.find("**replace** `aws_instance.web`"), "{note}");
}

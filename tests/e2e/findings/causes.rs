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

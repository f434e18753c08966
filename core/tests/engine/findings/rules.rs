//! Each rule with a case that raises it and a near one that does not.

use std::collections::BTreeSet;

use terragucci_core::render::explain_all;

use super::*;

const OWN_ROLE: &str = "arn:aws:iam::111111111111:role/app";

/// An update of one value, and the same the other way round.
fn turn(address: &str, before: Value, after: Value) -> [Value; 2] {
    [update(address, before.clone(), after.clone()), update(address, after, before)]
}

fn policy(statement: Value) -> Value {
    let old = allow("s3:GetObject", "arn:aws:s3:::app/*");
    update(
        "aws_iam_policy.a",
        json!({"policy": document(json!([old]))}),
        json!({"policy": document(json!([old, statement]))}),
    )
}

fn trust(principal: Value, condition: Value) -> Value {
    let statement = |principal: Value, condition: Value| {
        let statement =
            json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal, "Condition": condition});
        json!({"arn": OWN_ROLE, "assume_role_policy": document(json!([statement]))})
    };
    update(
        "aws_iam_role.a",
        statement(json!({"Service": "ec2.amazonaws.com"}), json!({})),
        statement(principal, condition),
    )
}

fn ingress(port: u16, network: &str) -> Value {
    let rule =
        json!({"type": "ingress", "protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": [network]});
    create("aws_security_group_rule.a", rule)
}

fn attach(policy: &str) -> Value {
    create(
        "aws_iam_role_policy_attachment.a",
        json!({"role": "app", "policy_arn": format!("arn:aws:iam::aws:policy/{policy}")}),
    )
}

fn google(r#type: &str, role: &str, member: &str) -> Value {
    create(&format!("google_{type}_iam_member.a"), json!({"role": role, "member": member}))
}

fn azure_role(scope: &str) -> Value {
    create("azurerm_role_assignment.a", json!({"role_definition_name": "Owner", "principal_id": "p", "scope": scope}))
}

fn azure_rule(access: &str) -> Value {
    let rule = json!({"direction": "Inbound", "access": access, "protocol": "Tcp", "destination_port_range": "3389", "source_address_prefix": "Internet"});
    create("azurerm_network_security_rule.a", rule)
}

fn google_firewall(ranges: Value, tags: Value) -> Value {
    create(
        "google_compute_firewall.a",
        json!({"allow": [{"protocol": "tcp", "ports": ["22"]}], "source_ranges": ranges, "source_tags": tags}),
    )
}

fn kubernetes_role(r#type: &str, verb: &str) -> Value {
    create(
        &format!("kubernetes_{type}_v1.a"),
        json!({"rule": [{"api_groups": ["*"], "resources": ["*"], "verbs": [verb]}]}),
    )
}

#[rustfmt::skip]
fn cases() -> Vec<(&'static str, [Value; 2])> {
    let github = json!({"Federated": "arn:aws:iam::111111111111:oidc-provider/token.actions.githubusercontent.com"});
    let claim = |name: &str| json!({"StringEquals": {format!("token.actions.githubusercontent.com:{name}"): "x"}});
    let protected = |on: bool| destroy("aws_lb.a", json!({"enable_deletion_protection": on}));
    let deny_plain_http = json!({"Effect": "Deny", "Principal": "*", "Action": "s3:*", "Resource": "*", "Condition": {"Bool": {"aws:SecureTransport": "false"}}});
    let unknown_policy = |name: &str| with(update("aws_iam_policy.a", json!({"policy": document(json!([])), "path": "/"}), json!({"policy": document(json!([]))})), "after_unknown", json!({name: true}));
    let pod = |on: bool| json!({"spec": [{"template": [{"spec": [{"container": [{"security_context": [{"privileged": on}]}]}]}]}]});
    let sql = |network: &str| json!({"settings": [{"ip_configuration": [{"authorized_networks": [{"value": network}]}]}]});
    vec![
        ("data-loss", [destroy("aws_db_instance.a", json!({})), destroy("aws_db_instance.a", json!({"replicate_source_db": "b"}))]),
        ("data-loss", [destroy("google_bigquery_table.a", json!({"view": []})), destroy("google_bigquery_table.a", json!({"view": [{"query": "q"}]}))]),
        ("data-loss", [delete("azurerm_storage_account.a"), delete("azurerm_storage_account_network_rules.a")]),
        ("data-loss", [delete("kubernetes_persistent_volume_claim_v1.a"), delete("random_id.a")]),
        ("contents-lost", [delete("aws_cloudwatch_log_group.a"), destroy("aws_cloudwatch_log_group.a", json!({"skip_destroy": true}))]),
        ("still-protected", [protected(true), protected(false)]),
        ("open-ingress", [ingress(5432, "0.0.0.0/0"), ingress(5432, "10.0.0.0/8")]),
        ("open-ingress", [ingress(22, "128.0.0.0/1"), ingress(443, "0.0.0.0/0")]),
        ("open-ingress", [azure_rule("Allow"), azure_rule("Deny")]),
        ("open-ingress", [google_firewall(json!([]), json!([])), google_firewall(json!([]), json!(["bastion"]))]),
        ("open-ingress", ["255.255.255.255", "0.0.0.0"].map(|end| create("azurerm_mssql_firewall_rule.a", json!({"start_ip_address": "0.0.0.0", "end_ip_address": end})))),
        ("open-web", [ingress(443, "::/0"), ingress(443, "192.0.2.0/24")]),
        ("public-access", [trust(json!("*"), json!({})), trust(json!("*"), json!({"StringEquals": {"aws:PrincipalOrgID": "o-1"}}))]),
        ("public-access", ["0.0.0.0/0", "192.0.2.0/24"].map(|network| trust(json!({"AWS": "*"}), json!({"IpAddress": {"aws:SourceIp": network}})))),
        ("public-access", [trust(github.clone(), claim("aud")), trust(github.clone(), claim("sub"))]),
        ("public-access", ["repo:*", "repo:acme/*"].map(|subject| trust(github.clone(), json!({"StringLike": {"token.actions.githubusercontent.com:sub": subject}})))),
        ("public-access", ["*", "111111111111"].map(|account| trust(json!("*"), json!({"ArnLike": {"aws:PrincipalArn": format!("arn:aws:iam::{account}:role/a")}})))),
        ("boundary-removed", turn("aws_iam_role.a", json!({"permissions_boundary": "b"}), json!({"permissions_boundary": ""}))),
        ("outside-account", ["222222222222", "127311923021"].map(|account| trust(json!({"AWS": account}), json!({})))),
        ("privilege-escalation", ["setIamPolicy", "get"].map(|verb| create("google_project_iam_custom_role.a", json!({"permissions": [format!("resourcemanager.projects.{verb}")]})))),
        ("admin-access", ["web", "dev"].map(|role| {
            let values = |role, name| json!({"role": role, "name": name, "policy": document(json!([allow("*", "*")]))});
            replace("aws_iam_role_policy.a", values("dev", "a"), values(role, "b"), "name", &[])
        })),
        ("public-access", ["allUsers", "user:ada@example.com"].map(|member| google("storage_bucket", "roles/storage.objectViewer", member))),
        ("public-bucket", ["public-read", "private"].map(|acl| create("aws_s3_bucket_acl.a", json!({"acl": acl})))),
        ("public-database", [true, false].map(|on| create("aws_db_instance.a", json!({"publicly_accessible": on})))),
        ("public-database", turn("google_sql_database_instance.a", sql("192.0.2.0/24"), sql("0.0.0.0/0"))),
        ("admin-access", [policy(allow("*", "*")), policy(allow("*", "arn:aws:s3:::app"))]),
        ("admin-access", [attach("AdministratorAccess"), attach("AdministratorAccess-Amplify")]),
        ("admin-access", [azure_role("/subscriptions/1"), azure_role("/subscriptions/1/resourceGroups/app")]),
        ("admin-access", [google("project", "roles/owner", "user:a"), google("project", "roles/viewer", "user:a")]),
        ("admin-access", [kubernetes_role("cluster_role", "*"), kubernetes_role("role", "*")]),
        ("privilege-escalation", [policy(allow("iam:PassRole", "*")), policy(allow("iam:PassRole", OWN_ROLE))]),
        ("privilege-escalation", [policy(allow("iam:Put*", "*")), policy(allow("iam:Get*", "*"))]),
        ("privilege-escalation", [kubernetes_role("cluster_role", "impersonate"), kubernetes_role("cluster_role", "delete")]),
        ("wildcard-access", [policy(allow("s3:*", "*")), policy(allow("s3:*", "arn:aws:s3:::app/*"))]),
        ("outside-account", ["222222222222", "111111111111"].map(|account| trust(json!({"AWS": format!("arn:aws:iam::{account}:root")}), json!({})))),
        ("broad-access", [attach("AmazonS3FullAccess"), attach("AmazonS3ReadOnlyAccess")]),
        ("deny-removed", turn("aws_s3_bucket_policy.a", json!({"policy": document(json!([deny_plain_http]))}), json!({"policy": document(json!([]))}))),
        ("access-unknown", [unknown_policy("policy"), unknown_policy("path")]),
        ("access-wider", [policy(allow("s3:PutObject", "arn:aws:s3:::app/*")), policy(allow("s3:getobject", "arn:aws:s3:::app/one"))]),
        ("deletion-protection-off", turn("aws_db_instance.a", json!({"deletion_protection": true}), json!({"deletion_protection": false}))),
        ("deletion-protection-off", [delete("azurerm_management_lock.a"), create("azurerm_management_lock.a", json!({}))]),
        ("backups-off", [0, 1].map(|days| update("aws_db_instance.a", json!({"backup_retention_period": 7}), json!({"backup_retention_period": days})))),
        ("versioning-off", turn("google_storage_bucket.a", json!({"versioning": [{"enabled": true}]}), json!({"versioning": []}))),
        ("encryption-off", [update("aws_ebs_volume.a", json!({"encrypted": true}), json!({"encrypted": false})), create("aws_ebs_volume.a", json!({"encrypted": false}))]),
        ("audit-log-off", turn("aws_cloudtrail.a", json!({"enable_logging": true}), json!({"enable_logging": false}))),
        ("public-access-block-off", turn("aws_s3_bucket_public_access_block.a", json!({"block_public_acls": true}), json!({"block_public_acls": false}))),
        ("tls-off", ["TLS1_0", "TLS1_3"].map(|version| update("azurerm_storage_account.a", json!({"min_tls_version": "TLS1_2"}), json!({"min_tls_version": version})))),
        ("authentication-off", ["NONE", "CUSTOM"].map(|mode| update("aws_api_gateway_method.a", json!({"authorization": "AWS_IAM"}), json!({"authorization": mode})))),
        ("force-destroy-on", turn("aws_s3_bucket.a", json!({"force_destroy": false}), json!({"force_destroy": true}))),
        ("logging-off", [delete("aws_flow_log.a"), delete("aws_route.a")]),
        ("retention-shortened", turn("aws_cloudwatch_log_group.a", json!({"retention_in_days": 0}), json!({"retention_in_days": 30}))),
        ("redundancy-off", turn("aws_db_instance.a", json!({"multi_az": true}), json!({"multi_az": false}))),
        ("key-rotation-off", turn("aws_kms_key.a", json!({"enable_key_rotation": true}), json!({"enable_key_rotation": false}))),
        ("public-endpoint", turn("azurerm_key_vault.a", json!({"public_network_access_enabled": false}), json!({"public_network_access_enabled": true}))),
        ("privileged-pod", turn("kubernetes_deployment_v1.a", pod(false), pod(true))),
        ("any-repository", ["repo:acme/*", "repo:acme/infra:*"].map(|subject| trust(github.clone(), json!({"StringLike": {"token.actions.githubusercontent.com:sub": subject}})))),
        ("public-access", ["vpc-*", "vpc-0a1b2c3d"].map(|vpc| trust(json!("*"), json!({"StringLike": {"aws:SourceVpc": vpc}})))),
        ("public-access", ["ForAllValues", "ForAnyValue"].map(|all| trust(json!("*"), json!({format!("{all}:StringEquals"): {"aws:PrincipalOrgID": "o-1"}})))),
        ("public-access", [trust(json!("*"), json!({"DateLessThan": {"aws:CurrentTime": "2030"}})), trust(json!("*"), json!({"StringEquals": {"aws:SourceAccount": "111111111111"}}))]),
        ("public-bucket", turn("aws_s3_bucket_acl.a", json!({"acl": "public-read"}), json!({"acl": "public-read-write"}))),
        ("still-protected", [false, true].map(|force| destroy("aws_instance.a", json!({"disable_api_termination": true, "force_destroy": force})))),
        ("public-access-block-off", [false, true].map(|keep| destroy("aws_s3_bucket_public_access_block.a", json!({"skip_destroy": keep})))),
        ("open-egress", ["0.0.0.0/0", "10.0.0.0/8"].map(|to| update("aws_vpc_security_group_egress_rule.a", json!({"cidr_ipv4": "10.1.0.0/16"}), json!({"cidr_ipv4": to})))),
        ("unlisted-removed", ["policy", "member"].map(|kind| create(&format!("google_project_iam_{kind}.a"), json!({"project": "shop"})))),
    ]
}

#[test]
fn each_rule_has_a_case_that_raises_it_and_a_near_one_that_does_not() {
    // These take several changes or roots, and have tests of their own.
    let mut tested = BTreeSet::from([
        "missing-moved",
        "still-named",
        "two-owners",
        "index-shifted",
        "owned-elsewhere",
        "undoes-itself",
    ]);
    for (rule, pair) in cases().into_iter().chain(super::outages::cases()) {
        let raises = pair.clone().map(|change| one_root([change]).report.findings().iter().any(|it| it.rule == rule));
        assert_eq!(raises, [true, false], "{rule}: {pair:?}");
        tested.insert(rule);
    }
    let page = explain_all();
    let rules = page.lines().filter_map(|line| line.strip_prefix("## ")).filter(|id| !id.contains(' '));
    assert_eq!(tested, rules.collect());
    assert!(
        std::fs::read_to_string(repository("docs/rules.md")).unwrap() == page,
        "run `cargo run -- explain > docs/rules.md`"
    );
}

#[test]
fn a_loss_says_how_it_comes_about() {
    let before =
        json!({"identifier": "orders", "skip_final_snapshot": true, "deletion_protection": true, "engine": "a"});
    let run = one_root([replace(
        "aws_db_instance.a",
        before,
        json!({"deletion_protection": false, "engine": "b"}),
        "engine",
        &[],
    )]);
    assert_eq!(raised(&run), ["data-loss high", "still-protected high", "deletion-protection-off high"]);
    assert_has(
        &run.note(),
        "(`orders`) is replaced, forced by `engine: \"a\" → \"b\"`; destroyed before its successor exists, no final snapshot",
    );

    let mut deposed = delete("aws_ebs_volume.a");
    deposed["deposed"] = json!("0a1b2c3d");
    assert_eq!(one_root([deposed]).json["findings"][0]["deposed"], "0a1b2c3d");
}

#[test]
fn what_is_untouched_or_goes_with_its_owner_raises_nothing_and_what_is_unknown_is_not_safe() {
    let open = |description| json!({"description": description, "from_port": 22, "to_port": 22, "protocol": "tcp", "cidr_blocks": ["0.0.0.0/0"]});
    let run =
        one_root([update("aws_security_group.a", json!({"ingress": [open("a")]}), json!({"ingress": [open("b")]}))]);
    assert_eq!((raised(&run).len(), &run.json["roots"][0]["changes"][0]["access"]), (0, &json!("same")));

    let block = destroy("aws_s3_bucket_public_access_block.a", json!({"id": "logs", "bucket": "logs"}));
    assert_eq!(raised(&one_root([block.clone()])), ["public-access-block-off high"]);
    assert_eq!(
        raised(&one_root([block, destroy("aws_s3_bucket.a", json!({"id": "logs", "bucket": "logs"}))])),
        ["data-loss high"]
    );

    let guarded =
        update("aws_db_instance.a", json!({"deletion_protection": true}), json!({"deletion_protection": false}));
    for mark in ["after_unknown", "after_sensitive"] {
        let run = one_root([with(guarded.clone(), mark, json!({"deletion_protection": true}))]);
        assert_eq!(raised(&run), ["deletion-protection-off medium"]);
        assert_has(&run.note(), "cannot tell");
    }
}

#[test]
fn a_rule_or_a_binding_that_only_shifts_in_its_list_is_not_new() {
    let rule = |port: u16| json!({"security_group_id": "sg-1", "type": "ingress", "protocol": "tcp", "from_port": port, "to_port": port, "cidr_blocks": ["0.0.0.0/0"]});
    let bound = |policy: &str| json!({"role": "app", "policy_arn": format!("arn:aws:iam::aws:policy/{policy}")});
    let run = one_root([
        replace("aws_security_group_rule.a[0]", rule(21), rule(22), "from_port", &[]),
        destroy("aws_security_group_rule.a[1]", rule(22)),
        replace("aws_iam_role_policy_attachment.a[0]", bound("A"), bound("AdministratorAccess"), "policy_arn", &[]),
        destroy("aws_iam_role_policy_attachment.a[1]", bound("AdministratorAccess")),
    ]);
    assert_eq!(raised(&run), ["index-shifted medium", "index-shifted medium", "access-narrower medium"]);
}

#[test]
fn a_firewall_and_a_binding_have_a_direction() {
    let rules = |rules: &[(u16, u16, &str)]| {
        let rule = |(from, to, network): &(u16, u16, &str)| json!({"protocol": "tcp", "from_port": from, "to_port": to, "cidr_blocks": [network]});
        json!({"ingress": Vec::from_iter(rules.iter().map(rule))})
    };
    let group = |before, after| update("aws_security_group.a", rules(before), rules(after));
    let members = |before: Value, after: Value| {
        update(
            "google_project_iam_binding.a",
            json!({"role": "r", "members": before}),
            json!({"role": "r", "members": after}),
        )
    };
    let towards = |network| json!({"allow": [{"protocol": "tcp"}], "destination_ranges": [network]});
    let subject = |namespace| json!({"role_ref": [{"name": "admin"}], "subject": [{"kind": "ServiceAccount", "name": "a", "namespace": namespace}]});
    let owner = |condition| json!({"role_definition_name": "Owner", "principal_id": "p", "scope": "/subscriptions/1", "condition": condition});
    let deny = |ports| json!({"deny": [{"protocol": "tcp", "ports": ports}]});
    let cases = [
        (group(&[(80, 90, "10.0.0.0/16")], &[(80, 80, "10.0.1.0/24")]), "narrower"),
        (group(&[(80, 80, "10.0.0.0/25"), (80, 80, "10.0.0.128/25")], &[(80, 80, "10.0.0.0/24")]), "same"),
        (group(&[(80, 80, "10.0.0.0/24")], &[(80, 81, "10.0.0.0/25")]), "wider"),
        (group(&[(80, 80, "0.0.0.0/0")], &[(80, 80, "::/0")]), "wider"),
        (update("google_compute_firewall.a", deny(json!(["22", "23"])), deny(json!(["22"]))), "unknown"),
        (update("google_compute_firewall.a", towards("10.0.0.1/32"), towards("10.0.0.0/8")), "wider"),
        (update("kubernetes_role_binding.a", subject("dev"), subject("other")), "wider"),
        (update("azurerm_role_assignment.a", owner("@x"), owner("")), "wider"),
        (update("azurerm_role_assignment.a", owner(""), owner("@x")), "narrower"),
        (
            destroy("aws_vpc_endpoint_policy.a", json!({"policy": document(json!([allow("s3:GetObject", "*")]))})),
            "unknown",
        ),
        (
            destroy(
                "aws_iam_role_policy_attachment.a",
                json!({"role": "a", "policy_arn": "arn:aws:iam::aws:policy/AWSDenyAll"}),
            ),
            "unknown",
        ),
        (members(json!(["a", "b"]), json!(["a"])), "narrower"),
        (members(json!(["a", "b"]), json!(["c"])), "wider"),
    ];
    for (change, direction) in cases {
        assert_eq!(one_root([change.clone()]).json["roots"][0]["changes"][0]["access"], direction, "{change}");
    }
}

use crate::support::*;

#[test]
fn each_term_selects_what_it_says() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("fleet/before")).exits(0);
    let cases = [
        ("action:delete", "1 change in 1 of 12 roots."),
        ("action:delete action:replace", "2 changes in 2 of 12 roots."),
        ("action:destroy -root:envs/staging", "1 change in 1 of 12 roots."),
        ("'type:aws_iam_*' 'root:envs/prod/**'", "6 changes in 3 of 12 roots."),
        ("'root:**/search' address:module.service.aws_sqs_queue", "3 changes in 3 of 12 roots."),
        ("'root:*/search'", "Nothing matches."),
        ("root:prod address:aws_sqs_queue.jobs", "3 changes in 3 of 12 roots."),
        ("-attr:tags", "22 changes in 11 of 12 roots."),
        ("attr:message_retention_seconds", "9 changes in 9 of 12 roots."),
        ("604800", "1 change in 1 of 12 roots."),
        ("SQS:changeMessage", "9 changes in 9 of 12 roots."),
        ("action:output", "1 change in 1 of 12 roots."),
        ("group:a type:aws_sqs_queue", "6 changes in 6 of 12 roots."),
        ("is:unchanged", "0 changes in 1 of 12 roots."),
        ("is:failed is:unchanged", "0 changes in 1 of 12 roots."),
        ("is:changed is:outlier", "2 changes in 2 of 12 roots."),
        ("arn:aws:s3:::acme-prod-search-legacy-index", "1 change in 1 of 12 roots."),
        ("force_destroy", "Nothing matches."),
    ];
    for (query, sentence) in cases {
        assert_eq!(
            sandbox.shell(&format!("terragucci show out {query}")).exits(0).stdout.lines().next(),
            Some(sentence),
            "{query}"
        );
    }
    let without_tags = sandbox.shell("terragucci show out/report.html -attr:tags").stdout;
    assert!(without_tags.contains("message_retention_seconds") && !without_tags.contains("ModuleVersion"));
    assert_eq!(sandbox.shell("terragucci show out").stdout, sandbox.read("out/summary.txt"));
    for (name, field) in
        [("actoin", "action"), ("rot", "root"), ("typ", "type"), ("addr", "address"), ("roots", "root")]
    {
        assert_has(
            &sandbox.shell(&format!("terragucci show out {name}:x")).exits(2).stderr,
            &format!("did you mean `{field}:`?"),
        );
    }
    assert_has(&sandbox.shell("terragucci show out action:dlete").exits(2).stderr, "one of create, update");
}

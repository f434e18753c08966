//! Edits and outliers, on estates whose roots are not copies of each other.

use serde_json::{Value, json};
use terragucci_core::render;
use terragucci_model::Report;
use terragucci_model::schema::OutlierKind;
use terragucci_view::{Style, compare};

use crate::support::*;

const ENVIRONMENTS: [&str; 3] = ["dev", "stage", "prod"];
const SERVICES: [&str; 7] = ["auth", "cart", "feed", "mail", "risk", "ship", "tax"];

fn tagged(address: &str, owner: &str) -> Value {
    update(address, json!({"labels": {"team": "old", "app": owner}}), json!({"labels": {"team": "new", "app": owner}}))
}

/// What a new version of the module `service` does: a larger machine in production, and a prefix of its own name.
fn service(call: &str, environment: &str, number: usize) -> [Value; 3] {
    let size = if environment == "prod" { "large" } else { "small" };
    let jobs = |version: u8| json!({"prefix": format!("{environment}-{call}-v{version}"), "ack_seconds": 10 * version});
    let image = |id: usize| json!({"size": size, "disk": format!("disk-{:012x}", id * 0x9e37_79b1)});
    [
        tagged(&format!("module.{call}.google_bucket.data"), call),
        update(&format!("module.{call}.google_machine.this"), json!({"size": "micro", "disk": ""}), image(number + 1)),
        update(&format!("module.{call}.google_subscription.jobs"), jobs(1), jobs(2)),
    ]
}

/// No two roots are built alike, and there is no mistake.
fn estate(roots: usize) -> Vec<(String, Value)> {
    let root = |n: usize| {
        let environment = ENVIRONMENTS[n % 3];
        let calls = SERVICES.iter().enumerate().filter(|(at, _)| (n * 7 + at * 3 + n / 5).is_multiple_of(4));
        let modules = calls.flat_map(|(at, call)| service(call, environment, n * 10 + at));
        let loose = (0..1 + n % 3).map(|k| tagged(&format!("google_address.ip{}", (n + k) % 11), "net"));
        (format!("{environment}/team{n}"), plan(modules.chain(loose)))
    };
    (0..roots).map(root).collect()
}

/// The first change in a root whose address ends so.
fn change_in<'a>(roots: &'a mut [(String, Value)], root: usize, end: &str) -> &'a mut Value {
    let changes = roots[root].1["resource_changes"].as_array_mut().unwrap();
    &mut changes.iter_mut().find(|change| change["address"].as_str().unwrap().ends_with(end)).unwrap()["change"]
}

fn outliers(report: &Report) -> Vec<(&str, OutlierKind)> {
    let places = report.outliers.iter().map(|outlier| (outlier.places[0].root.as_str(), outlier.kind.clone()));
    sorted(places)
}

#[test]
fn an_estate_with_no_mistake_has_no_outlier_and_a_note_that_does_not_grow() {
    let lines = [30, 90, 400].map(|roots| {
        let run = Run::of(estate(roots));
        assert_eq!(outliers(&run.report), []);
        let paths = sorted(run.report.edits.iter().flatten().map(|edit| (edit.path.as_deref().unwrap(), edit.varies)));
        let expected = [
            ("ack_seconds", false),
            ("disk", true),
            ("labels.team", false),
            ("prefix", false),
            ("size", false),
            ("size", false),
        ];
        assert_eq!(paths, expected);
        assert_has(&run.note(), r#"prefix: "‹env›-‹module›-v1" → "‹env›-‹module›-v2""#);
        open_part(&run.note()).lines().filter(|line| !line.is_empty()).count()
    });
    assert!(lines.iter().all(|count| (12..20).contains(count)), "{lines:?}");
}

#[test]
fn each_kind_of_mistake_is_an_outlier_with_both_values_and_both_counts() {
    let mut roots = estate(90);
    change_in(&mut roots, 4, "jobs")["after"]["ack_seconds"] = json!(2);
    // Right for most roots, and wrong among its own peers.
    change_in(&mut roots, 8, "this")["after"]["size"] = json!("small");
    change_in(&mut roots, 12, "jobs")["after"]["ack_seconds"] = json!(10);
    change_in(&mut roots, 16, "data")["after"]["public"] = json!(true);
    change_in(&mut roots, 20, "this")["after"]["disk"] = json!("*");
    let run = Run::of(roots);
    let expected = [
        ("dev/team12", OutlierKind::Missing),
        ("prod/team20", OutlierKind::Value),
        ("prod/team8", OutlierKind::Value),
        ("stage/team16", OutlierKind::Rare),
        ("stage/team4", OutlierKind::Value),
    ];
    assert_eq!(outliers(&run.report), expected);
    let count = |path: &str, value: &str| {
        let has_value = |edit: &&terragucci_model::schema::Edit| {
            edit.leaves.first().is_some_and(|leaf| leaf.after.as_ref().unwrap().as_json() == value)
        };
        run.report
            .edits
            .iter()
            .flatten()
            .filter(|edit| edit.path.as_deref() == Some(path))
            .find(has_value)
            .unwrap()
            .places
            .len()
    };
    let note = run.note();
    assert_has(
        &note,
        &format!(
            "`stage/team4`: `module.auth.google_subscription.jobs` gets `ack_seconds: 10 → 2`. {} others get `20`",
            count("ack_seconds", "20")
        ),
    );
    assert_has(
        &note,
        &format!(r#"gets `size: "micro" → "small"`. {} others in `prod` get `"large"`"#, count("size", "\"large\"")),
    );
    assert_has(&note, "does not change `ack_seconds` of `module.");
    assert_eq!(note.matches("public: true").count(), 1, "an outlier is not said again among the edits");
    assert_has(&run.show("is:outlier"), "in 5 of 90 roots");
}

#[test]
fn a_new_object_with_one_wrong_or_unset_value_is_an_outlier_and_creates_are_counted_by_type() {
    let disk = |n: usize| {
        let values =
            json!({"name": format!("disk-web{n}"), "encrypted": n != 7, "backup": (n != 9).then_some("daily")});
        let rules = (0..30).map(|k| create(&format!("x_rule.r{k}"), json!({"port": k})));
        (format!("web{n}"), plan(rules.chain([create("x_disk.data", values)])))
    };
    let note = Run::of((0..20).map(disk)).note();
    let open = open_part(&note);
    assert_has(&open, "`web7`: `x_disk.data` gets `encrypted: false`. 19 others get `true`");
    assert_has(&open, "`web9`: `x_disk.data` leaves `backup` unset, and 19 others get `\"daily\"`");
    assert_has(&open, "+ 600 x_rule in 20 roots");
    assert!(!open.contains("x_rule.r29") && note.contains("x_rule.r29\n+     port: 29"));
}

#[test]
fn a_peer_that_lacks_a_whole_resource_or_has_no_changes_is_an_outlier() {
    let root = |n: usize| {
        let names = ["a", "b", "c", "d"].into_iter().filter(|name| (n, *name) != (3, "d"));
        let changes = names.map(|name| match n {
            5 => change(&format!("x.{name}"), &["no-op"], json!({}), json!({})),
            _ => update(&format!("x.{name}"), json!({"v": 1}), json!({"v": 2})),
        });
        (format!("r{n}"), plan(changes))
    };
    let note = Run::of((0..12).map(root)).note();
    assert_has(&note, "`r3`: Unlike 10 peers, it does not change `v` of `x.d`");
    assert_has(&note, "`r5`: Unlike 11 peers, it has no changes, and does not change `v`.");
}

#[test]
fn an_edit_keeps_its_id_in_another_run_and_a_query_finds_it() {
    let ids = |roots: Vec<(String, Value)>| {
        let edits = Run::of(roots).report.edits.unwrap();
        sorted(edits.into_iter().map(|edit| (edit.path.unwrap(), edit.id)))
    };
    let all = ids(estate(90));
    assert_eq!(ids(estate(90).split_off(60)), all);

    let run = Run::of(estate(30));
    let (_, id) = all.iter().find(|(path, _)| path == "ack_seconds").unwrap();
    let (with, without) = (run.show(&format!("edit:{}", &id[..6])), run.show(&format!("-edit:{id}")));
    assert!(with.contains("ack_seconds: 10 → 20") && !with.contains("prefix:"), "{with}");
    assert!(!without.contains("ack_seconds") && without.contains("prefix:"), "{without}");
}

#[test]
fn an_error_is_said_once_and_a_failed_roots_diff_is_folded() {
    let failed = |n: usize| {
        let mut plan = plan([update("x.a", json!({"half_planned": 1}), json!({"half_planned": 2}))]);
        plan["errored"] = json!(true);
        (format!("broken{n}"), plan)
    };
    let note = Run::of((0..50).map(failed)).note();
    assert_eq!(note.matches("planning failed part way").count(), 1);
    assert!(!open_part(&note).contains("half_planned") && note.contains("half_planned: 1 → 2"));
    assert_has(&note, "- all 50 roots: planning failed");
}

#[test]
fn at_any_limit_a_note_keeps_destroys_and_outliers_first_and_says_what_it_left_out() {
    let mut roots = estate(60);
    change_in(&mut roots, 4, "jobs")["after"]["ack_seconds"] = json!(2);
    let own = (0..600).map(|k| update(&format!("x_{k}.a"), json!({"v": 0}), json!({"v": format!("value-{k}-end")})));
    roots.push(("large".into(), plan(own.chain([delete("z.last")]))));
    let report = Run::of(roots).report;
    let outline = terragucci_view::report_outline(&terragucci_analysis::index::ReportIndex::new(&report));
    for limit in (2_500..32_000).step_by(1_637) {
        let note = terragucci_view::note::fit(&outline, "", None, limit);
        assert!(note.encode_utf16().count() <= limit);
        assert_has(&note, "`z.last` is destroyed");
        assert_has(&note, "gets `ack_seconds: 10 → 2`");
        let left_out = (0..600).filter(|k| !note.contains(&format!("value-{k}-end"))).count();
        let said = note
            .split_once("leaves out ")
            .and_then(|(_, rest)| rest.split_once(" of the ")?.0.replace(',', "").parse().ok());
        assert!(said.unwrap_or(0) >= left_out, "{left_out} are left out of:\n{note}");
        assert!(left_out == 0 || note.encode_utf16().count() + 1_500 > limit, "room is unused at {limit}");
    }
}

#[test]
fn a_comparison_folds_what_moved_into_edits() {
    let old = Run::of(estate(30)).report;
    let amended = estate(30)
        .into_iter()
        .map(|(path, plan)| (path, serde_json::from_str(&plan.to_string().replace("\"new\"", "\"newer\"")).unwrap()));
    let comparison = compare(&old, &Run::of(amended).report);
    assert_eq!((comparison.new_edits.len(), comparison.gone_edits.len()), (1, 1));
    let text = render::comparison_text(&comparison, Style::FILE);
    assert_has(&text, r#"labels.team: "old" → "newer"  # was "new""#);
    assert!(text.lines().count() < 16, "{text}");
}

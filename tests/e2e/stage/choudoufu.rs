//! choudoufu, against a stand-in: a script around `tofu` that answers `live-history` and sends made-up spans.

use serde_json::json;

use super::*;
use crate::apply::data;

const STAND_IN: &str = r#"#!/bin/sh
case "$*" in
  *live-history*terraform_data.b) echo "no such record" >&2; exit 1 ;;
  "live-history -json -estate=shop "*) exec cat ~/history.json ;;
  *" plan "*) curl -s -H "$(echo "$OTEL_EXPORTER_OTLP_TRACES_HEADERS" | tr = :)" --data-binary @"$HOME/spans" "$OTEL_EXPORTER_OTLP_TRACES_ENDPOINT" ;;
esac
exec env -u OTEL_TRACES_EXPORTER tofu "$@"
"#;

/// A length-delimited field of a protobuf message.
fn field(number: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let length = bytes.as_ref().len();
    [&[number << 3 | 2, length as u8 | 0x80, (length >> 7) as u8], bytes.as_ref()].concat()
}

/// It lasts as many milliseconds as its id says.
fn span(id: u8, parent: u8, name: &str, attributes: &[(&str, &str)]) -> Vec<u8> {
    let attributes =
        attributes.iter().flat_map(|(key, value)| field(9, [field(1, key), field(2, field(1, value))].concat()));
    let end = [8 << 3 | 1].into_iter().chain((u64::from(id) * 1_000_000).to_le_bytes());
    field(2, [field(2, [id]), field(4, [parent]), field(5, name), end.collect(), attributes.collect()].concat())
}

fn repo() -> Option<Repo> {
    let mut repo = Repo::governed("binary: choudoufu\nreports: {bucket: ../store}", &["curl"])?;
    repo.write("bin/choudoufu", STAND_IN);
    repo.shell("chmod +x bin/choudoufu").exits(0);
    let path = format!("{}:{}", repo.path("bin").display(), std::env::var("PATH").unwrap());
    repo.variables.push(("PATH", path));
    repo.put("shop/estate.chdf.hcl", "estate = \"shop\"");
    repo.put("shop/main.tf", &(data("a", "\"wanted\"") + &data("b", "1")));
    repo.commit();
    Some(repo)
}

#[test]
fn summed_spans_and_provider_calls_reach_the_timings() {
    let Some(repo) = repo() else { return };
    let of_call = [("opentofu.resource.type", "a"), ("opentofu.provider.address", "p"), ("rpc.method", "ReadResource")];
    let sums = [
        ("kind", "rpc"),
        ("count", "900"),
        ("detailed_count", "5"),
        ("duration_total_ms", "1234.56"),
        ("duration_max_ms", "9"),
        ("slowest", "a.b"),
        ("groups", "2"),
    ];
    let sums = sums.map(|(name, value)| (format!("choudoufu.aggregate.{name}"), value));
    let summed = span(
        1,
        0,
        "Aggregate: provider calls",
        &Vec::from_iter(sums.iter().map(|(name, value)| (name.as_str(), *value)).chain(of_call)),
    );
    repo.write("spans", field(1, field(2, &summed)));
    let timings = root(&repo.plan("", 0), "shop")["timings"].clone();
    let expected = json!({
        "of": "provider calls", "kind": "rpc", "type": "a", "provider": "p", "method": "ReadResource", "count": 900, "detailed": 5,
        "ms": 1234.6, "max_ms": 9.0, "slowest": "a.b", "groups": 2,
    });
    assert_eq!((&timings["detail"], &timings["aggregates"]), (&json!("aggregate"), &json!([expected])));

    let lock = [
        ("opentofu.state.backend", "s3"),
        ("opentofu.state.lock.operation", "plan"),
        ("opentofu.state.lock.attempts", "3"),
    ];
    let spans = [
        span(
            9,
            0,
            "Plan resource instance changes",
            &[("opentofu.resource_instance.address", "a.b"), ("opentofu.provider_instance.address", "p")],
        ),
        span(5, 9, "Refresh resource instance", &[]),
        span(4, 5, "tfplugin6.Provider/ReadResource", &of_call),
        span(7, 0, "State lock wait", &lock),
    ];
    repo.write("spans", field(1, field(2, spans.concat())));
    let timings = root(&repo.plan("", 0), "shop")["timings"].clone();
    assert_eq!((&timings["resources"][0]["ms"], &timings["resources"][0]["refresh_ms"]), (&json!(9.0), &json!(5.0)));
    assert_eq!(
        timings["provider_calls"],
        json!([{"method": "ReadResource", "provider": "p", "type": "a", "address": "a.b", "ms": 4.0}])
    );
    assert_eq!(timings["lock_waits"], json!([{"backend": "s3", "operation": "plan", "attempts": 3, "ms": 7.0}]));
}

#[test]
fn an_apply_lists_each_records_versions_and_drift_is_a_plan_read_backwards() {
    let Some(repo) = repo() else { return };
    let version = |id, current| json!({"version_id": id, "last_modified": format!("2026-01-0{id}T00:00:00Z"), "current": current, "deleted": false});
    let versions = [version("2", true), version("1", false)];
    let mut told = version("1", false);
    told["record"] = json!("CANARY-1");
    repo.write("history.json", json!({"kept": true, "store": "s3", "versions": [told, versions[0]]}).to_string());
    let report = repo.wave(0);
    let shop = root(&report, "shop");
    let changes = &root(&report, "shop")["applied_changes"];
    assert_eq!(
        [&shop["binary"]["name"], &shop["state"]["location"], &changes[0]["record_versions"]["store"]],
        ["choudoufu", "tofu-records/shop", "s3"]
    );
    assert_eq!(changes[0]["record_versions"]["versions"], json!(versions));
    assert_has(changes[1]["record_versions"]["error"].as_str().unwrap(), "no such record");
    repo.run("terragucci estate -o ../estate").exits(0);
    let history = read_json(repo.path("estate/history.json"));
    assert_eq!(history["resources"][0]["record_versions"], changes[0]["record_versions"]);
    assert_valid(&history);
    assert_valid(&read_json(repo.shell("find $PWD/store -name changes.json").stdout.trim()));

    repo.run("sed -i s/wanted/found/g shop/terraform.tfstate && tofu -chdir=shop state rm -backup=- terraform_data.b")
        .exits(0);
    let drift = repo.stage("tf-drift", "STAGE", 0).0;
    let changes = &root(&drift, "shop")["changes"];
    assert_eq!(column(changes, "action"), ["update", "delete"]);
    let [only] = list(&changes[0]["attributes"]) else { panic!("{changes:#}") };
    assert_eq!([&only["path"], &only["before"], &only["after"]], ["input", "wanted", "found"]);
}

#[test]
fn a_read_of_an_estates_outputs_orders_the_waves() {
    let Some(repo) = repo() else { return };
    repo.put(
        "app/main.tf",
        "terraform {\n live { estate = \"app\" }\n}\ndata \"terraform_estate_outputs\" \"s\" { estate = \"shop\" }",
    );
    let roots = repo.roots("");
    assert_eq!(
        (column(&roots["roots"], "path"), &roots["roots"][1]["follows"]),
        (vec!["shop".into(), "app".into()], &json!(["shop"]))
    );
}

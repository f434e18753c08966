//! OpenVox and Puppet fleets.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn the_fleet_gives_its_seven_groups_as_yaml_and_as_json() {
    let (yaml, json) = (Sandbox::new(), Sandbox::new());
    yaml.report(runs("fleet")).exits(1);
    json.report(runs("fleet-json")).exits(1);
    let (report, wanted) = (yaml.json(), read_json(runs("expected.json")));
    let members = |groups: &Value, name: &str| sorted(list(groups).iter().map(|group| texts(&group[name])));
    assert_eq!(members(&report["groups"], "units"), members(&wanted["fleet"]["groups"], "hosts"));
    ["groups", "roots", "change_set"].iter().for_each(|part| assert_eq!(report[part], json.json()[part]));
    assert_eq!(report["waves"], json!([]));
    yaml.shell("terragucci verify out").exits(0);

    let note = yaml.read("out/note.md");
    let parts = [
        "2 things to check** on 14 hosts: 2 failed, 1 corrected drift, 9 changed, 1 with changes pending (noop), 1 unchanged.",
        "`web09.example.com`, `web10.example.com`: `Exec[migrate-app]: '/srv/app/bin/migrate 2' returned 3 instead of one of [0]`",
        "**Removed** on `web12.example.com`: `File[/srv/app/legacy.conf]`",
        "`web08.example.com`: `File[/srv/app/app.conf]` gets `mode: \"0644\" → \"0666\"`. 9 others get `\"0640\"`",
        "On `web09.example.com`, `web10.example.com`:\n\n```diff\n~ Exec[migrate-app]  # failed",
        "`web08.example.com`, `web11.example.com` (10 hosts):\n\n```diff\n~ File[/srv/app/app.conf]\n~     mode: \"0644\" → \"0640\"",
        "File[/srv/app/sites/‹host›.conf]: applied on 11 hosts  # ",
        "On `web11.example.com`:\n\n```diff\n~ Exec[migrate-app]  # pending",
        "{sha256}16f3865a",
    ];
    parts.iter().for_each(|part| assert_has(&note, part));
    let words: Vec<_> = note.split(|c: char| !c.is_alphabetic()).collect();
    assert!(!["root", "roots", "plan", "destroy", "waves"].iter().any(|word| words.contains(word)), "{note}");
}

#[test]
fn since_keeps_a_rollout_in_view_after_the_hosts_converge() {
    let event = json!({"property": "ensure", "previous_value": "1.0", "desired_value": "2.0", "status": "success"});
    let upgrade = json!({"status": "changed", "resource_statuses": {"Package[app]": {"events": [event]}}});
    let sandbox = Sandbox::new();
    let files = [
        run_report("a", 10, upgrade.clone()),
        run_report("a", 40, json!({})),
        run_report("b", 20, upgrade),
        run_report("b", 50, json!({})),
    ];
    files.iter().for_each(|(path, bytes)| sandbox.write(format!("runs/{path}"), bytes));
    // That is 2026-03-02T10:00:00Z.
    let report = |flags: &str, code| {
        sandbox.shell(&format!("SOURCE_DATE_EPOCH=1772445600 terragucci report runs --out out {flags}")).exits(code)
    };
    assert_has(&report("", 0).stdout, "2 unchanged");
    assert_has(&report("--since 1h", 0).stdout, "on 2 hosts: 2 changed");
    assert_has(&report("--since 2026-03-02T09:15Z", 0).stdout, "1 changed, 1 unchanged");
    assert_has(&report("--since 15m", 0).stderr, "no run in the window of --since: a");
    assert_has(&sandbox.read("out/note.md"), "since 2026-03-02T09:45:00Z are taken in. That leaves out 1 host");
    assert_eq!(sandbox.json()["openvox"]["left_out"], json!(["a"]));
    sandbox.write("hosts.txt", "a\nb\n");
    assert_has(&report("--since 15m --expect hosts.txt", 1).stdout, "its last run is from before the window");
    assert_has(&report("--since 1m", 2).stderr, "no run lies in the window");
    assert_has(&report("--since soon", 2).stderr, "--since is not a time");
}

#[test]
fn plans_and_runs_do_not_mix() {
    let ran = Sandbox::new().shell("terragucci report $FIXTURES/fleet/before $FIXTURES/../openvox/fleet").exits(2);
    assert_has(&ran.stderr, "one report cannot hold both");
}

#[test]
fn a_setting_is_judged_by_its_title_and_a_logged_error_fails_its_run() {
    let setting = |value: &str| json!({"events": [{"property": "value", "previous_value": "absent", "desired_value": value, "status": "success"}]});
    let statuses = json!({
        "Ini_setting[app db password]": setting("CANARY-one"),
        "Keystone_config[DEFAULT/admin_token]": setting("CANARY-two"),
        "Ini_setting[app pool size]": setting("seventeen"),
    });
    let log = json!({"level": "err", "source": "Puppet", "message": "Failed to apply catalog: no such parameter"});
    let sandbox = Sandbox::new();
    for (path, bytes) in [
        run_report("a", 10, json!({"status": "changed", "resource_statuses": statuses})),
        run_report("b", 10, json!({"logs": [log]})),
    ] {
        sandbox.write(format!("runs/{path}"), bytes);
    }
    sandbox.shell("terragucci report runs --out out").exits(1);
    sandbox.shell("grep -r CANARY out").exits(1);
    ["seventeen", "Failed to apply catalog"].iter().for_each(|part| assert_has(&sandbox.read("out/note.md"), part));
}

/// A run on the second of November, or as many days before.
fn run_of(host: &str, days_before: i64, hour: usize, statuses: Value, logs: Value) -> Value {
    let time = jiff::civil::date(2026, 11, 2).at(hour as i8, 0, 0, 0) - jiff::Span::new().days(days_before);
    json!({"host": host, "time": format!("{time}Z"), "report_format": 12, "status": "unchanged", "resource_statuses": statuses, "logs": logs})
}

fn event(property: &str, before: &str, after: &str, status: &str) -> Value {
    json!({"events": [{"property": property, "previous_value": before, "desired_value": after, "status": status}]})
}

fn note_on(runs: Value, exit: i32) -> String {
    let sandbox = Sandbox::new();
    sandbox.write("runs.json", runs.to_string());
    sandbox.assert_no_canary(&sandbox.report("runs.json").exits(exit));
    sandbox.json();
    sandbox.read("out/note.md").split("<details>").next().unwrap().into()
}

#[test]
fn a_silent_host_and_a_change_in_every_run_are_named() {
    let started = || json!({"Service[workers]": event("ensure", "stopped", "running", "success")});
    let mut runs = Vec::from_iter(
        (1..=4).map(|hour| run_of("app", 0, hour, if hour > 1 { started() } else { json!({}) }, json!([]))),
    );
    runs.extend([run_of("web", 0, 1, json!({}), json!([])), run_of("old", 81, 1, json!({}), json!([]))]);
    let note = note_on(json!(runs), 0);
    for words in ["1 silent host", "`old`: the last run was on `2026-08-13`", "changed in each of the last 3 runs"] {
        assert_has(&note, words);
    }
}

#[test]
fn a_noop_run_names_each_command_and_what_it_would_restart() {
    let mut statuses = json!({"Ini_setting[duo/skey]": event("value", "CANARY-skey-Hw77xP0aa91Kd", "CANARY-skey-Pq12zzY7u8Tr3", "noop")});
    let commands =
        Vec::from_iter((1..=7).map(|number| format!("Exec[step-{number}]")).chain(["Postgresql_psql[drop]".into()]));
    for command in &commands {
        statuses[command] = event("returns", "notrun", "0", "noop");
    }
    let log =
        |source| json!({"level": "notice", "message": "Would have triggered 'refresh' from 1 event", "source": source});
    let logs = json!([log("/Stage[main]/Db/Db::Part[a/b]/Service[postgresql]"), log("Class[Db]")]);
    let note = note_on(run_of("db", 0, 1, statuses, logs), 0);
    commands.iter().for_each(|command| assert_has(&note, command));
    assert_has(&note, "Service[postgresql]  # pending; would be restarted or run again");
    assert!(!note.contains("Class[Db]"));
}

#[test]
fn bolts_results_are_read_and_a_target_without_a_report_has_failed() {
    let report = run_of("db", 0, 1, json!({"File[/etc/a]": event("mode", "0644", "0600", "success")}), json!([]));
    let items = json!([
        {"target": "db", "action": "apply", "status": "success", "value": {"report": report}},
        {"target": "web", "action": "apply", "status": "failure", "value": {"_error": {"msg": "Failed to connect"}}},
    ]);
    for result in [json!({"items": items, "target_count": 2}), json!({"details": {"result_set": items}})] {
        let note = note_on(result, 1);
        ["File[/etc/a]", "Failed to connect"].iter().for_each(|words| assert_has(&note, words));
    }
}

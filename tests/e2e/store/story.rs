//! Two projects with real `tofu`: plan, wait, approve, apply, drift and restore.

use super::*;
use crate::apply::{Repo, data};

const NETWORK: &str = "example.com/acme/network";
const APPS: &str = "example.com/acme/apps";

fn reads(label: &str, path: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{label}\" {{\n backend = \"local\"\n config = {{ path = \"{path}\" }}\n}}\n"
    )
}

/// With `KEEP_STORE` set to a folder, it leaves its store there, without the pages. That is how `tests/fixtures/stores` is made.
#[test]
fn a_story_of_two_projects_yields_every_document_and_no_value() {
    let (bucket, Some(providers)) = (Bucket::new(), providers()) else { return };
    let store = bucket.path("store").display().to_string();
    let config = format!("gate: always\nreports: {{bucket: '{store}', url: 'https://reports.example.com/'}}\n");
    let Some(mut network) = Repo::governed(&config, &[]) else { return };
    let mut apps = Repo::governed(&config.replace("always", "never"), &[]).unwrap();
    for (repo, name) in [(&mut network, "acme/network"), (&mut apps, "acme/apps")] {
        repo.variables.extend([
            ("GITHUB_SERVER_URL", "https://example.com".into()),
            ("GITHUB_REPOSITORY", name.into()),
            ("GITHUB_RUN_ID", "1".into()),
        ]);
    }
    let (file, state) = (bucket.path("hosts").display().to_string(), bucket.path("dns.tfstate").display().to_string());
    let hosts = |text| {
        format!(
            "resource \"local_file\" \"hosts\" {{\n filename = \"{file}\"\n content = \"{text}\"\n}}\noutput \"o\" {{ value = \"{text}\" }}"
        )
    };
    network.root("base", &hosts("VALUE-1"));
    network.mirror("base", &providers);
    let dns = reads("base", "../base/terraform.tfstate") + &data("zone", "data.terraform_remote_state.base.outputs.o");
    network.put("dns/main.tf", &format!("terraform {{\n backend \"local\" {{ path = \"{state}\" }}\n}}\n{dns}"));
    let first = network.commit();

    let (planned, _) = network.stage("tf-plan", "TG_PR=7 STAGE", 0);
    let month = planned["run"]["finished"].as_str().unwrap()[..7].replace('-', "/");
    assert_has(
        &network.read("out/note.md"),
        &format!("(https://reports.example.com/{NETWORK}/{month}/{first}/tf-plan/report.html)"),
    );
    network.wave(3);
    let estate = || {
        let ledger = network.path("origin.git").display().to_string();
        let ran = bucket
            .shell(&format!(
                "unset SOURCE_DATE_EPOCH; terragucci audit --ledger {NETWORK}={ledger} && terragucci estate"
            ))
            .exits(0);
        assert_eq!(bucket.read("terragucci-estate/estate.json"), bucket.read("store/estate.json"));
        (bucket.document("estate.json"), ran.stdout)
    };
    let view = || bucket.document(&format!("{NETWORK}/runs/{first}/run.json"))["waves"].clone();
    assert_has(&estate().1, "1 waiting wave");
    assert_eq!(column(&view(), "state"), ["waiting", "not-started"]);
    assert_has(view()[0]["command"].as_str().unwrap(), "terragucci approve wave-1 --plan jcs1-");
    network.approve("");
    network.apply_as("TG_PR=7 APPLY --wave 1", 0);
    network.apply_as("APPLY --wave 2", 3);
    network.approve("");
    network.apply_as("APPLY --wave 2", 0);
    assert_eq!(column(&view(), "state"), ["applied", "applied"]);
    assert_eq!(column(&view()[0]["spans"], "phase"), ["plan", "gate", "plan", "apply"]);

    apps.root("web", &(reads("dns", &state) + &data("a", "\"VALUE-2\"")));
    apps.change("old", &data("a", "1"));
    apps.apply_as("APPLY --wave 1 --shares 2", 0);
    let shares = || {
        bucket.document(&format!("{APPS}/runs/{}/run.json", apps.run("git rev-parse HEAD").stdout.trim()))["waves"][0]
            .clone()
    };
    for (share, state, applied) in [(2, "applying", json!([2])), (1, "applied", json!([1, 2]))] {
        apps.apply_as(&format!("APPLY --wave 1 --shares 2 --share {share}"), 0);
        assert_eq!((&shares()["state"], &shares()["shares_applied"]), (&json!(state), &applied));
    }
    estate();
    apps.run("git rm -q old/main.tf; echo 'forget: [old]' >>terragucci.yml").exits(0);
    apps.change(
        "web",
        &(reads("dns", &state)
            + &data("b", "\"VALUE-3\"")
            + "moved {\n from = terraform_data.a\n to = terraform_data.b\n}"),
    );
    apps.wave(0);

    std::fs::remove_file(&file).unwrap();
    network.stage("tf-drift", "STAGE", 0);
    assert_eq!(estate().0["projects"][1]["drift_open"]["roots"], json!(["base"]));
    network.change("base", &hosts("VALUE-4"));
    network.wave(3);
    network.approve("");
    network.wave(0);
    network.stage("tf-drift", "STAGE", 0);
    network.apply_as("APPLY --wave 2", 3);
    bucket
        .shell(&format!(
            "terragucci report {:?} --project fleet --commit 1 -o hosts-out; terragucci upload hosts-out",
            repository("tests/fixtures/openvox/fleet")
        ))
        .exits(0);

    let estate = estate().0;
    let [apps, network, fleet] = list(&estate["projects"]) else { panic!("{estate}") };
    assert_eq!(
        [&estate["totals"]["waiting"], &estate["totals"]["drifted_roots"], &estate["totals"]["resources"]],
        [1, 0, 3]
    );
    assert_eq!((&network["edges"][0]["status"], &network["waiting"][0]["wave"]), (&json!("stale"), &json!(2)));
    assert_eq!(
        network["inventory"]["types"],
        json!([{"type": "local_file", "count": 1}, {"type": "terraform_data", "count": 1}])
    );
    assert_eq!((&apps["removed_roots"], column(&apps["states"], "root")), (&json!({"old": 1}), vec!["web".to_owned()]));
    assert_eq!((&fleet["fleet"]["source"], &fleet["apply"]), (&json!("openvox"), &Value::Null));
    let name = |project, root| json!({"project": project, "root": root});
    let edges = json!([{"from": name(NETWORK, "base"), "to": name(NETWORK, "dns")}, {"from": name(NETWORK, "dns"), "to": name(APPS, "web")}]);
    assert_eq!(estate["graph"]["edges"], edges);

    let (history, trail) = (bucket.document("history.json"), bucket.trail());
    let hosts = list(&history["resources"]).iter().find(|resource| resource["address"] == "local_file.hosts").unwrap();
    assert_eq!(
        (column(&hosts["applies"], "approver"), &hosts["applies"][0]["pull_request"]),
        (vec!["ada".to_owned(); 2], &json!("7"))
    );
    let approval = trail.iter().find(|entry| entry["id"] == hosts["applies"][0]["approval"]).unwrap();
    assert_eq!(
        [&approval["kind"], &approval["result"], &approval["digest"]],
        [&json!("approval"), &json!("unsigned"), &hosts["applies"][0]["set_digest"]]
    );
    assert_eq!(bucket.document("audit.json")["kinds"], json!({"apply": 10, "approval": 3, "approval-requested": 4}));
    let page = bucket.read("store/audit.html");
    let shown: Value =
        serde_json::from_str(page.split_once("id=\"terragucci-entries\">\n").unwrap().1.lines().next().unwrap())
            .unwrap();
    list(&shown).iter().for_each(assert_valid);
    let dora = &bucket.document("dora.json")["estate"];
    assert_eq!(
        [
            &dora["deployments"],
            &dora["lead_time"]["changes"],
            &dora["change_failure"]["drifted"],
            &dora["restore"]["drift_restored"]
        ],
        [6, 2, 1, 1]
    );

    let mut expected = bucket.contents();
    for (path, text) in expected.iter().filter(|(path, _)| !path.contains("/tf-") || path.ends_with("wave.json")) {
        assert!(!text.contains("VALUE-"), "{path} holds a value");
        path.ends_with(".json").then(|| bucket.document(path));
    }
    std::env::var("KEEP_STORE").into_iter().for_each(|folder| {
        _ = bucket.shell(&format!("cp -R store {folder:?} && find {folder:?} -name '*.html' -delete")).exits(0)
    });
    expected.retain(|path, _| path.contains('/') || path.starts_with("index."));
    expected.insert("estate.html".into(), terragucci_store::NO_ESTATE_YET.into());
    bucket.forget_derived();
    bucket.shell("terragucci reindex").exits(0);
    bucket.assert_holds(&expected);
}

#[test]
fn a_store_of_each_release_opens_whole() {
    ["0.1", "71241fa"].into_iter().for_each(opens_whole);
}

fn opens_whole(release: &str) {
    let bucket = Bucket::new();
    bucket.shell(&format!("cp -R {:?} store", repository("tests/fixtures/stores").join(release))).exits(0);
    let (stored, before) = (bucket.contents(), bucket.document("estate.json"));
    let now = terragucci_store::time::parse(before["generated"].as_str().unwrap()).unwrap().as_second() + 1;
    bucket.shell(&format!("export SOURCE_DATE_EPOCH={now}; terragucci estate && terragucci reindex")).exits(0);
    let checked = bucket.shell("terragucci audit --check").exits(1).stderr;
    assert!(
        checked.lines().filter(|line| line.starts_with("error")).all(|line| line.contains("was not read")),
        "{checked}"
    );
    let after = bucket.document("estate.json");
    assert_eq!(
        [&after["totals"], &after["recent"], &after["graph"]],
        [&before["totals"], &before["recent"], &before["graph"]]
    );
    // A later release may add fields, and must keep these.
    fn holds(now: &Value, then: &Value) -> bool {
        match then {
            Value::Object(members) => members.iter().all(|(name, member)| holds(&now[name], member)),
            Value::Array(items) => {
                items.len() == list(now).len() && items.iter().zip(list(now)).all(|(then, now)| holds(now, then))
            }
            _ => now == then,
        }
    }
    for (path, text) in stored.iter().filter(|(path, text)| path.contains('/') && text.starts_with("{\n  \"schema\"")) {
        assert!(holds(&bucket.document(path), &serde_json::from_str(text).unwrap()), "{path}");
    }
}

#[test]
fn a_config_lists_the_projects_and_each_may_have_its_own_store() {
    let bucket = Bucket::new();
    let own = "{reports: {bucket: ./second, url: 'https://example.com/r'}}";
    bucket.write(
        "terragucci.yml",
        format!("defaults: {{reports: {{bucket: ./store}}}}\nprojects:\n  {PROJECT}: {own}\n  example.com/new: {{}}\n"),
    );
    bucket.upload([&report("tf-plan", "c1", 1, &["a"])]);
    bucket.shell("terragucci estate").exits(0);
    let projects = &bucket.document("estate.json")["projects"];
    assert_eq!(column(projects, "status"), ["ok", "no-index"]);
    assert_eq!(projects[0]["index"], format!("https://example.com/r/{PROJECT}/index.html"));

    let stored = bucket.shell("rm terragucci.yml; terragucci upload runs/*").exits(0).stdout;
    assert_has(&stored, &format!("/terragucci-store/{PROJECT}/2026/10/c1/tf-plan/report.html"));
}

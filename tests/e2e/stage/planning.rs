//! Roots that read each other, planned by both binaries.

use serde_json::{Value, json};

use super::*;

const ALL: &str = "network database apps/api apps/web dns";

fn reaches(report: &Value, address: &str) -> Vec<String> {
    let resource = list(&report["blast"]["resources"]).iter().find(|resource| resource["address"] == address).unwrap();
    let through =
        |reach: &Value| reach["through"]["output"].as_str().map(|output| format!(" by {output}")).unwrap_or_default();
    list(&resource["reaches"])
        .iter()
        .map(|reach| format!("{} {}{}", reach["root"], reach["address"], through(reach)).replace('"', ""))
        .collect()
}

fn a_module_edit_is_planned_through_three_layers(binary: &str) {
    let Some(repo) = Repo::example("layers", &[binary]) else { return };
    let flags = format!("--binary {binary} --base main");
    repo.apply(binary, ALL);
    repo.edit("modules/network/main.tf", "10.0.0.0/16", "10.8.0.0/16");
    let report = repo.plan(&flags, 0);
    assert_eq!(column(&report["roots"], "path"), ["apps/api", "apps/web", "database", "network"]);
    let waves: Vec<_> =
        list(&report["waves"]).iter().map(|wave| json!([wave["number"], wave["roots"], wave["reads"]])).collect();
    assert_eq!(
        json!(waves),
        json!([[1, ["network"], null], [2, ["database"], [1]], [3, ["apps/api", "apps/web"], [2]]])
    );
    assert_eq!(
        root(&report, "database")["reads"],
        json!([{"upstream": "network", "data": "network", "outputs": "planned"}])
    );
    assert_eq!(column(&root(&report, "database")["highlights"], "why"), ["under prevent_destroy"]);
    assert_has(&repo.read("out/note.md"), "from 10.0.0.0/16\" → \"db.internal, from 10.8.0.0/16");
    assert_has(&repo.read("out/roots/apps/web/plan.txt"), "10.8.0.0/16");
    assert_eq!(report["blast"]["roots"], json!(["apps/api", "apps/web", "database", "network"]));
    let reached = [
        "network module.network.terraform_data.subnet",
        "database terraform_data.database by cidr",
        "database terraform_data.backup by subnet_id",
        "apps/api module.service.terraform_data.service by endpoint",
        "apps/web module.service.terraform_data.service by endpoint",
    ];
    assert_eq!(reaches(&report, "module.network.terraform_data.vpc"), reached);
    let timings = &root(&report, "network")["timings"];
    assert_eq!((timings["detail"].as_str(), timings["spans"] != 0), (Some("resources"), binary == "tofu"));

    // The plan on planned outputs is the one that the applied state then gives.
    repo.apply(binary, "network");
    let later = repo.plan(&format!("{flags} --root database"), 0);
    assert_eq!(root(&later, "database")["reads"][0]["why"], "the upstream is not selected");
    assert_eq!(later["waves"][0]["review_digest"].as_str().unwrap(), report["waves"][1]["review_digest"]);
    let downstream = |app| json!({"root": app, "reads": ["database"], "depth": 1, "wave": 3, "planned": false});
    assert_eq!(later["blast"]["downstream"], json!([downstream("apps/api"), downstream("apps/web")]));

    repo.edit("modules/network/main.tf", "zone = \"a\"", "zone = \"b\"");
    let unknown = repo.plan(&format!("{flags} --root network,database"), 0);
    assert_eq!(
        root(&unknown, "database")["reads"][0],
        json!({"upstream": "network", "data": "network", "outputs": "planned", "unknown": ["subnet_id"]})
    );
    assert_has(&repo.read("out/roots/database/plan.txt"), "-> (known after apply)");
    let first = &unknown["waves"][0];
    let second = &unknown["waves"][1];
    assert_eq!(json!([first["waits"], second["replans_after"], second["review_digest"]]), json!([true, [1], null]));
}

#[test]
fn a_module_edit_is_planned_through_three_layers_by_opentofu() {
    a_module_edit_is_planned_through_three_layers("tofu");
}

#[test]
fn a_module_edit_is_planned_through_three_layers_by_terraform() {
    a_module_edit_is_planned_through_three_layers("terraform");
}

#[test]
fn readers_of_a_root_that_was_never_applied_are_deferred() {
    let Some(repo) = Repo::example("layers", &["tofu"]) else { return };
    let report = repo.plan("", 0);
    assert_eq!(column(&report["roots"], "path"), ["dns", "network"]);
    assert_eq!(column(&report["deferred"], "unit"), ["apps/api", "apps/web", "database"]);
    assert_eq!(report["deferred"][2]["after"], json!(["network"]));
    assert_has(&repo.read("out/note.md"), "3 deferred roots");
    assert_eq!(repo.plan("--base main", 0)["roots"], json!([]));
    repo.run("terragucci stage tf-plan --base main && test -z \"$(git status --porcelain)\"").exits(0);
}

const UPSTREAM: &str = r#"
resource "terraform_data" "a" { triggers_replace = "old" }
output "mixed" { value = { id = terraform_data.a.id, names = ["old", terraform_data.a.id], big = 9007199254740993 } }
output "hidden" {
  value     = "CANARY-output-old"
  sensitive = true
}"#;

fn reader(more: &str, code: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"up\" {{\n backend = \"local\"\n config = {{ path = \"../up/terraform.tfstate\" }}\n {more}\n}}\n{code}"
    )
}

#[test]
fn a_reader_sees_the_known_parts_or_says_why_not() {
    let Some(repo) = Repo::new(&["terraform"]) else { return };
    let outputs = "data.terraform_remote_state.up.outputs";
    repo.root("up", UPSTREAM);
    repo.root(
        "parts",
        &reader(
            "",
            &format!("resource \"terraform_data\" \"a\" {{ input = {{ a = {outputs}.mixed, b = {outputs}.hidden }} }}"),
        ),
    );
    repo.root(
        "keys",
        &reader("", &format!("resource \"terraform_data\" \"a\" {{ for_each = toset([{outputs}.mixed.id]) }}")),
    );
    repo.root(
        "counted",
        &reader("count = 1", "output \"a\" { value = data.terraform_remote_state.up[0].outputs.mixed.id }"),
    );
    repo.root("lost", "variable \"p\" { default = \"../up/terraform.tfstate\" }\ndata \"terraform_remote_state\" \"x\" {\n backend = \"local\"\n config = { path = chomp(var.p) }\n}");
    repo.put("partial/main.tf", "terraform {\n backend \"http\" {}\n}");
    repo.apply("terraform", "up");
    // Terraform does not mark an output that it reads from another state.
    repo.plan("--binary terraform --root parts", 0);

    repo.edit("up/main.tf", "old", "new");
    let report = repo.plan("--binary terraform", 1);
    let after = &root(&report, "parts")["changes"][0]["attributes"];
    assert!(["\"new\"", "9007199254740993"].iter().all(|known| after.to_string().contains(known)), "{after}");
    assert_eq!(root(&report, "parts")["reads"][0]["unknown"], json!(["mixed"]));
    let why = |path| root(&report, path)["reads"][0]["why"].as_str().unwrap();
    assert_eq!(why("keys"), "the plan on planned outputs failed: Invalid for_each argument");
    assert_has(&repo.read("out/note.md"), "`counted`, `keys`: planned on old values of outputs that this run changes");
    assert_has(&repo.read("out/note.md"), "keys may break once its upstreams have applied");
    assert_eq!(why("counted"), "the block has count or for_each");
    assert_eq!(
        root(&report, "lost")["unknown_reads"],
        json!([{"data": "x", "why": "`path` is not known before the plan"}])
    );
    assert_eq!(root(&report, "partial")["unaddressed"], "`address` is supplied outside the code");
    assert_eq!(column(&report["named"], "root"), ["partial", "up"]);
}

#[test]
fn an_upstream_that_fails_a_drift_check_still_keeps_its_secrets() {
    let Some(repo) = Repo::new(&["terraform"]) else { return };
    repo.root("up", UPSTREAM);
    repo.root("reader", &reader("", "output \"a\" { value = data.terraform_remote_state.up.outputs.mixed.big }"));
    repo.apply("terraform", "up reader");
    repo.put("up/broken.tf", "module \"m\" { source = \"../gone\" }");
    let (report, _) = repo.stage("tf-drift", "STAGE --binary terraform", 1);
    assert_eq!(column(&report["roots"], "status"), ["planned", "failed"]);
}

#[test]
fn a_failing_root_stops_no_other_and_shows_no_secret() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("good", "resource \"terraform_data\" \"a\" {}");
    repo.root("invalid", "resource \"terraform_data\" \"a\" { wrong = \"CANARY-in-the-source\" }");
    repo.root("no-module", "module \"m\" { source = \"../gone\" }");
    let condition = "condition = var.key == \"\"\n error_message = \"Bad key ${nonsensitive(var.key)}.\"";
    repo.root("unmet", &format!("variable \"key\" {{ sensitive = true }}\nresource \"terraform_data\" \"a\" {{\n lifecycle {{\n precondition {{\n {condition}\n }}\n }}\n}}"));
    let (report, ran) = repo.stage("tf-plan", "TF_VAR_key=CANARY-from-outside STAGE", 1);
    assert_eq!(column(&report["roots"], "status"), ["planned", "failed", "failed", "failed"]);
    assert_has(error_of(&report, "invalid"), "Unsupported argument (main.tf:4)");
    assert_has(error_of(&report, "no-module"), "init failed: Unreadable module directory");
    assert_has(error_of(&report, "unmet"), "Bad key (sensitive");
    assert_has(&ran.stderr, "3 roots failed");
    assert!(report["waves"][0]["review_digest"].is_null());
}

#[test]
fn a_deleted_root_is_planned_as_the_destroy_of_what_its_state_holds() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    let state = json!({"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "l", "outputs": {}, "resources": [
        {"mode": "managed", "type": "terraform_data", "name": "far", "provider": "provider[\"terraform.io/builtin/terraform\"]",
         "instances": [{"schema_version": 0, "attributes": {"id": "1"}}]}]});
    repo.write("served/state", state.to_string());
    repo.put(
        "remote/main.tf",
        &format!("terraform {{\n backend \"http\" {{ address = \"{}/state\" }}\n}}", serve(repo.path("served")).0),
    );
    repo.root("full", "resource \"terraform_data\" \"kept\" {}");
    repo.root("empty", "");
    repo.put("old/main.tf", "terraform {\n backend \"local\" { path = \"../moved.tfstate\" }\n}");
    repo.branch();
    repo.apply("tofu", "full");
    repo.run("git rm -qr full empty remote && git mv old new && git commit -qm change").exits(0);
    assert_eq!(repo.roots("--base main")["removed"][2], json!({"path": "old", "moved_to": "new"}));
    let (report, ran) = repo.stage("tf-plan", "STAGE --base main", 0);
    assert_eq!(column(&report["roots"], "path"), ["empty", "full", "new", "remote"]);
    assert_eq!(column(&report["named"], "address"), ["terraform_data.kept", "terraform_data.far"]);
    assert_has(&ran.stdout, "deletes empty, whose state holds no resource");
}

#[test]
fn drift_is_found_with_a_real_provider_from_a_shared_cache() {
    let (Some(repo), Some(plugins)) = (Repo::new(&["tofu"]), providers()) else { return };
    for path in ["a", "b", "c", "d"] {
        repo.root(path, "resource \"local_file\" \"motd\" {\n filename = \"motd\"\n content = \"hello\"\n}");
    }
    repo.mirror("a", &plugins);
    repo.apply("tofu", "a b c d");
    repo.run("rm b/motd c/.terraform.lock.hcl d/.terraform.lock.hcl").exits(0);
    let spy = r#"printf '#!/bin/sh\necho $TF_PLUGIN_CACHE_DIR >> ~/inits\nexec %s "$@"' $(command -v tofu) > tofu"#;
    repo.shell(&format!("{spy}; chmod +x tofu")).exits(0);
    let (report, _) = repo.stage("tf-drift", "PATH=~:$PATH STAGE", 0);
    assert_eq!(
        json!([report["run"]["stage"], report["waves"], report["named"][0]["root"]]),
        json!(["tf-drift", [], "b"])
    );
    assert_has(&repo.read("out/issue.md"), "1 drifted root and 1 thing to check");
    assert_eq!(repo.read("inits").matches("/.cache/terragucci/plugins").count(), 4, "an init went without the cache");
    assert_has(&repo.shell("find .cache/terragucci/plugins").stdout, "hashicorp/local/");
    assert_eq!(root(&report, "a")["timings"]["resources"][0]["address"], "local_file.motd");
    assert_has(root(&report, "a")["timings"]["provider_init"][0]["provider"].as_str().unwrap(), "hashicorp/local");

    repo.shell("terragucci upload out").exits(0);
    let drifted_after = |flags: &str| {
        repo.stage("tf-drift", &format!("unset SOURCE_DATE_EPOCH; STAGE {flags}"), 0);
        repo.shell("terragucci upload out && terragucci estate --out estate").exits(0);
        assert_valid(&read_json(repo.path("terragucci-store/index.json")));
        read_json(repo.path("estate/estate.json"))["projects"][0]["drift_open"]["roots"].clone()
    };
    for flags in ["--root a,c", "--layers a"] {
        assert_eq!(drifted_after(flags), json!(["b"]), "a check cleared a root that it left out");
        assert_has(&repo.read("out/issue.md"), "this check covers only a");
    }
    repo.apply("tofu", "b");
    assert_eq!(drifted_after("--root 'b*'"), Value::Null);
}

/// No provider at hand reads `null` back as empty, so a script stands in for the binary.
#[test]
fn null_against_empty_is_no_drift() {
    let Some(repo) = Repo::new(&[]) else { return };
    let drift = [
        update("aws_vpc.noisy", json!({"tags": null}), json!({"tags": {}})),
        update("aws_vpc.edited", json!({"tags": null, "size": 1}), json!({"tags": {}, "size": 2})),
    ];
    repo.write("quiet.json", json!({"resource_drift": [drift[0]]}).to_string());
    repo.write("loud.json", json!({"resource_drift": drift}).to_string());
    repo.write("bin/tofu", "#!/bin/sh\n[ \"$2 $3\" != 'show -json' ] || cat \"../${1#-chdir=}.json\"\n");
    for path in ["quiet", "loud"].iter() {
        repo.root(path, "");
    }
    let (report, _) = repo.stage("tf-drift", "chmod +x ../bin/tofu; PATH=$HOME/bin:$PATH STAGE", 0);
    assert_eq!(
        json!([root(&report, "quiet")["changes"], root(&report, "quiet")["fold"], report["totals"]["update"]]),
        json!([[], "folded", 1])
    );
    assert_eq!(column(&root(&report, "loud")["changes"][0]["attributes"], "path"), ["size"]);
    assert_has(&repo.read("out/issue.md"), "explained by another resource, or ignored (3)");
}

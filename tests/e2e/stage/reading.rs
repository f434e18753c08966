//! What a root is known to read before it is planned: files, and other roots' states.

use serde_json::json;

use super::*;

/// Each root reads `data/NAME.json` in a way of its own.
const WAYS: [(&str, &str); 27] = [
    ("direct", r#"locals { a = file("../data/direct.json") }"#),
    ("default", "variable \"f\" { default = \"../data/default.json\" }\nlocals { a = file(var.f) }"),
    ("tfvars", "variable \"f\" { default = \"other\" }\nlocals { a = filebase64(var.f) }"),
    ("local", "locals {\n dir = \"../data\"\n a = file(\"${local.dir}/local.json\")\n}"),
    ("format", r#"locals { a = filesha256(format("%s/../data/%s.json", path.module, "format")) }"#),
    ("join", r#"locals { a = file(join("/", [path.cwd, "data", "join.json"])) }"#),
    ("abspath", r#"locals { a = file("${dirname(abspath(path.root))}/data/${basename(abspath(path.root))}.json") }"#),
    (
        "choice",
        r#"locals { a = file(terraform.workspace == "default" ? "../data/choice.json" : "../data/direct.json") }"#,
    ),
    ("lookup", r#"locals { a = file(lookup({ k = "../data/lookup.json" }, lower("K"), "")) }"#),
    ("argument", "module \"m\" {\n source = \"../modules/reader\"\n f = \"../data/argument.json\"\n}"),
    ("nested", "module \"m\" {\n source = \"../modules/outer\"\n for_each = toset([\"nested\"])\n name = each.key\n}"),
    ("each", "resource \"x\" \"y\" {\n for_each = { a = \"each\" }\n b = file(\"../data/${each.value}.json\")\n}"),
    ("for", r#"locals { a = [for name in ["for"] : file("../data/${name}.json")] }"#),
    (
        "dynamic",
        "resource \"x\" \"y\" {\n dynamic \"rule\" {\n for_each = [\"dynamic\"]\n content { b = file(\"../data/${rule.value}.json\") }\n }\n}",
    ),
    ("heredoc", "locals {\n a = <<-T\n  ${file(\"../data/heredoc.json\")}\n T\n}"),
    ("exists", r#"locals { a = fileexists("../data/exists.json") }"#),
    ("template", r#"locals { a = templatefile("t.tpl", { name = "template" }) }"#),
    ("provider", r#"data "local_file" "f" { filename = "../data/provider.json" }"#),
    ("archive", "locals { f = \"../data/archive.json\" }\ndata \"archive_file\" \"f\" { source_file = local.f }"),
    ("command", r#"data "external" "f" { program = ["sh", "-c", "cat ../data/command.json"] }"#),
    ("remote", "module \"m\" {\n source = \"a/b/c\"\n source_path = \"${path.module}/../data/remote.json\"\n}"),
    ("link", r#"locals { a = file("files/link.json") }"#),
    ("through", r#"locals { a = file("../alias/through.json") }"#),
    ("shared", ""),
    ("backend", ""),
    ("flag", ""),
    ("json", ""),
];

#[test]
fn editing_any_file_that_a_root_reads_selects_that_root_and_no_other() {
    let Some(mut repo) = Repo::new(&[]) else { return };
    for (name, code) in WAYS {
        repo.root(name, code);
        repo.put(&format!("data/{name}.json"), "{}");
    }
    repo.put("tfvars/terraform.tfvars", "f = \"../data/tfvars.json\"");
    repo.put("modules/reader/main.tf", "variable \"f\" {}\nlocals { a = file(var.f) }");
    repo.put("modules/outer/main.tf", "variable \"name\" {}\nmodule \"m\" {\n source = \"../reader\"\n f = \"${path.module}/../../data/${var.name}.json\"\n}");
    repo.put("template/t.tpl", r#"${file("../data/${name}.json")}"#);
    repo.put(
        "json/more.tf.json",
        &json!({"locals": {"d": "../data", "a": "${file(\"${local.d}/json.json\")}"}}).to_string(),
    );
    repo.put("terragucci.yml", "layouts:\n  shared: {var_files: ['{top}/data/shared.json']}\n  backend: {backend_config: ../data/backend.json}\n");
    repo.put("atlantis.yaml", "projects: [{dir: flag, workflow: w}]\nworkflows: {w: {plan: {steps: [{plan: {extra_args: [-var-file, ../data/flag.json]}}]}}}");
    repo.run("mkdir link/files && ln -s ../../data/link.json link/files/ && ln -s data alias").exits(0);
    repo.branch();
    for (name, _) in WAYS {
        repo.put(&format!("data/{name}.json"), "{ }");
        assert_eq!(repo.selected(), [name]);
        repo.put(&format!("data/{name}.json"), "{}");
    }
    repo.variables.push(("TF_VAR_f", "../data/direct.json".into()));
    repo.put("data/direct.json", "{ }");
    assert_eq!(repo.selected(), ["default", "direct"]);
}

#[test]
fn a_path_that_cannot_be_evaluated_selects_its_root_for_every_file_that_it_could_be() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("anything", "locals { a = file(data.x.y.path) }");
    repo.root("any-json", "locals { a = file(\"${path.module}/${data.x.y.name}.json\") }");
    repo.root("in-folder", "locals { a = file(\"../policies/${data.x.y.name}.txt\") }");
    repo.put(
        "m/main.tf",
        "variable \"f\" {\n default = \"../data/a.json\"\n nullable = false\n}\nlocals { a = file(var.f) }",
    );
    repo.root("given-null", "module \"m\" {\n source = \"../m\"\n f = null\n}");
    repo.root(
        "listed",
        "locals { a = { for f in fileset(path.module, \"*.json\") : f => file(\"${path.module}/${f}\") } }",
    );
    repo.root("circle", "locals {\n a = local.b\n b = local.a\n c = file(local.a)\n}");
    for file in ["notes.md", "data/a.json", "policies/a.txt", "elsewhere.txt"] {
        repo.put(file, "");
    }
    repo.branch();
    assert_eq!(repo.selected(), [""; 0]);
    for (file, selected) in [
        ("notes.md", &[][..]),
        ("data/a.json", &["any-json", "anything", "circle", "given-null"]),
        ("policies/a.txt", &["anything", "circle", "in-folder"]),
        ("elsewhere.txt", &["anything", "circle", "in-folder"]),
    ] {
        repo.put(file, "\n");
        assert_eq!(repo.selected(), selected, "{file}");
        repo.put(file, "");
    }
}

#[test]
fn code_that_would_take_too_much_to_evaluate_or_to_parse_is_unknown() {
    let Some(repo) = Repo::new(&[]) else { return };
    let doubling: String = (1..200).map(|n| format!("l{n} = \"${{local.l{0}}}${{local.l{0}}}\"\n", n - 1)).collect();
    repo.root("doubling", &format!("locals {{\nl0 = \"ab\"\n{doubling}f = file(local.l199)\ng = file(local.l20)\n}}"));
    let (list, loops) = (json!(Vec::from_iter(0..100)), "[for x in local.a : ".repeat(8));
    repo.root("loops", &format!("locals {{\na = {list}\nf = file({loops}x{})\n}}", "]".repeat(8)));
    repo.root("arithmetic", "locals { f = file(\"${1 % 0}${18446744073709551615 * 2}\") }");
    repo.root("recursion", "module \"a\" { source = \"./\" }\nmodule \"b\" { source = \"./\" }");
    repo.root("large", &"# a comment\n".repeat(400_000));
    repo.branch();
    repo.put("other.tfvars", "");
    assert_eq!(repo.selected(), ["arithmetic", "doubling", "large", "recursion"]);
    assert_has(&repo.run("terragucci roots").stderr, "large/main.tf: it is larger than the limit of 4 MB");
}

fn reader(settings: &str, more: &str) -> String {
    format!("data \"terraform_remote_state\" \"net\" {{\n backend = \"s3\"\n config = {settings}\n {more}\n}}\n")
}

#[test]
fn a_computed_key_links_a_reader_to_its_own_upstream() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.put("net/main.tf", "terraform {\n backend \"s3\" {}\n}\n");
    for env in ["dev", "prod"] {
        repo.put(&format!("net/{env}.s3.tfbackend"), &format!("bucket = \"b\"\nkey = \"{env}/net.tfstate\"\n"));
    }
    repo.put("spaces/main.tf", "terraform {\n backend \"s3\" { key = \"spaces\" }\n}\n");
    repo.put("spaces/env/prod.tfvars", "");
    let key = r#"{ key = "${var.env}/net.tfstate" }"#;
    repo.put("modules/m/main.tf", &format!("variable \"env\" {{}}\n{}", reader(key, "")));
    for (code, upstreams) in [
        (format!("variable \"env\" {{}}\n{}", reader(key, "")), json!(["net@prod"])),
        (
            format!(
                "locals {{ c = merge({{ bucket = \"b\" }}, {{ key = \"dev/net.tfstate\" }}) }}\n{}",
                reader("local.c", "")
            ),
            json!(["net@dev"]),
        ),
        (
            reader(r#"{ key = format("%s/net.tfstate", each.key) }"#, r#"for_each = toset(["dev", "prod"])"#),
            json!(["net@dev", "net@prod"]),
        ),
        (reader(r#"{ key = "dev/net.tfstate" }"#, "count = 0"), json!([])),
        ("module \"m\" {\n source = \"../modules/m\"\n env = \"dev\"\n}".into(), json!(["net@dev"])),
        (reader(r#"{ key = "spaces" }"#, r#"workspace = "prod""#), json!(["spaces@prod"])),
        (reader(r#"{ key = "env:/prod/spaces" }"#, ""), json!(["spaces@prod"])),
        (reader(r#"{ key = "spaces" }"#, ""), json!([])),
        (format!("variable \"env\" {{ sensitive = true }}\n{}", reader(key, "")), json!([])),
    ] {
        repo.root("app", &code);
        repo.put("app/terraform.tfvars", "env = \"prod\"");
        assert_eq!(root(&repo.roots(""), "app")["follows"], upstreams, "{code}");
    }
    repo.branch();
    repo.put("spaces/env/prod.tfvars", "\n");
    assert_eq!(repo.selected(), ["spaces@prod"]);
    repo.put("net/dev.s3.tfbackend", "key = \"dev/net.tfstate\"");
    assert_eq!(repo.selected(), ["app", "net@dev", "spaces@prod"]);
}

const ZONES: &str =
    r#"resource "terraform_data" "db" { for_each = toset(data.terraform_remote_state.net.outputs.zones) }"#;

fn local_reader(path: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"net\" {{\n backend = \"local\"\n config = {{ path = {path} }}\n}}\n{ZONES}\n"
    )
}

#[test]
fn a_reader_is_planned_on_new_values_or_is_said_to_be_on_old_ones() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("net", "output \"zones\" { value = [\"a\", \"b\"] }");
    let own_path = "resource \"terraform_data\" \"here\" { triggers_replace = [abspath(path.root), module.m.path] }\n\
                    module \"m\" { source = \"../modules/m\" }";
    repo.put("modules/m/main.tf", "output \"path\" { value = \"${abspath( path.module )}/x\" }");
    let linked = local_reader("\"../${var.name}/terraform.tfstate\"");
    repo.root("linked", &format!("variable \"name\" {{ default = \"net\" }}\n{linked}{own_path}"));
    repo.root("unlinked", &local_reader("\"../${base64decode(\"bmV0\")}/terraform.tfstate\""));
    repo.apply("tofu", "net linked unlinked");
    repo.branch();
    repo.edit("net/main.tf", ", \"b\"", "");
    let report = repo.plan("--base main", 0);
    assert_eq!(column(&report["named"], "root"), ["linked"]);
    assert_eq!(column(&report["named"], "address"), ["terraform_data.db[\"b\"]"]);
    assert_eq!(root(&report, "unlinked")["reads"][0]["unknown"], json!(["zones"]));
    let note = repo.read("out/note.md");
    assert_has(&note, "1 partial root");
    assert_has(&note, "`unlinked`: planned on old values of outputs that this run changes");
}

#[test]
fn planned_outputs_reach_a_reader_that_expects_encrypted_states() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    let encryption = "terraform {\n encryption {\n key_provider \"pbkdf2\" \"k\" {\n passphrase = var.phrase\n iterations = 200000\n }\n\
        method \"aes_gcm\" \"m\" { keys = key_provider.pbkdf2.k }\n state { method = method.aes_gcm.m }\n\
        remote_state_data_sources {\n default { method = method.aes_gcm.m }\n }\n }\n}\nvariable \"phrase\" { sensitive = true }\n";
    repo.root("net", &format!("{encryption}output \"zones\" {{ value = [\"a\", \"b\"] }}"));
    repo.root("app", &format!("{encryption}{}", local_reader("\"../net/terraform.tfstate\"")));
    for folder in ["net", "app"] {
        repo.put(&format!("{folder}/key.tfvars"), "phrase = \"CANARY-long-enough-phrase\"");
        repo.run(&format!("cd {folder} && tofu init -var-file=key.tfvars && tofu apply -auto-approve -var-file=key.tfvars && rm -r .terraform")).exits(0);
    }
    repo.branch();
    repo.edit("net/main.tf", ", \"b\"", "");
    assert_eq!(column(&repo.plan("--base main", 0)["named"], "address"), ["terraform_data.db[\"b\"]"]);
}

#[test]
fn a_submodule_that_is_not_checked_out_fails_its_roots_and_destroys_nothing() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root("a", "module \"m\" { source = \"../modules/m/db\" }");
    repo.root("b", "");
    let add =
        |path| format!("mkdir -p {path} && git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),{path}");
    repo.branch();
    repo.run(&format!("{} && {} && git commit -qm submodules", add("modules/m"), add("teams"))).exits(0);
    let report = repo.plan("", 1);
    assert_has(error_of(&report, "a"), "it uses the submodule modules/m, which is not checked out");
    assert_eq!(root(&report, "b")["error"], json!(null));
    assert_eq!(
        report["notices"],
        json!(["these submodules are not checked out, so no root in them is planned: teams"])
    );
}

#[test]
fn a_link_into_a_hidden_folder_is_a_root() {
    let Some(repo) = Repo::new(&["tofu"]) else { return };
    repo.root(".generated/prod", "module \"m\" { source = \"../../modules/m\" }");
    repo.put("modules/m/main.tf", "");
    repo.run("mkdir -p envs/eu && ln -s ../../.generated/prod envs/eu/prod").exits(0);
    repo.branch();
    repo.put("modules/m/main.tf", "resource \"terraform_data\" \"a\" {}");
    assert_eq!(
        root(&repo.plan("--base main", 0), "envs/eu/prod")["changes"][0]["address"],
        "module.m.terraform_data.a"
    );
}

//! Roots, waves and selection. Nothing is planned here.

use serde_json::{Value, json};

use super::*;

fn backend(kind: &str, settings: &str) -> String {
    format!("terraform {{\n  backend \"{kind}\" {{\n{}\n  }}\n}}\n", settings.replace(", ", "\n"))
}

fn read(label: &str, kind: &str, settings: &str, more: &str) -> String {
    format!(
        "data \"terraform_remote_state\" \"{label}\" {{\n  backend = \"{kind}\"\n  config = {{ {settings} }}\n  {more}\n}}\n"
    )
}

fn local_read(root: &str) -> String {
    read(root, "local", &format!("path = \"../{root}/terraform.tfstate\""), "")
}

fn waves(roots: &Value) -> String {
    let waves = list(&roots["roots"]).chunk_by(|a, b| a["wave"] == b["wave"]);
    waves.map(|wave| column(&json!(wave), "path").join(",")).collect::<Vec<_>>().join(";")
}

#[test]
fn a_read_matches_the_root_that_writes_that_very_state() {
    let Some(repo) = Repo::new(&[]) else { return };
    let azure = r#"key = "k", storage_account_name = "a", container_name = "c""#;
    let cases = [
        ("s3", r#"bucket = "b", key = "k""#, "s3", r#"key = "k", bucket = var.bucket"#, "", true),
        ("s3", r#"bucket = "b", key = "k""#, "s3", r#"key = "k", bucket = "other""#, "", false),
        ("s3", r#"key = "k""#, "azurerm", r#"key = "k""#, "", false),
        ("s3", r#"key = "k""#, "s3", r#"key = "k""#, r#"workspace = "prod""#, false),
        ("s3", r#"key = "k""#, "s3", r#"key = "k""#, "workspace = terraform.workspace", true),
        ("azurerm", azure, "azurerm", azure, "", true),
        ("azurerm", azure, "azurerm", r#"key = "k", container_name = "other""#, "", false),
        ("gcs", r#"bucket = "b", prefix = "p/""#, "gcs", r#"bucket = "b", prefix = "p""#, "", true),
        (
            "http",
            r#"address = "https://u:p@example.com/s/?x""#,
            "http",
            r#"address = "https://example.com/s""#,
            "",
            true,
        ),
        ("pg", r#"conn_str = "postgres://u:p@db:5432/tf""#, "pg", r#"conn_str = "host=db dbname=tf""#, "", true),
        ("consul", r#"path = "p""#, "consul", r#"path = "p", address = "c:8500""#, "", true),
        ("kubernetes", r#"secret_suffix = "s""#, "kubernetes", r#"secret_suffix = "s", namespace = "n""#, "", false),
        (
            "remote",
            "organization = \"o\", workspaces {, name = \"w\", }",
            "remote",
            r#"organization = "o", workspaces = { name = "w" }"#,
            "",
            true,
        ),
        ("local", r#"path = "../s/a""#, "local", r#"path = "${path.module}/../s/./a""#, "", true),
    ];
    for (kind, settings, read_kind, read_settings, more, matches) in cases {
        repo.put("writer/main.tf", &backend(kind, settings));
        repo.root("reader", &read("w", read_kind, read_settings, more));
        assert_eq!(
            waves(&repo.roots("")),
            if matches { "writer;reader" } else { "reader,writer" },
            "{kind}: {read_settings} {more}"
        );
    }
}

#[test]
fn code_is_parsed_in_both_syntaxes_however_it_was_saved() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.put("a/main.tofu", &format!("\u{feff}{}", backend("local", "").replace('\n', "\r\n")));
    repo.put("modules/reader/main.tf", &(local_read("a") + "provider \"null\" {}\n"));
    let json =
        json!({"//": "x", "terraform": [{"backend": {"local": {}}}], "module": {"m": {"source": "../modules/reader"}}});
    repo.put("b/main.tf.json", &json.to_string());
    repo.root("c", &format!("/*\n{0}*/\nlocals {{\n  text = <<T\n{0}T\n}}", local_read("b")));
    repo.put("comment/main.tf", "# provider \"aws\" {}\n");
    repo.put("broken/main.tf", "provider \"aws\" {\n  token = = \"CANARY-broken\"\n");
    repo.root(".hidden", "");
    repo.root("node_modules/x", "");
    assert_eq!(waves(&repo.roots("")), "a,broken,c;b");
    let warning = repo.run("terragucci roots").stderr;
    assert!(warning.contains("broken/main.tf: line 2 is not valid HCL") && !warning.contains("CANARY"), "{warning}");
}

#[test]
fn no_root_goes_before_one_that_it_follows() {
    let Some(repo) = Repo::new(&[]) else { return };
    for (path, code) in
        [("base", String::new()), ("dev", local_read("base")), ("prod", local_read("base")), ("dns", String::new())]
    {
        repo.root(path, &code);
    }
    assert_eq!(waves(&repo.roots("")), "base,dns;dev,prod");
    assert_eq!(waves(&repo.roots("--canary base,dev")), "base;dev;dns;prod");
    assert_eq!(waves(&repo.roots("--canary dev")), "base,dns;dev;prod");
    assert_eq!(waves(&repo.roots("--layers 'dns;base,dev'")), "dns;base;dev");
    assert_has(&repo.run("terragucci roots --layers 'dev;base'").exits(2).stderr, "puts dev before base");
    repo.put("terragucci.yml", "waves:\n  after:\n    dns: ['pro*']\n");
    assert_eq!(waves(&repo.roots("")), "base;dev,prod;dns");
    for on_both_sides in ["dns: '**'", "dns: [dns, prod]"] {
        repo.put("terragucci.yml", &format!("waves: {{after: {{{on_both_sides}}}}}"));
        assert_eq!(waves(&repo.roots("")), "base;dev,prod;dns");
    }
    repo.put("terragucci.yml", "waves: {after: {'**': dns}}");
    assert_eq!(waves(&repo.roots("")), "dns;base;dev,prod");
    repo.put("terragucci.yml", "waves: {after: {base: dev}}");
    let roots = repo.roots("");
    assert_has(root(&roots, "dev")["refused"].as_str().unwrap(), "cycle: base → dev → base");
    assert!(root(&roots, "dns")["refused"].is_null());
    for (after, message) in [("dns: dn?", "dns after itself"), ("dns: x/dev", "did you mean `dev`")] {
        repo.put("terragucci.yml", &format!("waves: {{after: {{{after}}}}}"));
        assert_has(&repo.run("terragucci roots").exits(2).stderr, message);
    }
}

#[test]
fn a_change_selects_every_root_that_is_made_of_it() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("nested", "module \"m\" { source = \"../modules/outer\" }");
    repo.put("modules/outer/main.tf.json", r#"{"module":{"m":{"source":"../inner"}}}"#);
    repo.put("modules/inner/main.tf", "locals { a = templatefile(\"${path.module}/../../files/inner.txt\", {}) }");
    repo.root("files-user", "locals { a = file(\"../files/by-name/${var.name}.json\") }");
    repo.root("follower", &local_read("nested"));
    repo.root("linked", "");
    repo.put("shared/common.tf", "");
    repo.run("ln -s ../shared/common.tf linked/common.tf").exits(0);
    repo.branch();
    let all = ["files-user", "follower", "linked", "nested"];
    let cases: [(&str, &[&str]); 8] = [
        ("README.md", &[]),
        ("modules/inner/new.tf", &["follower", "nested"]),
        ("files/inner.txt", &["follower", "nested"]),
        ("files/by-name/é a.json", &["files-user"]),
        ("files/other.txt", &[]),
        ("shared/common.tf", &["linked"]),
        ("follower/x.auto.tfvars", &["follower"]),
        ("terragucci.yml", &all),
    ];
    for (file, selected) in cases {
        repo.put(file, "\n");
        repo.run("git add -A && git commit -qm change").exits(0);
        assert_eq!(repo.selected(), selected, "{file}");
        repo.run("git reset -q --hard main").exits(0);
    }
    repo.run(
        "git checkout -q main && touch linked/later.tf && git add -A && git commit -qm later && git checkout -q change",
    )
    .exits(0);
    repo.put("nested/uncommitted.tf", "");
    assert_eq!(repo.selected(), ["follower", "nested"]);
    assert_has(&repo.run("terragucci roots --base main").stdout, "* follower    it follows nested");
    repo.root("linked", "module \"m\" { source = local.somewhere }");
    repo.branch();
    repo.put("modules/inner/more.tf", "");
    assert_eq!(repo.selected(), ["follower", "linked", "nested"]);
    assert_has(&repo.run("terragucci roots --base gone").exits(2).stderr, "the base, gone, cannot be had");
}

#[test]
fn the_config_is_checked_before_anything_runs() {
    let Some(repo) = Repo::new(&[]) else { return };
    assert_has(&repo.run("terragucci stage tf-plan").exits(2).stderr, "there is no root under");
    repo.root("a", "");
    let refused = [
        ("paralelism: 2", "did you mean `parallelism`?"),
        ("waves: {canery: a}", "did you mean `waves.canary`?"),
        ("parallelism: 0", "a whole number from 1"),
        ("version: latest", "an exact release"),
        ("steps: [{run: x}]", "one of `before` and `after`"),
        ("policy: {path: ../x}", "inside the repository"),
        ("policy: {source: 'git+https://example.com/p'}", "@REF"),
        ("cost: {approve_above: much}", "a number"),
        ("redact: {patterns: ['(']}\nsteps: [{run: mkdir ../terragucci-report/ran, before: init}]", "pattern 1 of"),
        ("roots: [b]", "matches `roots` (b)"),
        ("projects: {example.com/other: {}}", "no entry for repo"),
    ];
    for (config, message) in refused {
        repo.put("terragucci.yml", config);
        assert_has(&repo.run("terragucci stage tf-plan").exits(2).stderr, message);
    }
    assert!(!repo.path("repo/terragucci-report").exists());
    repo.put(
        "terragucci.yml",
        "notify: {x: 1}\nwaves: {jobs: 2}\ndefaults: {roots: [b]}\nprojects: {example.com/p: {roots: [a]}}",
    );
    let warnings = repo.run("terragucci roots --project example.com/p").exits(0).stderr;
    assert_eq!(warnings, "warning: terragucci.yml: this version does not act on notify\n");
}

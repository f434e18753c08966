//! The catalog's names, against the schemas that the real providers print.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;
use strum::IntoEnumIterator;
use terragucci_catalog::{
    BINDINGS, CORRECTIONS, FIREWALLS, GUARDS, KINDS, NAMED_ROLES, POLICIES, RELATIONS, Role, SAFEGUARDS,
    TYPE_ATTRIBUTES,
};
use wildmatch::WildMatch;

use crate::support::*;

/// Those that `tests/run` installs.
const PROVIDERS: [&str; 6] = ["aws", "azurerm", "google", "helm", "kubernetes", "local"];

/// Those in the catalog that it does not install.
const UNCHECKED_PROVIDERS: [&str; 7] = ["cloudflare_", "github_", "null_", "pagerduty_", "random_", "time_", "tls_"];

/// In no schema of [`PROVIDERS`]: a key of Google's policy documents, and attributes of providers that render content or make certificates.
const UNCHECKED_PATHS: [&str; 4] = ["bindings", "content_crc32", "is_ca_certificate", "rendered"];

/// The paths of each resource type and data source. One that ends in `.*` is a map or takes any value.
struct Schemas(BTreeMap<String, BTreeSet<String>>);

impl Schemas {
    fn of_installed_providers() -> Option<Self> {
        let folder = providers().filter(|_| has_tool("tofu"))?;
        let required =
            PROVIDERS.map(|name| format!("{name} = {{ source = \"registry.terraform.io/hashicorp/{name}\" }}\n"));
        let sandbox = Sandbox::new();
        let code = format!("terraform {{\nrequired_providers {{\n{}}}\n}}\n", required.concat());
        sandbox.write("main.tf", code + "resource \"terraform_data\" \"built_in\" {}\n");
        sandbox.shell(&format!("tofu init -plugin-dir {folder:?} && tofu providers schema -json > all.json")).exits(0);

        let mut types = BTreeMap::new();
        for (_, provider) in members(&read_json(sandbox.path("all.json"))["provider_schemas"]) {
            for (name, schema) in
                members(&provider["resource_schemas"]).chain(members(&provider["data_source_schemas"]))
            {
                add_block(&schema["block"], "", types.entry(name.clone()).or_default());
            }
        }
        Some(Self(types))
    }

    /// Whether some type that matches `pattern` has all of `paths`.
    fn has(&self, pattern: &str, paths: &[&str]) -> bool {
        let pattern = WildMatch::new(pattern);
        let has_path = |known: &BTreeSet<String>, path: &str| {
            known.contains(path) || path.match_indices('.').any(|(at, _)| known.contains(&format!("{}.*", &path[..at])))
        };
        let mut matching = self.0.iter().filter(|(name, _)| pattern.matches(name));
        matching.any(|(_, known)| paths.iter().all(|path| has_path(known, path)))
    }

    /// Whether a path of any type ends in `end`.
    fn has_ending(&self, end: &str) -> bool {
        let end = if end.starts_with('_') { end.into() } else { format!(".{end}") };
        self.0.values().flatten().any(|path| path.ends_with(&end))
    }
}

fn members(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn add_block(block: &Value, prefix: &str, paths: &mut BTreeSet<String>) {
    for (name, member) in members(&block["attributes"]).chain(members(&block["block_types"])) {
        let path = format!("{prefix}{name}");
        add_type(&member["type"], &path, paths);
        for inner in [&member["block"], &member["nested_type"]] {
            add_block(inner, &format!("{path}."), paths);
        }
    }
}

/// A type is written as `"string"`, `["list", TYPE]`, `["map", TYPE]` or `["object", {NAME: TYPE}]`.
fn add_type(r#type: &Value, path: &str, paths: &mut BTreeSet<String>) {
    paths.insert(path.into());
    match r#type.as_str().or(r#type[0].as_str()) {
        Some("dynamic" | "map") => _ = paths.insert(format!("{path}.*")),
        Some("list" | "set") => add_type(&r#type[1], path, paths),
        Some("object") => {
            members(&r#type[1]).for_each(|(name, inner)| add_type(inner, &format!("{path}.{name}"), paths))
        }
        _ => {}
    }
}

/// Each row that names types: their patterns, and the paths that each of them must have.
fn typed_rows() -> Vec<(&'static [&'static str], Vec<&'static str>)> {
    let mut rows: Vec<(&[&str], Vec<&str>)> = Vec::new();
    rows.extend(KINDS.iter().map(|(_, types)| (&types.written[..], Vec::new())));
    rows.extend(GUARDS.iter().map(|row| (&row.types.written[..], Vec::new())));
    rows.extend(SAFEGUARDS.iter().map(|row| (&row.types.written[..], vec![row.path])));
    rows.extend(POLICIES.iter().map(|row| (&row.types.written[..], vec![row.path])));
    rows.extend(BINDINGS.iter().map(|row| (&row.types.written[..], row.paths())));
    rows.extend(FIREWALLS.iter().map(|row| (&row.types.written[..], [&row.attributes[..], &[row.firewall]].concat())));
    for row in TYPE_ATTRIBUTES.iter() {
        rows.extend(row.paths.iter().map(|path| (&row.types.written[..], vec![*path])));
        rows.extend(row.mirrored.iter().map(|it| (std::slice::from_ref(&it.r#type), vec![it.link])));
    }
    rows
}

/// The paths that have a role in any type. Those with a capital are keys of embedded documents, which have no schema.
fn untyped_paths() -> BTreeSet<&'static str> {
    let of_roles = Role::iter().filter(|role| *role != Role::HashWord).flat_map(Role::paths);
    let of_relations = RELATIONS.iter().flat_map(|row| row.attributes.iter().chain(&row.others));
    let paths = of_roles.chain(of_relations).filter_map(|path| path.split('=').next());
    let paths = paths.chain(Role::Alias.paths().iter().filter_map(|pair| pair.split('=').nth(1)));
    paths.filter(|path| !path.contains(|c: char| c.is_ascii_uppercase() || c == '{' || c == '*')).collect()
}

#[test]
fn every_type_and_path_is_in_a_real_providers_schema() {
    let Some(schemas) = Schemas::of_installed_providers() else { return };
    assert!(schemas.has("aws_db_instance", &["deletion_protection", "tags.Name"]));
    assert!(!schemas.has("aws_db_instance", &["deletion_protect"]) && !schemas.has("aws_db_instanc", &[]));
    assert!(schemas.has_ending("from_port") && !schemas.has_ending("rom_port"));

    let mut missing = Vec::new();
    for (patterns, paths) in typed_rows() {
        let checked = patterns.iter().filter(|pattern| !UNCHECKED_PROVIDERS.iter().any(|it| pattern.starts_with(it)));
        missing.extend(checked.filter(|it| !schemas.has(it, &paths)).map(|it| format!("{it} with {paths:?}")));
    }
    let is_known =
        |path: &str| UNCHECKED_PATHS.contains(&path) || schemas.has("*", &[path]) || schemas.has_ending(path);
    missing.extend(untyped_paths().into_iter().filter(|path| !is_known(path)).map(String::from));
    let corrected = CORRECTIONS.iter().flat_map(|(_, start, ends)| ends.iter().map(move |end| format!("{start}{end}")));
    missing
        .extend(corrected.filter(|name| {
            !UNCHECKED_PROVIDERS.iter().any(|it| name.starts_with(it)) && !schemas.0.contains_key(name)
        }));
    let all_paths = schemas.0.values().flatten();
    let endings = BTreeSet::from_iter(
        all_paths.flat_map(|path| path.match_indices('.').map(|(at, _)| &path[at + 1..]).chain([path.as_str()])),
    );
    missing.extend(
        NAMED_ROLES
            .iter()
            .flat_map(|(_, names)| names)
            .filter(|name| !endings.contains(**name))
            .map(|name| name.to_string()),
    );
    assert!(missing.is_empty(), "{missing:#?}");
}

//! `config check`, and the config's schema.

use serde_json::Value;
use terragucci_core::ForgeKind;
use terragucci_core::config::ConfigText;
use terragucci_pipeline::settings::Settings;

use super::*;

#[test]
fn a_check_names_each_mistake_that_would_pass_unseen() {
    let Some(repo) = Repo::new(&[]) else { return };
    repo.root("prod/app", "");
    repo.put("terragucci.yml", "gate: {'prd/**': always}\nlayouts: {apps/*: {}}\npolicy: {path: rules}");
    let errors = repo.run("terragucci config check").exits(2).stderr;
    for words in ["`gate` names `prd/**`", "`layouts` names `apps/*`", "`policy.path` is rules"] {
        assert_has(&errors, words);
    }
    let upstreams = "identity: {}\nforge_url: x\nbranches: []\nrunner: x\npass: []\nwaves: {compose: x}\napproval: {mode: ledger, require_signed: true}";
    repo.put("terragucci.yml", upstreams);
    let warning = repo.run("terragucci config check").exits(0).stderr;
    for key in ["identity", "forge_url", "branches", "runner", "pass", "waves.compose", "approval.require_signed"] {
        assert_has(&warning, key);
    }
    repo.put("terragucci.yml", "gaet: never");
    assert_has(&repo.run("terragucci config check").exits(2).stderr, "did you mean `gate`?");
}

fn schema() -> Value {
    read_json(repository("schemas/config.schema.json"))
}

/// The parser lists the keys of a mapping when it meets one that it does not know.
#[test]
fn the_schema_has_the_keys_that_the_parser_has() {
    let schema = schema();
    let mapping = |part: &Value| {
        let forms = [part, &part["items"]].into_iter().chain(list(&part["anyOf"]));
        forms
            .filter(|form| form["additionalProperties"] == false)
            .find_map(|form| form["properties"].as_object().cloned())
    };
    let mut probes =
        vec![("zzzzzz: 1".to_owned(), &schema), ("layouts: {a: {zzzzzz: 1}}".into(), &schema["$defs"]["layout"])];
    for (key, part) in schema["properties"].as_object().unwrap().iter().filter(|(_, part)| mapping(part).is_some()) {
        probes
            .push((format!("{key}: {}", if part["type"] == "array" { "[{zzzzzz: 1}]" } else { "{zzzzzz: 1}" }), part));
    }
    assert!(probes.len() > 10);
    for (text, part) in probes {
        let error = Settings::parse(text.clone().into(), "p").unwrap_err();
        let known = error.hint().unwrap().split_once("the keys here are ").unwrap().1.split(", ");
        let declared =
            mapping(part).unwrap().into_iter().map(|(key, _)| key).filter(|key| key != "defaults" && key != "projects");
        assert_eq!(sorted(known.map(String::from)), sorted(declared), "{text}");
    }
}

#[test]
fn the_schema_and_the_parser_agree_on_the_configs_in_the_docs_and_on_mistakes() {
    let validator = jsonschema::validator_for(&schema()).unwrap();
    let pages = std::fs::read_dir(repository("docs"))
        .unwrap()
        .filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok());
    let blocks = |page: String| {
        Vec::from_iter(page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()))
    };
    let mistakes = [
        "gate: sometimes",
        "parallelism: 0",
        "steps: [{run: x}]",
        "waves: 3",
        "ephemeral: {ttl: soon}",
        "binary: [tofu]",
    ];
    let forges = ForgeKind::NAMES.map(|(name, _)| format!("forge: {name}"));
    let mut sound = 0;
    for text in pages.flat_map(blocks).chain(forges).chain(mistakes.map(String::from)) {
        let Ok(config) = ConfigText::new(text.clone().into()) else { continue };
        let is_sound = Settings::parse(text.clone().into(), "p").is_ok();
        assert_eq!(validator.is_valid(&serde_json::from_str(config.root().raw()).unwrap()), is_sound, "{text}");
        sound += usize::from(is_sound);
    }
    assert!(sound > 5);
}

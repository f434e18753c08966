use terragucci_core::GateRule;
use terragucci_model::{Error, ErrorKind};

use super::*;

fn parse(text: &str) -> std::result::Result<Settings, Error> {
    Settings::parse(text.into(), "example.com/a")
}

#[test]
fn lenient_spellings_mean_the_same_as_strict_ones() {
    for (lenient, strict) in [
        ("gate: ' ALWAYS '\napproval: Sealed\nruntime: Forge", "gate: always\napproval: sealed"),
        ("roots: a/*\nredact: {names: x}", "roots: [a/*]\nredact: {names: [x]}"),
        ("roots:\nwaves:\npolicy: false\ncost: false\nephemeral: false\nreports: {bucket: ''}", ""),
        ("parallelism: '4'", "parallelism: 4"),
        ("redact: {public: [1.10, 123456789012345678901]}", "redact: {public: ['1.10', '123456789012345678901']}"),
        ("steps: [{run: true, after: Plan}]", "steps: [{run: 'true', name: 'true', after: plan, on_failure: fail}]"),
        ("policy: true", "policy: {engine: conftest, path: ./policy/, input: plan}"),
        ("respond: {description: false}", "respond: {description: off}"),
        ("version: v1.9.1", "version: 1.9.1"),
        ("ephemeral: {roots: a, sweep: 5}", "ephemeral: {roots: [a], ttl: 24h}"),
        ("decide: {}", "decide: {backend: laya, thresholds: {noul: 0.8, other: 1}}"),
        (
            "tips: true\ndefaults: {tips: false, gate: never}\nprojects: {example.com/a: {gate: always}}",
            "tips: false\ngate: always",
        ),
    ] {
        assert_eq!(format!("{:?}", parse(lenient).unwrap()), format!("{:?}", parse(strict).unwrap()), "{lenient}");
    }
}

#[test]
fn mappings_keep_their_order_and_unused_keys_are_named() {
    let text = "gate: never\nversion: {z: 1.0.0, a: 2.0.0}\nnotify: x\nreports: {role: r}\nrespond: {plan: {a: [1]}}";
    let settings = parse(text).unwrap();
    assert_eq!(Vec::from_iter(settings.versions.iter().map(|(globs, _)| globs.to_string())), ["z", "a"]);
    assert_eq!(settings.config.unused_keys, ["notify", "reports.role", "respond.plan"]);
    assert!(settings.names_gate && settings.config.gate == GateRule::Never.into());
}

#[test]
fn an_error_names_the_key_and_never_the_value() {
    for (text, expected) in [
        ("CANARY", "the config is not a mapping"),
        ("gate: CANARY", "`gate` has a value that it cannot take\nhint: give one of always, never"),
        ("notfy: CANARY", "did you mean `notify`?"),
        ("waves: CANARY", "`waves` is not a mapping"),
        ("waves: {jobs: CANARY}", "`waves.jobs` has a value that it cannot take\nhint: give a whole number from 1"),
        ("waves: {jobs: 1, jobs: CANARY}", "`waves` has the key `jobs` twice"),
        ("redact: {names: [{a: CANARY}]}", "`redact.names` has a value"),
        ("redact: {show_unmarked: CANARY}", "give true or false"),
        ("policy: {engin: CANARY}", "did you mean `policy.engine`?"),
        ("policy: {path: ../CANARY}", "`policy.path` has a value"),
        ("policy: CANARY", "`policy` has a value"),
        ("cost: {approve_above: CANARY}", "`cost.approve_above` has a value that it cannot take\nhint: give a number"),
        ("steps: [{run: CANARY}]", "a step needs `run`, and one of"),
        ("steps: [{run: x, after: plan, on_failure: CANARY}]", "`steps.on_failure` has a value"),
        ("version: {a: CANARY}", "`version.a` has a value"),
        ("version:\n  a:\n  '**': 1.0.0", "`version.a` has a value that it cannot take"),
        (
            "gate:\n  prod/**:\n  '**': never",
            "`gate.prod/**` has a value that it cannot take\nhint: give one of always",
        ),
        ("findings: {severity: {destroy: {prod: ~, '**': 'off'}}}", "prod` has a value that it cannot take"),
        ("ephemeral: {ttl: CANARY}", "`ephemeral.ttl` has a value"),
        ("decide: {thresholds: {noul: CANARY}}", "`decide.thresholds` has a value"),
        ("telemetry: {zzzzzz: CANARY}", "the keys here are trace_url, headers_secret"),
    ] {
        let error = parse(text).unwrap_err();
        let said = error.to_string();
        assert!(
            error.kind() == ErrorKind::Config && said.contains(expected) && !said.contains("CANARY"),
            "{text}: {said}"
        );
    }
}

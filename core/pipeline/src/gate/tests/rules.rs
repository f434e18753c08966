use super::*;

#[test]
fn a_workspace_file_requires_seals_or_nothing_and_is_never_guessed_at() {
    let cases = [
        ("{}", Ok(None)),
        (r#"{"identity": {"gates": []}}"#, Ok(None)),
        (r#"{"identity": {"gates": {}}}"#, Ok(None)),
        (r#"{"identity": {"gates": ["tf-apply"]}}"#, Ok(Some(Mode::Sealed))),
        (r#"{"identity": {"gates": {"wave-1": {}}}}"#, Ok(Some(Mode::Sealed))),
        ("", Err("not valid JSON")),
        (r#"{"identity": {"gates": ["tf-apply",]}}"#, Err("not valid JSON at line 1, column 36")),
        ("[]", Err("not a JSON object")),
        (r#"{"identity": ["gates"]}"#, Err("`identity` is not")),
        (r#"{"identity": {"gates": "tf-apply"}}"#, Err("`identity.gates` is neither")),
    ];
    for (json, expected) in cases {
        match (Mode::of_workspace(json), expected) {
            (Ok(mode), Ok(expected)) => assert_eq!(mode, expected, "{json}"),
            (Err(error), Err(cause)) => assert!(error.message().contains(cause), "{error}"),
            (found, _) => panic!("{json} gave {found:?}"),
        }
    }
}

#[test]
fn a_sealed_time_has_the_mark_and_follows_the_request() {
    let at = |seconds: &str| format!("2026-01-01T00:00:{seconds}Z").parse::<jiff::Timestamp>().unwrap();
    for (now, not_before, expected) in [
        ("05.900", "01.000", "05.777"),
        ("05.777", "01.000", "05.777"),
        ("05.100", "01.000", "04.777"),
        ("05.100", "05.001", "05.777"),
        ("05.900", "05.778", "06.777"),
    ] {
        assert_eq!(seal_time(at(now), at(not_before)), at(expected), "{now}, not before {not_before}");
    }
}

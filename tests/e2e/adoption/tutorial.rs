//! The manual's tutorial and the README's note, run as they are written.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::*;

/// The language and the text of each fenced block.
fn blocks(page: &str) -> Vec<(String, String)> {
    let (page, mut blocks) = (std::fs::read_to_string(repository(page)).unwrap(), Vec::new());
    let mut events = Parser::new(&page);
    while let Some(event) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(language))) = event
            && let Some(Event::Text(text)) = events.next()
        {
            blocks.push((language.into_string(), text.into_string()));
        }
    }
    blocks
}

#[track_caller]
fn assert_has_in_order(printed: &str, expected: &str) {
    let mut rest = printed;
    for part in expected.lines().flat_map(|line| line.split('…')).map(str::trim) {
        rest = rest.split_once(part).unwrap_or_else(|| panic!("`{part}` is not in its place in:\n{printed}")).1;
    }
}

#[test]
fn the_tutorials_commands_print_what_it_shows() {
    let Some(repo) = Repo::new(&["tofu", "script"]) else { return };
    let blocks = blocks("docs/tutorial.md");
    let of = |wanted: &'static str| blocks.iter().filter(move |(language, _)| language == wanted).map(|(_, text)| text);
    let at_terminal = r#"terragucci() {
        if [ "$1" = approve ]; then echo y | NO_COLOR=1 script -qec "$TERRAGUCCI $*" /dev/null; else "$TERRAGUCCI" "$@"; fi
    }"#;
    let steps = String::from_iter(of("sh").map(|commands| format!("{commands}echo \"exit $?\"\n")));
    let printed = repo.shell(&format!("exec 2>&1; {at_terminal}\nmkdir empty; cd empty\n{steps}")).stdout;
    let steps = Vec::from_iter(printed.split("\nexit "));
    assert_eq!(Vec::from_iter(steps[1..].iter().map(|next| &next[..1])), ["0", "0", "3", "0", "0"], "{printed}");
    assert_eq!(of("text").count(), 5);
    for (printed, expected) in steps.iter().zip(of("text")) {
        assert_has_in_order(printed, expected);
    }
}

#[test]
fn the_readme_quotes_a_real_note() {
    let sandbox = Sandbox::new();
    sandbox.report(fixture("outage/plans")).exits(0);
    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let quoted = Vec::from_iter(readme.lines().filter_map(|line| line.strip_prefix("> ")));
    assert!(quoted.len() > 2);
    assert_has_in_order(&sandbox.read("out/note.md"), &quoted.join("\n"));
}

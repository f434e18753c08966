//! The rules in Markdown, written from their tables.

use terragucci_model::Result;

use super::access::judged_types;
use super::data_loss::HOLDERS;
use super::object::Types;
use super::settings::{GUARDS, SETTINGS, Setting, Turn};
use crate::rules::{ALL, Rule, rule};

fn codes(words: &[&str]) -> String {
    Vec::from_iter(words.iter().map(|word| format!("`{word}`"))).join(", ")
}

fn turn_words(turn: Turn) -> String {
    match turn {
        Turn::Off => "stops being `true`".into(),
        Turn::On => "becomes `true`".into(),
        Turn::Removed => "is removed".into(),
        Turn::Leaves(words) => format!("stops being {}", codes(words)),
        Turn::Becomes(words) => format!("becomes {}", codes(words)),
        Turn::Zero => "becomes 0".into(),
        Turn::Lower | Turn::Shorter => "goes down".into(),
    }
}

fn section(rule: &'static Rule) -> String {
    let types = |table: &[(&Rule, Types)], start: &str| {
        let own = table.iter().filter(|(other, _)| *other == rule);
        String::from_iter(own.map(|(_, types)| format!("- {start} {}\n", codes(types))))
    };
    let setting =
        |Setting(_, types, path, turn): &Setting| format!("- `{path}` {} in {}\n", turn_words(*turn), codes(types));
    let settings = String::from_iter(SETTINGS.iter().filter(|setting| setting.0 == rule).map(setting));
    let cases = settings + &types(GUARDS, "a destroy of") + &types(HOLDERS, "a destroy or replacement of");
    let gap = if cases.is_empty() { "" } else { "\n" };
    format!("## {}\n\n**{}** ({}). {}\n{gap}{cases}", rule.id, rule.title, rule.severity, rule.meaning)
}

/// What one built-in rule means, and what it looks at.
pub fn explain(id: &str) -> Result<String> {
    rule(id).map(section)
}

/// The page of the manual on all of them.
pub fn explain_all() -> String {
    let sections = Vec::from_iter(ALL.iter().map(|rule| section(rule))).join("\n");
    let judged = String::from_iter(judged_types().iter().map(|(kind, types)| format!("- {kind}: {}\n", codes(types))));
    format!(
        "# Rules\n\nThis page is what `terragucci explain` prints. [Findings](findings.md) says how rules work, and what they do \
        not cover.\n\n{sections}\n## Types whose access has a direction\n\n{judged}"
    )
}

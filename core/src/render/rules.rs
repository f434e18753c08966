//! The rules in Markdown, written from the catalog.

use terragucci_catalog::{BINDINGS, FIREWALLS, GUARDS, POLICIES, Patterns, SAFEGUARDS, Safeguard, Transition};
use terragucci_model::buckets::each_once;
use terragucci_model::{Result, Rule};
use terragucci_view::{rule_advice, rule_words};

fn codes(words: &[&str]) -> String {
    Vec::from_iter(words.iter().map(|word| format!("`{word}`"))).join(", ")
}

fn types<'a>(rows: impl Iterator<Item = &'a Patterns>) -> String {
    codes(&each_once(rows.flat_map(|row| &row.written).copied()))
}

fn safeguard_line(Safeguard { types, path, transition, values, .. }: &Safeguard) -> String {
    let words = match transition {
        Transition::Off => "stops being `true`",
        Transition::On => "becomes `true`",
        Transition::Removed => "is removed",
        Transition::Leaves => "stops being ",
        Transition::Becomes => "becomes ",
        Transition::Zero => "becomes 0",
        Transition::Lower | Transition::Shorter => "goes down",
    };
    format!("- `{path}` {words}{} in {}\n", codes(values), codes(&types.written))
}

fn section(rule: Rule) -> String {
    let (id, (title, meaning)) = (rule.id(), rule_words(rule));
    let guards = types(GUARDS.iter().filter(|row| row.rule == id).map(|row| &row.types));
    let mut cases = String::from_iter(SAFEGUARDS.iter().filter(|row| row.rule == id).map(safeguard_line));
    cases.extend((!guards.is_empty()).then(|| format!("- a destroy of {guards}\n")));
    let heading = if cases.is_empty() { "" } else { "\nBeside what the words of a setting say, it knows:\n\n" };
    let (example, cure) = rule_advice(rule);
    format!(
        "## {id}\n\n**{title}** ({}). {meaning}\n\nExample: {example}.\n\nCure: {cure}\n{heading}{cases}",
        rule.severity()
    )
}

/// What one built-in rule means, and what it looks at.
pub fn explain(id: &str) -> Result<String> {
    Rule::with_id(id).map(section)
}

/// The page of the manual on all of them.
pub fn explain_all() -> String {
    let sections = Vec::from_iter(Rule::ALL.iter().copied().map(section)).join("\n");
    let judged = format!(
        "- Policies and roles: {}\n- Bindings: {}\n- Firewalls: {}\n",
        types(POLICIES.iter().map(|row| &row.types)),
        types(BINDINGS.iter().map(|row| &row.types)),
        types(FIREWALLS.iter().map(|row| &row.types)),
    );
    format!(
        "# Rules\n\nThis page is what `terragucci explain` prints. [Findings](findings.md) says how rules work, and what they do \
        not cover.\n\n{sections}\n## Types whose access has a direction\n\n{judged}"
    )
}

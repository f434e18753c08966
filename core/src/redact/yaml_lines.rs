//! Secrets in YAML and in PEM, found line by line. A parser would not do: the text may be a template, a part of a
//! script, or a diff in a plan's text.

use super::Rules;
use super::credentials::{in_quotes, is_expression, is_in_name, span_of};
use super::names::NameKind;
use super::shapes::Hide;

#[derive(Clone, Copy)]
struct Line<'t> {
    /// Where its text starts, after any indentation, list dash, or sign of a plan's diff.
    column: usize,
    text: &'t str,
    starts_item: bool,
    /// The name and the value of `name: value`.
    member: Option<(&'t str, &'t str)>,
}

impl<'t> Line<'t> {
    fn of(whole: &'t str) -> Self {
        let text = whole.trim_start_matches([' ', '\t', '-', '+', '~']);
        let indentation = &whole[..whole.len() - text.len()];
        let text = text.trim_end();
        Self { column: indentation.len(), text, starts_item: indentation.ends_with("- "), member: member(text) }
    }
}

fn member(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = match in_quotes(line) {
        Some(name) => (name, line.get(name.len() + 2..)?),
        None => line.split_at(line.bytes().take_while(is_in_name).count()),
    };
    let value = rest.strip_prefix(':').filter(|value| value.is_empty() || value.starts_with(' '))?;
    Some((name, value.trim_start()))
}

fn scalar(value: &str) -> &str {
    in_quotes(value).unwrap_or_else(|| value.split(" #").next().unwrap_or_default())
}

/// What the lines above say of those that are indented under them.
#[derive(Clone, Copy, PartialEq)]
enum Under {
    /// A name that covers its members.
    Secrets,
    /// The `data` of a Kubernetes `Secret`.
    SecretData,
    /// A secret that is written over several lines.
    Block,
    /// A name that refers to a secret.
    Reference,
}

pub(super) fn find(rules: &Rules, text: &str, hide: Hide<'_>) {
    let lines: Vec<_> = text.lines().map(Line::of).filter(|line| !line.text.is_empty()).collect();
    let has_secret_kind = lines.iter().any(is_secret_kind);
    let mut hide = |part: &str| hide(span_of(part, text));
    let mut above: Vec<(usize, Under)> = Vec::new();
    let mut in_key = false;
    for (position, line) in lines.iter().enumerate() {
        above.truncate(above.partition_point(|(column, _)| *column < line.column));
        let under = above.last().map(|(_, under)| *under);
        if line.text.ends_with("-----") && line.text.contains("PRIVATE KEY") {
            in_key = line.text.contains("BEGIN ") && !line.text.contains("END ");
        } else if under == Some(Under::Block) || (in_key && !line.text.contains(' ')) {
            hide(line.text);
        } else if let Some((name, written)) = line.member {
            let value = scalar(written);
            let label = label_of(&lines, position).map_or(NameKind::Nothing, |label| rules.kind_of(label));
            let naming = match (under, rules.kind_of(name)) {
                _ if label.can_hide() => label,
                (Some(Under::SecretData), _) => NameKind::Secret,
                (Some(Under::Secrets), naming) => naming.inside_secrets(),
                (_, naming) => naming,
            };
            let is_data = has_secret_kind && matches!(name, "data" | "stringData") && is_in_secret(&lines, position);
            // One line that is a sentence is more likely a description than YAML.
            let is_prose =
                lines.len() == 1 && value == written && value.contains(' ') && name.starts_with(char::is_uppercase);
            if is_data && written.starts_with('{') && written.len() > 2 {
                hide(written);
            } else if is_data {
                above.push((line.column, Under::SecretData));
            } else if written.starts_with(['|', '>']) {
                above.extend(
                    matches!(naming, NameKind::Secret | NameKind::SecretOrMode).then_some((line.column, Under::Block)),
                );
            } else if written.is_empty() && naming.covers_members() {
                above.push((line.column, Under::Secrets));
            } else if written.is_empty() && naming == NameKind::Reference {
                above.push((line.column, Under::Reference));
            } else if !is_prose && !is_expression(value) && naming.hides(value) {
                hide(value);
            }
        } else if under == Some(Under::Secrets) && line.starts_item && NameKind::SecretIfOpaque.hides(scalar(line.text))
        {
            hide(scalar(line.text));
        }
    }
}

/// What names the value on the line at `position`: the `name` beside a `value`, or the `path` of a file's `content`.
fn label_of<'t>(lines: &[Line<'t>], position: usize) -> Option<&'t str> {
    /// How many lines away that may be.
    const REACH: usize = 4;
    let own = lines[position];
    let wanted = match own.member?.0 {
        "value" => "name",
        "content" => "path",
        _ => return None,
    };
    let start = (position.saturating_sub(REACH)..=position)
        .rev()
        .find(|at| lines[*at].starts_item || lines[*at].column < own.column);
    let start = start.unwrap_or(position.saturating_sub(REACH));
    let rest =
        lines[start + 1..].iter().take(2 * REACH).take_while(|line| !line.starts_item && line.column >= own.column);
    let beside = [&lines[start]].into_iter().chain(rest).filter(|line| line.column == own.column);
    beside.filter_map(|line| line.member).find(|(name, _)| *name == wanted).map(|(_, label)| scalar(label))
}

fn is_secret_kind(line: &Line<'_>) -> bool {
    line.member.is_some_and(|(name, value)| name == "kind" && scalar(value) == "Secret")
}

/// Whether the mapping that has the line at `position` is a Kubernetes `Secret`. Its `kind` may come before or after.
fn is_in_secret(lines: &[Line<'_>], position: usize) -> bool {
    /// Keeps the search linear. In a text that has a `Secret`, a mapping whose `kind` is not found counts as one.
    const REACH: usize = 2000;
    let column = lines[position].column;
    let is_kind = |line: &Line<'_>| line.column == column && line.member.is_some_and(|(name, _)| name == "kind");
    let starts_manifest =
        |line: &&Line<'_>| line.column == column && line.member.is_some_and(|(name, _)| name == "apiVersion");
    // A manifest starts with its `apiVersion`, so a `kind` after that and before `position` is its own.
    let before =
        lines[..position].iter().rev().take(REACH).take_while(|line| line.column >= column && !starts_manifest(line));
    let after = lines[position..].iter().take(REACH).take_while(|line| line.column >= column && !starts_manifest(line));
    before.chain(after).find(|line| is_kind(line)).is_none_or(is_secret_kind)
}

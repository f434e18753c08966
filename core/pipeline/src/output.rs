//! Reading what another program printed.

/// A program's output from its first line that opens a JSON document. Wrappers and hooks print before that.
pub fn json_in(output: &str) -> &str {
    let opens = |line: &&str| line.starts_with('{') || line.starts_with("[{") || matches!(line.trim_end(), "[" | "[]");
    let skipped: usize = output.split_inclusive('\n').take_while(|line| !opens(line)).map(str::len).sum();
    let rest = &output[skipped..];
    terragucci_model::json::Index::leading(rest, terragucci_model::json::MAX_DEPTH, 0)
        .map_or(rest, |index| &rest[..index.end()])
}

/// The last lines of what a program printed, without colours and without the code that a diagnostic quotes.
pub fn last_lines(output: &str, count: usize) -> String {
    let text = terragucci_core::redact::without_snippets(&terragucci_model::text::without_colour(output));
    let lines = text.lines().map(|line| line.trim_start_matches(['│', '╷', '╵']).trim_end());
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines[lines.len().saturating_sub(count)..].join("\n")
}

//! What a binary says of a state lock that someone else holds.

use terragucci_model::text::clipped;

/// Who holds the lock that a command failed on, since when, and how to release it. `None` if it failed otherwise.
/// `output` is the command's text or its JSON stream.
pub fn held_lock(output: &str) -> Option<String> {
    let after = output.split_once("Error acquiring the state lock")?.1.replace("\\n", "\n");
    let field = |name: &str| {
        let values = after.lines().filter_map(|line| line.trim_start_matches(['│', ' ']).strip_prefix(name));
        values.map(str::trim).find(|value| !value.is_empty()).map(|value| clipped(value, 100).into_owned())
    };
    let by = field("Who:").map(|who| format!(" by {who}")).unwrap_or_default();
    let since = field("Created:")
        .map(|time| format!(" since {} UTC", time.split(['.', '+']).next().unwrap_or_default().trim()));
    let release = field("ID:")
        .map(|id| format!(". If that run is over, the binary's `force-unlock {id}` in the root's folder releases it"));
    Some(format!("locked{by}{}{}", since.unwrap_or_default(), release.unwrap_or_default()))
}

#[cfg(test)]
mod tests {
    use super::held_lock;

    #[test]
    fn the_holder_is_read_from_a_text_and_from_a_stream() {
        let text = "Error: Error acquiring the state lock\n\nLock Info:\n  ID:        4f-1\n  Who:       ada@host\n  Created:   2026-01-02 03:04:05.6 +0000 UTC\n";
        for output in [text.to_owned(), serde_json::to_string(text).unwrap()] {
            assert_eq!(
                held_lock(&output).unwrap(),
                "locked by ada@host since 2026-01-02 03:04:05 UTC. If that run is over, the binary's `force-unlock 4f-1` in the root's folder releases it"
            );
        }
        assert_eq!(held_lock("Error: Invalid reference\n  Who: ada"), None);
    }
}

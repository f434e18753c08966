//! The parts of a value, such as the region and the account in an ARN.

/// A value cut at its punctuation. Values with the same `shape` can be compared part by part.
pub struct Parts<'a> {
    /// What stands before each part, and last what follows them.
    pub shape: Vec<&'a str>,
    pub parts: Vec<&'a str>,
}

impl<'a> Parts<'a> {
    /// Dashes stay inside a part, and so do the dots of a version or a network address, and a whole placeholder.
    pub fn of(text: &'a str) -> Self {
        let (mut shape, mut parts) = (Vec::new(), Vec::new());
        let (mut start, mut in_part, mut in_placeholder) = (0, false, false);
        for (at, c) in text.char_indices() {
            let is_digit_at = |at: usize| text.as_bytes().get(at).is_some_and(u8::is_ascii_digit);
            let is_in_number = c == '.' && in_part && is_digit_at(at - 1) && is_digit_at(at + 1);
            let belongs = in_placeholder || is_in_number || c.is_alphanumeric() || "-_*‹".contains(c);
            in_placeholder = (in_placeholder || c == '‹') && c != '›';
            if belongs != in_part {
                (if in_part { &mut parts } else { &mut shape }).push(&text[start..at]);
                (start, in_part) = (at, belongs);
            }
        }
        if in_part {
            parts.push(&text[start..]);
            start = text.len();
        }
        shape.push(&text[start..]);
        Self { shape, parts }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_value_is_its_shape_and_its_parts() {
        let cut = super::Parts::of(r#"["arn:‹name:_›::10.0.0.1/my-key.v2"]"#);
        assert_eq!(cut.parts, ["arn", "‹name:_›", "10.0.0.1", "my-key", "v2"]);
        assert_eq!(cut.shape, ["[\"", ":", "::", "/", ".", "\"]"]);
        assert_eq!((super::Parts::of("12").shape, super::Parts::of("").parts.len()), (vec!["", ""], 0));
    }
}

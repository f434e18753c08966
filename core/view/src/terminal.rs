//! An outline as plain or coloured text. No character of an input can move the cursor or start a CI command.

use terragucci_model::text::{grouped_digits, listed, visible};

use crate::outline::{Line, Outline, Rich, Span, Tone};

/// How text is meant to be read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Style {
    colour: bool,
    /// The most names in one list.
    names: usize,
    /// The most lines of one diff.
    lines: usize,
    /// The most lines of what a note folds.
    details: usize,
}

impl Style {
    /// Everything, without colour.
    pub const FILE: Self = Self { colour: false, names: usize::MAX, lines: usize::MAX, details: usize::MAX };
    /// Everything, with ANSI colours.
    pub const COLOUR: Self = Self { colour: true, ..Self::FILE };

    /// Long lists of names and long diffs are shortened. Destroys and failures are still named, every one.
    #[must_use]
    pub const fn brief(self) -> Self {
        Self { names: 20, lines: 200, details: 0, ..self }
    }

    fn paint(self, code: &str, text: &str) -> String {
        if self.colour && !code.is_empty() { format!("\x1b[{code}m{text}\x1b[0m") } else { text.to_owned() }
    }

    fn inline(self, rich: &Rich, tone: Tone) -> String {
        let span = |span: &Span| match span {
            Span::Words(words) => words.clone(),
            Span::Strong(words) => self.paint(emphasis(tone), words),
            Span::Code(text) | Span::Link(text, _) => self.paint("36", &visible(text)),
            Span::Quote(text) => visible(text).into_owned(),
            Span::Units(units) => listed(units.iter().map(|unit| visible(unit)), self.names),
        };
        rich.0.iter().map(span).collect()
    }

    fn first_lines(self, lines: &[Line], most: usize) -> Vec<String> {
        let mut shown: Vec<_> = lines.iter().take(most).map(|line| self.line(line)).collect();
        if let Some(more @ 1..) = lines.len().checked_sub(most).filter(|_| most > 0) {
            shown.push(format!("… and {} more lines", grouped_digits(more as u64)));
        }
        shown
    }

    fn line(self, line: &Line) -> String {
        let colour = match line.sign {
            "+" => "32",
            "-" | "-/+" | "+/-" | "unreadable" => "31",
            "~" | "!" | "forget" => "33",
            "#" => "2",
            _ => "",
        };
        self.paint(colour, format!("{} {}", line.sign, visible(&line.text)).trim_end())
    }
}

fn emphasis(tone: Tone) -> &'static str {
    match tone {
        Tone::Good => "1;32",
        Tone::Plain => "1",
        Tone::Caution => "1;33",
        Tone::Danger => "1;31",
    }
}

pub fn text(outline: &Outline, style: Style) -> String {
    let mut out = String::new();
    let mut push = |margin: &str, text: &str| {
        // CI runners obey a log line that starts with `::`, and `##[` anywhere in one.
        let guard = if text.trim_start().starts_with("::") { "\\" } else { "" };
        out.extend([if text.is_empty() { "" } else { margin }, guard, &text.replace("##[", "##\\["), "\n"]);
    };
    for lead in &outline.lead {
        push("", &style.inline(lead, outline.tone));
    }
    for section in &outline.sections {
        push("", "");
        let heading = style.paint(emphasis(section.tone), &section.heading());
        // What a note folds, a brief style only counts.
        if section.is_folded && style.details == 0 {
            push("", &format!("{heading}: in the report"));
            continue;
        }
        push("", &heading);
        for (position, paragraph) in section.paragraphs.iter().enumerate() {
            if paragraph.is_block && position > 0 {
                push("", "");
            }
            if !paragraph.text.0.is_empty() {
                let number = if section.is_numbered { format!("{}. ", position + 1) } else { String::new() };
                push("  ", &(number + &style.inline(&paragraph.text, section.tone)));
            }
            for line in style.first_lines(&paragraph.lines, style.lines) {
                push("    ", &line);
            }
            if let Some(details) = &paragraph.details {
                // Every destroy and failure is named, however brief the style.
                let most = if section.is_vital { usize::MAX } else { style.details };
                push("    ", &style.paint("2", &details.summary));
                for line in style.first_lines(&details.lines, most) {
                    push("      ", &line);
                }
            }
        }
    }
    out
}

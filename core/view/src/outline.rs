//! A document before it is Markdown, plain text or HTML. It keeps our words apart from users' text, so that each
//! format escapes the latter in one place.

use terragucci_model::text::grouped_digits;

/// How much attention something needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Tone {
    Good,
    #[default]
    Plain,
    Caution,
    Danger,
}

impl Tone {
    pub fn class(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, Clone, PartialEq)]
pub enum Span {
    /// Our own words, and nothing that came from an input.
    Words(String),
    Strong(String),
    /// A name or a value from an input.
    Code(String),
    /// A sentence that may hold text from an input.
    Quote(String),
    /// Root paths or instance addresses, of which a format may show only the first.
    Units(Vec<String>),
    /// A name from an input, and its http(s) address.
    Link(String, String),
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rich(pub Vec<Span>);

impl Rich {
    pub fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }

    pub fn words(self, words: impl Into<String>) -> Self {
        let words = words.into();
        if words.is_empty() { self } else { self.with(Span::Words(words)) }
    }

    pub fn strong(self, words: impl Into<String>) -> Self {
        self.with(Span::Strong(words.into()))
    }

    /// A title that may come from an input. It is emphasized only if nothing in it could be markup.
    pub fn strong_quote(self, text: &str) -> Self {
        let is_plain = text.starts_with(char::is_alphabetic)
            && text.ends_with(char::is_alphabetic)
            && text.chars().all(|c| c.is_ascii_alphabetic() || c == ' ' || c == ',');
        if is_plain { self.strong(text) } else { self.quote(text) }
    }

    pub fn code(self, text: impl Into<String>) -> Self {
        self.with(Span::Code(text.into()))
    }

    pub fn quote(self, text: impl Into<String>) -> Self {
        self.with(Span::Quote(text.into()))
    }

    pub fn units(self, units: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.with(Span::Units(units.into_iter().map(Into::into).collect()))
    }

    /// Its text without any markup. It holds users' text, and is to be escaped as that.
    pub fn plain(&self) -> String {
        let span = |span: &Span| match span {
            Span::Words(text) | Span::Strong(text) | Span::Code(text) | Span::Quote(text) | Span::Link(text, _) => {
                text.clone()
            }
            Span::Units(units) => units.join(", "),
        };
        self.0.iter().map(span).collect()
    }

    pub fn then(mut self, rest: Self) -> Self {
        self.0.extend(rest.0);
        self
    }
}

/// A line of a diff or a message. Both parts may come from an input.
#[derive(Debug, Clone, PartialEq)]
pub struct Line {
    pub sign: &'static str,
    pub text: String,
    /// How many of its section's things a reader misses if the line is cut.
    pub count: usize,
    /// It is one of a long list, which a note leaves to the page and to `summary.txt`.
    pub is_for_page: bool,
}

impl Line {
    pub fn new(sign: &'static str, text: impl Into<String>) -> Self {
        Self { sign, text: text.into(), count: 0, is_for_page: false }
    }
}

/// Lines that a reader sees only on request.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Details {
    /// Our own words, and nothing that came from an input.
    pub summary: String,
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paragraph {
    pub text: Rich,
    /// It stands by itself, and not as an item of a list.
    pub is_block: bool,
    pub lines: Vec<Line>,
    pub details: Option<Details>,
    /// The root and the address of the first change that it is about, for a page to link to.
    pub change: Option<(String, String)>,
    /// How many of the section's things it stands for.
    pub count: usize,
}

impl Paragraph {
    pub fn item(text: Rich, count: usize) -> Self {
        Self { text, count, ..Self::default() }
    }

    /// A block that stands for what its lines do.
    pub fn block(text: Rich, lines: Vec<Line>, details: Option<Details>) -> Self {
        let count = lines.iter().chain(details.iter().flat_map(|details| &details.lines)).map(|line| line.count).sum();
        Self { text, is_block: true, lines, details, change: None, count }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Section {
    pub title: String,
    pub tone: Tone,
    /// Its names are the last thing that a format with a size limit may cut.
    pub is_vital: bool,
    /// The whole section is seen only on request.
    pub is_folded: bool,
    /// Its paragraphs are counted off.
    pub is_numbered: bool,
    pub paragraphs: Vec<Paragraph>,
}

impl Section {
    /// A section whose names a note cuts last.
    pub fn vital(title: &str, tone: Tone, paragraphs: Vec<Paragraph>) -> Self {
        Self { title: title.into(), tone, is_vital: true, paragraphs, ..Self::default() }
    }

    pub fn optional(title: &str, tone: Tone, paragraphs: Vec<Paragraph>) -> Self {
        Self { title: title.into(), tone, paragraphs, ..Self::default() }
    }

    pub fn folded(title: &str, paragraphs: Vec<Paragraph>) -> Self {
        Self { title: title.into(), is_folded: true, paragraphs, ..Self::default() }
    }

    /// The title with its count.
    pub fn heading(&self) -> String {
        format!("{} ({})", self.title, grouped_digits(self.count() as u64))
    }

    pub fn count(&self) -> usize {
        self.paragraphs.iter().map(|paragraph| paragraph.count).sum()
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outline {
    pub title: Rich,
    pub tone: Tone,
    /// The verdict, then what else goes above the sections.
    pub lead: Vec<Rich>,
    pub sections: Vec<Section>,
}

/// One of the totals, and the query that shows what it counts.
pub struct Tally {
    pub count: u64,
    pub words: String,
    pub query: String,
}

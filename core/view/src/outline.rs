//! A document before it is Markdown, plain text or HTML. It keeps our words apart from users' text, so that each
//! format escapes the latter in one place.

/// How much attention something needs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Tone {
    Good,
    #[default]
    Plain,
    Caution,
    Danger,
}

impl Tone {
    /// Its class in the viewer's style sheet.
    pub fn class(self) -> &'static str {
        match self {
            Self::Good => "good",
            Self::Plain => "plain",
            Self::Caution => "caution",
            Self::Danger => "danger",
        }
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
    Group {
        id: String,
        label: String,
    },
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Rich(pub Vec<Span>);

impl Rich {
    pub fn with(mut self, span: Span) -> Self {
        self.0.push(span);
        self
    }

    pub fn words(self, words: impl Into<String>) -> Self {
        self.with(Span::Words(words.into()))
    }

    pub fn strong(self, words: impl Into<String>) -> Self {
        self.with(Span::Strong(words.into()))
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
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Paragraph {
    /// Without a heading, the paragraph is an item of a list.
    pub heading: Option<Rich>,
    pub anchor: Option<String>,
    pub text: Rich,
    pub detail: Vec<Line>,
    /// How many of the section's things it names.
    pub count: usize,
}

impl Paragraph {
    pub fn item(text: Rich, count: usize) -> Self {
        Self { text, count, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Section {
    pub title: String,
    pub tone: Tone,
    /// Its names are the last thing that a format with a size limit may cut.
    pub is_vital: bool,
    pub paragraphs: Vec<Paragraph>,
}

impl Section {
    /// A section whose names a note cuts last.
    pub fn vital(title: &str, tone: Tone, paragraphs: Vec<Paragraph>) -> Self {
        Self { title: title.into(), tone, is_vital: true, paragraphs }
    }

    pub fn optional(title: &str, tone: Tone, paragraphs: Vec<Paragraph>) -> Self {
        Self { title: title.into(), tone, is_vital: false, paragraphs }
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

/// The most names in one paragraph, so that a format with a size limit can cut between paragraphs.
pub(crate) const NAMES_PER_PARAGRAPH: usize = 20;

/// One of the totals, and the query that shows what it counts.
pub struct Tally {
    pub count: u64,
    pub words: String,
    pub term: &'static str,
}

use std::fmt;

/// What kind of thing went wrong. Callers branch on this, and never on the message.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// A file, a process or a server could not be read or written.
    Io,
    /// An input is damaged, or is not what was asked for.
    Input,
    /// An input is past a documented limit.
    Limit,
    Config,
    Query,
    NotAReport,
    UnsupportedVersion,
    /// Two inputs stand for one root.
    DuplicateRoot,
    /// No input could be read at all.
    NoInput,
}

impl ErrorKind {
    /// The `code` of an error in the npm package.
    pub fn code(self) -> &'static str {
        match self {
            Self::Io => "io",
            Self::Input => "input",
            Self::Limit => "limit",
            Self::Config => "config",
            Self::Query => "query",
            Self::NotAReport => "not-a-report",
            Self::UnsupportedVersion => "unsupported-version",
            Self::DuplicateRoot => "duplicate-root",
            Self::NoInput => "no-input",
        }
    }
}

/// What went wrong, and what to do about it. It never quotes a value of a plan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    hint: Option<String>,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), hint: None }
    }

    /// A failure of the host, such as a file that cannot be read or written.
    pub fn io(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Io, message)
    }

    /// Adds the cure.
    #[must_use]
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Names the file or root that the error is about.
    #[must_use]
    pub fn about(mut self, subject: impl fmt::Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }

    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The cause.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The cure, when there is one.
    pub fn hint(&self) -> Option<&str> {
        self.hint.as_deref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)?;
        self.hint.as_ref().map_or(Ok(()), |hint| write!(f, "\nhint: {hint}"))
    }
}

impl std::error::Error for Error {}

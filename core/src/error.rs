use std::fmt;

/// What went wrong, and what to do about it. It never quotes a value of a plan.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    code: &'static str,
    message: String,
    hint: Option<String>,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(code: &'static str, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: None }
    }

    /// A failure of the host, such as a file that cannot be read or written.
    pub fn io(message: impl Into<String>) -> Self {
        Self::new("io", message)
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

    /// A stable word to branch on: `io`, `input`, `limit`, `config`, `query`, `not-a-report`,
    /// `unsupported-version`, `duplicate-root` or `no-input`.
    pub fn code(&self) -> &'static str {
        self.code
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

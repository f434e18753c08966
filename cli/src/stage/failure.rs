//! Why one root failed. That goes into the report, and does not stop the other roots.

use terragucci_model::Error;

#[derive(derive_more::From)]
pub enum RootFailure {
    /// The binary's JSON stream has the diagnostics, and the report takes them from there.
    InStream,
    #[from]
    Error(Error),
}

impl RootFailure {
    /// The text for the report, other than what the stream says.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::InStream => None,
            Self::Error(error) => Some(error.to_string()),
        }
    }

    /// Puts a likely cause before what the failure itself says.
    pub fn explained_by(self, cause: String) -> Self {
        match self {
            Self::InStream => Error::input(cause).into(),
            Self::Error(error) => Error::new(error.kind(), format!("{cause}\n{error}")).into(),
        }
    }
}

/// For an error about a temporary file of ours. Its hint is meant for a file that the user named, and would mislead.
pub fn without_hint(error: Error) -> Error {
    Error::new(error.kind(), error.message())
}

//! Errors on their way to JavaScript, where `js/engine.ts` turns them into `TerragucciError`s.

use serde::Serialize;
use terragucci_core::{Error, ErrorKind};
use wasm_bindgen::JsValue;

pub type Result<T> = std::result::Result<T, Failure>;

#[derive(derive_more::From)]
pub enum Failure {
    #[from]
    Engine(Error),
    /// A message about an invalid argument.
    Argument(String),
    /// What one of the caller's callbacks threw. It is rethrown unchanged.
    Thrown(JsValue),
}

impl Failure {
    pub fn argument(message: impl Into<String>) -> Self {
        Self::Argument(message.into())
    }

    pub fn about(self, subject: &str) -> Self {
        if let Self::Engine(error) = self { Self::Engine(error.about(subject)) } else { self }
    }
}

#[derive(Serialize)]
struct Described<'a> {
    code: &'a str,
    message: &'a str,
    hint: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum JsFailure<'a> {
    Failed(Described<'a>),
    Thrown(#[serde(with = "serde_wasm_bindgen::preserve")] JsValue),
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        let converted = match &failure {
            Failure::Engine(error) => {
                // The engine's hint for this error names command-line arguments, which do not exist here.
                let renaming =
                    (error.kind() == ErrorKind::DuplicateRoot).then_some("leave one out, or give each a `root`");
                JsFailure::Failed(Described {
                    code: error.kind().into(),
                    message: error.message(),
                    hint: renaming.or(error.hint()),
                })
            }
            Failure::Argument(message) => JsFailure::Failed(Described { code: "argument", message, hint: None }),
            Failure::Thrown(thrown) => JsFailure::Thrown(thrown.clone()),
        };
        serde_wasm_bindgen::to_value(&converted).unwrap_or_else(Into::into)
    }
}

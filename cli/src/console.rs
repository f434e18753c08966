//! The one place that prints. Results go to standard output, and all else to standard error.

use std::io::{ErrorKind, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::AnsiColor;
use terragucci_model::Error;
use terragucci_model::text::visible_lines;
use terragucci_view::Style;

use crate::Result;

pub fn style() -> Style {
    if AutoStream::choice(&std::io::stdout()) == ColorChoice::Never { Style::FILE } else { Style::COLOUR }
}

/// A reader that has seen enough and closed the pipe is no error.
pub fn print(text: &str) -> Result<()> {
    let mut out = AutoStream::always(std::io::stdout().lock());
    match out.write_all(text.as_bytes()).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(io_error("standard output", &error)),
        _ => Ok(()),
    }
}

fn say(label: &str, colour: AnsiColor, message: &str) {
    let style = colour.on_default().bold();
    _ = writeln!(anstream::stderr(), "{style}{label}:{style:#} {}", visible_lines(message).replace('\n', "\n  "));
}

pub fn error(error: &Error) {
    say("error", AnsiColor::Red, error.message());
    if let Some(hint) = error.hint() {
        say("hint", AnsiColor::Cyan, hint);
    }
}

pub fn warning(message: &str) {
    say("warning", AnsiColor::Yellow, message);
}

pub fn note(message: &str) {
    say("note", AnsiColor::Cyan, message);
}

pub fn waiting(message: &str, hint: &str) {
    say("waiting", AnsiColor::Yellow, message);
    say("hint", AnsiColor::Cyan, hint);
}

/// Asks on the terminal. Anything but a yes is a no.
pub fn confirm(question: &str) -> bool {
    _ = write!(std::io::stderr(), "{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer).is_ok() && matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}

/// Quotes a word for a shell, if it needs that, for a command that a person may paste.
pub fn shell_word(text: &str) -> String {
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "_-./,".contains(c));
    if is_plain && !text.is_empty() { text.into() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

/// What the operating system said, without its number, with a hint that fits it.
pub fn io_cause(error: &std::io::Error) -> Error {
    let wording = error.to_string();
    Error::io(wording.split(" (os error").next().unwrap_or_default().to_lowercase()).with_hint(match error.kind() {
        ErrorKind::NotFound => "check the path, and that the step that writes the file ran",
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => "check the permissions of the path",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            "free some space and run it again"
        }
        _ => "check the path and run it again",
    })
}

pub fn io_error(subject: impl std::fmt::Display, error: &std::io::Error) -> Error {
    io_cause(error).about(subject)
}

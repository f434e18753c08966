//! Input formats whose files are records of runs that are over, such as Puppet's reports. Such a file names its own
//! root, and several files can make up one root. [`crate::detect`] lists the formats.

use std::any::Any;

use jiff::Timestamp;
use terragucci_model::json::Node;
use terragucci_model::schema::{Report, Run};
use terragucci_model::{Error, Result};

use crate::draft::{Context, Draft};
use crate::input::Input;
use crate::redact::Scrubber;

/// How the files of one format are recognized. Both functions give `None` for a file of another format.
pub(crate) struct RecordFormat {
    /// The JSON of a file that is written in another syntax.
    pub to_json: fn(&str) -> Option<Result<String>>,
    pub read: fn(Node<'_>) -> Option<ReadRecords>,
}

pub(crate) type ReadRecords = Result<Box<dyn Records>>;

/// The records of one file at first, and then of all files. The methods are called in the order in which they stand.
pub(crate) trait Records: Any + Send + Sync {
    /// What one is called in a message, such as "a Puppet run".
    fn noun(&self) -> &'static str;

    /// Takes in the records of another file. They come back if they are of another format.
    fn append(&mut self, other: Box<dyn Records>) -> std::result::Result<(), Box<dyn Records>>;

    /// Sorts the records into roots, and returns the roots' names.
    fn select(&mut self, selection: &RecordSelection<'_>, warnings: &mut Vec<String>) -> Result<Vec<String>>;

    /// What a file that could not be read means. `readable` are the files that could.
    fn unreadable(&mut self, input: &Input, error: Error, readable: &[&Input]) -> Unreadable;

    /// The error of a root that was expected, and that has no record.
    fn missing(&self, root: &str) -> Error;

    /// Sets the facts of the run that the records know better than the host. `commit` is the one that the user named.
    fn describe_run(&self, run: &mut Run, commit: Option<String>, scrubber: &Scrubber);

    fn read_root(&self, name: &str, context: &Context<'_>) -> Draft;

    /// Adds what is true of the roots as a whole. The report is not grouped yet.
    fn summarize(&self, report: &mut Report, scrubber: &Scrubber);
}

/// Which records the user asked for.
pub(crate) struct RecordSelection<'a> {
    /// All runs from this time on. Without it, the newest run of each root.
    pub since: Option<Timestamp>,
    pub expected: &'a [String],
}

pub(crate) enum Unreadable {
    /// The file is a failed root of its own.
    OwnRoot(Error),
    /// It was the newest record of this root, so the root fails.
    Fails(String, Error),
    /// A newer record stands for its root. The text is a warning.
    PassedOver(String),
}

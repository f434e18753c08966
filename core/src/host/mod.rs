//! What the engine needs from the world outside it.

mod workers;

use terragucci_model::Result;

pub use workers::Workers;

/// What [`crate::build`] is doing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    /// Reading each input, and gathering its secrets.
    Reading,
    /// Digesting, redacting and storing each root.
    Redacting,
}

/// A producer of text: it calls its argument with each part of the text, in order.
pub type WriteParts<'a> = dyn FnMut(&mut dyn FnMut(&str)) + 'a;

pub fn joined_parts(write: &mut WriteParts<'_>) -> String {
    let mut text = String::new();
    write(&mut |part| text.push_str(part));
    text
}

/// The I/O and the threads that the engine needs. The CLI and the npm package each implement it.
pub trait Host: Sync {
    /// The bytes of an input, by its position. It may be called twice for one input, and must return the same bytes.
    fn read(&self, input: usize) -> Result<Vec<u8>>;

    /// Keeps a file of the report under `path`, which is relative and has `/` between segments. Unless it fails first,
    /// it must call `write` exactly once.
    fn store(&self, _path: &str, write: &mut WriteParts<'_>) -> Result<()> {
        write(&mut |_| {});
        Ok(())
    }

    /// The output of `show -json` for an input that is a saved binary plan, if the host can get it.
    fn convert(&self, _input: usize) -> Option<Result<Vec<u8>>> {
        None
    }

    /// When an input that is a saved binary plan was planned, as `timestamp` in its JSON would say it.
    fn saved_plan_time(&self, _input: usize) -> Option<String> {
        None
    }

    /// Calls `work` once for each number below `count`, in any order and on any thread. Calls may nest.
    fn each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    /// Called each time one of the `total` steps of a phase is done.
    fn progress(&self, _phase: Phase, _total: usize) {}
}

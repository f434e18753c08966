//! Input files, independent of their format: decoding them, naming their roots, and explaining why one cannot be used.

mod decode;
mod expect;
mod folder;
mod naming;
mod unsupported;

pub(crate) use decode::{Decoded, decode};
pub use decode::{MAX_INPUT_BYTES, decode_text, too_large_error};
pub use expect::expected_roots;
pub use folder::Folder;
pub use naming::Input;
pub(crate) use naming::{Origin, joined, root_path};
pub use unsupported::stored_plan_error;
pub(crate) use unsupported::{Unsupported, bad_encoding, json_error};

//! Reading the changes of one plan without their secrets.

use super::{Marks, Mask, Scrubber};

/// What is needed to redact the changes of one plan.
#[derive(Clone, Copy)]
pub(crate) struct Reader<'a> {
    pub scrubber: &'a Scrubber,
    pub marks: &'a Marks,
    /// The plan predates sensitivity marks (Terraform up to 0.15.0), so every value is treated as sensitive.
    pub names_only: bool,
}

impl<'a> Reader<'a> {
    /// The secrets of one resource.
    pub fn mask_of(self, address: &str) -> Option<&'a Mask> {
        if self.names_only { Some(Mask::all()) } else { self.marks.resource(address) }
    }

    pub fn text(self, text: &str) -> String {
        self.scrubber.scrub(text).into_owned()
    }

    pub fn address(self, address: &str) -> String {
        self.scrubber.scrub_address(address).into_owned()
    }
}

//! The place in the user's source that an op or a diagnostic belongs to.
//!
//! This is not melior's `Location`, whose safe constructors let a location outlive its context.

use mlir_sys::*;

use super::{Context, handle, text};

handle! {
    /// A location. MLIR interns them, so two that name the same place are equal.
    Location(MlirLocation)
}

impl Location<'_> {
    /// # Safety
    /// The context of `raw` must outlive the result.
    pub(super) unsafe fn from_raw(raw: MlirLocation) -> Self {
        Self::wrap(raw).expect("MLIR must give a location")
    }

    /// Tells it from the other locations of its context, for a table that outlives the handle.
    pub fn address(self) -> usize {
        self.0.ptr.addr()
    }
}

impl<'c> Context<'c> {
    pub fn unknown_location(&self) -> Location<'c> {
        // SAFETY: the context lives for `'c`.
        unsafe { Location::from_raw(mlirLocationUnknownGet(self.to_raw())) }
    }

    pub fn file_location(&self, file: &str, line: u32, column: u32) -> Location<'c> {
        let (context, file) = (self.to_raw(), text::borrow(file));
        // SAFETY: the context lives for `'c`, and copies the text.
        unsafe { Location::from_raw(mlirLocationFileLineColGet(context, file, line, column)) }
    }

    pub fn named_location(&self, name: &str) -> Location<'c> {
        let (name, child) = (text::borrow(name), self.unknown_location().0);
        // SAFETY: the context lives for `'c`, and copies the text.
        unsafe { Location::from_raw(mlirLocationNameGet(self.to_raw(), name, child)) }
    }
}

/// The first `file:line:column` in a location's text, or nothing. What was parsed from memory is the file `-`.
pub fn place_in_source(text: &str) -> String {
    let place = text.match_indices("\":").find_map(|(at, _)| {
        let (file, rest) = (text[..at].rsplit_once('"')?.1, &text[at + 2..]);
        let position = rest.split(|it: char| !it.is_ascii_digit() && it != ':').next()?;
        position
            .contains(':')
            .then(|| format!("{}:{position}", if file.is_empty() { "-" } else { file }))
    });
    place.unwrap_or_default()
}

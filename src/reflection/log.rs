//! The log: a buffer of words in which a program's kernels record what they print, and their
//! faults.
//!
//! A Vulkan kernel cannot print or stop, so the compiler makes it write records, and the runtime
//! reads them after the dispatch. A record is the number that identifies a [`Site`], followed by
//! the words of its arguments. An invocation reserves room in an [`Area`] by adding to that area's
//! count atomically, so the count may pass the area's end.
//!
//! ```text
//! word 0         word 1         words 2..8     words 8..
//! FAULTS' count  PRINTS' count  FAULTS         PRINTS
//! ```

use serde::{Deserialize, Serialize};

/// Where a binary's log is bound, and what its records mean.
#[derive(Serialize, Deserialize)]
pub(crate) struct Log {
    /// Its binding in descriptor set 0.
    pub binding: u32,
    pub sites: Vec<Site>,
}

/// An op that writes records.
#[derive(Serialize, Deserialize)]
pub(crate) struct Site {
    /// Its place in the source, as `file:line:column`.
    pub location: String,
    /// A format as for C's `printf`. A conversion such as `%d` takes one word, or two if it has the
    /// length modifier `l`.
    pub format: String,
    /// How many words its arguments take.
    pub words: u32,
}

/// A part of the log that holds records. All its numbers are in words.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    /// The position of the count of words that have been reserved in it.
    pub count_at: u32,
    pub start: u32,
    pub length: u32,
}

/// The area for faults. It has room for one, because only the first is reported.
pub(crate) const FAULTS: Area = Area { count_at: 0, start: 2, length: 6 };
/// The area for what `gpu.printf` prints.
pub(crate) const PRINTS: Area = Area { count_at: 1, start: 8, length: 1 << 22 };

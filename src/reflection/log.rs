//! The buffer of words in which a program's kernels leave what they print, and their faults.
//!
//! Each [`Area`] is a count of words and then records. A record is the number of a [`Site`] and the
//! words of its arguments. An invocation reserves its place by adding to the count, so the count may
//! pass the area's end.

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub(crate) struct Log {
    /// In set 0.
    pub binding: u32,
    pub sites: Vec<Site>,
}

/// An op that writes records.
#[derive(Serialize, Deserialize)]
pub(crate) struct Site {
    pub location: String,
    /// As for C's `printf`. A conversion takes one word, or two if it has an `l`.
    pub format: String,
    /// Of its arguments.
    pub words: u32,
}

/// In words.
#[derive(Clone, Copy)]
pub(crate) struct Area {
    pub count_at: u32,
    pub start: u32,
    pub length: u32,
}

/// Only the first fault is reported.
pub(crate) const FAULTS: Area = Area { count_at: 0, start: 2, length: 6 };
pub(crate) const PRINTS: Area = Area { count_at: 1, start: 8, length: 1 << 22 };

//! Whole programs: host code and the kernels that it launches, as plain data.
//!
//! ```text
//! MLIR module ── build ── Program ── runtime
//! ```
//!
//! `build` needs MLIR and no device, and the runtime needs a device and no MLIR. So in Python they
//! are two libraries, and a program can be run on a machine that has no MLIR.

#[cfg(feature = "passes")]
pub mod build;
pub mod code;
pub mod element;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::code::{Function, Shaped};

#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub kernels: Vec<Kernel>,
    /// Each is `file:line:column`, or empty.
    pub locations: Vec<String>,
    /// The kernels' binaries and the globals' values.
    #[serde(skip)]
    pub data: Vec<u8>,
}

#[derive(Serialize, Deserialize)]
pub struct Global {
    pub ty: Shaped,
    /// These bytes are repeated until they fill it. It is undefined if there are none.
    pub value: Range<usize>,
}

/// A binary that has one entry point.
#[derive(Serialize, Deserialize)]
pub struct Kernel {
    pub binary: Range<usize>,
    pub reflection: String,
    pub location: usize,
}

impl Program {
    /// Only the same release can read it.
    #[cfg(feature = "python")]
    pub fn into_bytes(mut self) -> Vec<u8> {
        let (mut bytes, length) = (std::mem::take(&mut self.data), size_of::<u64>());
        let code = serde_json::to_vec(&self).expect("plain data serializes");
        bytes.reserve_exact(code.len() + length);
        bytes.extend(code.iter().chain(&(code.len() as u64).to_le_bytes()));
        bytes
    }

    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (rest, &length) = bytes.split_last_chunk()?;
        let start = rest.len().checked_sub(u64::from_le_bytes(length).try_into().ok()?)?;
        let program = serde_json::from_slice(&rest[start..]).ok()?;
        bytes.truncate(start);
        Some(Self { data: bytes, ..program })
    }
}

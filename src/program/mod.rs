//! Whole programs: host code and the kernels that it launches, as plain data.
//!
//! Compiling needs MLIR and no device, and running needs a device and no MLIR. A [`Program`] is
//! what passes from one to the other, so Python can have them in two libraries, and a program can
//! run on a machine that has no MLIR:
//!
//! ```text
//! MLIR module ── build ──> Program ──> runtime
//! ```
//!
//! Each kernel is a SPIR-V binary with its reflection. Host code is a list of instructions for an
//! interpreter, which [`code`] defines, on the types that [`element`] defines.

#[cfg(feature = "passes")]
pub mod build;
pub mod code;
pub mod element;

use std::ops::Range;

use serde::{Deserialize, Serialize};

use self::code::{Function, Shaped};

/// A compiled program. Its parts refer to each other by their positions in these lists.
#[derive(Default, Serialize, Deserialize)]
pub struct Program {
    pub functions: Vec<Function>,
    pub globals: Vec<Global>,
    pub kernels: Vec<Kernel>,
    /// The source locations, each as `file:line:column`, or empty if it is not known.
    pub locations: Vec<String>,
    /// The kernels' binaries and the globals' values.
    #[serde(skip)]
    pub data: Vec<u8>,
}

/// A `memref.global`.
#[derive(Serialize, Deserialize)]
pub struct Global {
    pub ty: Shaped,
    /// The range of [`Program::data`] that is repeated to fill it. If that is empty, its content is
    /// undefined.
    pub value: Range<usize>,
}

/// A SPIR-V binary. One that `build` has made has a single entry point.
#[derive(Serialize, Deserialize)]
pub struct Kernel {
    /// Its range of [`Program::data`].
    pub binary: Range<usize>,
    /// Its reflection, as JSON.
    pub reflection: String,
    /// The index in [`Program::locations`] of its first launch, or of its definition if nothing
    /// launches it.
    pub location: usize,
}

impl Program {
    /// Serializes the program as its data, the rest as JSON, and the length of that JSON. The data
    /// comes first so that it need not be moved. Only the same release can read the result.
    #[cfg(feature = "python")]
    pub fn into_bytes(mut self) -> Vec<u8> {
        let (mut bytes, length) = (std::mem::take(&mut self.data), size_of::<u64>());
        let code = serde_json::to_vec(&self).expect("plain data serializes");
        bytes.reserve_exact(code.len() + length);
        bytes.extend(code.iter().chain(&(code.len() as u64).to_le_bytes()));
        bytes
    }

    /// Reads what `into_bytes` has written, or returns `None` if it is in another format.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let (rest, &length) = bytes.split_last_chunk()?;
        let start = rest.len().checked_sub(u64::from_le_bytes(length).try_into().ok()?)?;
        let program = serde_json::from_slice(&rest[start..]).ok()?;
        bytes.truncate(start);
        Some(Self { data: bytes, ..program })
    }
}

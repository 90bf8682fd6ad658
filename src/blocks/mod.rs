//! The reports of `spirvane layout`, which tell an application where its data goes.
//!
//! An application that fills a buffer must put each value at the offset where the shader will read
//! it, and those offsets follow from layout rules that few people know by heart. A *block* is the
//! contents of one buffer. This module describes a module's blocks as a table, as JSON, or as
//! structs in C or Rust. For a storage buffer of `struct<(i32, array<2 x f32>)>`:
//!
//! ```text
//! "buffer": StorageBuffer, set 0, binding 0, std430, 12 bytes, aligned to 4
//!   member  type        offset  size  stride  padding       typedef struct Buffer {
//!   m0      i32              0     4       -        0           int32_t m0;
//!   m1      array of 2       4     8       4        0           float m1[2];
//!   m1[0]   f32              4     4       -        0       } Buffer;
//! ```
//!
//! [`block`] collects the blocks. [`tree`] has the numbers for the [`table`] and the JSON, and
//! [`structs`] has the structs that [`c`] and [`rust`] print. An array whose length the application
//! can specialize is shown at its default length, which [`defaults`] has. Nothing here uses MLIR.

mod block;
mod c;
mod defaults;
mod rust;
mod structs;
mod table;
mod tree;

pub use self::block::Blocks;
pub use self::defaults::DefaultLengths;
use crate::Error;

/// The form of a layout report.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "lowercase", parse_err_ty = Error, parse_err_fn = unknown_format)]
pub enum Format {
    Table,
    Json,
    Rust,
    C,
}

fn unknown_format(text: &str) -> Error {
    invalid!("emit must be table, json, rust or c, not '{text}'")
}

impl Blocks {
    /// Returns the report in `format`.
    pub fn write(&self, format: Format) -> String {
        match format {
            Format::Table => table::Table(self).to_string(),
            Format::Json => tree::json(self),
            Format::Rust => rust::Source(&structs::Structs::of(self)).to_string(),
            Format::C => c::Header(&structs::Structs::of(self)).to_string(),
        }
    }
}

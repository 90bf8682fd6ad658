//! Translates between MLIR's `spirv` dialect and the SPIR-V binary format.
//!
//! The two say the same things in different shapes. A binary is a flat list of instructions on
//! numeric ids, with its types and constants at the top. The dialect has typed SSA values, symbols,
//! attributes and nested regions:
//!
//! ```text
//! %5 = OpTypeInt 32 0
//! %6 = OpConstant %5 1           <=>   %one = spirv.Constant 1 : i32
//! %8 = OpIAdd %5 %7 %6                 %sum = spirv.IAdd %x, %one : i32
//! ```
//!
//! [`write`](mod@write) goes from the dialect to words, and [`read`] goes back. Most ops are one
//! instruction, and both directions take those from a table that is generated from MLIR's
//! `SPIRVOps.td`. Where the dialect cannot say what a binary does, both follow one [`notation`].

mod attribute_text;
mod default_sizes;
mod notation;
mod read;
mod write;

pub use default_sizes::default_sizes;
pub use read::{ReadOptions, deserialize, deserialize_into, read_back};
pub use write::{OtherDialects, WriteOptions, Writer, serialize};

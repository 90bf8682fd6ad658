//! MLIR's `spirv` dialect to the binary format, and back.

mod attribute_text;
mod notation;
mod read;
mod write;

pub use read::{ReadOptions, deserialize, deserialize_into, read_back};
pub use write::{OtherDialects, WriteOptions, Writer, serialize};

/// The entry of a parameter's attribute dictionary that holds its one decoration.
const PARAMETER_DECORATION: &str = "spirv.decoration";

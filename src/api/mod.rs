//! The crate's public interface.
//!
//! The library's inner types must be free to change without breaking users. So each file wraps
//! one part of the library in types of its own, which take and give text, bytes and melior's types.
//! For example, [`layout`] parses a type, runs the inner calculator, and copies the numbers out:
//!
//! ```text
//! inside    spirv::layout::Layout::of(&spirv::Type, rules, &Definitions)
//! outside   Layout::new("!spirv.struct<(f32, vector<2xf32>)>", Rules::Std430)
//!           gives members at the offsets 0 and 8, and a size of 16
//! ```

pub mod layout;
#[cfg(feature = "mlir")]
pub mod modules;
#[cfg(feature = "mlir")]
pub mod pass;
#[cfg(all(feature = "mlir", feature = "runtime"))]
mod run;
pub mod words;

//! Builds a module of typed SPIR-V. The kernel compiler and the LLVM translators both write through
//! it, and it knows neither MLIR nor LLVM.
//!
//! A module must declare every capability and extension that its instructions use. Tracking those
//! while emitting would scatter the rules over every front end. So a [`TypedBuilder`] only makes
//! types, constants and instructions, and the declarations are deduced once, from the finished
//! words:
//!
//! ```text
//! the front end writes   %long = OpTypeInt 64 0
//!                        %old = OpAtomicIAdd %long %pointer %scope %semantics %one
//! finishing adds         OpCapability Int64Atomics
//! ```
//!
//! [`needs`] reads what the words need, [`declare`] meets that from what a [`supply`] has, and
//! [`finish`] writes the capabilities, extensions and entry points.
//!
//! The builder's state is in [`builder`] and [`tables`]. Its methods are grouped by what they make,
//! in [`types`], [`constants`], [`instructions`] and [`pointers`].

mod builder;
mod constants;
mod declare;
mod extensions;
mod finish;
mod instructions;
mod needs;
mod pointers;
mod supply;
mod tables;
mod types;
mod value;

pub use self::builder::{InlineTypes, TypedBuilder};
pub use self::declare::Unmet;
pub use self::extensions::Extensions;
pub use self::finish::{EntryPoint, Finished};
pub use self::value::{Convention, Kind, Result, Typed, ids};

//! The binary format of SPIR-V ("Physical Layout of a SPIR-V Module and Instruction").
//!
//! A binary is a header of five 32-bit words, and then instructions. The first word of each has its
//! word count in the high half and its opcode in the low half:
//!
//! ```text
//! %2 = OpTypeInt 32 0      0x0004_0015  2  32  0
//! ```
//!
//! [`Binary`] splits untrusted bytes into instructions, and [`Section`] encodes them.
//! `ModuleBuilder` orders the sections of a module, and declares each type and constant once.
//! Nothing here checks what the instructions mean.

#[cfg(feature = "passes")]
mod builder;
#[cfg(feature = "passes")]
mod decorations;
#[cfg(feature = "passes")]
mod enumerants;
mod header;
mod id_map;
mod reader;
#[cfg(feature = "passes")]
mod types;
mod writer;

#[cfg(feature = "passes")]
pub use builder::ModuleBuilder;
#[cfg(feature = "passes")]
pub use decorations::Decorations;
#[cfg(feature = "passes")]
pub use enumerants::{decode_enumerant, is_flags, string_of};
pub use header::Id;
pub use id_map::IdMap;
pub use khronos::Op as Opcode;
pub use reader::{Binary, Instruction, Operands, ReadError};
pub use writer::{MAX_CONSTITUENTS, Section, WriteError, join_sections, string_words};

//! The binary format: words in, words out, and a builder that puts a module together.

#[cfg(feature = "passes")]
mod builder;
#[cfg(feature = "passes")]
mod decorations;
#[cfg(feature = "passes")]
mod enumerants;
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
pub use id_map::IdMap;
pub use khronos::Op as Opcode;
pub use reader::{Binary, Instruction, Operands, ReadError};
pub use writer::{Section, WriteError, join_sections, string_words};

/// Names a type, constant, value or block within a module. It is never 0.
pub type Id = u32;

const HEADER_WORDS: usize = 5;

/// The greatest id bound that is read or written. SPIR-V itself promises 4,194,303.
pub const MAX_BOUND: Id = 1 << 30;

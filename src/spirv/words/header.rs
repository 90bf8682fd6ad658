//! Ids, and the constants of a binary's header that the reader and the writer share.

/// Names a type, constant, value or block within a module. It is never 0.
pub type Id = u32;

/// The header has the magic number, the version, the generator, the id bound and a reserved word.
pub const HEADER_WORDS: usize = 5;

/// The greatest id bound that is read or written. SPIR-V guarantees 4,194,303 ("Universal Limits").
pub const MAX_BOUND: Id = 1 << 30;

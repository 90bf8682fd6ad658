//! Encodes instructions and strings as words, and joins them under a header.
//!
//! An instruction's word count has only 16 bits. Every instruction is written through [`Section`],
//! which reports one that is too long rather than let the count overflow.

use super::Opcode;
use super::header::{HEADER_WORDS, Id};
use crate::spirv::Version;

/// The header's generator number. Zero is allowed for a tool that Khronos has not registered.
const GENERATOR: u32 = 0;
const MAX_INSTRUCTION_WORDS: usize = u16::MAX as usize;

/// The most constituents that `OpConstantComposite` or `OpCompositeConstruct` can have, which is
/// 65,532. The opcode, the result type and the result take the other three words.
pub const MAX_CONSTITUENTS: u32 = MAX_INSTRUCTION_WORDS as u32 - 3;

/// Why something cannot be encoded.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    #[error(
        "it needs an instruction of {0} words, and SPIR-V allows {MAX_INSTRUCTION_WORDS}; split it up"
    )]
    TooLong(usize),
    #[error("a string in SPIR-V cannot contain a zero byte")]
    ZeroInString,
    #[error("SPIR-V has no type like '{0}'")]
    Type(String),
}

impl From<WriteError> for crate::Error {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::TooLong(_) => over_limit!("{error}"),
            WriteError::ZeroInString | WriteError::Type(_) => unsupported!("{error}"),
        }
    }
}

impl WriteError {
    /// Returns the word count of an instruction with this many operand words, or fails if that is
    /// too many. Callers can use it before they gather the operands.
    pub fn check_length(operands: usize) -> Result<u32, Self> {
        match operands.saturating_add(1) {
            count @ ..=MAX_INSTRUCTION_WORDS => Ok(count as u32),
            count => Err(Self::TooLong(count)),
        }
    }
}

/// A sequence of encoded instructions.
#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    pub fn push(&mut self, opcode: Opcode, operands: &[u32]) -> Result<(), WriteError> {
        self.push_parts(opcode as u16, &[operands])
    }

    /// Iterates over the instructions. Each slice includes the word that has the opcode.
    pub fn instructions(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || rest.split_off(..(rest.first()? >> 16) as usize))
    }

    /// Sorts the instructions by `key`. Those with equal keys keep their order.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&[u32]) -> K) {
        let mut instructions = Vec::from_iter(self.instructions());
        instructions.sort_by_cached_key(|words| key(words));
        self.0 = instructions.concat();
    }

    /// Appends an instruction whose operands are the concatenation of `parts`.
    #[inline]
    pub fn push_parts(&mut self, code: u16, parts: &[&[u32]]) -> Result<(), WriteError> {
        let count = WriteError::check_length(parts.iter().map(|part| part.len()).sum())?;
        self.0.push(count << 16 | u32::from(code));
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
        Ok(())
    }
}

/// Returns a whole little-endian binary: a header, and then the sections in order.
pub fn join_sections<const N: usize>(
    version: Version,
    bound: Id,
    sections: [Section; N],
) -> Vec<u8> {
    let header = [khronos::MAGIC_NUMBER, version.word(), GENERATOR, bound, 0];
    let mut words = Vec::with_capacity(
        HEADER_WORDS + sections.iter().map(|section| section.0.len()).sum::<usize>(),
    );
    words.extend(header.map(u32::to_le_bytes));
    sections
        .into_iter()
        .for_each(|section| words.extend(section.0.into_iter().map(u32::to_le_bytes)));
    words.into_flattened()
}

/// Encodes a literal string: four bytes to a word, lowest first, and then at least one zero byte.
pub fn string_words(text: &[u8]) -> Result<Vec<u32>, WriteError> {
    if text.contains(&0) {
        return Err(WriteError::ZeroInString);
    }
    let (whole, tail) = text.as_chunks();
    let mut last = [0; 4];
    last[..tail.len()].copy_from_slice(tail);
    Ok(whole.iter().chain([&last]).map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

//! Encodes instructions.

use super::{HEADER_WORDS, Id, Opcode};
use crate::spirv::Version;

/// Khronos's registry has no number for us yet, and this one stands for such tools.
const GENERATOR: u32 = 0;
const MAX_INSTRUCTION_WORDS: usize = u16::MAX as usize;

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
    /// Checks that an instruction can have this many operand words, before they are gathered.
    pub fn check_length(operands: usize) -> Result<u32, Self> {
        match operands.saturating_add(1) {
            count @ ..=MAX_INSTRUCTION_WORDS => Ok(count as u32),
            count => Err(Self::TooLong(count)),
        }
    }
}

/// A run of instructions.
#[derive(Default)]
pub struct Section(pub Vec<u32>);

impl Section {
    pub fn push(&mut self, opcode: Opcode, operands: &[u32]) -> Result<(), WriteError> {
        self.push_parts(opcode as u16, &[operands])
    }

    /// Each with its first word.
    pub fn instructions(&self) -> impl Iterator<Item = &[u32]> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || rest.split_off(..(rest.first()? >> 16) as usize))
    }

    /// Stably.
    pub fn sort_by_key<K: Ord>(&mut self, key: impl Fn(&[u32]) -> K) {
        let mut instructions = Vec::from_iter(self.instructions());
        instructions.sort_by_cached_key(|words| key(words));
        self.0 = instructions.concat();
    }

    /// The operands are the parts, one after another.
    #[inline]
    pub fn push_parts(&mut self, code: u16, parts: &[&[u32]]) -> Result<(), WriteError> {
        let count = WriteError::check_length(parts.iter().map(|part| part.len()).sum())?;
        self.0.push(count << 16 | u32::from(code));
        parts.iter().for_each(|part| self.0.extend_from_slice(part));
        Ok(())
    }
}

/// A whole binary, in little-endian order.
pub fn join_sections<const N: usize>(
    Version(minor): Version,
    bound: Id,
    sections: [Section; N],
) -> Vec<u8> {
    let header = [khronos::MAGIC_NUMBER, u32::from_be_bytes([0, 1, minor, 0]), GENERATOR, bound, 0];
    let mut words = Vec::with_capacity(
        HEADER_WORDS + sections.iter().map(|section| section.0.len()).sum::<usize>(),
    );
    words.extend(header.map(u32::to_le_bytes));
    sections
        .into_iter()
        .for_each(|section| words.extend(section.0.into_iter().map(u32::to_le_bytes)));
    words.into_flattened()
}

pub fn string_words(text: &[u8]) -> Result<Vec<u32>, WriteError> {
    if text.contains(&0) {
        return Err(WriteError::ZeroInString);
    }
    let (whole, tail) = text.as_chunks();
    let mut last = [0; 4];
    last[..tail.len()].copy_from_slice(tail);
    Ok(whole.iter().chain([&last]).map(|&bytes| u32::from_le_bytes(bytes)).collect())
}

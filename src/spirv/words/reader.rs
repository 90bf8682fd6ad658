//! Splits a binary into instructions, and those into operands. No count is trusted.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::LazyLock;

use super::{HEADER_WORDS, Id, MAX_BOUND, Opcode};
use crate::spirv::Version;

/// What is wrong with a binary, and where. It is boxed to keep results small.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(#[allow(clippy::box_collection)] Box<String>);

impl ReadError {
    pub fn at(offset: usize, cause: impl Display) -> Self {
        Self(format!("at word {offset}: {cause}").into())
    }
}

impl From<ReadError> for crate::Error {
    fn from(error: ReadError) -> Self {
        invalid!("{error}")
    }
}

/// Decoding goes through a long chain of ranges, so the core instructions have a table.
static COMMON_OPCODES: LazyLock<[Opcode; 512]> = LazyLock::new(|| std::array::from_fn(decode));

fn decode(code: usize) -> Opcode {
    Opcode::from_u32(code as u32).unwrap_or(Opcode::Nop)
}

type Read<T> = Result<T, ReadError>;

/// A module's words, in this machine's byte order.
pub struct Binary {
    words: Vec<u32>,
    pub version: Version,
    pub bound: Id,
}

impl Binary {
    pub fn has_magic_number(bytes: &[u8]) -> bool {
        let magic = khronos::MAGIC_NUMBER;
        bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes())
    }

    /// Checks the header, and that the instructions fill the rest exactly.
    pub fn new(bytes: &[u8]) -> Read<Self> {
        if !Self::has_magic_number(bytes) {
            return Err(ReadError::at(0, "this is no SPIR-V binary, as it lacks the magic number"));
        }
        let is_little = bytes.starts_with(&khronos::MAGIC_NUMBER.to_le_bytes());
        let (chunks, rest) = bytes.as_chunks();
        let word =
            |&chunk| if is_little { u32::from_le_bytes(chunk) } else { u32::from_be_bytes(chunk) };
        let words = Vec::from_iter(chunks.iter().map(word));
        if !rest.is_empty() {
            return Err(ReadError::at(words.len(), "the binary ends in the middle of a word"));
        }
        let &[_, version, _, bound, _, ..] = &words[..] else {
            return Err(ReadError::at(words.len(), "the binary ends inside its header"));
        };
        let [0, 1, minor @ 0..=6, 0] = version.to_be_bytes() else {
            return Err(ReadError::at(
                1,
                format_args!("the version {version:#010x} is not 1.0 to 1.6"),
            ));
        };
        if bound > MAX_BOUND || words.len() > MAX_BOUND as usize {
            return Err(ReadError::at(
                3,
                format_args!("its ids or words pass the limit of {MAX_BOUND}"),
            ));
        }
        let mut offset = HEADER_WORDS;
        while let Some(&first) = words.get(offset) {
            let (count, left) = ((first >> 16) as usize, words.len() - offset);
            if count == 0 || count > left {
                let cause = format_args!(
                    "its word count is {count}, and must be from 1 to the {left} that remain"
                );
                return Err(Instruction { code: first as u16, offset, words: &[] }.fail(cause));
            }
            offset += count;
        }
        Ok(Self { words, version: Version(minor), bound })
    }

    pub fn header(&self) -> &[u32] {
        &self.words[..HEADER_WORDS]
    }

    /// Where the instructions are.
    pub fn extent(&self) -> Range<usize> {
        HEADER_WORDS..self.words.len()
    }

    /// `offset` must be that of an instruction.
    pub fn at(&self, offset: usize) -> Instruction<'_> {
        let first = self.words[offset];
        let words = &self.words[offset + 1..offset + (first >> 16) as usize];
        Instruction { code: first as u16, offset, words }
    }

    /// The range must start where an instruction does.
    pub fn instructions(&self, mut range: Range<usize>) -> impl Iterator<Item = Instruction<'_>> {
        std::iter::from_fn(move || {
            let instruction = (range.start < range.end).then(|| self.at(range.start))?;
            range.start = instruction.end();
            Some(instruction)
        })
    }
}

#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    pub code: u16,
    /// In words from the start of the binary.
    pub offset: usize,
    /// All but the first.
    pub words: &'w [u32],
}

impl<'w> Instruction<'w> {
    /// One that the specification lacks reads as `OpNop`; its `code` tells them apart.
    #[inline]
    pub fn opcode(self) -> Opcode {
        COMMON_OPCODES
            .get(usize::from(self.code))
            .copied()
            .unwrap_or_else(|| decode(self.code.into()))
    }

    pub fn end(self) -> usize {
        self.offset + 1 + self.words.len()
    }

    pub fn operands(self) -> Operands<'w> {
        Operands { instruction: self, rest: self.words }
    }

    /// The first few operands.
    pub fn leading<const N: usize>(self) -> Read<([u32; N], Operands<'w>)> {
        let mut operands = self.operands();
        Ok((operands.several()?, operands))
    }

    /// The operands of an instruction that has exactly this many.
    pub fn exactly<const N: usize>(self) -> Read<[u32; N]> {
        let (words, rest) = self.leading()?;
        rest.finish().map(|()| words)
    }

    #[cold]
    pub fn fail(self, cause: impl Display) -> ReadError {
        ReadError(format!("{self}: {cause}").into())
    }
}

impl Display for Instruction<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match Opcode::from_u32(self.code.into()) {
            Some(opcode) => write!(f, "Op{opcode:?} at word {}", self.offset),
            None => write!(f, "opcode {} at word {}", self.code, self.offset),
        }
    }
}

/// The operands of an instruction that are yet to be read.
#[derive(Clone, Copy)]
pub struct Operands<'w> {
    pub instruction: Instruction<'w>,
    pub rest: &'w [u32],
}

impl<'w> Operands<'w> {
    pub fn several<const N: usize>(&mut self) -> Read<[u32; N]> {
        let words = self.rest.split_first_chunk();
        let (&words, rest) =
            words.ok_or_else(|| self.instruction.fail("it has too few operands"))?;
        self.rest = rest;
        Ok(words)
    }

    pub fn word(&mut self) -> Read<u32> {
        self.several().map(|[word]| word)
    }

    pub fn optional(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    pub fn remaining(&mut self) -> &'w [u32] {
        std::mem::take(&mut self.rest)
    }

    /// A number of this many bits.
    pub fn literal(&mut self, bits: u32) -> Read<u64> {
        let low = u64::from(self.word()?);
        Ok(if bits > 32 { u64::from(self.word()?) << 32 | low } else { low & ((1 << bits) - 1) })
    }

    pub fn string(&mut self) -> Read<String> {
        let bytes = || self.rest.iter().flat_map(|word| word.to_le_bytes());
        let length = bytes().position(|byte| byte == 0);
        let length = length.ok_or_else(|| self.instruction.fail("a string in it has no end"))?;
        let text = String::from_utf8_lossy(&Vec::from_iter(bytes().take(length))).into_owned();
        self.rest = &self.rest[length / 4 + 1..];
        Ok(text)
    }

    pub fn finish(self) -> Read<()> {
        match self.rest.len() {
            0 => Ok(()),
            _ => Err(self
                .instruction
                .fail("it has more operands than MLIR's spirv dialect has a place for")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn bytes(body: &[u32], order: fn(u32) -> [u8; 4]) -> Vec<u8> {
        [khronos::MAGIC_NUMBER, 0x10300, 0, 9, 0]
            .iter()
            .chain(body)
            .flat_map(|&word| order(word))
            .collect()
    }

    #[test]
    fn a_string_reads_the_same_in_either_byte_order() {
        for order in [u32::to_le_bytes, u32::to_be_bytes] {
            let binary =
                Binary::new(&bytes(&[4 << 16 | 5, 1, u32::from_le_bytes(*b"main"), 0], order))
                    .unwrap();
            let ([id], mut rest) = binary.at(HEADER_WORDS).leading().unwrap();
            assert_eq!((id, rest.string().unwrap().as_str(), rest.rest.len()), (1, "main", 0));
        }
    }

    #[test]
    fn a_word_count_must_fit() {
        for count in [0, 3] {
            let error =
                Binary::new(&bytes(&[count << 16 | 17, 1], u32::to_le_bytes)).err().unwrap();
            let cause =
                format!("its word count is {count}, and must be from 1 to the 2 that remain");
            assert_eq!(error.to_string(), format!("OpCapability at word 5: {cause}"));
        }
    }
}

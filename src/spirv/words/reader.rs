//! Splits a binary into instructions, and those into operands.
//!
//! The input is untrusted. [`Binary::new`] checks every word count once, so that walking the
//! instructions cannot fail, and [`Operands`] checks each read against the end of its instruction.
//! Instructions borrow the binary's words, and so cost no allocation.

use std::fmt::{self, Display, Formatter};
use std::ops::Range;
use std::sync::LazyLock;

use super::Opcode;
use super::header::{HEADER_WORDS, Id, MAX_BOUND};
use crate::Error;
use crate::spirv::Version;

/// Why a binary cannot be read. Unlike a bare [`Error`], it always names the word or the
/// instruction at fault.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct ReadError(Error);

impl ReadError {
    /// Returns an error for a binary that is malformed at word `offset`.
    pub fn at(offset: usize, cause: impl Display) -> Self {
        Self(invalid!("at word {offset}: {cause}"))
    }

    /// Returns an error for something at word `offset` that is valid but cannot be translated.
    pub fn unsupported_at(offset: usize, cause: impl Display) -> Self {
        Self(unsupported!("at word {offset}: {cause}"))
    }

    /// Returns an error for something at word `offset` that exceeds a limit.
    pub fn limit_at(offset: usize, cause: impl Display) -> Self {
        Self(over_limit!("at word {offset}: {cause}"))
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        error.0
    }
}

/// A table of the core opcodes, because `Opcode::from_u32` tests a long chain of ranges.
static COMMON_OPCODES: LazyLock<[Opcode; 512]> = LazyLock::new(|| std::array::from_fn(decode));

fn decode(code: usize) -> Opcode {
    Opcode::from_u32(code as u32).unwrap_or(Opcode::Nop)
}

type Read<T> = Result<T, ReadError>;

/// A module's words in the CPU's byte order, with its header and word counts checked.
pub struct Binary {
    words: Vec<u32>,
    pub version: Version,
    /// The number that, according to the header, every id is below.
    pub bound: Id,
}

impl Binary {
    /// Returns whether `bytes` start as SPIR-V does, in either byte order.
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
        let unknown = || format!("the version {version:#010x} is not 1.0 to 1.6");
        let minor = match version.to_be_bytes() {
            [0, 1, minor @ 0..=6, 0] => minor,
            [0, 1..=u8::MAX, _, 0] => return Err(ReadError::unsupported_at(1, unknown())),
            _ => return Err(ReadError::at(1, unknown())),
        };
        if bound > MAX_BOUND || words.len() > MAX_BOUND as usize {
            return Err(ReadError::limit_at(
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

    /// Returns the range of word offsets that the instructions occupy.
    pub fn extent(&self) -> Range<usize> {
        HEADER_WORDS..self.words.len()
    }

    /// Returns the instruction at word `offset`, which must be where one starts.
    pub fn at(&self, offset: usize) -> Instruction<'_> {
        let first = self.words[offset];
        let words = &self.words[offset + 1..offset + (first >> 16) as usize];
        Instruction { code: first as u16, offset, words }
    }

    /// Iterates over the instructions in a range of word offsets, which must begin where one
    /// starts.
    pub fn instructions(&self, mut range: Range<usize>) -> impl Iterator<Item = Instruction<'_>> {
        std::iter::from_fn(move || {
            let instruction = (range.start < range.end).then(|| self.at(range.start))?;
            range.start = instruction.end();
            Some(instruction)
        })
    }
}

/// One instruction of a [`Binary`].
#[derive(Clone, Copy)]
pub struct Instruction<'w> {
    /// The number of its opcode.
    pub code: u16,
    /// Its position, in words from the start of the binary.
    pub offset: usize,
    /// Its words after the first, including any result type and result id.
    pub words: &'w [u32],
}

impl<'w> Instruction<'w> {
    /// Returns the opcode. An unknown one reads as `OpNop`, and only `code` tells the two apart.
    #[inline]
    pub fn opcode(self) -> Opcode {
        COMMON_OPCODES
            .get(usize::from(self.code))
            .copied()
            .unwrap_or_else(|| decode(self.code.into()))
    }

    /// Returns the offset of the next instruction.
    pub fn end(self) -> usize {
        self.offset + 1 + self.words.len()
    }

    pub fn operands(self) -> Operands<'w> {
        Operands { instruction: self, rest: self.words }
    }

    /// Returns the first `N` operands, and a cursor over the rest.
    pub fn leading<const N: usize>(self) -> Read<([u32; N], Operands<'w>)> {
        let mut operands = self.operands();
        Ok((operands.several()?, operands))
    }

    /// Returns the operands of an instruction that must have exactly `N`.
    pub fn exactly<const N: usize>(self) -> Read<[u32; N]> {
        let (words, rest) = self.leading()?;
        rest.finish().map(|()| words)
    }

    /// Returns an error that says that this instruction is malformed.
    #[cold]
    pub fn fail(self, cause: impl Display) -> ReadError {
        self.error(invalid!("{cause}"))
    }

    /// Returns an error at this instruction, of the same kind as `cause`.
    #[cold]
    pub fn error(self, cause: impl Into<Error>) -> ReadError {
        ReadError(cause.into().map_message(|cause| format!("{self}: {cause}")))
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
    /// Reads the next `N` words.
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

    /// Reads the next word, if there is one.
    pub fn optional(&mut self) -> Option<u32> {
        self.rest.split_off_first().copied()
    }

    /// Reads all the words that are left.
    pub fn remaining(&mut self) -> &'w [u32] {
        std::mem::take(&mut self.rest)
    }

    /// Reads a literal number of this many bits, and zero-extends it.
    pub fn literal(&mut self, bits: u32) -> Read<u64> {
        let low = u64::from(self.word()?);
        Ok(if bits > 32 { u64::from(self.word()?) << 32 | low } else { low & ((1 << bits) - 1) })
    }

    /// Reads a string and its padding. Bytes that are not UTF-8 are replaced.
    pub fn string(&mut self) -> Read<String> {
        let bytes = || self.rest.iter().flat_map(|word| word.to_le_bytes());
        let length = bytes().position(|byte| byte == 0);
        let length = length.ok_or_else(|| self.instruction.fail("a string in it has no end"))?;
        let text = String::from_utf8_lossy(&Vec::from_iter(bytes().take(length))).into_owned();
        self.rest = &self.rest[length / 4 + 1..];
        Ok(text)
    }

    /// Checks that no operand is left, so that none is silently dropped.
    pub fn finish(self) -> Read<()> {
        match self.rest.len() {
            0 => Ok(()),
            _ => Err(self.instruction.error(unsupported!(
                "it has more operands than MLIR's spirv dialect has a place for"
            ))),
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
    fn a_bad_header_says_who_must_act() {
        use crate::ErrorKind::{Invalid, Limit, Unsupported};
        let kind = |version: u32, bound: u32| {
            let header = [khronos::MAGIC_NUMBER, version, 0, bound, 0].map(u32::to_le_bytes);
            Error::from(Binary::new(header.as_flattened()).err().unwrap()).kind()
        };
        assert_eq!(kind(0x1_0301, 9), Invalid);
        assert_eq!(kind(0x1_0700, 9), Unsupported);
        assert_eq!(kind(0x1_0300, u32::MAX), Limit);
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

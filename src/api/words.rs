//! Reads and writes a SPIR-V binary, an instruction at a time.
//!
//! ```
//! use spirvane::words::{Reader, Writer};
//!
//! const CAPABILITY: u16 = 17;
//! let mut writer = Writer::default();
//! writer.push(CAPABILITY, &[1])?;
//! let reader = Reader::new(&writer.finish(3, 1))?;
//! let first = reader.instructions().next().unwrap();
//! assert_eq!((reader.minor_version(), first.opcode, first.operands), (3, CAPABILITY, &[1][..]));
//! # Ok::<(), spirvane::Error>(())
//! ```

use crate::Error;
use crate::spirv::Version;
use crate::spirv::words::{Binary, Section, join_sections, string_words};

/// A binary whose header and word counts have been checked.
pub struct Reader(Binary);

/// One instruction of a binary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction<'w> {
    /// The opcode, as the SPIR-V specification numbers it.
    pub opcode: u16,
    /// The words after the first, including the result type and the result id.
    pub operands: &'w [u32],
    /// The position of its first word, in words from the start of the binary.
    pub offset: usize,
}

impl Reader {
    /// Checks the header and the word counts of a binary, which may be in either byte order.
    pub fn new(bytes: &[u8]) -> Result<Self, Error> {
        Binary::new(bytes).map(Self).map_err(Error::from)
    }

    /// Returns the minor version, which is the x of SPIR-V 1.x.
    pub fn minor_version(&self) -> u8 {
        self.0.version.0
    }

    /// Returns the id bound in the header. In a valid module, every id is less than it.
    pub fn bound(&self) -> u32 {
        self.0.bound
    }

    /// Returns the instructions, in order.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction<'_>> {
        let all = self.0.instructions(self.0.extent());
        all.map(|it| Instruction { opcode: it.code, operands: it.words, offset: it.offset })
    }
}

/// Builds a binary from instructions, in the order in which they are pushed.
#[derive(Default)]
pub struct Writer(Section);

impl Writer {
    /// Appends an instruction. It fails if the operands are too many for one instruction.
    pub fn push(&mut self, opcode: u16, operands: &[u32]) -> Result<(), Error> {
        self.0.push_parts(opcode, &[operands]).map_err(Error::from)
    }

    /// Returns the words of a string literal, with its terminator. It fails if `text` has a zero
    /// byte.
    pub fn string(text: &str) -> Result<Vec<u32>, Error> {
        string_words(text.as_bytes()).map_err(Error::from)
    }

    /// Returns the little-endian binary, with `minor_version` and the id bound `bound` in its
    /// header.
    pub fn finish(self, minor_version: u8, bound: u32) -> Vec<u8> {
        join_sections(Version(minor_version), bound, [self.0])
    }
}

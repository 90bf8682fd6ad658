//! How the ops and enums of MLIR's `spirv` dialect are encoded in a binary.
//!
//! Most ops are exactly one instruction, so the binary reader and writer handle them from a table
//! and need no code for each. The build script generates the tables from the installed
//! `SPIRVOps.td`. This file defines their row types, and converts an enum's cases between names and
//! numbers: the memory access `Volatile|Aligned` is 3, for example.

include!(concat!(env!("OUT_DIR"), "/grammar.rs"));

/// An op that is one instruction, with its operands in the same order.
pub struct OpInfo {
    pub name: &'static str,
    pub code: Code<'static>,
    pub has_result: bool,
    pub operands: &'static [Operand],
    /// A bit for each operand that the dialect requires to have the same type as the others so
    /// marked.
    pub same_type_operands: u16,
    /// Whether the result must have that type too.
    pub has_same_type_result: bool,
    /// Whether the dialect allows it in a `SpecConstantOperation`.
    pub is_spec_constant_op: bool,
}

impl PartialEq for OpInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

/// The number that identifies an instruction.
#[derive(Clone, Copy, PartialEq)]
pub enum Code<'a> {
    /// An opcode.
    Core(u16),
    /// The name of an extended instruction set, and a number in that set.
    Extended(&'a str, u32),
}

/// Where an op keeps one operand of its instruction.
pub enum Operand {
    /// One SSA operand.
    Value,
    /// All the SSA operands that remain.
    Values,
    Attribute {
        name: &'static str,
        is_optional: bool,
        encoding: Encoding,
    },
}

/// How an attribute is written as words.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// The enum's number, as a literal.
    Enum(&'static Enum),
    /// The id of a constant that has the enum's number.
    EnumId(&'static Enum),
    /// A word that is there only if the memory access before it is `Aligned`.
    Alignment,
    /// All the words that remain.
    Literals,
    /// The id of a type.
    Type,
}

/// An enum of the dialect, with the name and number of each case.
pub struct Enum {
    /// Its name in an attribute, as in `#spirv.mnemonic<Case>`.
    pub mnemonic: &'static str,
    /// Whether cases are bits that can be combined.
    is_flags: bool,
    pub cases: &'static [(&'static str, u32)],
}

impl Enum {
    /// Returns the number of a text such as `Case` or `Flag|Flag`, if every name in it is known.
    pub fn number(&self, text: &str) -> Option<u32> {
        let number = |name: &str| Some(self.cases.iter().find(|case| case.0 == name.trim())?.1);
        text.split('|').try_fold(0, |flags, name| Some(flags | number(name)?))
    }

    /// Returns the name of the case that has exactly this number.
    pub fn case(&self, number: u32) -> Option<&'static str> {
        Some(self.cases.iter().find(|case| case.1 == number)?.0)
    }

    /// Returns the text for a case or a set of flags, or `None` if the dialect lacks any part of
    /// it.
    pub fn spelling(&self, number: u32) -> Option<String> {
        if !self.is_flags || number == 0 {
            return self.case(number).map(String::from);
        }
        let flags = (0..u32::BITS).map(|bit| number & 1 << bit).filter(|&flag| flag != 0);
        Some(flags.map(|flag| self.case(flag)).collect::<Option<Vec<_>>>()?.join("|"))
    }

    /// Returns whether `flags` is a memory access that has `Aligned`, so that an alignment follows
    /// it.
    pub fn is_aligned(&self, flags: u32) -> bool {
        std::ptr::eq(self, &MEMORY_ACCESS) && flags & khronos::MemoryAccess::ALIGNED.bits() != 0
    }

    /// Returns the mask of the flags that take an operand which the dialect cannot represent.
    pub fn flags_with_unsupported_operands(&self) -> u32 {
        use khronos::{LoopControl, MemoryAccess};
        if std::ptr::eq(self, &MEMORY_ACCESS) {
            !(MemoryAccess::VOLATILE
                | MemoryAccess::ALIGNED
                | MemoryAccess::NONTEMPORAL
                | MemoryAccess::NON_PRIVATE_POINTER)
                .bits()
        } else if std::ptr::eq(self, &LOOP_CONTROL) {
            !(LoopControl::UNROLL
                | LoopControl::DONT_UNROLL
                | LoopControl::DEPENDENCY_INFINITE
                | LoopControl::NO_FUSION_ALTERA)
                .bits()
        } else {
            0
        }
    }
}

impl super::types::Image {
    /// The enum that each of [`Self::keywords`] belongs to, in the same order.
    pub const ENUMS: [&Enum; 6] = [
        &DIM,
        &IMAGE_DEPTH_INFO,
        &IMAGE_ARRAYED_INFO,
        &IMAGE_SAMPLING_INFO,
        &IMAGE_SAMPLER_USE_INFO,
        &IMAGE_FORMAT,
    ];
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_are_spelled_and_read() {
        assert_eq!(MEMORY_ACCESS.spelling(3).as_deref(), Some("Volatile|Aligned"));
        assert_eq!(MEMORY_ACCESS.number("Aligned | Volatile"), Some(3));
        assert_eq!(MEMORY_ACCESS.spelling(1 << 31), None);
        assert_eq!(SCOPE.spelling(3).as_deref(), Some("Subgroup"));
    }

    #[test]
    fn opcodes_agree_with_the_specification() {
        for op in &OPS {
            assert!(OpInfo::coded(op.code).is_some_and(|found| found.name == op.name));
            if let Code::Core(code) = op.code {
                let official = format!("{:?}", khronos::Op::from_u32(code.into()).unwrap());
                assert!(official.starts_with(op.name.rsplit('.').next().unwrap()), "{}", op.name);
            }
        }
    }
}

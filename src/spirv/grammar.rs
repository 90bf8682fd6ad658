//! How the ops and enums of MLIR's `spirv` dialect are encoded. The tables are
//! generated from the installed `SPIRVOps.td`.

include!(concat!(env!("OUT_DIR"), "/grammar.rs"));

/// An op that is one instruction, with its operands in the same order.
pub struct OpInfo {
    pub name: &'static str,
    pub code: Code<'static>,
    pub has_result: bool,
    pub operands: &'static [Operand],
    /// A bit for each operand whose type the dialect needs to be the same as the others'.
    pub tied_operands: u16,
    pub is_result_tied: bool,
    /// Whether the dialect allows it in a `SpecConstantOperation`.
    pub is_spec_constant_op: bool,
}

impl PartialEq for OpInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Code<'a> {
    Core(u16),
    /// In the instruction set of this name.
    Extended(&'a str, u32),
}

pub enum Operand {
    Value,
    /// All that remain.
    Values,
    Attribute {
        name: &'static str,
        is_optional: bool,
        encoding: Encoding,
    },
}

#[derive(Clone, Copy)]
pub enum Encoding {
    Enum(&'static Enum),
    /// The id of a constant that has the enum's number.
    EnumId(&'static Enum),
    /// A word that is there only if the memory access before it is `Aligned`.
    Alignment,
    /// All the words that remain.
    Literals,
    Type,
}

pub struct Enum {
    /// As in `#spirv.mnemonic<Case>`.
    pub mnemonic: &'static str,
    is_flags: bool,
    pub cases: &'static [(&'static str, u32)],
}

impl Enum {
    /// Of `Case`, or of `Flag|Flag`.
    pub fn number(&self, text: &str) -> Option<u32> {
        let number = |name: &str| Some(self.cases.iter().find(|case| case.0 == name.trim())?.1);
        text.split('|').try_fold(0, |flags, name| Some(flags | number(name)?))
    }

    /// Of a number that is exactly one case's.
    pub fn case(&self, number: u32) -> Option<&'static str> {
        Some(self.cases.iter().find(|case| case.1 == number)?.0)
    }

    /// None if the dialect lacks the case, or one of the flags.
    pub fn spelling(&self, number: u32) -> Option<String> {
        if !self.is_flags || number == 0 {
            return self.case(number).map(String::from);
        }
        let flags = (0..u32::BITS).map(|bit| number & 1 << bit).filter(|&flag| flag != 0);
        Some(flags.map(|flag| self.case(flag)).collect::<Option<Vec<_>>>()?.join("|"))
    }

    /// Whether these are the flags of a memory access that an alignment follows.
    pub fn is_aligned(&self, flags: u32) -> bool {
        std::ptr::eq(self, &MEMORY_ACCESS) && flags & khronos::MemoryAccess::ALIGNED.bits() != 0
    }

    /// The flags that must be followed by an operand, for which the dialect has no place.
    pub fn flags_with_lost_operands(&self) -> u32 {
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

impl super::Image {
    /// The enum of each of its [`Self::keywords`].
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

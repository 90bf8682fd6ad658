//! Decodes an operand's word as a case of one of the enums in Khronos's grammar.
//!
//! The `rspirv` crate knows what each case requires and which operands follow it, but it offers
//! that only for a decoded `Operand`. The disassembler and the analysis of a module's needs get one
//! from here.

use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;

/// Defines the two functions from lists of the enums that spirvane can write.
macro_rules! kinds {
    (flags: $($flags:ident)*; cases: $($cases:ident)*;) => {
        /// Returns whether an operand of this kind is a set of flags rather than one case.
        pub fn is_flags(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$flags)|*)
        }

        /// Decodes `word`, or returns `None` if the kind or the value is unknown.
        pub fn decode_enumerant(kind: OperandKind, word: u32) -> Option<Operand> {
            match kind {
                $(OperandKind::$flags => khronos::$flags::from_bits(word).map(Operand::$flags),)*
                $(OperandKind::$cases => khronos::$cases::from_u32(word).map(Operand::$cases),)*
                _ => None,
            }
        }
    };
}

kinds! {
    flags: CooperativeMatrixOperands FPFastMathMode FunctionControl ImageOperands LoopControl
        MemoryAccess MemorySemantics SelectionControl;
    cases: AccessQualifier AddressingModel BuiltIn Capability Decoration Dim ExecutionMode
        ExecutionModel FPEncoding FPRoundingMode FunctionParameterAttribute GroupOperation
        ImageFormat LinkageType MemoryModel PackedVectorFormat SamplerAddressingMode
        SamplerFilterMode SourceLanguage StorageClass;
}

/// Returns the string that these words start with, up to its zero byte.
pub fn string_of(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into()
}

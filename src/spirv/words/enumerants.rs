//! Decodes operand words: enumerants, which are the cases of SPIR-V's enums, and strings.
//!
//! The `rspirv` crate knows which capabilities each enumerant requires and which operands follow
//! it, but it says so only for a decoded `Operand`. This file makes that `Operand` from a raw word,
//! for the disassembler and for the deduction of a module's capabilities. The enums are those of
//! the `spirv` crate, which is named `khronos` in this project.

use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;

/// Defines `is_flags` and `decode_enumerant` from lists of enums. The lists have the enums that
/// occur as literal operands in the modules that spirvane writes.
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

//! An operand's word as a case of one of the grammar's enums.

use rspirv::dr::Operand;
use rspirv::grammar::OperandKind;

macro_rules! kinds {
    (flags: $($flags:ident)*; cases: $($cases:ident)*;) => {
        pub fn is_flags(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$flags)|*)
        }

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

/// The string that these words start with.
pub fn string_of(words: &[u32]) -> String {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0);
    String::from_utf8_lossy(&Vec::from_iter(bytes)).into()
}

//! Any instruction as a call that spells it, such as `__spirv_ImageRead_Rint4`.

use std::sync::LazyLock;

use khronos::{Decoration, FPRoundingMode, ImageOperands, StorageClass};
use rspirv::grammar::{INSTRUCTION_TABLE, LogicalOperand, OperandKind, OperandQuantifier};
use rustc_hash::FxHashMap;

use super::types::Type;
use super::{Environment, Read, Translator, Value};
use crate::llvm::opencl::{is_callable, takes_id};
use crate::spirv::text::is_integer_dot;
use crate::spirv::words::Opcode::{self, *};

static GRAMMAR: LazyLock<FxHashMap<Opcode, &[LogicalOperand]>> = LazyLock::new(|| {
    INSTRUCTION_TABLE.iter().map(|entry| (entry.opcode, entry.operands)).collect()
});

pub fn has_result(opcode: Opcode) -> bool {
    GRAMMAR[&opcode].first().is_some_and(|first| first.kind == OperandKind::IdResultType)
}

/// How many operands it has at least, with its result and that one's type.
pub fn fewest_words(opcode: Opcode) -> usize {
    GRAMMAR[&opcode].iter().filter(|it| it.quantifier == OperandQuantifier::One).count()
}

/// Whether an image's integers are unsigned, given its instruction's mask.
pub fn is_zero_extended(mask: Option<&Value>) -> bool {
    mask.and_then(Value::known)
        .is_some_and(|mask| mask as u32 & ImageOperands::ZERO_EXTEND.bits() != 0)
}

impl Translator<'_> {
    /// A literal becomes an `i32`.
    pub(super) fn operands(&mut self, opcode: Opcode, words: &[u32]) -> Read<Vec<Value>> {
        if !is_callable(opcode) {
            return Err(self.fail("spirvane has no LLVM IR for it"));
        }
        self.operands_by(GRAMMAR[&opcode], words)
    }

    pub(super) fn operands_by(
        &mut self,
        grammar: &[LogicalOperand],
        words: &[u32],
    ) -> Read<Vec<Value>> {
        let operand = |(number, &word)| match takes_id(grammar, number) {
            Some(true) => self.value(word),
            Some(false) => Ok(Value::word(word)),
            None => Err(self.unsupported()),
        };
        words.iter().enumerate().map(operand).collect()
    }

    /// `_sat` and `_rte` and the like, for the conversion that is being translated.
    pub(super) fn conversion_modes(&self) -> std::string::String {
        let id = self.source.words[1];
        let rounding =
            self.decoration(id, Decoration::FPRoundingMode).and_then(FPRoundingMode::from_u32);
        let saturation =
            if self.has_decoration(id, Decoration::SaturatedConversion) { "_sat" } else { "" };
        format!(
            "{saturation}{}",
            rounding.map(|mode| format!("_{mode:?}").to_lowercase()).unwrap_or_default()
        )
    }

    pub(super) fn spirv_call(
        &mut self,
        opcode: Opcode,
        ty: Type,
        mut operands: Vec<Value>,
    ) -> Read<Value> {
        let mut name = format!(
            "__spirv_{:?}",
            if opcode == AtomicCompareExchangeWeak { AtomicCompareExchange } else { opcode }
        );
        if is_integer_dot(opcode) {
            name += "KHR";
            if !(self.options.implies_int_results && ty.bits() == 32) {
                name += &format!("_R{}", ty.c_name(matches!(opcode, UDot | UDotAccSat)));
            }
        }
        let unsigned: &[usize] = match opcode {
            BitFieldInsert => &[2, 3],
            BitFieldSExtract => &[1, 2],
            BitFieldUExtract => &[0, 1, 2],
            GroupNonUniformRotateKHR => &[2, 3],
            _ if is_integer_dot(opcode) && self.options.environment == Environment::SpirvIr => {
                super::extensions::unsigned_factors(opcode)
            }
            AtomicUMin | AtomicUMax => &[0, 3],
            GroupUMin | GroupUMax | GroupNonUniformUMin | GroupNonUniformUMax => &[2, 3],
            GroupNonUniformBroadcast
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleXor
            | GroupNonUniformShuffleUp
            | GroupNonUniformShuffleDown
            | GroupNonUniformBallotBitCount => &[2],
            GroupNonUniformInverseBallot
            | GroupNonUniformBallotBitExtract
            | GroupNonUniformBallotFindLSB
            | GroupNonUniformBallotFindMSB => &[1, 2],
            ConvertUToF | UConvert | SatConvertUToS => &[0],
            EnqueueMarker => &[1],
            ImageWrite if is_zero_extended(operands.get(3)) => &[2],
            _ if (GroupNonUniformIAdd..=GroupNonUniformLogicalXor).contains(&opcode) => &[3],
            _ => &[],
        };
        match opcode {
            ImageRead | ImageSampleExplicitLod => {
                name += &format!("_R{}", ty.c_name(is_zero_extended(operands.get(2))))
            }
            CreatePipeFromPipeStorage => {
                name +=
                    if ty.object().is_some_and(|it| it.numbers == [1]) { "_write" } else { "_read" }
            }
            ReadClockKHR => name += &format!("_R{}", ty.c_name(true)),
            CooperativeMatrixLoadKHR => {
                name += &format!("_R{}", self.argument(&ty.poison(), false).1)
            }
            _ if ty.is_cooperative() && (ConvertFToU..=Bitcast).contains(&opcode) => {
                name += &format!("_R{}", self.argument(&ty.poison(), false).1)
            }
            ImageQuerySize | ImageQuerySizeLod | ConvertPtrToU => {
                name += &format!("_R{}", ty.c_name(false))
            }
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert
            | FConvert | SatConvertSToU | SatConvertUToS => {
                name += &format!(
                    "_R{}{}",
                    ty.c_name(matches!(opcode, ConvertFToU | UConvert | SatConvertSToU)),
                    self.conversion_modes()
                );
            }
            GenericCastToPtrExplicit => {
                let class =
                    operands.get(1).and_then(|class| StorageClass::from_u32(class.known()? as u32));
                name += match class {
                    Some(StorageClass::CrossWorkgroup) => "_ToGlobal",
                    Some(StorageClass::Workgroup) => "_ToLocal",
                    _ => "_ToPrivate",
                };
            }
            Any | All => {
                operands =
                    Vec::from_iter(operands.into_iter().map(|it| {
                        self.convert(SConvert, it.clone(), &it.ty.with_lane(Type::Int(8)))
                    }))
            }
            BuildNDRange => return self.range(&name, ty, operands, false),
            _ => {}
        }
        let mut arguments = self.arguments(&operands, unsigned);
        if let (GenericPtrMemSemantics, [pointer]) = (opcode, &operands[..]) {
            arguments = vec![self.qualified(pointer, false, "K", |own| own)];
        }
        Ok(match (&ty, ty.bits()) {
            (Type::Vector(..), 1) => self.call_for_truths(&name, &ty, 8, arguments),
            _ => self.call(&name, ty, arguments),
        })
    }
}

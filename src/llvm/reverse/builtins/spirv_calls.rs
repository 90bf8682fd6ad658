//! Turns any instruction into a call that spells it, as SPIR-V friendly IR does.
//!
//! The name is `__spirv_` and the opcode, and the operands are the arguments. Overloads cannot
//! differ in their result alone, so where the arguments do not imply the result's type, `_R` and
//! that type follow, as in `__spirv_ImageRead_Rint4`.

use khronos::StorageClass;

use super::extensions::unsigned_factors;
use super::images::is_zero_extended;
use super::queues::build_range;
use crate::llvm::reverse::calls::Caller;
use crate::llvm::reverse::fault::Result;
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::text::is_integer_dot;
use crate::spirv::words::Opcode::{self, *};

/// Emits the call that spells an instruction, and returns its result.
pub fn spirv_call(
    caller: &mut Caller,
    opcode: Opcode,
    ty: Type,
    mut operands: Vec<Value>,
) -> Result<Value> {
    let mut name = format!(
        "__spirv_{:?}",
        if opcode == AtomicCompareExchangeWeak { AtomicCompareExchange } else { opcode }
    );
    if is_integer_dot(opcode) {
        name += "KHR";
        if !(caller.options.implies_int_results && ty.bits() == 32) {
            name += &format!("_R{}", ty.c_name(matches!(opcode, UDot | UDotAccSat)));
        }
    }
    let unsigned = unsigned_operands(caller, opcode, &operands);
    match opcode {
        ImageRead | ImageSampleExplicitLod => {
            name += &format!("_R{}", ty.c_name(is_zero_extended(operands.get(2))))
        }
        CreatePipeFromPipeStorage => {
            // The only operand of a pipe's type is its access qualifier, and 1 is WriteOnly.
            name += if ty.object().is_some_and(|it| it.numbers == [1]) { "_write" } else { "_read" }
        }
        ReadClockKHR => name += &format!("_R{}", ty.c_name(true)),
        CooperativeMatrixLoadKHR => name += &format!("_R{}", caller.mangled(&ty, false)),
        _ if ty.is_cooperative() && (ConvertFToU..=Bitcast).contains(&opcode) => {
            name += &format!("_R{}", caller.mangled(&ty, false))
        }
        ImageQuerySize | ImageQuerySizeLod | ConvertPtrToU => {
            name += &format!("_R{}", ty.c_name(false))
        }
        ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
        | SatConvertSToU | SatConvertUToS => {
            name += &format!(
                "_R{}{}",
                ty.c_name(matches!(opcode, ConvertFToU | UConvert | SatConvertSToU)),
                caller.conversion_modes()
            );
        }
        GenericCastToPtrExplicit => {
            let class = operands
                .get(1)
                .and_then(|class| StorageClass::from_u32(class.as_integer()? as u32));
            name += match class {
                Some(StorageClass::CrossWorkgroup) => "_ToGlobal",
                Some(StorageClass::Workgroup) => "_ToLocal",
                _ => "_ToPrivate",
            };
        }
        Any | All => {
            operands = Vec::from_iter(operands.into_iter().map(|it| {
                caller.body.convert(SConvert, it.clone(), &it.ty.with_lane(Type::Int(8)))
            }))
        }
        BuildNDRange => return build_range(caller, &name, ty, operands, false),
        _ => {}
    }
    let mut arguments = caller.arguments(&operands, unsigned);
    if let (GenericPtrMemSemantics, [pointer]) = (opcode, &operands[..]) {
        arguments = vec![caller.const_pointer(pointer)];
    }
    Ok(match (&ty, ty.bits()) {
        (Type::Vector(..), 1) => caller.call_for_bools(&name, &ty, 8, arguments),
        _ => caller.call(&name, ty, arguments),
    })
}

/// Returns the positions of the operands that the mangled name has as unsigned.
fn unsigned_operands(caller: &Caller, opcode: Opcode, operands: &[Value]) -> &'static [usize] {
    match opcode {
        BitFieldInsert => &[2, 3],
        BitFieldSExtract => &[1, 2],
        BitFieldUExtract => &[0, 1, 2],
        GroupNonUniformRotateKHR => &[2, 3],
        _ if is_integer_dot(opcode) && caller.has_spirv_names() => unsigned_factors(opcode),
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
    }
}

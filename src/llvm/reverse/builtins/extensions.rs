//! Calls for the instructions that Khronos's extensions add: bit fields, clocks, integer dot
//! products, 8-bit floats and optimisation hints. Each becomes one of LLVM's intrinsics, or a
//! function of the matching extension to OpenCL C.

use khronos::Scope;

use crate::llvm::opencl::{BIT_OPS, CLOCKS, NARROW_CONVERSION, name_of};
use crate::llvm::reverse::calls::Caller;
use crate::llvm::reverse::fault::{Result, unsupported, unsupported_operands};
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::text::is_integer_dot;
use crate::spirv::words::Opcode::{self, *};

/// Returns the positions of an integer dot product's unsigned operands.
pub fn unsigned_factors(opcode: Opcode) -> &'static [usize] {
    match opcode {
        UDot | UDotAccSat => &[0, 1, 2, 3],
        SUDot | SUDotAccSat => &[1],
        _ => &[],
    }
}

/// Translates an instruction that LLVM has an intrinsic for, whatever the environment. Returns
/// `None` for any other.
pub fn as_intrinsic(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Option<Value> {
    let stem = match opcode {
        AssumeTrueKHR => return Some(caller.intrinsic("llvm.assume", Type::Void, operands)),
        ExpectKHR => "expect",
        FmaKHR => "fma",
        ArithmeticFenceEXT => "arithmetic.fence",
        BitReverse => "bitreverse",
        _ => return None,
    };
    Some(caller.for_result().intrinsic(
        &format!("llvm.{stem}.{}", ty.suffix()),
        ty.clone(),
        operands,
    ))
}

/// Translates an operation on a bit field, a read of a clock or an integer dot product. Returns
/// `None` if OpenCL C has no function for the instruction.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    let bit_op = BIT_OPS.iter().find(|entry| entry.1.0 == opcode);
    let (name, arguments) = match (opcode, operands, bit_op) {
        (.., Some(&(name, _))) => {
            // The offset and the count come last, and are `uint` in OpenCL C.
            let mut values = operands.to_vec();
            let first_count = values.len().saturating_sub(2).max(1);
            for count in values.iter_mut().skip(first_count) {
                *count = caller.body.convert(UConvert, count.clone(), &Type::Int(32));
            }
            (name.into(), caller.arguments(&values, &Vec::from_iter(first_count..values.len())))
        }
        (ReadClockKHR, [scope], _) => {
            let scope =
                scope.as_integer().and_then(|it| name_of(&CLOCKS, Scope::from_u32(it as u32)?));
            let halves = if ty.lanes().1 == 2 { "hilo_" } else { "" };
            (format!("clock_read_{halves}{}", scope.ok_or_else(unsupported_operands)?), Vec::new())
        }
        (_, [first, _, ..], _) if is_integer_dot(opcode) && ty.bits() == 32 => {
            // The three saturating opcodes come after the three plain ones.
            let saturates = opcode >= SDotAccSat;
            let values =
                operands.get(..2 + usize::from(saturates)).ok_or_else(unsupported_operands)?;
            let (stem, unsigned) =
                (if saturates { "dot_acc_sat" } else { "dot" }, unsigned_factors(opcode));
            // A 32-bit scalar is four packed bytes. The length of `unsigned` tells their signs: it
            // is 0 if both factors are signed, 1 if only the first is, and more if neither is.
            match (first.ty.bits(), first.ty.lanes().1, unsigned.len()) {
                (8, 4, _) | (16, 2, _) => (stem.into(), caller.arguments(values, unsigned)),
                (32, 1, 0) => {
                    (format!("{stem}_4x8packed_ss_int"), caller.arguments(values, &[0, 1]))
                }
                (32, 1, 1) => {
                    (format!("{stem}_4x8packed_su_int"), caller.arguments(values, &[0, 1]))
                }
                (32, 1, _) => {
                    (format!("{stem}_4x8packed_uu_uint"), caller.arguments(values, unsigned))
                }
                _ => return Ok(None),
            }
        }
        _ => return Ok(None),
    };
    Ok(Some(caller.call(&name, ty.clone(), arguments)))
}

/// Translates `OpFConvert` to or from floats of 8 bits, which LLVM holds in bytes.
pub fn convert_float8(caller: &mut Caller, ty: Type, value: &Value) -> Result<Value> {
    let name = |ty: &Type| match ty.component() {
        Type::Float8(name) => Ok(*name),
        Type::Float(16) => Ok("FP16"),
        Type::BFloat => Ok("BF16"),
        _ => Err(unsupported("LLVM IR converts floats of 8 bits only to and from those of 16")),
    };
    let name = format!("{NARROW_CONVERSION}{}To{}EXT", name(&value.ty)?, name(&ty)?);
    Ok(caller.call(&name, ty, vec![caller.argument(value, false)]))
}

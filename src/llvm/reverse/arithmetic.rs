//! Translates arithmetic, comparisons, selections and casts.
//!
//! Most are one LLVM instruction. The few that LLVM lacks are expanded in place: a remainder with
//! the sign of the divisor, a sum with its carry, and the difference of two pointers.

// The opcodes, which are all imported, include one named `String`.
use std::string::String;

use khronos::Decoration;

use super::calls::Caller;
use super::fault::{Result, unsupported_operands};
use super::memory::pointee_size;
use super::operations::{cast_name, float_operation};
use super::types::Type;
use super::value::Value;
use crate::spirv::words::Id;
use crate::spirv::words::Opcode::{self, *};

/// Emits the binary instruction `name` for the result `id`, with the flags that its decorations
/// allow. LLVM needs both operands to have the same type and SPIR-V does not always, so they are
/// converted first.
pub fn binary(
    caller: &mut Caller,
    opcode: Opcode,
    name: &str,
    ty: Type,
    id: Id,
    [mut left, mut right]: [Value; 2],
) -> Value {
    match opcode {
        VectorTimesScalar => right = caller.body.splat(right, ty.lanes().1),
        ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => {
            right = caller.body.convert(UConvert, right, &left.ty)
        }
        PtrEqual | PtrNotEqual => {
            [left, right] = [left, right]
                .map(|it| caller.body.convert(ConvertPtrToU, it, &caller.preamble.size_type()))
        }
        _ => {}
    }
    let flags = match opcode {
        IAdd | ISub | IMul | ShiftLeftLogical => {
            [(Decoration::NoUnsignedWrap, " nuw"), (Decoration::NoSignedWrap, " nsw")]
                .into_iter()
                .filter_map(|(decoration, flag)| {
                    caller.preamble.has_decoration(id, decoration).then_some(flag)
                })
                .collect()
        }
        _ if float_operation(opcode).is_some() => caller.preamble.fast_math_flags(id),
        _ => String::new(),
    };
    caller.body.result().emit(ty, format_args!("{name}{flags} {left}, {}", right.text))
}

/// Returns whether [`translate`] takes this opcode.
pub fn handles(opcode: Opcode) -> bool {
    matches!(
        opcode,
        CopyObject
            | Select
            | FNegate
            | SNegate
            | Not
            | LogicalNot
            | VectorExtractDynamic
            | VectorInsertDynamic
            | FMod
            | SMod
            | PtrDiff
            | UMulExtended
            | SMulExtended
    ) || cast_name(opcode, &Type::Void, &Type::Void).is_some()
}

/// Translates a cast, or another operation that is not one of LLVM's binary ones, into `id`.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: Type,
    id: Id,
    operands: &[Value],
) -> Result<Value> {
    let text = match (opcode, operands) {
        (CopyObject, [value]) => return Ok(value.clone()),
        (UMulExtended | SMulExtended, operands) => {
            let arguments = caller.arguments(operands, &[]);
            return Ok(caller.call_for_struct(&format!("__spirv_{opcode:?}"), ty, arguments));
        }
        // LLVM has no cast between a pointer and a vector, so the value is first converted to an
        // integer as wide as a pointer.
        (Bitcast, [value])
            if value.ty.is_pointer() != ty.is_pointer()
                && (ty.lanes().1 > 1 || value.ty.lanes().1 > 1) =>
        {
            let address = caller.body.convert(Bitcast, value.clone(), &caller.preamble.size_type());
            return Ok(caller.body.result().convert(Bitcast, address, &ty));
        }
        (Select, [condition, then, otherwise]) => {
            format!("select {condition}, {then}, {otherwise}")
        }
        (FNegate, [value]) => format!("fneg{} {value}", caller.preamble.fast_math_flags(id)),
        (SNegate, [value]) => {
            let flag = if caller.preamble.has_decoration(id, Decoration::NoSignedWrap) {
                " nsw"
            } else {
                ""
            };
            format!("sub{flag} {}, {}", ty.number(0), value.text)
        }
        (Not | LogicalNot, [value]) => format!("xor {value}, {}", ty.number(-1).text),
        (VectorExtractDynamic, [vector, index]) => format!("extractelement {vector}, {index}"),
        (VectorInsertDynamic, [vector, lane, index]) => {
            format!("insertelement {vector}, {lane}, {index}")
        }
        (FMod | SMod, [a, b]) => modulo(caller, a, b),
        (PtrDiff, [a, b]) => {
            // The difference of untyped pointers is in bytes.
            let is_untyped = caller.preamble.untyped_pointers.contains(&caller.source.words[2]);
            let size =
                ty.number(if is_untyped { 1 } else { pointee_size(caller.preamble, &a.ty)? });
            let [a, b] = [a, b].map(|it| caller.body.convert(ConvertPtrToU, it.clone(), &ty));
            format!(
                "sdiv exact {}, {}",
                caller.body.emit(ty.clone(), format_args!("sub {a}, {}", b.text)),
                size.text
            )
        }
        // The result keeps the operand's pointee, because an untyped result type would lose it.
        (PtrCastToGeneric | GenericCastToPtr, [value]) => {
            let ty = value.ty.pointee().map_or(ty.clone(), |it| ty.pointing_at(it));
            return Ok(caller.body.result().convert(opcode, value.clone(), &ty));
        }
        (_, [value]) => format!(
            "{} {value} to {ty}",
            cast_name(opcode, &value.ty, &ty).ok_or_else(unsupported_operands)?
        ),
        _ => return Err(unsupported_operands()),
    };
    Ok(caller.body.result().emit(ty, text))
}

/// Emits a remainder that has the sign of `b`, except for its last instruction, whose text it
/// returns. LLVM's remainders have the sign of `a`, so `b` is added to a remainder that is not zero
/// if the two signs differ.
fn modulo(caller: &mut Caller, a: &Value, b: &Value) -> String {
    let (ty, bools) = (|| a.ty.clone(), || a.ty.with_lane(Type::Int(1)));
    if a.ty.is_float() {
        let rest = caller.body.named("frem.res").emit(ty(), format_args!("frem {a}, {}", b.text));
        let name = format!("llvm.copysign.{}", a.ty.suffix());
        caller.body.named("copysign.res");
        let signed = caller.intrinsic(&name, ty(), &[rest.clone(), b.clone()]);
        let adjusted =
            caller.body.named("fadd.res").emit(ty(), format_args!("fadd {rest}, {}", b.text));
        let differs = caller
            .body
            .named("cmp.res")
            .emit(bools(), format_args!("fcmp one {rest}, {}", signed.text));
        return format!("select {differs}, {adjusted}, {signed}");
    }
    // Upstream's tests check for these names.
    let mut emit = |name, ty, text: String| caller.body.named(name).emit(ty, text);
    let rest = emit("srem.res", ty(), format!("srem {a}, {}", b.text));
    let signs = emit("xor.res", ty(), format!("xor {a}, {}", b.text));
    let differs = emit("cmpsign.res", bools(), format!("icmp slt {signs}, zeroinitializer"));
    let is_inexact = emit("cmpsrem.res", bools(), format!("icmp ne {rest}, zeroinitializer"));
    let adjusted = emit("add.res", ty(), format!("add nsw {rest}, {}", b.text));
    let must_adjust = emit("cmp.res", bools(), format!("and {differs}, {}", is_inexact.text));
    format!("select {must_adjust}, {adjusted}, {rest}")
}

/// Translates `OpIAddCarry` or `OpISubBorrow` to a struct `ty` of the result and the carry. LLVM's
/// intrinsics return the carry as a bool, so it is widened.
pub fn with_carry(caller: &mut Caller, opcode: Opcode, ty: Type, [a, b]: [Value; 2]) -> Value {
    let bools = a.ty.with_lane(Type::Int(1));
    let name = format!(
        "llvm.u{}.with.overflow.{}",
        if opcode == IAddCarry { "add" } else { "sub" },
        a.ty.suffix()
    );
    let pair = caller.intrinsic(
        &name,
        Type::literal_struct(vec![a.ty.clone(), bools.clone()]),
        &[a.clone(), b.clone()],
    );
    let low = caller.body.emit(a.ty.clone(), format_args!("extractvalue {pair}, 0"));
    let carry = caller.body.emit(bools, format_args!("extractvalue {pair}, 1"));
    let halves = [low, caller.body.convert(UConvert, carry, &a.ty)];
    (halves.iter().zip(0..)).fold(ty.poison(), |whole, (half, at)| {
        caller.body.emit(ty.clone(), format_args!("insertvalue {whole}, {half}, {at}"))
    })
}

//! Calls OpenCL C's math library: every instruction of OpenCL.std, and the conversions and tests of
//! SPIR-V itself that are functions in OpenCL C.
//!
//! Most instructions of OpenCL.std have their function's name. The rest encode in their name what
//! OpenCL C says by overloading, or the reverse: `u_max` is `max` of unsigned arguments, and
//! `vloadn` with a count of 4 is `vload4`.

use crate::llvm::opencl::{CORE, name_of};
use crate::llvm::reverse::calls::{ATTRIBUTES, Caller, rounding_suffix};
use crate::llvm::reverse::fault::{Result, unsupported_operands};
use crate::llvm::reverse::options::Environment;
use crate::llvm::reverse::text::list;
use crate::llvm::reverse::types::Type;
use crate::llvm::reverse::value::Value;
use crate::spirv::words::Opcode::{self, *};

/// Translates the instruction of OpenCL.std that has this name.
pub fn opencl_std(
    caller: &mut Caller,
    name: &str,
    ty: Type,
    mut operands: Vec<Value>,
) -> Result<Value> {
    let (is_load, is_store) = (name.starts_with("vload"), name.starts_with("vstore"));
    let data_type = operands.first().filter(|_| is_store).map_or(&ty, |data| &data.ty);
    // The mangled name has the pointee, which an untyped pointer does not say.
    let pointee = match name {
        _ if name.contains("_half") => Some(Type::Float(16)),
        _ if is_load || is_store => Some(data_type.lanes().0.clone()),
        "fract" | "modf" | "sincos" => Some(ty.clone()),
        "frexp" | "lgamma_r" | "remquo" => Some(ty.with_lane(Type::Int(32))),
        _ => None,
    };
    if let Some(pointee) = pointee {
        operands.iter_mut().for_each(|it| *it = it.pointing_at(&pointee));
    }
    let unsigned: &[usize] = match name {
        _ if name.starts_with("u_") => &[0, 1, 2],
        "nan" => &[0],
        "s_upsample" | "shuffle" | "prefetch" => &[1],
        "shuffle2" => &[2],
        _ if is_load => &[0],
        _ if is_store => &[1],
        _ => &[],
    };
    let symbol = match (caller.options.environment, name) {
        (_, "printf") => return printf(caller, ty, &operands),
        (Environment::SpirvIr, _) if is_load => {
            format!("__spirv_ocl_{name}_R{}", ty.c_name(false))
        }
        (Environment::SpirvIr, "nan") if matches!(ty.lanes().0, Type::BFloat) => {
            format!("__spirv_ocl_nan_R{}", caller.mangled(&ty, false))
        }
        (Environment::SpirvIr, _) => format!("__spirv_ocl_{name}"),
        (_, "fclamp" | "fmax_common" | "fmin_common") => {
            name[1..].trim_end_matches("_common").into()
        }
        _ if is_load || is_store => {
            // The rounding mode of `vstore_half_r` and the like goes from the operands to the name.
            let mode = match name.ends_with("_r") {
                true => operands
                    .pop()
                    .and_then(|it| rounding_suffix(it.as_integer()? as u32))
                    .ok_or_else(unsupported_operands)?,
                false => "".into(),
            };
            operands.truncate(if is_load { 2 } else { 3 });
            let lanes =
                operands.first().filter(|_| is_store).map_or(&ty, |data| &data.ty).lanes().1;
            let stem = name.trim_end_matches("_r");
            stem.strip_suffix('n').map_or(stem.into(), |stem| format!("{stem}{lanes}")) + &mode
        }
        _ => name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name).into(),
    };
    let mut arguments = caller.arguments(&operands, unsigned);
    // The pointer that a load or a prefetch reads through points at `const`.
    let read = if is_load { Some(1) } else { (name == "prefetch").then_some(0) };
    if let Some(number) = read.filter(|&number| number < operands.len()) {
        arguments[number] = caller.const_pointer(&operands[number]);
    }
    Ok(caller.call(&symbol, ty, arguments))
}

/// Calls `printf`, which is variadic and not overloaded.
fn printf(caller: &mut Caller, ty: Type, operands: &[Value]) -> Result<Value> {
    let format = &operands.first().ok_or_else(unsupported_operands)?.ty;
    let symbol = if caller.has_spirv_names() { "_Z18__spirv_ocl_printfPU3AS2cz" } else { "printf" };
    caller.output.declare(symbol, format_args!("spir_func {ty} @{symbol}({format}, ...)"));
    let text =
        format!("call spir_func {ty} ({format}, ...) @{symbol}({}) {ATTRIBUTES}", list(operands));
    Ok(caller.body.result().emit_call(ty, &text))
}

/// Translates a dot product, a bit count, a test or a conversion. Returns `None` for anything else.
pub fn translate(
    caller: &mut Caller,
    opcode: Opcode,
    ty: &Type,
    operands: &[Value],
) -> Result<Option<Value>> {
    Ok(Some(match (opcode, operands) {
        (Dot, _) => caller.call("dot", ty.clone(), caller.arguments(operands, &[])),
        (BitCount, [value]) => {
            let count = caller.call("popcount", value.ty.clone(), caller.arguments(operands, &[]));
            caller.body.convert(UConvert, count, ty)
        }
        (Any | All, [bools]) => {
            // OpenCL C's `any` and `all` test the sign bit of each lane.
            let signs =
                caller.body.convert(SConvert, bools.clone(), &bools.ty.with_lane(Type::Int(8)));
            caller.call_for_bools(
                if opcode == Any { "any" } else { "all" },
                ty,
                32,
                caller.arguments(&[signs], &[]),
            )
        }
        (IsNan | IsInf | IsFinite | IsNormal | SignBitSet, [value]) => {
            // OpenCL C returns an `int` for a scalar, and lanes as wide as the operand's for a
            // vector.
            let bits = if value.ty.lanes().1 == 1 { 32 } else { value.ty.bits() };
            caller.call_for_bools(
                name_of(&CORE, opcode).unwrap_or_default(),
                ty,
                bits,
                caller.arguments(operands, &[]),
            )
        }
        (
            ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
            | SatConvertSToU | SatConvertUToS,
            [value],
        ) => {
            let modes = if matches!(opcode, SatConvertSToU | SatConvertUToS) {
                "_sat".into()
            } else {
                caller.conversion_modes()
            };
            let name = format!(
                "convert_{}{modes}",
                ty.c_name(matches!(opcode, ConvertFToU | UConvert | SatConvertSToU))
            );
            caller.call(
                &name,
                ty.clone(),
                vec![
                    caller
                        .argument(value, matches!(opcode, ConvertUToF | UConvert | SatConvertUToS)),
                ],
            )
        }
        _ => return Ok(None),
    }))
}

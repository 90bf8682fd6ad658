//! OpenCL C's math, integer, geometric and relational functions, its conversions, and its vector
//! loads and stores.
//!
//! Most become the instruction of the set OpenCL.std that has the same name. OpenCL C overloads a
//! name by type where that set has several, so the mangled parameters choose. The relational
//! functions and conversions are core instructions. With types left out:
//!
//! ```text
//! max(int a, int b)               OpExtInst %std s_max %a %b
//! max(uint a, uint b)             OpExtInst %std u_max %a %b
//! max(float a, float b)           OpExtInst %std fmax_common %a %b
//! vload4(size_t i, float *p)      OpExtInst %std vloadn %i %p 4
//! convert_uchar_sat(float x)      OpConvertFToU %x, decorated with SaturatedConversion
//! ```

use khronos::{Decoration, FPRoundingMode, StorageClass};
use rspirv::grammar::OPENCL_STD_100_INSTRUCTION_TABLE;

use super::call::{Call, Lowered, NameMatch};
use super::signature::{ANY, Signature, TAKE_SCALARS};
use super::tables::look_up;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::text::{OPENCL_STD, opencl_op_named};
use crate::spirv::words::{Id, Opcode};

/// The functions that are one core instruction.
pub const CORE: [(&str, Opcode); 15] = [
    ("isequal", Opcode::FOrdEqual),
    ("isnotequal", Opcode::FUnordNotEqual),
    ("isgreater", Opcode::FOrdGreaterThan),
    ("isgreaterequal", Opcode::FOrdGreaterThanEqual),
    ("isless", Opcode::FOrdLessThan),
    ("islessequal", Opcode::FOrdLessThanEqual),
    ("islessgreater", Opcode::FOrdNotEqual),
    ("isordered", Opcode::Ordered),
    ("isunordered", Opcode::Unordered),
    ("isfinite", Opcode::IsFinite),
    ("isinf", Opcode::IsInf),
    ("isnan", Opcode::IsNan),
    ("isnormal", Opcode::IsNormal),
    ("signbit", Opcode::SignBitSet),
    ("popcount", Opcode::BitCount),
];

/// The suffixes that name a rounding mode.
const ROUNDINGS: [(&str, FPRoundingMode); 4] = [
    ("rte", FPRoundingMode::RTE),
    ("rtz", FPRoundingMode::RTZ),
    ("rtp", FPRoundingMode::RTP),
    ("rtn", FPRoundingMode::RTN),
];

/// The signatures that cannot be read from OpenCL.std's grammar, because the parameters are not all
/// of one type, or the function takes both floats and integers.
const MIXED: [(&str, Signature); 18] = [
    ("bitselect", "fff iii"),
    ("clamp", "fff iii"),
    ("fract", "fp"),
    ("frexp", "fq"),
    ("ldexp", "fj"),
    ("lgamma_r", "fq"),
    ("max", "ff ii"),
    ("min", "ff ii"),
    ("modf", "fp"),
    ("nan", "j"),
    ("pown", "fj"),
    ("prefetch", "pj"),
    ("remquo", "ffq"),
    ("rootn", "fj"),
    ("select", "ffj iij"),
    ("shuffle", "nj"),
    ("shuffle2", "ffj iij"),
    ("sincos", "fp"),
];

/// Looks up a name in this family.
pub fn find(name: &str) -> NameMatch {
    Some(match name {
        "any" | "all" => ("i", any_or_all),
        "dot" => ("ff", dot),
        "printf" => (ANY, print),
        "popcount" => ("i", one_instruction),
        "isfinite" | "isinf" | "isnan" | "isnormal" | "signbit" => ("f", one_instruction),
        _ if look_up(&CORE, name).is_some() => ("ff", one_instruction),
        _ if is_conversion(name) => ("n", convert),
        _ if is_move(name, "vload") => ("jp", move_vector),
        _ if is_move(name, "vstore") => ("njp", move_vector),
        _ => (look_up(&MIXED, name).or_else(|| uniform_signature(name))?, standard_function),
    })
}

/// Returns the signature of a function of OpenCL.std whose parameters all have one type.
fn uniform_signature(name: &str) -> Option<Signature> {
    /// OpenCL.std numbers its functions of floats below this, and those of integers from it on.
    const FIRST_ON_INTEGERS: u32 = 141;
    // These names of OpenCL.std are not functions of OpenCL C, which overloads one name by type.
    let is_spelled_out =
        ["s_", "u_", "vload", "vstore"].iter().any(|start| name.starts_with(start))
            || matches!(name, "fclamp" | "fmax_common" | "fmin_common");
    let op = opencl_op_named(name).or_else(|| opencl_op_named(&format!("s_{name}")));
    let number = op.filter(|_| !is_spelled_out)? as u32;
    let entry = OPENCL_STD_100_INSTRUCTION_TABLE.lookup_opcode(number)?;
    (if number < FIRST_ON_INTEGERS { "fff" } else { "iii" }).get(..entry.operands.len())
}

fn without_rounding(name: &str) -> &str {
    let stem = name.rsplit_once('_').filter(|(_, mode)| look_up(&ROUNDINGS, mode).is_some());
    stem.map_or(name, |(stem, _)| stem)
}

fn without_lanes(name: &str) -> &str {
    ["2", "3", "4", "8", "16"].iter().find_map(|lanes| name.strip_suffix(lanes)).unwrap_or(name)
}

fn is_conversion(name: &str) -> bool {
    const TYPES: &str = "char uchar short ushort int uint long ulong half float double";
    without_rounding(name).strip_prefix("convert_").is_some_and(|rest| {
        let ty = without_lanes(rest.strip_suffix("_sat").unwrap_or(rest));
        TYPES.split(' ').any(|it| it == ty)
    })
}

/// Whether it is the name of a vector load or store. `verb` is `vload` or `vstore`.
fn is_move(name: &str, verb: &str) -> bool {
    let rest = without_rounding(name).strip_prefix(verb);
    rest.is_some_and(|rest| {
        !rest.is_empty() && matches!(without_lanes(rest), "" | "_half" | "a_half")
    })
}

fn one_instruction(call: &mut Call) -> Lowered {
    call.emit_with_arguments(look_up(&CORE, call.name()).ok_or_else(|| call.unsupported())?, &[])
}

/// Emits the instruction of OpenCL.std that has this name, or a core one that replaces it.
pub fn extended_instruction(
    out: &mut TypedBuilder,
    name: &str,
    ty: Id,
    operands: &[u32],
) -> Result<Typed> {
    if name == "fma" && out.permits("SPV_KHR_fma") {
        return out.op(Opcode::FmaKHR, ty, operands);
    }
    let number = opencl_op_named(name).ok_or_else(|| unsupported!("{OPENCL_STD} has no {name}"))?;
    let set = out.module.import(OPENCL_STD)?;
    out.op(Opcode::ExtInst, ty, &[&[set, number as u32], operands].concat())
}

/// Lowers a function that is one instruction of OpenCL.std.
fn standard_function(call: &mut Call) -> Lowered {
    let name = call.name();
    let for_floats = match name {
        "clamp" => "fclamp",
        "max" => "fmax_common",
        "min" => "fmin_common",
        _ => name,
    };
    let typed =
        call.by_type(0, [for_floats, &format!("s_{name}"), &format!("u_{name}")])?.to_owned();
    if TAKE_SCALARS.contains(&name) {
        for argument in &mut call.arguments {
            *argument = call.out.splat(*argument, call.result)?;
        }
    }
    call.cast_pointers_for_library(name)?;
    // An instruction such as `clz` serves both signs, and so has no `s_` or `u_` form.
    let name = if opencl_op_named(&typed).is_some() { &typed } else { name };
    extended_instruction(call.out, name, call.result, &ids(&call.arguments)).map(Some)
}

/// Lowers `any` and `all`, which test the top bit of each lane.
fn any_or_all(call: &mut Call) -> Lowered {
    let is_set = call.out.test_number(Opcode::SLessThan, call.argument(0)?, 0)?;
    match call.out.lanes(is_set.ty).1 {
        1 => call.return_bools(is_set),
        _ => call.instruction(
            if call.name() == "any" { Opcode::Any } else { Opcode::All },
            &[is_set.id],
        ),
    }
}

/// Lowers `printf`. Each pointer is passed as a pointer to bytes.
fn print(call: &mut Call) -> Lowered {
    if call.out.pointer(call.argument(0)?.ty)?.0 != StorageClass::UniformConstant {
        call.out.need_extension("SPV_EXT_relaxed_printf_string_address_space");
    }
    for argument in &mut call.arguments {
        if call.out.pointer(argument.ty).is_ok() {
            let byte = call.out.ty(Kind::Int(8))?;
            *argument = call.out.point_at(*argument, byte)?;
        }
    }
    extended_instruction(call.out, "printf", call.result, &ids(&call.arguments)).map(Some)
}

/// Lowers `dot` on floats. `OpDot` takes no scalars.
fn dot(call: &mut Call) -> Lowered {
    let is_scalar = call.argument(0)?.ty == call.result;
    call.emit_with_arguments(if is_scalar { Opcode::FMul } else { Opcode::Dot }, &[])
}

fn rounding_in(name: &str) -> Option<FPRoundingMode> {
    name.split('_').find_map(|part| look_up(&ROUNDINGS, part))
}

/// Decorates a conversion with the saturation and rounding that its name ends in.
pub fn add_conversion_modes(out: &mut TypedBuilder, converted: Typed, name: &str) -> Result {
    if name.split('_').any(|part| part == "sat") {
        out.decorate(converted.id, Decoration::SaturatedConversion, &[])?;
    }
    rounding_in(name).map_or(Ok(()), |mode| {
        out.decorate(converted.id, Decoration::FPRoundingMode, &[mode as u32])
    })
}

/// Lowers `convert_uchar4_sat_rte` and the like.
fn convert(call: &mut Call) -> Lowered {
    use Opcode::*;
    let (value, name, ty) = (call.argument(0)?, call.name(), call.result);
    let (from_unsigned, to_unsigned) = (call.is_unsigned(0), name.starts_with("convert_u"));
    let saturates = name.contains("_sat");
    let opcode = match (call.out.is_float(value.ty), call.out.is_float(ty)) {
        (false, false) if saturates && from_unsigned != to_unsigned => {
            let opcode = if from_unsigned { SatConvertUToS } else { SatConvertSToU };
            return call.emit_with_arguments(opcode, &[]);
        }
        _ if value.ty == ty => return Ok(Some(value)),
        (true, true) => FConvert,
        (true, false) => [ConvertFToS, ConvertFToU][usize::from(to_unsigned)],
        (false, true) => [ConvertSToF, ConvertUToF][usize::from(from_unsigned)],
        (false, false) => [SConvert, UConvert][usize::from(from_unsigned)],
    };
    let converted = call.out.op(opcode, ty, &[value.id])?;
    // Between integers there is nothing to round.
    let modes = if matches!(opcode, SConvert | UConvert) {
        name.split("_rt").next().unwrap_or(name)
    } else {
        name
    };
    add_conversion_modes(call.out, converted, modes).map(|()| Some(converted))
}

/// Lowers `vload4`, `vstorea_half2_rtz` and the like. OpenCL.std has the lane count and the
/// rounding mode as operands, and marks their place in the name with `n` and `_r`.
fn move_vector(call: &mut Call) -> Lowered {
    let is_load = call.name().starts_with("vload");
    let moved = if is_load { call.result } else { call.argument(0)?.ty };
    let (lanes, rounding) = (call.out.lanes(moved).1, rounding_in(call.name()));
    let stem = call
        .name()
        .split("_rt")
        .next()
        .unwrap_or_default()
        .trim_end_matches(|c: char| c.is_ascii_digit());
    // There is no scalar `vloada_half` or `vstorea_half`, as one `half` needs no more alignment.
    let name = match lanes {
        1 => stem.replace("a_half", "_half"),
        _ => format!("{stem}n"),
    } + if rounding.is_some() { "_r" } else { "" };
    call.cast_pointers_for_library(&name)?;
    let mut operands = ids(&call.arguments);
    operands.extend(Some(lanes).filter(|&lanes| is_load && lanes > 1));
    operands.extend(rounding.map(|mode| mode as u32));
    extended_instruction(call.out, &name, call.result, &operands).map(Some)
}

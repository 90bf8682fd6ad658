//! Math, integer, geometric and relational functions, conversions, and vector loads and stores.

use khronos::{Decoration, FPRoundingMode};

use super::built_in::{Call, Lower, Lowered, look_up};
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Emitter, Kind, Typed, ids};
use crate::spirv::text::{OPENCL_STD, opencl_op_named};
use crate::spirv::words::{Id, Opcode};

/// Those that are one core instruction.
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

/// These take a scalar for each lane of a vector, where SPIR-V wants the vector.
const TAKE_SCALARS: [&str; 9] =
    ["clamp", "fmax", "fmin", "ldexp", "max", "min", "mix", "smoothstep", "step"];

const ROUNDINGS: [(&str, FPRoundingMode); 4] = [
    ("rte", FPRoundingMode::RTE),
    ("rtz", FPRoundingMode::RTZ),
    ("rtp", FPRoundingMode::RTP),
    ("rtn", FPRoundingMode::RTN),
];

pub fn find(name: &str) -> Option<Lower> {
    Some(match name {
        _ if look_up(&CORE, name).is_some() => {
            |call| call.direct(look_up(&CORE, call.name()).ok_or_else(|| call.unsupported())?, &[])
        }
        "any" | "all" => any_or_all,
        "dot" => dot,
        "printf" => print,
        _ if name.starts_with("convert_") => convert,
        _ if name.starts_with("vload") || name.starts_with("vstore") => move_vector,
        _ if opencl_op_named(name).or_else(|| opencl_op_named(&format!("s_{name}"))).is_some() => {
            plain
        }
        _ => return None,
    })
}

/// An instruction of OpenCL.std.
pub fn call(out: &mut Emitter, name: &str, ty: Id, operands: &[u32]) -> Result<Typed> {
    let number = opencl_op_named(name).ok_or_else(|| refusal!("{OPENCL_STD} has no {name}"))?;
    let set = out.module.import(OPENCL_STD)?;
    out.op(Opcode::ExtInst, ty, &[&[set, number as u32], operands].concat())
}

fn plain(this: &mut Call) -> Lowered {
    let name = this.name();
    let for_floats = match name {
        "clamp" => "fclamp",
        "max" => "fmax_common",
        "min" => "fmin_common",
        _ => name,
    };
    let typed =
        this.by_type(0, [for_floats, &format!("s_{name}"), &format!("u_{name}")])?.to_owned();
    if TAKE_SCALARS.contains(&name) {
        for argument in &mut this.arguments {
            *argument = this.out.splat(*argument, this.result)?;
        }
    }
    let name = if opencl_op_named(&typed).is_some() { &typed } else { name };
    call(this.out, name, this.result, &ids(&this.arguments)).map(Some)
}

/// They ask about the top bit of each lane.
fn any_or_all(call: &mut Call) -> Lowered {
    let is_set = call.out.test_number(Opcode::SLessThan, call.argument(0)?, 0)?;
    match call.out.lanes(is_set.ty).1 {
        1 => call.give_truths(is_set),
        _ => call.instruction(
            if call.name() == "any" { Opcode::Any } else { Opcode::All },
            &[is_set.id],
        ),
    }
}

/// Every pointer that it takes is to bytes.
fn print(call: &mut Call) -> Lowered {
    for argument in &mut call.arguments {
        if call.out.pointer(argument.ty).is_ok() {
            let byte = call.out.ty(Kind::Int(8))?;
            *argument = call.out.point_at(*argument, byte)?;
        }
    }
    self::call(call.out, "printf", call.result, &ids(&call.arguments)).map(Some)
}

fn dot(call: &mut Call) -> Lowered {
    match call.out.kind(call.argument(0)?.ty) {
        Kind::Float(_) => call.direct(Opcode::FMul, &[]),
        _ if call.out.is_float(call.result) => call.direct(Opcode::Dot, &[]),
        _ => Err(call.unsupported()),
    }
}

fn rounding_in(name: &str) -> Option<FPRoundingMode> {
    name.split('_').find_map(|part| look_up(&ROUNDINGS, part))
}

/// Decorates a conversion as the ending of its name says.
pub fn add_conversion_modes(out: &mut Emitter, made: Typed, name: &str) -> Result {
    if name.split('_').any(|part| part == "sat") {
        out.decorate(made.id, Decoration::SaturatedConversion, &[])?;
    }
    rounding_in(name)
        .map_or(Ok(()), |mode| out.decorate(made.id, Decoration::FPRoundingMode, &[mode as u32]))
}

/// `convert_uchar4_sat_rte` and the like.
fn convert(call: &mut Call) -> Lowered {
    use Opcode::*;
    let (value, name, ty) = (call.argument(0)?, call.name(), call.result);
    let (from_unsigned, to_unsigned) = (call.is_unsigned(0), name.starts_with("convert_u"));
    let saturates = name.contains("_sat");
    let opcode = match (call.out.is_float(value.ty), call.out.is_float(ty)) {
        (false, false) if saturates && from_unsigned != to_unsigned => {
            return call.direct(if from_unsigned { SatConvertUToS } else { SatConvertSToU }, &[]);
        }
        _ if value.ty == ty => return Ok(Some(value)),
        (true, true) => FConvert,
        (true, false) => [ConvertFToS, ConvertFToU][usize::from(to_unsigned)],
        (false, true) => [ConvertSToF, ConvertUToF][usize::from(from_unsigned)],
        (false, false) => [SConvert, UConvert][usize::from(from_unsigned)],
    };
    let made = call.out.op(opcode, ty, &[value.id])?;
    // Between integers there is nothing to round.
    let modes = if matches!(opcode, SConvert | UConvert) {
        name.split("_rt").next().unwrap_or(name)
    } else {
        name
    };
    add_conversion_modes(call.out, made, modes).map(|()| Some(made))
}

/// `vload4`, `vstorea_half2_rtz` and the like.
fn move_vector(this: &mut Call) -> Lowered {
    let is_load = this.name().starts_with("vload");
    let moved = if is_load { this.result } else { this.argument(0)?.ty };
    let (lanes, rounding) = (this.out.lanes(moved).1, rounding_in(this.name()));
    let stem = this
        .name()
        .split("_rt")
        .next()
        .unwrap_or_default()
        .trim_end_matches(|c: char| c.is_ascii_digit());
    let name = match lanes {
        1 => stem.replace("a_half", "_half"),
        _ => format!("{stem}n"),
    } + if rounding.is_some() { "_r" } else { "" };
    let mut operands = ids(&this.arguments);
    operands.extend(Some(lanes).filter(|&lanes| is_load && lanes > 1));
    operands.extend(rounding.map(|mode| mode as u32));
    call(this.out, &name, this.result, &operands).map(Some)
}

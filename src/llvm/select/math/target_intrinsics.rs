//! The `llvm.spv.*` intrinsics that kernels and shaders both have: geometry, dot products and
//! subgroup operations. Clang emits them for HLSL's built-in functions. Those that only a shader
//! has are in the Vulkan back end.

use khronos::{GroupOperation, PackedVectorFormat, Scope};

use crate::llvm::Result;
use crate::llvm::select::flavour::Flavour;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::words::Opcode::*;
use crate::spirv::words::{Id, Opcode};

/// The intrinsics that have the same name in the library.
const LIBRARY: [&str; 9] = [
    "cross",
    "degrees",
    "distance",
    "length",
    "normalize",
    "radians",
    "rsqrt",
    "smoothstep",
    "step",
];

const DOT_PRODUCT: &str = "SPV_KHR_integer_dot_product";

/// Emits the intrinsic `llvm.spv.NAME`.
pub fn target_intrinsic(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    name: &str,
    ty: Id,
    arguments: &[Typed],
) -> Result<Typed> {
    match (name, arguments) {
        ("any" | "all", &[value]) => {
            let truths = match out.lane_kind(value.ty) {
                Kind::Bool => value,
                Kind::Float(_) => out.test_number(FOrdNotEqual, value, 0)?,
                _ => out.test_number(INotEqual, value, 0)?,
            };
            let opcode = if name == "any" { Any } else { All };
            if truths.ty == ty { Ok(truths) } else { out.op(opcode, ty, &[truths.id]) }
        }
        ("isinf", _) => out.test(IsInf, arguments),
        ("isnan", _) => out.test(IsNan, arguments),
        ("fdot", &[a, b]) if a.ty == ty => out.binary(FMul, a, b),
        ("sdot" | "udot", &[a, b]) if a.ty == ty => out.binary(IMul, a, b),
        ("fdot", _) => out.op(Dot, ty, &ids(arguments)),
        ("sdot", &[a, b]) => integer_dot(out, SDot, a, b),
        ("udot", &[a, b]) => integer_dot(out, UDot, a, b),
        // This is `dot4add.i8packed`, whose ending `stem` has taken for a type and removed.
        ("dot4add", &[sum, a, b]) => packed_dot(out, SDot, sum, [a, b]),
        ("dot4add.u8packed", &[sum, a, b]) => packed_dot(out, UDot, sum, [a, b]),
        ("lerp", _) => flavour.math(out, "mix", ty, arguments),
        _ if LIBRARY.contains(&name) => flavour.math(out, name, ty, arguments),
        _ => match name.strip_prefix("wave.") {
            Some(name) => wave_intrinsic(out, name, ty, arguments),
            None => Err(unsupported!(
                "spirvane has no SPIR-V for the intrinsic llvm.spv.{name} on this target"
            )),
        },
    }
}

/// Emits the dot product of two integer vectors.
fn integer_dot(out: &mut TypedBuilder, opcode: Opcode, a: Typed, b: Typed) -> Result<Typed> {
    let (lane, lanes) = out.lanes(a.ty);
    if out.permits(DOT_PRODUCT) {
        return out.op(opcode, lane, &[a.id, b.id]);
    }
    let products = out.binary(IMul, a, b)?;
    (1..lanes).try_fold(out.extract(products, &[0])?, |sum, at| {
        out.extract(products, &[at]).and_then(|it| out.binary(IAdd, sum, it))
    })
}

/// Adds to `sum` the dot product of two words, each of which holds four bytes.
fn packed_dot(
    out: &mut TypedBuilder,
    opcode: Opcode,
    mut sum: Typed,
    [a, b]: [Typed; 2],
) -> Result<Typed> {
    if out.permits(DOT_PRODUCT) {
        let product = out.op(
            opcode,
            sum.ty,
            &[a.id, b.id, PackedVectorFormat::PackedVectorFormat4x8Bit as u32],
        )?;
        return out.binary(IAdd, product, sum);
    }
    let extend = if opcode == SDot { ShiftRightArithmetic } else { ShiftRightLogical };
    for shift in [24, 16, 8, 0] {
        let mut byte = |word| {
            out.with_number(ShiftLeftLogical, word, shift)
                .and_then(|it| out.with_number(extend, it, 24))
        };
        let (a, b) = (byte(a)?, byte(b)?);
        sum = out.binary(IMul, a, b).and_then(|it| out.binary(IAdd, sum, it))?;
    }
    Ok(sum)
}

/// Emits `llvm.spv.wave.NAME`. A wave is HLSL's name for a subgroup.
fn wave_intrinsic(
    out: &mut TypedBuilder,
    name: &str,
    ty: Id,
    arguments: &[Typed],
) -> Result<Typed> {
    let by_type = |for_floats, for_integers| {
        if out.is_float(ty) { for_floats } else { for_integers }
    };
    let opcode = match name {
        "active.countbits" => GroupNonUniformBallotBitCount,
        "all" => GroupNonUniformAll,
        "any" => GroupNonUniformAny,
        "ballot" => GroupNonUniformBallot,
        "is.first.lane" => GroupNonUniformElect,
        "readlane" => GroupNonUniformShuffle,
        "reduce.max" => by_type(GroupNonUniformFMax, GroupNonUniformSMax),
        "reduce.min" => by_type(GroupNonUniformFMin, GroupNonUniformSMin),
        "reduce.sum" => by_type(GroupNonUniformFAdd, GroupNonUniformIAdd),
        "reduce.umax" => by_type(GroupNonUniformFMax, GroupNonUniformUMax),
        "reduce.umin" => by_type(GroupNonUniformFMin, GroupNonUniformUMin),
        _ => {
            return Err(unsupported!(
                "spirvane has no SPIR-V for the intrinsic llvm.spv.wave.{name} on this target"
            ));
        }
    };
    let (scope, reduce) = (out.word(Scope::Subgroup as u32)?.id, GroupOperation::Reduce as u32);
    let operands = if opcode == GroupNonUniformBallotBitCount {
        let mask = out.ty(Kind::Vector(ty, 4))?;
        vec![scope, reduce, wave_intrinsic(out, "ballot", mask, arguments)?.id]
    } else {
        [scope]
            .into_iter()
            .chain(name.starts_with("reduce.").then_some(reduce))
            .chain(ids(arguments))
            .collect()
    };
    out.op(opcode, ty, &operands)
}

//! LLVM's math intrinsics, as the functions of [`crate::spirv::shader`].
//!
//! Upstream's tests expect GLSL's instruction for the functions that HLSL has, with or without
//! fast-math flags. So on `half` and `float` those are always the device's own.

use khronos::GlslStd450Op as Glsl;

use crate::llvm::ir::Instruction;
use crate::llvm::{Result, refusal};
use crate::spirv::module::{Emitter, Kind, Typed, ids};
use crate::spirv::shader::{Flags, Function, glsl, integer, library};
use crate::spirv::words::{Id, Opcode};

/// These and the next have the same names as [`Function`]s.
const PINNED: [&str; 15] = [
    "acos", "asin", "atan", "cos", "cosh", "exp", "exp2", "log", "log10", "log2", "sin", "sinh",
    "sqrt", "tan", "tanh",
];
const EXACT: [&str; 5] = ["atan2", "copysign", "exp10", "fma", "round"];

pub fn flags_of(instruction: Instruction) -> Flags {
    let has = |flag| instruction.fast_math_flags() & flag != 0;
    Flags {
        may_regroup: has(llvm_sys::LLVMFastMathAllowReassoc),
        may_fuse: has(llvm_sys::LLVMFastMathAllowContract),
        may_approximate: has(llvm_sys::LLVMFastMathApproxFunc),
        may_use_reciprocal: has(llvm_sys::LLVMFastMathAllowReciprocal),
        has_no_nans: has(llvm_sys::LLVMFastMathNoNaNs),
        ignores_sign_of_zero: has(llvm_sys::LLVMFastMathNoSignedZeros),
    }
}

/// None unless `name` is a float intrinsic that is defined here.
pub fn intrinsic(
    out: &mut Emitter,
    name: &str,
    flags: Flags,
    operands: &[Typed],
) -> Result<Option<Typed>> {
    let is_narrow = operands.first().is_some_and(|it| out.bits(it.ty) <= 32);
    let made = match (name, operands) {
        ("pow", _) if is_narrow && flags.may_approximate => glsl::apply(out, Glsl::Pow, operands),
        ("pow", _) => Function::PowF.apply(out, Flags { may_approximate: true, ..flags }, operands),
        ("atan2", _) if is_narrow && flags.may_approximate => {
            glsl::apply(out, Glsl::Atan2, operands)
        }
        ("atan2", &[y, x]) if is_narrow => library::approximate_atan2(out, y, x),
        (_, &[x]) if is_narrow && PINNED.contains(&name) => {
            name.parse::<Function>()?.native(out, x)
        }
        ("powi", &[base, exponent]) if out.bits(exponent.ty) > 1 => {
            let exponent = out.splat(exponent, base.ty)?;
            Function::FPowI.apply(out, flags, &[base, exponent])
        }
        ("maximum", _) => Function::MaximumF.apply(out, flags, operands),
        ("minimum", _) => Function::MinimumF.apply(out, flags, operands),
        _ if PINNED.contains(&name) || EXACT.contains(&name) => {
            name.parse::<Function>()?.apply(out, flags, operands)
        }
        _ => return Ok(None),
    };
    made.map(Some)
}

/// The rest, which the selector asks for by OpenCL's names.
pub fn library_call(out: &mut Emitter, name: &str, ty: Id, operands: &[Typed]) -> Result<Typed> {
    let op = match (name, operands) {
        ("ceil", _) => Glsl::Ceil,
        ("fabs", _) => Glsl::FAbs,
        ("floor", _) => Glsl::Floor,
        ("fmax", _) => Glsl::NMax,
        ("fmin", _) => Glsl::NMin,
        ("frexp", _) => Glsl::Frexp,
        ("ldexp", _) => Glsl::Ldexp,
        ("mad", _) => Glsl::Fma,
        ("modf", _) => Glsl::Modf,
        ("rint", _) => Glsl::RoundEven,
        ("s_abs", _) => Glsl::SAbs,
        ("trunc", _) => Glsl::Trunc,
        ("clz", _) => return Function::Ctlz.apply(out, Flags::default(), operands),
        ("ctz", _) => return Function::Cttz.apply(out, Flags::default(), operands),
        ("sincos", &[x, place]) => {
            let cosine = Function::Cos.apply(out, Flags::default(), &[x])?;
            out.statement(Opcode::Store, &[place.id, cosine.id])?;
            return Function::Sin.apply(out, Flags::default(), &[x]);
        }
        ("u_mul_hi" | "s_mul_hi", _) => {
            let opcode =
                if name == "u_mul_hi" { Opcode::UMulExtended } else { Opcode::SMulExtended };
            let pair = out.ty(Kind::Struct([ty; 2].into()))?;
            return out.op(opcode, pair, &ids(operands)).and_then(|it| out.extract(it, &[1]));
        }
        (_, &[a, b]) if name.ends_with("_sat") => return integer::saturate(out, name, a, b),
        _ => {
            let made = intrinsic(out, name, Flags::default(), operands)?;
            return made.ok_or_else(|| refusal!("Vulkan has no {name}"));
        }
    };
    glsl::call(out, op, ty, operands)
}

//! Maps LLVM's math intrinsics to the functions of [`crate::spirv::shader`].
//!
//! The instructions of GLSL.std.450 are approximate, and undefined for some arguments. LLVM
//! promises more unless a call has the `afn` flag, so most intrinsics become the library's exact
//! functions.

use khronos::GlslStd450Op as Glsl;

use crate::llvm::Result;
use crate::llvm::ir::Instruction;
use crate::spirv::module::{Kind, Typed, TypedBuilder, ids};
use crate::spirv::shader::{Flags, Function, glsl, integer, library, scaling};
use crate::spirv::words::{Id, Opcode};

/// The intrinsics that [`MathLibrary::prefers_native`] applies to. Each has the name of a
/// [`Function`].
const NATIVE: [&str; 15] = [
    "acos", "asin", "atan", "cos", "cosh", "exp", "exp2", "log", "log10", "log2", "sin", "sinh",
    "sqrt", "tan", "tanh",
];

/// The other intrinsics that have the name of a [`Function`].
const EXACT: [&str; 5] = ["atan2", "copysign", "exp10", "fma", "round"];

/// Returns an instruction's fast-math flags.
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

/// Chooses the form of each of a module's math functions.
#[derive(Clone, Copy)]
pub struct MathLibrary {
    /// Whether HLSL's math functions on `half` and `float` become the device's approximate
    /// instructions, even without `afn`. LLVM's own tests expect that of a module that has no
    /// entry point, and whose triple does not name a library.
    pub prefers_native: bool,
}

impl MathLibrary {
    /// Emits the intrinsic `name`, or returns None if it is not one of the float functions that
    /// this file maps.
    pub fn intrinsic(
        self,
        out: &mut TypedBuilder,
        name: &str,
        flags: Flags,
        operands: &[Typed],
    ) -> Result<Option<Typed>> {
        // Most of these instructions of GLSL.std.450 take only floats of 16 or 32 bits.
        let fits_word = operands.first().is_some_and(|it| out.bits(it.ty) <= 32);
        let (is_approximate, is_native) =
            (fits_word && flags.may_approximate, fits_word && self.prefers_native);
        let result = match (name, operands) {
            // HLSL defines these two functions to be GLSL.std.450's instructions.
            ("pow", _) if is_approximate => glsl::apply(out, Glsl::Pow, operands),
            ("atan2", _) if is_approximate => glsl::apply(out, Glsl::Atan2, operands),
            ("pow", _) => {
                Function::PowF.apply(out, Flags { may_approximate: is_native, ..flags }, operands)
            }
            ("atan2", &[y, x]) if is_native => library::approximate_atan2(out, y, x),
            (_, &[x]) if is_native && NATIVE.contains(&name) => name
                .parse::<Function>()
                .map_err(|_| internal!("the library lacks {name}"))?
                .native(out, x),
            ("powi", &[base, exponent]) if out.bits(exponent.ty) > 1 => {
                let exponent = out.splat(exponent, base.ty)?;
                Function::FPowI.apply(out, flags, &[base, exponent])
            }
            ("maximum", _) => Function::MaximumF.apply(out, flags, operands),
            ("minimum", _) => Function::MinimumF.apply(out, flags, operands),
            _ if NATIVE.contains(&name) || EXACT.contains(&name) => name
                .parse::<Function>()
                .map_err(|_| internal!("the library lacks {name}"))?
                .apply(out, flags, operands),
            _ => return Ok(None),
        };
        result.map(Some)
    }

    /// Emits a function that the selector asks for, by the name that OpenCL.std has for it.
    pub fn call(
        self,
        out: &mut TypedBuilder,
        name: &str,
        ty: Id,
        operands: &[Typed],
    ) -> Result<Typed> {
        if let (Ok(op), &[a, b]) = (name.parse(), operands) {
            return integer::saturate(out, op, a, b);
        }
        let mut exact = |function: Function| function.apply(out, Flags::default(), operands);
        let op = match (name, operands) {
            ("ceil", _) => Glsl::Ceil,
            ("fabs", _) => Glsl::FAbs,
            ("floor", _) => Glsl::Floor,
            ("fmax", _) => Glsl::NMax,
            ("fmin", _) => Glsl::NMin,
            ("mad", _) => Glsl::Fma,
            ("trunc", _) => Glsl::Trunc,
            ("frexp", _) if self.prefers_native => Glsl::Frexp,
            ("ldexp", _) if self.prefers_native => Glsl::Ldexp,
            ("modf", _) if self.prefers_native => Glsl::Modf,
            ("ldexp", _) => return exact(Function::Ldexp),
            ("rint", _) => return exact(Function::RoundEven),
            ("s_abs", _) => return exact(Function::AbsI),
            ("clz", _) => return exact(Function::Ctlz),
            ("ctz", _) => return exact(Function::Cttz),
            ("frexp" | "modf" | "sincos", &[x, place]) => {
                let [first, second] = match name {
                    "frexp" => scaling::frexp(out, x)?,
                    "modf" => scaling::modf(out, x)?,
                    _ => [
                        Function::Sin.apply(out, Flags::default(), &[x])?,
                        Function::Cos.apply(out, Flags::default(), &[x])?,
                    ],
                };
                return out.statement(Opcode::Store, &[place.id, second.id]).map(|()| first);
            }
            ("u_mul_hi" | "s_mul_hi", _) => {
                let opcode =
                    if name == "u_mul_hi" { Opcode::UMulExtended } else { Opcode::SMulExtended };
                let pair = out.ty(Kind::Struct([ty; 2].into()))?;
                return out.op(opcode, pair, &ids(operands)).and_then(|it| out.extract(it, &[1]));
            }
            _ => {
                let result = self.intrinsic(out, name, Flags::default(), operands)?;
                return result.ok_or_else(|| unsupported!("Vulkan has no {name}"));
            }
        };
        glsl::call(out, op, ty, operands)
    }
}

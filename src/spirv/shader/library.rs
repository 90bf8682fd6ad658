//! The math functions, and the choice of which form each takes for a type and its fast-math flags.
//!
//! The kernel compiler and the LLVM IR compiler, `llc`, both call [`Function::apply`]. It uses the
//! device's instruction where Vulkan bounds its error well enough, or where the flag `afn` allows
//! an approximation. Otherwise it emits a few instructions for a simple function, or else calls a
//! routine from one of the sibling files. An f16 result that needs rounding is computed in f32.
//!
//! `docs/math.md` gives the accuracy of each form, and `test/compile/accuracy.py` measures it.

use std::f64::consts::{LOG2_10, LOG10_2};

use khronos::GlslStd450Op as Glsl;

use super::control::routine;
use super::convert::{Rounding, narrow, widen};
use super::flags::Flags;
use super::formula::{self, Value};
use super::order::Extreme::{Greatest, Least};
use super::{
    angle, erf, exponential, fma, glsl, integer, logarithm, power, rounding, scaling, trigonometry,
};
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// A math function. Each has the name and meaning of an op in MLIR's `math` or `arith` dialect,
/// except `exp10` and `ldexp`, which are LLVM's.
#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[rustfmt::skip]
pub enum Function {
    AbsI, Ctlz, Cttz, Ctpop, IPowI,
    IsFinite, IsInf, IsNan, IsNormal,
    AbsF, CopySign, Ceil, Floor, Round, RoundEven, Trunc, RemF, Fma,
    MaximumF, MinimumF, MaxNumF, MinNumF, ClampF,
    Sqrt, Rsqrt, Cbrt, PowF, FPowI, Ldexp,
    Exp, Exp2, Exp10, ExpM1, Log, Log2, Log10, Log1p,
    Sin, Cos, Tan, Asin, Acos, Atan, Atan2,
    Sinh, Cosh, Tanh, Asinh, Acosh, Atanh, Erf, Erfc,
}

use Function::*;

impl Function {
    /// Emits the function. The operands are scalars, or vectors with the same number of lanes.
    pub fn apply(self, out: &mut TypedBuilder, flags: Flags, operands: &[Typed]) -> Result<Typed> {
        let width = operands.first().map_or(0, |it| out.bits(it.ty));
        if let Some(op) = self.accurate_instruction(width, flags) {
            return glsl::apply(out, op, operands);
        }
        // The device's approximate instructions do not take an f64, so `afn` is ignored there.
        let flags = Flags { may_approximate: flags.may_approximate && width <= 32, ..flags };
        match *operands {
            [x] => formula::write(out, [x], |[x]| self.unary(x, flags)),
            [a, b] => formula::write(out, [a, b], |[a, b]| self.binary(a, b, flags)),
            [a, b, c] => formula::write(out, [a, b, c], |all| self.ternary(all, flags)),
            _ => Err(invalid!("it has too many or too few operands")),
        }
    }

    /// Returns the instruction that is accurate enough to be the whole function, if there is one.
    fn accurate_instruction(self, width: u32, flags: Flags) -> Option<Glsl> {
        Some(match self {
            AbsF => Glsl::FAbs,
            Ceil => Glsl::Ceil,
            Floor => Glsl::Floor,
            RoundEven if width < 64 => Glsl::RoundEven,
            Fma if flags.may_fuse => Glsl::Fma,
            Sqrt if width > 16 => Glsl::Sqrt,
            // Kernels spend their time in these, and Vulkan bounds their relative error.
            Rsqrt if width == 32 => Glsl::InverseSqrt,
            Exp if width == 32 => Glsl::Exp,
            Exp2 if width == 32 => Glsl::Exp2,
            _ => return None,
        })
    }

    /// Emits the bare approximate instruction on an f16 or an f32. It is for modules with no entry
    /// point, where LLVM's tests require it.
    pub fn native(self, out: &mut TypedBuilder, x: Typed) -> Result<Typed> {
        formula::write(out, [x], |[x]| self.on_device(x))
    }

    /// Applies the device's instruction, with a change of base for `exp10` and `log10`.
    fn on_device(self, x: Value) -> Value {
        match (self, self.approximate_instruction()) {
            (_, None) => self.wrong_arity(x),
            (Exp10, Some(op)) => times(x, LOG2_10).glsl(op, &[]),
            (Log10, Some(op)) => times(x.glsl(op, &[]), LOG10_2),
            (_, Some(op)) => x.glsl(op, &[]),
        }
    }

    /// Returns the instruction that `afn` allows in place of a routine, if there is one.
    fn approximate_instruction(self) -> Option<Glsl> {
        Some(match self {
            Sqrt => Glsl::Sqrt,
            Rsqrt => Glsl::InverseSqrt,
            Exp => Glsl::Exp,
            Exp2 | Exp10 => Glsl::Exp2,
            Log => Glsl::Log,
            Log2 | Log10 => Glsl::Log2,
            Sin => Glsl::Sin,
            Cos => Glsl::Cos,
            Tan => Glsl::Tan,
            Asin => Glsl::Asin,
            Acos => Glsl::Acos,
            Atan => Glsl::Atan,
            Sinh => Glsl::Sinh,
            Cosh => Glsl::Cosh,
            Tanh => Glsl::Tanh,
            _ => return None,
        })
    }

    fn unary(self, x: Value, flags: Flags) -> Value {
        match self {
            AbsI => integer::abs(x),
            Ctlz => integer::leading_zeros(x),
            Cttz => integer::trailing_zeros(x),
            Ctpop => integer::count_ones(x),
            IsFinite => x.is_finite(),
            IsInf => x.is_infinite(),
            IsNan => x.is_nan(),
            IsNormal => x.is_normal(),
            Round => rounding::round(x),
            RoundEven => rounding::round_even(x),
            Trunc => rounding::trunc(x),
            _ if flags.may_approximate && self.approximate_instruction().is_some() => {
                self.approximate(x, flags)
            }
            _ if x.width() == 16 => {
                in_f32([x], |[x]| x.emit(|out| self.apply(out, flags, &[x.typed])))
            }
            Rsqrt => 1.0 / x.sqrt(),
            _ => self.call_unary(x),
        }
    }

    /// Emits the form that the flag `afn` allows.
    fn approximate(self, x: Value, flags: Flags) -> Value {
        match self {
            // Lavapipe crashes on most of these instructions in f16.
            _ if x.width() == 16 => {
                self.approximate(widen(x), flags).convert(Opcode::FConvert, x.typed.ty)
            }
            // Vulkan's `Tanh` may be sinh / cosh, which is NaN once those overflow. The clamp loses
            // nothing, because tanh 10 already rounds to 1 in f32.
            Tanh => {
                let result = self.on_device(x.clamp(-10.0, 10.0));
                if flags.has_no_nans { result } else { result.unless(x.is_nan(), x) }
            }
            _ => self.on_device(x),
        }
    }

    /// Calls the accurate routine for a function of one f32 or f64.
    fn call_unary(self, x: Value) -> Value {
        let body = match self {
            Cbrt => power::cbrt,
            Exp => exponential::exp,
            Exp2 => exponential::exp2,
            Exp10 => power::exp10,
            ExpM1 => exponential::expm1,
            Log => logarithm::log,
            Log2 => logarithm::log2,
            Log10 => logarithm::log10,
            Log1p => logarithm::log1p,
            Sin => trigonometry::sin,
            Cos => trigonometry::cos,
            Tan => trigonometry::tan,
            Asin => angle::asin,
            Acos => angle::acos,
            Atan => angle::atan,
            Sinh => exponential::sinh,
            Cosh => exponential::cosh,
            Tanh => exponential::tanh,
            Asinh => logarithm::asinh,
            Acosh => logarithm::acosh,
            Atanh => logarithm::atanh,
            Erf => erf::erf,
            Erfc => erf::erfc,
            _ => return self.wrong_arity(x),
        };
        routine(self.into(), [x], |[x]| body(x))
    }

    fn binary<'f>(self, a: Value<'f>, b: Value<'f>, flags: Flags) -> Value<'f> {
        if let (PowF | FPowI, Some(n)) = (self, small_exponent(b)) {
            return in_f32([a], |[a]| power::small_power(a, n));
        }
        let name = self.into();
        match self {
            IPowI => routine(name, [a, b], |[a, b]| integer::power(a, b)),
            CopySign => a.with_sign_of(b),
            MaximumF => Greatest.propagating_nan(a, b, flags),
            MinimumF => Least.propagating_nan(a, b, flags),
            MaxNumF => Greatest.ignoring_nan(a, b, flags),
            MinNumF => Least.ignoring_nan(a, b, flags),
            PowF if flags.may_approximate => {
                // Lavapipe crashes on a `Pow` of f16.
                let body = |all| in_f32(all, |[a, b]| power::approximate_pow(a, b));
                routine("approximate_powf", [a, b], body)
            }
            PowF => in_f32([a, b], |all| routine(name, all, |[a, b]| power::pow(a, b))),
            FPowI => in_f32([a], |[a]| power::powi(a, b, |a, b| PowF.binary(a, b, flags))),
            Ldexp => in_f32([a], |[a]| routine(name, [a, b], |[a, b]| scaling::ldexp(a, b))),
            RemF => in_f32([a, b], |all| routine(name, all, |[a, b]| rounding::remainder(a, b))),
            Atan2 => in_f32([a, b], |all| routine(name, all, |[a, b]| angle::atan2(a, b))),
            _ => self.wrong_arity(a),
        }
    }

    fn ternary<'f>(self, operands: [Value<'f>; 3], flags: Flags) -> Value<'f> {
        let [x, least, most] = operands;
        match self {
            ClampF => Greatest.propagating_nan(Least.propagating_nan(x, most, flags), least, flags),
            Fma if x.width() == 16 => routine("fma", operands, fma::fma_of_halves),
            Fma => routine("fma", operands, fma::fma),
            _ => self.wrong_arity(x),
        }
    }

    /// Fails the formula, because the function was given the wrong number of operands.
    fn wrong_arity(self, any: Value) -> Value {
        let name: &str = self.into();
        any.emit(|_| Err(invalid!("{name} has the wrong number of operands")))
    }
}

/// Emits the device's `Atan2`, with C's results where that is undefined. It is not a form of
/// [`Function::Atan2`], because a kernel must be readable as MLIR, whose `spirv` dialect lacks that
/// instruction.
pub fn approximate_atan2(out: &mut TypedBuilder, y: Typed, x: Typed) -> Result<Typed> {
    formula::write(out, [y, x], |[y, x]| angle::approximate_atan2(y, x))
}

/// Computes with f32 in place of f16. Other types stay as they are.
fn in_f32<'f, const N: usize>(
    operands: [Value<'f>; N],
    formula: impl FnOnce([Value<'f>; N]) -> Value<'f>,
) -> Value<'f> {
    match operands[0].width() {
        16 => narrow(formula(operands.map(widen)), 16, Rounding::NearestEven),
        _ => formula(operands),
    }
}

/// Multiplies by a constant without `NoContraction`, so that the driver may fuse the product.
fn times(x: Value, factor: f64) -> Value {
    x.emit(|out| {
        let (lane, lanes) = out.lanes(x.typed.ty);
        let factor = out.float(lane, factor)?;
        out.binary(
            if lanes > 1 { Opcode::VectorTimesScalar } else { Opcode::FMul },
            x.typed,
            factor,
        )
    })
}

/// Returns the exponent, if it is a scalar constant so small that repeated multiplication loses
/// little.
fn small_exponent(exponent: Value) -> Option<i64> {
    let (bits, is_float) =
        exponent.with_builder(|out| (out.known(exponent.typed), out.is_float(exponent.typed.ty)));
    (0..=4).find(|&n| {
        bits == Some(if is_float { exponent.format().whole_number(n) } else { n as u64 })
    })
}

//! Folds f64 arithmetic on a target without Float64, where it is possible only on constants.
//!
//! Exporters of machine-learning models write a scale as `1.0 / sqrt(64.0)` in f64, and narrow it
//! at once. Such an expression is evaluated here, on the CPU. Any other f64 arithmetic is an error.

use super::lane_op::{LaneOp, Operand};
use super::words::{known_bits, lane_from_bits, words_of};
use crate::kernel::memory::cursor::{Cursor, Result};
use crate::mlir::ops::{arith, math};
use crate::mlir::{Failure, Value};
use crate::spirv::{Capability, vulkan};

/// Reports that the current op needs the Float64 capability.
pub fn needs_float64<'c>(cx: &Cursor<'_, 'c>) -> Failure {
    cx.fail(unsupported!("computing with f64 needs {}", vulkan::remedy(Capability::Float64)))
}

/// Evaluates `op`, and returns its result as a constant. It fails if an operand is not a constant,
/// if the op has a rounding mode, or if it is not one that [`fold`] knows.
pub fn fold_double<'c>(
    cx: &mut Cursor<'_, 'c>,
    op: LaneOp<'c>,
    operands: &[Operand<'c>],
) -> Result<Vec<Value<'c>>> {
    let mut numbers = Vec::new();
    for &(value, lane) in operands {
        let words = words_of(cx, value, lane)?;
        let bits = known_bits(&words).ok_or_else(|| needs_float64(cx))?;
        // An integer operand, which only `math.fpowi` has, is sign-extended and converted to f64.
        let spare = 128 - lane.repr.bits();
        let integer = (bits << spare).cast_signed() >> spare;
        numbers.push(lane.repr.format().map_or(integer as f64, |_| f64::from_bits(bits as u64)));
    }
    let result = fold(op.name, &numbers).filter(|_| op.rounding.is_none());
    let result = result.ok_or_else(|| needs_float64(cx))?;
    Ok(vec![lane_from_bits(cx, result.to_bits().into(), operands[0].1)])
}

/// Evaluates the op of this name, if it is one that can be folded.
fn fold(name: &str, operands: &[f64]) -> Option<f64> {
    Some(match (name, operands) {
        (arith::ADDF, [a, b]) => a + b,
        (arith::SUBF, [a, b]) => a - b,
        (arith::MULF, [a, b]) => a * b,
        (arith::DIVF, [a, b]) => a / b,
        (arith::REMF, [a, b]) => a % b,
        (arith::MAXIMUMF | arith::MINIMUMF, [a, b]) if a.is_nan() || b.is_nan() => f64::NAN,
        (arith::MAXNUMF | arith::MINNUMF, &[a, b]) if a.is_nan() || b.is_nan() => a.max(b),
        (arith::MAXIMUMF | arith::MAXNUMF, &[a, b]) => std::cmp::max_by(a, b, f64::total_cmp),
        (arith::MINIMUMF | arith::MINNUMF, &[a, b]) => std::cmp::min_by(a, b, f64::total_cmp),
        (math::FMA, &[a, b, c]) => a.mul_add(b, c),
        (math::POWF | math::FPOWI, &[a, b]) => a.powf(b),
        (math::ATAN2, &[a, b]) => a.atan2(b),
        (_, &[a]) => unary_function(name)?(a),
        _ => return None,
    })
}

fn unary_function(name: &str) -> Option<fn(f64) -> f64> {
    Some(match name {
        math::SQRT => f64::sqrt,
        math::RSQRT => |a| a.sqrt().recip(),
        math::CBRT => f64::cbrt,
        math::EXP => f64::exp,
        math::EXP2 => f64::exp2,
        math::EXPM1 => f64::exp_m1,
        math::LOG => f64::ln,
        math::LOG2 => f64::log2,
        math::LOG10 => f64::log10,
        math::LOG1P => f64::ln_1p,
        math::SIN => f64::sin,
        math::COS => f64::cos,
        math::TAN => f64::tan,
        math::ASIN => f64::asin,
        math::ACOS => f64::acos,
        math::ATAN => f64::atan,
        math::SINH => f64::sinh,
        math::COSH => f64::cosh,
        math::TANH => f64::tanh,
        math::ASINH => f64::asinh,
        math::ACOSH => f64::acosh,
        math::ATANH => f64::atanh,
        math::FLOOR => f64::floor,
        math::CEIL => f64::ceil,
        math::TRUNC => f64::trunc,
        math::ROUND => f64::round,
        math::ROUNDEVEN => f64::round_ties_even,
        _ => return None,
    })
}

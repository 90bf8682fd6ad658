//! f64 arithmetic without Float64, which is only possible on constants.
//!
//! Exporters write a scale as `1.0 / sqrt(64.0)` in f64, and narrow it at once. That is worked out
//! here, in the host's own f64.

use khronos::Capability;

use super::constants::known_bits;
use super::scalar::{LaneOp, Operand};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Failure, Value};
use crate::spirv::vulkan;

impl<'c> Lowering<'_, 'c> {
    pub(super) fn needs_float64(&self) -> Failure {
        self.fail(format_args!("computing with f64 needs {}", vulkan::remedy(Capability::Float64)))
    }

    pub(super) fn fold_double(
        &mut self,
        op: LaneOp<'c>,
        operands: &[Operand<'c>],
    ) -> Result<Vec<Value<'c>>> {
        let mut numbers = Vec::new();
        for &(value, lane) in operands {
            let words = self.words_of(value, lane)?;
            let bits = known_bits(&words).ok_or_else(|| self.needs_float64())?;
            // Only `math.fpowi` has an integer operand.
            let spare = 128 - lane.repr.bits();
            let integer = (bits << spare).cast_signed() >> spare;
            numbers
                .push(lane.repr.format().map_or(integer as f64, |_| f64::from_bits(bits as u64)));
        }
        let result = fold(op.mnemonic(), &numbers).filter(|_| op.rounding.is_none());
        let result = result.ok_or_else(|| self.needs_float64())?;
        Ok(vec![self.lane_with_bits(result.to_bits().into(), operands[0].1)])
    }
}

fn fold(mnemonic: &str, operands: &[f64]) -> Option<f64> {
    Some(match (mnemonic, operands) {
        ("addf", [a, b]) => a + b,
        ("subf", [a, b]) => a - b,
        ("mulf", [a, b]) => a * b,
        ("divf", [a, b]) => a / b,
        ("remf", [a, b]) => a % b,
        ("maximumf" | "minimumf", [a, b]) if a.is_nan() || b.is_nan() => f64::NAN,
        ("maxnumf" | "minnumf", &[a, b]) if a.is_nan() || b.is_nan() => a.max(b),
        ("maximumf" | "maxnumf", &[a, b]) => std::cmp::max_by(a, b, f64::total_cmp),
        ("minimumf" | "minnumf", &[a, b]) => std::cmp::min_by(a, b, f64::total_cmp),
        ("fma", &[a, b, c]) => a.mul_add(b, c),
        ("powf" | "fpowi", &[a, b]) => a.powf(b),
        ("atan2", &[a, b]) => a.atan2(b),
        (_, &[a]) => function(mnemonic)?(a),
        _ => return None,
    })
}

fn function(mnemonic: &str) -> Option<fn(f64) -> f64> {
    Some(match mnemonic {
        "sqrt" => f64::sqrt,
        "rsqrt" => |a| a.sqrt().recip(),
        "cbrt" => f64::cbrt,
        "exp" => f64::exp,
        "exp2" => f64::exp2,
        "expm1" => f64::exp_m1,
        "log" => f64::ln,
        "log2" => f64::log2,
        "log10" => f64::log10,
        "log1p" => f64::ln_1p,
        "sin" => f64::sin,
        "cos" => f64::cos,
        "tan" => f64::tan,
        "asin" => f64::asin,
        "acos" => f64::acos,
        "atan" => f64::atan,
        "sinh" => f64::sinh,
        "cosh" => f64::cosh,
        "tanh" => f64::tanh,
        "asinh" => f64::asinh,
        "acosh" => f64::acosh,
        "atanh" => f64::atanh,
        "floor" => f64::floor,
        "ceil" => f64::ceil,
        "trunc" => f64::trunc,
        "round" => f64::round,
        "roundeven" => f64::round_ties_even,
        _ => return None,
    })
}

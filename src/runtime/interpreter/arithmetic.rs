//! Computes the ops of `arith` and `math`, on the bits of numbers.
//!
//! Integers are computed in 64 bits and truncated. Floats are computed in f64 and rounded to their
//! type. For addition, subtraction, multiplication, division and square roots, that gives the
//! correctly rounded f32, f16 or bf16, because f64 has more than twice their digits.

use std::cmp::Ordering;

use crate::predicate::FloatPredicate;
use crate::program::code::Arithmetic::{self, *};
use crate::program::element::Lane;

/// Applies `op` to operands of the type `from`, for a result of the type `to`. Operands that it
/// does not take are ignored. Returns `None` for an integer division by zero, and an arbitrary
/// number where MLIR's result is poison.
pub fn compute(op: Arithmetic, from: Lane, to: Lane, [a, b, c]: [u64; 3]) -> Option<u64> {
    let (x, y, width) = (from.to_signed(a), from.to_signed(b), from.bits());
    let (distance, float) = (b.min(64) as u32, |bits| from.to_float(bits));
    Some(to.wrap(match op {
        AddI => a.wrapping_add(b),
        SubI => a.wrapping_sub(b),
        MulI => a.wrapping_mul(b),
        DivSI => (y != 0).then(|| x.wrapping_div(y))? as u64,
        RemSI => (y != 0).then(|| x.wrapping_rem(y))? as u64,
        DivUI => a.checked_div(b)?,
        RemUI => a.checked_rem(b)?,
        AndI => a & b,
        OrI => a | b,
        XorI => a ^ b,
        ShlI => a.unbounded_shl(distance),
        ShrSI => x.unbounded_shr(distance) as u64,
        ShrUI => a.unbounded_shr(distance),
        MinSI => x.min(y) as u64,
        MaxSI => x.max(y) as u64,
        MinUI => a.min(b),
        MaxUI => a.max(b),
        AbsI => x.unsigned_abs(),
        CtPop => a.count_ones().into(),
        CtLz => (a.leading_zeros() - (64 - width)).into(),
        CtTz => a.trailing_zeros().min(width).into(),
        Resize => a,
        ResizeSigned => x as u64,
        CmpI(predicate) if predicate.is_signed() => predicate.relation().holds(x.cmp(&y)).into(),
        CmpI(predicate) => predicate.relation().holds(a.cmp(&b)).into(),
        CmpF(predicate) => compare_floats(predicate, float(a).partial_cmp(&float(b))).into(),
        SIToFP => to.round_integer(x.into()),
        UIToFP => to.round_integer(a.into()),
        FPToSI => float(a) as i64 as u64,
        FPToUI => float(a) as u64,
        // Going through f64 would round a fused multiply-add twice.
        Fma if from == Lane::F32 => {
            (float(a) as f32).mul_add(float(b) as f32, float(c) as f32).to_bits().into()
        }
        _ => to.round(on_floats(op, [a, b, c].map(float))),
    }))
}

/// Evaluates a predicate of `arith.cmpf`. `order` is `None` if an operand is a NaN.
fn compare_floats(predicate: FloatPredicate, order: Option<Ordering>) -> bool {
    match (order, predicate.relation()) {
        (None, _) => predicate.holds_for_nan(),
        (Some(order), Ok(relation)) => relation.holds(order),
        (Some(_), Err(result)) => result,
    }
}

/// Computes an operation on floats.
fn on_floats(op: Arithmetic, [x, y, z]: [f64; 3]) -> f64 {
    match op {
        AddF => x + y,
        SubF => x - y,
        MulF => x * y,
        DivF => x / y,
        RemF => x % y,
        NegF => -x,
        MinimumF | MaximumF if x.is_nan() || y.is_nan() => f64::NAN,
        // The total order has -0 below +0.
        MinimumF => std::cmp::min_by(x, y, f64::total_cmp),
        MaximumF => std::cmp::max_by(x, y, f64::total_cmp),
        MinNumF => x.min(y),
        MaxNumF => x.max(y),
        AbsF => x.abs(),
        CopySign => x.copysign(y),
        Fma => x.mul_add(y, z),
        Ceil => x.ceil(),
        Floor => x.floor(),
        Round => x.round(),
        RoundEven => x.round_ties_even(),
        Trunc => x.trunc(),
        Sqrt => x.sqrt(),
        RSqrt => x.sqrt().recip(),
        Cbrt => x.cbrt(),
        PowF => x.powf(y),
        Exp => x.exp(),
        Exp2 => x.exp2(),
        ExpM1 => x.exp_m1(),
        Log => x.ln(),
        Log2 => x.log2(),
        Log10 => x.log10(),
        Log1P => x.ln_1p(),
        Sin => x.sin(),
        Cos => x.cos(),
        Tan => x.tan(),
        ASin => x.asin(),
        ACos => x.acos(),
        ATan => x.atan(),
        ATan2 => x.atan2(y),
        SinH => x.sinh(),
        CosH => x.cosh(),
        TanH => x.tanh(),
        ResizeFloat => x,
        _ => unreachable!("it is an op on integers"),
    }
}

//! Emits a fused multiply-add that is correctly rounded. Vulkan's `Fma` may round twice ("Precision
//! and Operation of SPIR-V Instructions").
//!
//! Most GPUs do fuse, so the code first tests at run time whether this one does, and then skips the
//! rest. Otherwise it uses Boldo and Melquiond's emulation. Error-free transformations give the
//! exact a b + c as a sum of three floats. The two small ones are added with *rounding to odd*,
//! which sets the last bit if anything was lost, so that the last addition cannot mistake its
//! result for a tie. In binary, with four bits of precision:
//!
//! ```text
//! exact sum                  1.000 + 0.0001 + 0.000000001
//! small ones to nearest      1.000 + 0.0001000     a false tie, which rounds to 1.000
//! small ones to odd          1.000 + 0.0001001     which rounds correctly to 1.001
//! ```

use super::control::branch_if;
use super::convert::{Rounding, narrow, widen};
use super::format::two_to;
use super::formula::Value;
use super::pair::Pair;

/// Returns a b + c for f16. The product is exact in f32, so only the sum needs rounding to odd.
pub fn fma_of_halves<'f>(operands: [Value<'f>; 3]) -> Value<'f> {
    let [a, b, c] = operands.map(widen);
    narrow(round_to_odd(Pair::sum(a * b, c)), 16, Rounding::NearestEven)
}

/// Returns a b + c for scalars of f32 or f64. It branches, so it must be in a routine.
pub fn fma<'f>([a, b, c]: [Value<'f>; 3]) -> Value<'f> {
    let native = a.mul_add(b, c);
    // A product that has a zero, an infinity or a NaN in it is exact.
    let needs_emulation = !device_fuses(a) & a.is_finite_nonzero() & b.is_finite_nonzero();
    let [result] = branch_if([native], needs_emulation, || {
        [emulate(a, b, c).unless(c.is_zero(), a * b).unless(!c.is_finite(), c)]
    });
    result
}

/// Tests whether `Fma` rounds once, by computing (1 + h)² - (1 + 2h), whose result h² is otherwise
/// lost. h is a small power of two that depends on one bit of the run-time value `any`. It must not
/// be a constant, because a driver may fold constants differently from how its device computes.
fn device_fuses(any: Value) -> Value {
    let h = any.power_of_two((any.top_word() & 1) - (any.format().precision / 2 + 3));
    let x = 1.0 + h;
    x.mul_add(x, -(x + h)).gt(0.0)
}

/// Rounds a double-word number to one float, whose last bit is set if the result is inexact.
fn round_to_odd(sum: Pair) -> Value {
    let Pair { high, low } = sum;
    let (top, is_inexact) = (high.top_word(), low.abs().gt(0.0));
    // An inexact result is the sum rounded toward zero, with its last bit set. If the two signs
    // differ, `high` was rounded away from zero, so one is first subtracted from its bits.
    let has_grown = (top ^ low.top_word()) >> 31;
    let odd = match high.width() {
        64 => {
            let word = high.low_word();
            (top - word.is_below(has_grown).one_if_true()).join((word - has_grown) | 1)
        }
        _ => high.with_top_word((top - has_grown) | 1),
    };
    high.unless(is_inexact, odd)
}

/// Returns a b + c for finite operands that are not zero. They are scaled to make the product near
/// 1, so that no step overflows or underflows.
fn emulate<'f>(a: Value<'f>, b: Value<'f>, c: Value<'f>) -> Value<'f> {
    let precision = a.format().precision;
    let split = |x: Value<'f>| {
        let (significand, exponent) = x.split();
        (significand.with_sign_of(x), exponent)
    };
    let (a_scaled, a_exponent) = split(a);
    let (b_scaled, b_exponent) = split(b);
    let (c_scaled, c_exponent) = split(c);
    let exponent = a_exponent + b_exponent;
    // The distance between the exponents is clamped. If c is far smaller than the product, only
    // its sign affects the rounding. If it is far larger, the result is c.
    let (distance, farthest) = (c_exponent - exponent, precision + 4);
    let term = c_scaled * c.power_of_two(distance.clamp(-2 * precision - 4, farthest));

    let product = Pair::product(a_scaled, b_scaled);
    let sum = Pair::sum(term, product.high);
    let result = Pair::sum(sum.high, round_to_odd(Pair::sum(sum.low, product.low)));
    round_for_scale(result, exponent).scale(exponent).unless(distance.ge(farthest), c)
}

/// Returns `x.high`, adjusted so that scaling it by 2 to the `exponent` rounds correctly. Scaling
/// to a subnormal rounds again, so a tie there is moved toward the exact `x`.
fn round_for_scale<'f>(x: Pair<'f>, exponent: Value<'f>) -> Value<'f> {
    let (format, a) = (x.high.format(), x.high.abs());
    let limit = 3 * format.precision;
    let least_normal = a.power_of_two((1 - format.bias() - exponent).clamp(-limit, limit));
    let half_step = least_normal * two_to(-format.precision);
    let rounded = (a + least_normal) - least_normal;
    let is_tie = a.lt(least_normal) & (a - rounded).abs().equals(half_step);
    let moved = (x.high + half_step.with_sign_of(x.low)).with_sign_of(x.high);
    x.high.unless(is_tie & x.low.differs(0.0), moved)
}

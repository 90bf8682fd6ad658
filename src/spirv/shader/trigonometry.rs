//! Emits the sine, cosine and tangent.
//!
//! Vulkan's may have an absolute error of 2⁻¹¹, and promise nothing beyond ±π ("Precision and
//! Operation of SPIR-V Instructions"). Here the range reduction writes |x| as n π/2 + r with |r| ≤
//! π/4. Near-minimax polynomials give sin r and cos r, and the *quadrant* n mod 4 swaps and negates
//! them:
//!
//! ```text
//! reduce        10 = 6 π/2 + 0.575
//! polynomials   sin 0.575 = 0.544     cos 0.575 = 0.839
//! quadrant 2    sin 10 = -0.544       cos 10 = -0.839
//! ```
//!
//! The hard part is r: near a multiple of π/2 most of x cancels, and π is needed to many more
//! digits. Cody and Waite's reduction serves small arguments, and Payne and Hanek's the rest. `sin`
//! and `cos` are within 4 ulp for any argument, and `tan` within 8.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2};

use super::coefficients::{COS, HALF_PI_DOUBLE, HALF_PI_SINGLE, SIN, TWO_OVER_PI};
use super::control::branch_if;
use super::format::two_to;
use super::formula::Value;
use crate::spirv::module::Kind;
use crate::spirv::words::Opcode;

pub fn sin(x: Value) -> Value {
    sin_cos(x)[0]
}

pub fn cos(x: Value) -> Value {
    sin_cos(x)[1]
}

pub fn tan(x: Value) -> Value {
    let [sin, cos] = sin_cos(x);
    sin / cos
}

/// Returns the sine and the cosine of a scalar.
fn sin_cos(x: Value) -> [Value; 2] {
    let [n, r] = reduce(x.abs());
    let square = r * r;
    let (sin, cos) = (r.odd_series(&SIN), square.mul_add(square.polynomial(&COS), 1.0));
    let (is_odd, is_finite) = ((n & 1).differs(0), x.is_finite());
    // The sine is negated in quadrants 2 and 3, and the cosine in 1 and 2. That is bit 1 of n and
    // of n + 1, which the shifts move to the sign bit. The sine also takes the sign of x.
    [
        is_odd.select(cos, sin).negate_by((n << 30) ^ x.top_word()),
        is_odd.select(sin, cos).negate_by((n + 1) << 30),
    ]
    .map(|it| is_finite.select(it, f64::NAN))
}

/// Returns n and r for a ≥ 0, by Cody and Waite's method: π/2 is subtracted in pieces whose
/// multiples are exact. An argument too large for that branches to [`reduce_large`].
fn reduce(a: Value) -> [Value; 2] {
    let (pieces, limit) = a.by_width((HALF_PI_SINGLE, two_to(11)), (HALF_PI_DOUBLE, two_to(22)));
    let n = (a.min(limit) * FRAC_2_PI).round_even();
    let r = pieces.iter().fold(a, |rest, piece| n.mul_add(-piece, rest));
    branch_if([n.to_integer(), r], a.ge(limit), || reduce_large(a))
}

/// Returns n and r by Payne and Hanek's method, which multiplies by 2/π in integers, modulo 4.
///
/// `a` is an integer times 2ᵉ. The bits of 2/π that are worth 2²⁻ᵉ or more give multiples of 4, and
/// the late ones give too little to matter. So only a window of them is needed, placed by e.
fn reduce_large(a: Value) -> [Value; 2] {
    let format = a.format();
    let implicit = 1 << format.exponent_shift();
    let top = (a.top_word() & (implicit - 1)) | implicit;
    let significand = if a.width() == 64 { vec![a.low_word(), top] } else { vec![top] };

    // The bit of the table that is worth 2¹⁻ᵉ is number e + 30.
    let offset = 30 - format.bias() - (format.precision - 1);
    let last = format.last_exponent() + offset;
    let window = window(a.exponent_field() + offset, last, a.by_width(3, 6));
    let mut product = multiply(&significand, &window);

    // The two highest bits are the quadrant. Rounding it to nearest leaves a signed fraction in the
    // rest. A negative one is complemented, so that its words can be converted as unsigned.
    let highest = product.len() - 1;
    let n = (product[highest] + (1 << 29)) >> 30;
    product[highest] = product[highest] - (n << 30);
    let sign = product[highest].shift_signed(31);
    let words = product.into_iter().map(|word| (word ^ sign).unsigned_to_float(a));
    let fraction = words.fold(a.constant(0.0), |lower, word| lower.mul_add(two_to(-32), word));
    [n, (fraction * (FRAC_PI_2 * two_to(-30))).negate_by(sign)]
}

/// Returns `length` words of 2/π from bit `start`, which is at most `last`. The lowest word is
/// first.
fn window(start: Value, last: i64, length: usize) -> Vec<Value> {
    // This is a barrel shifter: each bit of the word's index shifts the table or not, so the table
    // needs no memory.
    let steps = (last / 32).ilog2() + 1;
    let table = TWO_OVER_PI.iter().take(length + (1 << steps));
    let mut words = Vec::from_iter(table.map(|&word| start.word(word.into())));
    for step in (0..steps).rev().map(|bit| 1_usize << bit) {
        let moves = (start & (32 * step as i64)).differs(0);
        words =
            words.iter().zip(&words[step..]).map(|(&own, &far)| moves.select(far, own)).collect();
    }
    // The next word is shifted right by 32 - `left` in two steps, as a shift by 32 is undefined.
    let (left, right) = (start & 31, !start & 31);
    words.windows(2).rev().map(|pair| (pair[0] << left) | (pair[1] >> 1 >> right)).collect()
}

/// Multiplies two multi-word integers, and returns as many low words of the product as `long` has.
/// In all three, the lowest word is first.
fn multiply<'f>(short: &[Value<'f>], long: &[Value<'f>]) -> Vec<Value<'f>> {
    let zero = long[0].constant(0);
    let mut product = vec![zero; long.len()];
    for (place, &a) in short.iter().enumerate() {
        let mut carry = zero;
        for (word, &b) in product[place..].iter_mut().zip(long) {
            let wide = a.emit(|out| {
                let ty = out.ty(Kind::Struct([a.typed.ty; 2].into()))?;
                out.op(Opcode::UMulExtended, ty, &[a.typed.id, b.typed.id])
            });
            let partial = wide.part(0) + carry;
            *word = *word + partial;
            carry = wide.part(1)
                + partial.is_below(carry).one_if_true()
                + word.is_below(partial).one_if_true();
        }
    }
    product
}

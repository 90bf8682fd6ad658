//! Emits the float operations that drivers wrongly simplify by algebraic identities.
//!
//! Without `SignedZeroInfNanPreserve`, a driver folds `x - x` and `x * 0` to 0, and `x + 0` to x,
//! even under `NoContraction`. Vulkan allows that ("Precision and Operation of SPIR-V
//! Instructions"), but it is wrong for NaNs, infinities and -0. The exact results follow from the
//! bits of x, with no arithmetic at all:
//!
//! ```text
//! x - x        select(is_finite(x), 0, NaN)
//! ```
//!
//! A division with a constant zero on either side is expanded too, whatever the execution modes.

use khronos::Capability;

use super::formula;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// Emits the exact result of `opcode` on `a` and `b` if a driver would fold it wrongly. Otherwise
/// it returns `None`.
pub fn expand_identity(
    out: &mut TypedBuilder,
    opcode: Opcode,
    [a, b]: [Typed; 2],
    are_constant: [bool; 2],
) -> Result<Option<Typed>> {
    use Opcode::{FAdd, FDiv, FMul, FSub};
    // The execution mode makes a driver exact, except that lavapipe still treats `x / 0` as
    // undefined. With no target, as in `llc`, `has` allows every capability, but the entry point
    // requests no mode.
    if opcode != FDiv && out.target.is_some() && out.has(Capability::SignedZeroInfNanPreserve) {
        return Ok(None);
    }
    let zeros = [zero(out, a, are_constant[0])?, zero(out, b, are_constant[1])?];
    let result = match (opcode, zeros) {
        (FSub, _) if a == b => {
            formula::write(out, [a], |[x]| x.is_finite().select(x.constant(0.0), f64::NAN))
        }
        (FAdd, [_, Some(Zero::Positive)]) | (FSub, [_, Some(Zero::Negative)]) => plus_zero(out, a),
        (FAdd, [Some(Zero::Positive), _]) => plus_zero(out, b),
        (FSub, [Some(Zero::Positive), _]) => {
            formula::write(out, [b], |[x]| (-x).unless(x.is_zero(), 0.0))
        }
        (FMul, [Some(_), _]) => times_zero(out, b, a),
        (FMul, [_, Some(_)]) => times_zero(out, a, b),
        (FDiv, [Some(_), _]) => formula::write(out, [a, b], |[zero, x]| {
            zero.negate_by(x.top_word()).unless(x.is_zero() | x.is_nan(), f64::NAN)
        }),
        (FDiv, [_, Some(_)]) => formula::write(out, [a, b], |[x, zero]| {
            let infinity = x.constant(f64::INFINITY).negate_by(x.top_word() ^ zero.top_word());
            infinity.unless(x.is_zero() | x.is_nan(), f64::NAN)
        }),
        _ => return Ok(None),
    };
    result.map(Some)
}

/// The sign of a constant zero.
#[derive(Clone, Copy)]
enum Zero {
    Positive,
    Negative,
}

/// Returns the zero that is in every lane of `x`, if there is one. A vector is recognised by its
/// id, since equal constants share one. Asking for that id declares the constant.
fn zero(out: &mut TypedBuilder, x: Typed, is_constant: bool) -> Result<Option<Zero>> {
    let is_vector = out.lanes(x.ty).1 > 1;
    for (bits, zero) in [(0, Zero::Positive), (1 << (out.bits(x.ty) - 1), Zero::Negative)] {
        if out.known(x) == Some(bits) || is_constant && is_vector && out.number(x.ty, bits)? == x {
            return Ok(Some(zero));
        }
    }
    Ok(None)
}

/// Emits `x + 0`, which is x except that -0 becomes 0.
fn plus_zero(out: &mut TypedBuilder, x: Typed) -> Result<Typed> {
    formula::write(out, [x], |[x]| x.unless(x.is_zero(), 0.0))
}

/// Emits `x * zero`, which is a zero with the product's sign, or NaN if x is not finite.
fn times_zero(out: &mut TypedBuilder, x: Typed, zero: Typed) -> Result<Typed> {
    formula::write(out, [x, zero], |[x, zero]| {
        x.is_finite().select(zero.negate_by(x.top_word()), f64::NAN)
    })
}

//! Arithmetic on integers of widths that SPIR-V lacks.
//!
//! LLVM's optimiser makes such *odd* integers from ordinary code: it narrows a switch to the bits
//! that matter, and sums a loop with one bit to spare. Each is held in a *carrier*, which is the
//! next width that SPIR-V has, or above 64 bits a vector of two 64-bit halves, the low one first.
//! The carrier's spare bits are always zero. So an operation that may set them clears them again,
//! and a signed one first extends the sign into them.
//!
//! ```text
//! %s = add i33 %a, %b                 %t = OpIAdd %ulong %a %b
//!                                     %s = OpBitwiseAnd %ulong %t 0x1ffffffff
//! ```

use super::conversions::{bool_as_word, low_bits, lowest_bit};
use super::flavour::Flavour;
use super::freeze::bound_shift_count;
use super::legality::unsupported_width;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::Opcode::*;
use crate::spirv::words::{Id, Opcode};

/// An integer of any width up to 128 bits.
#[derive(Clone, Copy)]
pub struct Integer {
    /// Its carrier, or the integer itself if the width is not odd.
    pub value: Typed,
    /// Its width in LLVM, which may be less than that of `value`.
    pub bits: u32,
    /// Its value, if it is known to be a constant. Only a shift of over 64 bits uses it.
    pub known: Option<u128>,
}

impl Integer {
    pub fn new(value: Typed, bits: u32) -> Self {
        Self { value, bits, known: None }
    }
}

/// Returns the type that holds an integer of this width.
pub fn carrier(out: &mut TypedBuilder, bits: u32) -> Result<Id> {
    let lane = out.ty(Kind::Int(bits.next_power_of_two().clamp(8, 64)))?;
    if bits > 64 { out.ty(Kind::Vector(lane, 2)) } else { Ok(lane) }
}

/// Declares a constant of an odd width.
pub fn odd_constant(out: &mut TypedBuilder, number: u128, bits: u32) -> Result<Typed> {
    let (ty, number) = (carrier(out, bits)?, number & u128::MAX >> (128 - bits));
    if bits < 64 {
        return out.number(ty, number as u64);
    }
    let lane = out.lanes(ty).0;
    let halves = [out.number(lane, number as u64)?.id, out.number(lane, (number >> 64) as u64)?.id];
    out.constant(ConstantComposite, ty, &halves)
}

/// Emits a binary operation on two odd integers. If it [is frozen](super::freeze), a shift's count
/// is kept in range.
pub fn odd_binary(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    opcode: Opcode,
    [a, b]: [Integer; 2],
    is_frozen: bool,
) -> Result<Typed> {
    if matches!(opcode, BitwiseAnd | BitwiseOr | BitwiseXor) {
        return out.binary(opcode, a.value, b.value);
    }
    if a.bits > 64 {
        return on_halves(out, flavour, opcode, [a, b], a.bits);
    }
    let is_signed = matches!(opcode, SDiv | SRem | ShiftRightArithmetic);
    let left = extend(out, a, is_signed)?;
    let right = extend(out, b, is_signed && opcode != ShiftRightArithmetic)?;
    let right = if is_frozen { bound_shift_count(out, opcode, right)? } else { right };
    out.binary(opcode, left, right).and_then(|emitted| low_bits(out, emitted, a.bits))
}

/// Compares two odd integers, given an opcode and whether that is signed.
pub fn odd_comparison(
    out: &mut TypedBuilder,
    (opcode, is_signed): (Opcode, bool),
    a: Integer,
    b: Integer,
) -> Result<Typed> {
    if a.bits > 64 {
        return compare_halves(out, (opcode, is_signed), a, b);
    }
    let sides = [extend(out, a, is_signed)?, extend(out, b, is_signed)?];
    out.test(opcode, &sides)
}

/// Compares integers of over 64 bits. The high halves decide, unless they are equal.
fn compare_halves(
    out: &mut TypedBuilder,
    (opcode, is_signed): (Opcode, bool),
    a: Integer,
    b: Integer,
) -> Result<Typed> {
    let ([a_low, a_high], [b_low, b_high]) =
        (signed_halves(out, a, is_signed)?, signed_halves(out, b, is_signed)?);
    let unsigned = match opcode {
        SLessThan => ULessThan,
        SLessThanEqual => ULessThanEqual,
        SGreaterThan => UGreaterThan,
        SGreaterThanEqual => UGreaterThanEqual,
        _ => opcode,
    };
    let is_tied = out.test(IEqual, &[a_high, b_high])?;
    let (low, high) = (out.test(unsigned, &[a_low, b_low])?, out.test(opcode, &[a_high, b_high])?);
    out.select(is_tied, low, high)
}

/// Returns the absolute value of a signed odd integer, and whether the integer is negative.
pub fn magnitude_and_sign(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    source: Integer,
) -> Result<(Typed, Typed)> {
    let zero = Integer::new(odd_constant(out, 0, source.bits)?, source.bits);
    let is_negative = odd_comparison(out, (SLessThan, true), source, zero)?;
    let negated = odd_binary(out, flavour, ISub, [zero, source], false)?;
    Ok((out.select(is_negative, negated, source.value)?, is_negative))
}

/// Tests whether the product of two integers of over 64 bits does not fit in their width. It
/// multiplies their magnitudes in 128 bits, and compares that with the largest one that fits.
pub fn wide_product_overflows(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    mut factors: [Integer; 2],
    is_signed: bool,
) -> Result<Typed> {
    let bits = factors[0].bits;
    let largest = u128::MAX >> (128 - bits + u32::from(is_signed));
    let mut limit = odd_constant(out, largest, 128)?;
    if is_signed {
        let mut signs = Vec::new();
        for factor in &mut factors {
            let (magnitude, is_negative) = magnitude_and_sign(out, flavour, *factor)?;
            *factor = Integer::new(magnitude, bits);
            signs.push(is_negative);
        }
        let is_negative = out.test(LogicalNotEqual, &signs)?;
        let negative_limit = odd_constant(out, largest + 1, 128)?;
        limit = out.select(is_negative, negative_limit, limit)?;
    }
    let product = Integer::new(on_halves(out, flavour, IMul, factors, 128)?, 128);
    let passes = compare_halves(out, (UGreaterThan, false), product, Integer::new(limit, 128))?;
    let has_wrapped = has_product_wrapped(out, flavour, factors, product)?;
    out.binary(LogicalOr, passes, has_wrapped)
}

/// Tests whether `product`, which is that of two unsigned integers in 128 bits, has lost any bits.
fn has_product_wrapped(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    [left, right]: [Integer; 2],
    product: Integer,
) -> Result<Typed> {
    let ([a, a_high], [b, b_high]) = (halves(out, left)?, halves(out, right)?);
    let are_wide = [out.test_number(INotEqual, a_high, 0)?, out.test_number(INotEqual, b_high, 0)?];
    let mut has_wrapped = out.test(LogicalAnd, &are_wide)?;
    // Otherwise at most one cross product is not zero. It may overflow alone, or with the carry.
    for cross in [[a, b_high], [a_high, b]] {
        let excess = flavour.math_like(out, "u_mul_hi", &cross)?;
        let has_excess = out.test_number(INotEqual, excess, 0)?;
        has_wrapped = out.binary(LogicalOr, has_wrapped, has_excess)?;
    }
    let (high, carry) = (halves(out, product)?[1], flavour.math_like(out, "u_mul_hi", &[a, b])?);
    let has_carried = out.test(ULessThan, &[high, carry])?;
    out.binary(LogicalOr, has_wrapped, has_carried)
}

/// Extends an integer of at most 64 bits to the full width of its carrier. A bool becomes a word.
pub fn extend(
    out: &mut TypedBuilder,
    Integer { value, bits, .. }: Integer,
    is_signed: bool,
) -> Result<Typed> {
    if !is_signed || out.bits(value.ty) == bits {
        return bool_as_word(out, value, if is_signed { u64::MAX } else { 1 });
    }
    let spare = (out.bits(value.ty) - bits).into();
    let raised = out.with_number(ShiftLeftLogical, value, spare)?;
    out.with_number(ShiftRightArithmetic, raised, spare)
}

/// Truncates or extends an integer to `to` bits. Either width may be odd.
pub fn resize_integer(
    out: &mut TypedBuilder,
    source: Integer,
    to: u32,
    is_signed: bool,
) -> Result<Typed> {
    let from = source.bits;
    if from > 64 && to > 64 {
        return signed_halves(out, source, is_signed)
            .and_then(|halves| join_halves(out, halves, to));
    }
    let mut low = if from > 64 { halves(out, source)?[0] } else { extend(out, source, is_signed)? };
    let ty = carrier(out, to.min(64))?;
    if low.ty != ty {
        let extends_sign = is_signed && out.bits(ty) > out.bits(low.ty);
        low = out.op(if extends_sign { SConvert } else { UConvert }, ty, &[low.id])?;
    }
    let high = match to {
        1 => return lowest_bit(out, low),
        ..=64 => return low_bits(out, low, to),
        _ if is_signed => out.with_number(ShiftRightArithmetic, low, 63)?,
        _ => out.number(ty, 0)?,
    };
    join_halves(out, [low, high], to)
}

/// Cuts an odd integer into numbers of the type `part`, the lowest first.
pub fn split_integer(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    whole: Typed,
    bits: u32,
    part: Id,
) -> Result<Vec<Typed>> {
    let width = out.bits(part);
    let cut = |at| {
        let rest = shift_by(out, flavour, ShiftRightLogical, Integer::new(whole, bits), at)?;
        let low = resize_integer(out, Integer::new(rest, bits), width, false)?;
        out.cast(low, part)
    };
    (0..bits).step_by(width as usize).map(cut).collect()
}

/// Builds an odd integer from the numbers that [`split_integer`] would cut it into.
pub fn join_integer(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    parts: &[Typed],
    bits: u32,
) -> Result<Typed> {
    let mut whole = odd_constant(out, 0, bits)?;
    for (&part, at) in parts.iter().zip(0..) {
        let (part, width) = (out.bits_of(part)?, out.bits(part.ty));
        let wide = resize_integer(out, Integer::new(part, width), bits, false)?;
        let placed =
            shift_by(out, flavour, ShiftLeftLogical, Integer::new(wide, bits), at * width)?;
        whole = out.binary(BitwiseOr, whole, placed)?;
    }
    Ok(whole)
}

/// Shifts an odd integer by a constant.
fn shift_by(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    opcode: Opcode,
    source: Integer,
    count: u32,
) -> Result<Typed> {
    let value = odd_constant(out, count.into(), source.bits)?;
    let count = Integer { value, known: Some(count.into()), ..source };
    odd_binary(out, flavour, opcode, [source, count], false)
}

/// Returns the halves of an integer of over 64 bits, the low one first.
fn halves(out: &mut TypedBuilder, Integer { value: whole, .. }: Integer) -> Result<[Typed; 2]> {
    Ok([out.extract(whole, &[0])?, out.extract(whole, &[1])?])
}

/// Returns the halves. If `is_signed`, the sign is extended into the spare bits of the high one.
fn signed_halves(out: &mut TypedBuilder, whole: Integer, is_signed: bool) -> Result<[Typed; 2]> {
    let [low, high] = halves(out, whole)?;
    Ok([low, extend(out, Integer::new(high, whole.bits - 64), is_signed)?])
}

/// Builds an integer from its halves, and clears the spare bits of the high one.
fn join_halves(out: &mut TypedBuilder, [low, high]: [Typed; 2], bits: u32) -> Result<Typed> {
    let (high, ty) = (low_bits(out, high, bits - 64)?, carrier(out, bits)?);
    out.op(CompositeConstruct, ty, &[low.id, high.id])
}

/// Emits a binary operation on integers of over 64 bits. Division is refused.
fn on_halves(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    opcode: Opcode,
    [left, right]: [Integer; 2],
    bits: u32,
) -> Result<Typed> {
    let [a, a_high] = halves(out, left)?;
    let halves = match (opcode, right.known) {
        (IAdd | ISub, _) => {
            let [b, b_high] = halves(out, right)?;
            let (low, high) = (out.binary(opcode, a, b)?, out.binary(opcode, a_high, b_high)?);
            let has_wrapped =
                out.test(ULessThan, &if opcode == IAdd { [low, a] } else { [a, b] })?;
            let carry = out.bool_to_number(has_wrapped, a.ty, 1)?;
            [low, out.binary(opcode, high, carry)?]
        }
        (IMul, _) => {
            let [b, b_high] = halves(out, right)?;
            let mut high = flavour.math(out, "u_mul_hi", a.ty, &[a, b])?;
            for (x, y) in [(a, b_high), (a_high, b)] {
                high = out.binary(IMul, x, y).and_then(|term| out.binary(IAdd, high, term))?;
            }
            [out.binary(IMul, a, b)?, high]
        }
        (ShiftLeftLogical, Some(count @ ..128)) => {
            shift_halves(out, [opcode, ShiftRightLogical], [a, a_high], count as u64)?
        }
        (ShiftRightLogical, Some(count @ ..128)) => {
            let [high, low] =
                shift_halves(out, [opcode, ShiftLeftLogical], [a_high, a], count as u64)?;
            [low, high]
        }
        (ShiftLeftLogical | ShiftRightLogical, None) => {
            // Each bit of the count shifts by its own power of two.
            let (count, mut value) = (halves(out, right)?[0], left);
            for step in (0..7).map(|bit| 1 << bit) {
                let bit = out.with_number(BitwiseAnd, count, step.into())?;
                let is_set = out.test_number(INotEqual, bit, 0)?;
                let moved = shift_by(out, flavour, opcode, value, step)?;
                value = Integer::new(out.select(is_set, moved, value.value)?, bits);
            }
            return Ok(value.value);
        }
        (ShiftRightArithmetic, _) => {
            // For a negative number, `x >> n` is `~(~x >> n)`, and `~x` is not negative.
            let high = signed_halves(out, left, true)?[1];
            let sign = out.with_number(ShiftRightArithmetic, high, 63)?;
            let signs = join_halves(out, [sign; 2], bits)?;
            let positive = Integer::new(out.binary(BitwiseXor, left.value, signs)?, bits);
            let moved = on_halves(out, flavour, ShiftRightLogical, [positive, right], bits)?;
            return out.binary(BitwiseXor, moved, signs);
        }
        _ => return Err(unsupported_width(bits)),
    };
    join_halves(out, halves, bits)
}

/// Shifts two halves by a constant. Bits leave the `first` half and enter the `second`. `onward`
/// is the shift's own opcode, and `back` is that of the opposite direction.
fn shift_halves(
    out: &mut TypedBuilder,
    [onward, back]: [Opcode; 2],
    [first, second]: [Typed; 2],
    count: u64,
) -> Result<[Typed; 2]> {
    Ok(match count {
        0 => [first, second],
        64.. => [out.number(first.ty, 0)?, out.with_number(onward, first, count - 64)?],
        _ => {
            let (kept, entered) = (
                out.with_number(onward, second, count)?,
                out.with_number(back, first, 64 - count)?,
            );
            [out.with_number(onward, first, count)?, out.binary(BitwiseOr, kept, entered)?]
        }
    })
}

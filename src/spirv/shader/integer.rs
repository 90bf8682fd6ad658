//! Emits functions of integers of 8 to 64 bits: bit counts, powers and saturating sums. All are
//! exact.
//!
//! Vulkan counts and reverses bits only in 32-bit integers (VUID-RuntimeSpirv-None-10824), and
//! GLSL.std.450 finds them only there. So a narrower integer is extended, and a 64-bit one is split
//! into two words whose results are combined.

use khronos::GlslStd450Op::{self, *};

use super::control::repeat;
use super::formula::Value;
use super::glsl::apply;
use crate::spirv::module::{Result, Typed, TypedBuilder};
use crate::spirv::words::Opcode;

/// Returns the absolute value. The most negative integer stays as it is.
pub(super) fn abs(x: Value) -> Value {
    match x.width() {
        // This subtracts 2x where x is negative. NVIDIA's driver assumes that a narrow `SAbs` is
        // positive, which is wrong for the most negative integer, so this must not resemble one.
        width @ ..32 => x - ((x + x) & x.shift_signed(i64::from(width) - 1)),
        _ => x.glsl(SAbs, &[]),
    }
}

pub(super) fn count_ones(x: Value) -> Value {
    x.emit(|out| on_words(out, Opcode::BitCount, x.typed))
}

pub(super) fn leading_zeros(x: Value) -> Value {
    let width = x.width();
    let count = i64::from(width) - 1 - x.emit(|out| find_bit(out, FindUMsb, x.typed));
    count.emit(|out| out.resize(count.typed, width, false))
}

/// Counts trailing zeros, as the bits that subtracting one sets. A narrow integer is counted in a
/// word with a stop bit above it, because NVIDIA's driver lets the borrow run past its width.
pub(super) fn trailing_zeros(x: Value) -> Value {
    let width = x.width();
    if width >= 32 {
        return count_ones(!x & (x - 1));
    }
    let count = trailing_zeros(x.emit(|out| out.resize(x.typed, 32, false)) | (1 << width));
    count.emit(|out| out.resize(count.typed, width, false))
}

/// Raises `base` to a power by repeated squaring. A negative power is a fraction, and so zero,
/// unless the base is 1 or -1.
pub(super) fn power<'f>(base: Value<'f>, exponent: Value<'f>) -> Value<'f> {
    let is_negative = exponent.lt(0);
    let [product, ..] = repeat(
        [base.constant(1), base, exponent.unless(is_negative, exponent & 1)],
        |[.., bits]| bits.differs(0),
        |[product, square, bits]| {
            [product.unless((bits & 1).differs(0), product * square), square * square, bits >> 1]
        },
    );
    product.unless(is_negative & base.differs(1) & base.differs(-1), 0)
}

/// A saturating operation. Its name as text is that of OpenCL.std, such as `u_add_sat`.
#[derive(Clone, Copy, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
#[expect(clippy::enum_variant_names, reason = "these are OpenCL's names")]
pub enum Saturating {
    UAddSat,
    USubSat,
    SAddSat,
    SSubSat,
}

/// Emits a saturating operation. It first clamps `b` to the range in which the result cannot
/// overflow.
pub fn saturate(out: &mut TypedBuilder, op: Saturating, a: Typed, b: Typed) -> Result<Typed> {
    use Opcode::{IAdd, ISub};
    use Saturating::*;
    let top = 1 << (out.bits(a.ty) - 1);
    let [least, most, zero, ones] = [
        out.number(a.ty, top)?,
        out.number(a.ty, top - 1)?,
        out.number(a.ty, 0)?,
        out.number(a.ty, u64::MAX)?,
    ];
    let limited = match op {
        UAddSat => out.binary(ISub, ones, a).and_then(|room| apply(out, UMin, &[b, room]))?,
        USubSat => apply(out, UMin, &[b, a])?,
        SAddSat => {
            let low = apply(out, SMin, &[a, zero]).and_then(|it| out.binary(ISub, least, it))?;
            let high = apply(out, SMax, &[a, zero]).and_then(|it| out.binary(ISub, most, it))?;
            apply(out, SClamp, &[b, low, high])?
        }
        SSubSat => {
            let low = apply(out, SMax, &[a, ones]).and_then(|it| out.binary(ISub, it, most))?;
            let high = apply(out, SMin, &[a, ones]).and_then(|it| out.binary(ISub, it, least))?;
            apply(out, SClamp, &[b, low, high])?
        }
    };
    out.binary(if matches!(op, UAddSat | SAddSat) { IAdd } else { ISub }, a, limited)
}

/// Splits each 64-bit lane into two words, and returns the low one first.
pub fn words(out: &mut TypedBuilder, x: Typed) -> Result<[Typed; 2]> {
    let high = out.with_number(Opcode::ShiftRightLogical, x, 32)?;
    Ok([out.resize(x, 32, false)?, out.resize(high, 32, false)?])
}

/// Emits `FindILsb`, `FindSMsb` or `FindUMsb` for an integer of any width. The result has 32 bits,
/// and is -1 if there is no such bit.
pub fn find_bit(out: &mut TypedBuilder, op: GlslStd450Op, mut x: Typed) -> Result<Typed> {
    if out.bits(x.ty) <= 32 {
        return out.resize(x, 32, op == FindSMsb).and_then(|it| apply(out, op, &[it]));
    }
    // In a negative number `FindSMsb` looks for the highest zero, so such a number is inverted.
    if op == FindSMsb {
        x = out
            .with_number(Opcode::ShiftRightArithmetic, x, 63)
            .and_then(|sign| out.binary(Opcode::BitwiseXor, x, sign))?;
    }
    // A word with no bit set gives -1, which loses in both `UMin` and `SMax`. The bitwise or below
    // adds 32 to a position in the high word, and leaves -1 as it is.
    let (find, choose) = if op == FindILsb { (FindILsb, UMin) } else { (FindUMsb, SMax) };
    let [low, high] = words(out, x)?;
    let low = apply(out, find, &[low])?;
    let high =
        apply(out, find, &[high]).and_then(|it| out.with_number(Opcode::BitwiseOr, it, 32))?;
    apply(out, choose, &[low, high])
}

/// Emits `OpBitCount` or `OpBitReverse` for an integer of any width.
pub fn on_words(out: &mut TypedBuilder, opcode: Opcode, x: Typed) -> Result<Typed> {
    let (bits, is_count) = (out.bits(x.ty), opcode == Opcode::BitCount);
    let each = |out: &mut TypedBuilder, word: Typed| out.op(opcode, word.ty, &[word.id]);
    if bits <= 32 {
        let mut result = out.resize(x, 32, false).and_then(|it| each(out, it))?;
        if !is_count && bits < 32 {
            result = out.with_number(Opcode::ShiftRightLogical, result, (32 - bits).into())?;
        }
        return out.resize(result, bits, false);
    }
    let [low, high] = words(out, x)?;
    let mut low = each(out, low).and_then(|it| out.resize(it, 64, false))?;
    let high = each(out, high).and_then(|it| out.resize(it, 64, false))?;
    if !is_count {
        low = out.with_number(Opcode::ShiftLeftLogical, low, 32)?;
    }
    out.binary(Opcode::IAdd, low, high)
}

//! Emits conversions between floats and integers that round once, and in the direction asked for.
//!
//! Vulkan lets `OpFConvert` round either way unless the entry point has `RoundingModeRTE`
//! ("Precision and Operation of SPIR-V Instructions"), and a driver may convert in two steps, which
//! rounds twice. So a float is narrowed in integer arithmetic: add the increment that the rounding
//! mode calls for to its significand, and shift the unwanted bits out. A carry runs on into the
//! exponent, as it should. To drop three bits and round to nearest even:
//!
//! ```text
//! 1011.100 + 0.011 + 0.001 (as 1011 is odd) = 1100.000, which is cut to 1100
//! ```

use khronos::Capability;
use khronos::GlslStd450Op::{FindUMsb, UMin};

use super::control::{call, each_lane};
use super::flags::Flags;
use super::format::{Format, SIGN, two_to};
use super::formula::{self, Value};
use crate::spirv::module::{Kind, Result, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// The rounding directions of IEEE 754.
#[derive(Clone, Copy, PartialEq)]
pub enum Rounding {
    NearestEven,
    Downward,
    Upward,
    TowardZero,
    NearestAway,
}

/// The names of the routines that narrow to f16 and to f32, in the order of [`Rounding`]'s cases.
const ROUTINES: [[&str; 2]; 5] = [
    ["to_f16", "to_f32"],
    ["to_f16_downward", "to_f32_downward"],
    ["to_f16_upward", "to_f32_upward"],
    ["to_f16_toward_zero", "to_f32_toward_zero"],
    ["to_f16_nearest_away", "to_f32_nearest_away"],
];

/// Where a significand's leading bit is put. This leaves room for a carry, and for shifting it all
/// out.
const LEADING_BIT: i64 = 29;

/// Converts `x` to the float type `ty`. Widening is exact, and narrowing is correctly rounded.
pub fn float_to_float(
    out: &mut TypedBuilder,
    x: Typed,
    ty: Id,
    rounding: Rounding,
) -> Result<Typed> {
    match out.bits(ty) {
        _ if x.ty == ty => Ok(x),
        width if width > out.bits(x.ty) => out.op(Opcode::FConvert, ty, &[x.id]),
        width => formula::write(out, [x], |[x]| narrow(x, width, rounding)),
    }
}

/// Converts an f16 to f32.
pub(super) fn widen(x: Value) -> Value {
    x.convert(Opcode::FConvert, x.type_with(Kind::Float(32)))
}

/// Returns whether the target has `RoundingModeRTE`. If so, it records that the entry points must
/// ask for it in this width.
fn request_nearest_even(out: &mut TypedBuilder, width: u32) -> bool {
    let is_offered = out.target.is_some() && out.has(Capability::RoundingModeRTE);
    if is_offered {
        out.rounded_widths.insert(width);
    }
    is_offered
}

/// Rounds `x` to a float of `width` bits, by the cheapest method that is correct on the target.
pub(super) fn narrow(x: Value, width: u32, rounding: Rounding) -> Value {
    let is_one_step = x.width() == 2 * width && rounding == Rounding::NearestEven;
    if is_one_step && x.with_builder(|out| request_nearest_even(out, width)) {
        // Drivers cancel this conversion against a later widening, which loses the rounding. They
        // do not if the result's bits have been touched, so it is given the sign that it already
        // has.
        let rounded = x.convert(Opcode::FConvert, x.type_with(Kind::Float(width)));
        return rounded.with_top_word((rounded.top_word() & !SIGN) | (x.top_word() & SIGN));
    }
    if is_one_step && width == 16 {
        return nearest_half(x).convert(Opcode::FConvert, x.type_with(Kind::Float(16)));
    }
    let name = ROUTINES[rounding as usize][usize::from(width == 32)];
    each_lane([x], |[x]| {
        call(name, x.type_with(Kind::Float(width)), [x], |[x]| narrow_bits(x, width, rounding))
    })
}

/// Rounds an f32 to the nearest value that f16 can hold, so that `OpFConvert` is then exact.
/// Scaling by a power of two puts the f16's last place at 1, where `RoundEven` rounds. The kernel
/// compiler's `halves` does the same in MLIR's ops, for a target that has no f16.
fn nearest_half(x: Value) -> Value {
    let (single, half) = (x.format(), Format::of(16));
    let bits_of = |exponent| (exponent + single.bias()) << single.exponent_shift();
    let power = (x.top_word() & (single.last_exponent() << single.exponent_shift()))
        .max(bits_of(1 - half.bias()));
    let last_place = power - (bits_of(half.precision - 1) - bits_of(0));
    // Negating the exponent of `last_place`, a power of two, gives its exact reciprocal.
    let places = (x * (2 * bits_of(0) - last_place).float_from_top(32)).round_even();
    let rounded = places * last_place.float_from_top(32);
    rounded.unless(rounded.abs().ge(two_to(half.bias() + 1)), f64::INFINITY).with_sign_of(x)
}

/// Returns the significand in one word, with its leading bit at [`LEADING_BIT`]. The lowest bit is
/// a sticky bit, which is set if any bit was cut off.
fn sticky_significand(x: Value) -> Value {
    let shift = x.format().exponent_shift();
    let implicit = x.exponent_field().min(1) << shift;
    let top = ((x.top_word() & ((1 << shift) - 1)) | implicit) << (LEADING_BIT - shift);
    if x.width() != 64 {
        return top;
    }
    let (low, taken) = (x.low_word(), LEADING_BIT - shift);
    top | (low >> (32 - taken)) | (low << taken).differs(0).one_if_true()
}

/// Rounds a scalar to a float of `width` bits, in integer arithmetic alone.
fn narrow_bits(x: Value, width: u32, rounding: Rounding) -> Value {
    let to = Format::of(width);
    let fraction_bits = to.precision - 1;
    let significand = sticky_significand(x);
    let exponent = x.exponent_field() - (x.format().bias() - to.bias());
    // A subnormal result keeps fewer bits.
    let normal_shift = LEADING_BIT - fraction_bits;
    let shift = (normal_shift + 1 - exponent).clamp(normal_shift, 31);
    let dropped = (1 << shift) - 1;

    let infinity = x.word(to.last_exponent() << fraction_bits);
    // `most` is the result on overflow: infinity, or the greatest finite number, just below it.
    let (increment, most) = match rounding {
        Rounding::NearestEven => ((dropped >> 1) + ((significand >> shift) & 1), infinity),
        Rounding::NearestAway => ((dropped >> 1) + 1, infinity),
        Rounding::TowardZero => (x.word(0), infinity - 1),
        Rounding::Downward | Rounding::Upward => {
            let is_outward =
                if rounding == Rounding::Upward { !x.has_sign() } else { x.has_sign() };
            (is_outward.select(dropped, 0), is_outward.select(infinity, infinity - 1))
        }
    };
    // The exponent field starts one too low, because adding a normal significand also adds its
    // leading bit to that field.
    let field = (exponent.clamp(1, to.last_exponent()) - 1) << fraction_bits;
    let finite = (field + ((significand + increment) >> shift)).glsl(UMin, &[most]);
    let magnitude =
        x.is_finite().select(finite, infinity).unless(x.is_nan(), to.quiet_nan() as i64);
    ((magnitude << (32 - to.width)) | (x.top_word() & SIGN)).float_from_top(width)
}

/// Converts an integer or a bool to the float type `ty`, with one rounding.
pub fn integer_to_float(
    out: &mut TypedBuilder,
    x: Typed,
    ty: Id,
    is_signed: bool,
) -> Result<Typed> {
    if out.lane_kind(x.ty) == Kind::Bool {
        let truth = out.float(ty, if is_signed { -1.0 } else { 1.0 })?;
        return out.float(ty, 0.0).and_then(|zero| out.select(x, truth, zero));
    }
    let opcode = if is_signed { Opcode::ConvertSToF } else { Opcode::ConvertUToF };
    match (out.bits(x.ty), out.bits(ty)) {
        // Going through f32 does not round twice: an integer that f32 must round overflows f16.
        (16.., 16) => {
            let single = out.with_lanes_of(ty, Kind::Float(32))?;
            let wide = integer_to_float(out, x, single, is_signed)?;
            float_to_float(out, wide, ty, Rounding::NearestEven)
        }
        (64, 32) => formula::write(out, [x], |[x]| long_to_single(x, is_signed)),
        // Without `NoContraction`, Mesa merges this with a later widening, and so omits its
        // rounding.
        (32, 32) => {
            let near = out.op(opcode, ty, &[x.id])?;
            out.decorate(near.id, khronos::Decoration::NoContraction, &[]).map(|()| near)
        }
        _ => out.op(opcode, ty, &[x.id]),
    }
}

/// Converts a 64-bit integer to f32. A driver may go through f64 and round twice, so this shifts
/// the integer into one word with a sticky bit, converts that, and scales it back.
fn long_to_single(x: Value, is_signed: bool) -> Value {
    let word = x.type_with(Kind::Int(32));
    let magnitude = if is_signed { x.unless(x.lt(0), -x) } else { x };
    let shift = (magnitude >> 32).convert(Opcode::UConvert, word).glsl(FindUMsb, &[]) + 1;
    let long_shift = shift.convert(Opcode::UConvert, x.typed.ty);
    let kept = magnitude >> long_shift;
    let sticky = kept.convert(Opcode::UConvert, word)
        | (kept << long_shift).differs(magnitude).one_if_true();
    let rounded = sticky.convert(Opcode::ConvertUToF, x.type_with(Kind::Float(32)));
    let result = rounded * rounded.power_of_two(shift);
    if is_signed { result.unless(x.lt(0), -result) } else { result }
}

/// Converts a float to an integer, rounding toward zero. A result that does not fit is undefined.
fn float_to_integer(out: &mut TypedBuilder, x: Typed, ty: Id, is_signed: bool) -> Result<Typed> {
    if out.lane_kind(ty) == Kind::Bool {
        return formula::write(out, [x], |[x]| x.abs().ge(1.0));
    }
    out.op(if is_signed { Opcode::ConvertFToS } else { Opcode::ConvertFToU }, ty, &[x.id])
}

/// Converts a float to an integer, rounding toward zero, in a way that survives a conversion back
/// to float.
pub fn exact_float_to_integer(
    out: &mut TypedBuilder,
    x: Typed,
    ty: Id,
    is_signed: bool,
    flags: Flags,
) -> Result<Typed> {
    let whole = float_to_integer(out, x, ty, is_signed)?;
    // Without `NoContraction`, Mesa folds the round trip to `Trunc`, which keeps the sign of a
    // zero.
    if out.bits(ty) > 1 && !flags.ignores_sign_of_zero {
        out.decorate(whole.id, khronos::Decoration::NoContraction, &[])?;
    }
    Ok(whole)
}

/// Converts a float to an integer, rounding toward zero. A result that does not fit is clamped, and
/// NaN becomes zero.
pub fn saturate_to_integer(
    out: &mut TypedBuilder,
    x: Typed,
    ty: Id,
    is_signed: bool,
) -> Result<Typed> {
    let bits = out.bits(ty) - u32::from(is_signed);
    let (most, bound) = ((u64::MAX >> (64 - bits)) as i64, 2_f64.powi(bits as i32));
    let (least, low) = if is_signed { (!most, -bound) } else { (0, 0.0) };
    let plain = float_to_integer(out, x, ty, is_signed)?;
    formula::write(out, [x, plain], |[x, plain]| {
        plain.unless(!x.gt(low), least).unless(x.ge(bound), most).unless(x.is_nan(), 0)
    })
}

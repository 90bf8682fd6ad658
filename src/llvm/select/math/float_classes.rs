//! The intrinsics that tell NaNs, infinities and the two zeros apart more exactly than OpenCL's
//! library does: `llvm.minimum`, `llvm.maximum` and `llvm.is.fpclass`. They work on a float's bits.

use crate::llvm::Result;
use crate::llvm::select::flavour::Flavour;
use crate::spirv::module::{Kind, Typed, TypedBuilder};
use crate::spirv::words::{Id, Opcode};

/// Emits `llvm.minimum` or `llvm.maximum`. Unlike `fmin` and `fmax`, these return a NaN if either
/// operand is one, and take -0 to be less than +0.
pub fn minimum_or_maximum(
    out: &mut TypedBuilder,
    flavour: &mut dyn Flavour,
    is_maximum: bool,
    a: Typed,
    b: Typed,
) -> Result<Typed> {
    let bits = out.with_lanes_of(a.ty, Kind::Int(out.bits(a.ty)))?;
    let [x, y] = [out.cast(a, bits)?, out.cast(b, bits)?];
    // Equal operands differ at most in the sign of a zero, which `and` clears and `or` keeps.
    let merged =
        out.binary(if is_maximum { Opcode::BitwiseAnd } else { Opcode::BitwiseOr }, x, y)?;
    let (tied, is_tie) = (out.cast(merged, a.ty)?, out.test(Opcode::FOrdEqual, &[a, b])?);
    let plain = flavour.math_like(out, if is_maximum { "fmax" } else { "fmin" }, &[a, b])?;
    let ordered = out.select(is_tie, tied, plain)?;
    let (nan, has_nan) = (out.binary(Opcode::FAdd, a, b)?, out.test(Opcode::Unordered, &[a, b])?);
    out.select(has_nan, nan, ordered)
}

/// Emits `llvm.is.fpclass`, which tests for each class that has its bit in `mask`.
///
/// Read as an integer, each class is one range for each sign. Bits 0 and 1 are the signalling and
/// quiet NaNs, of either sign. Bits 2 to 9 run from negative infinity to positive infinity.
pub fn is_in_class(out: &mut TypedBuilder, value: Typed, mask: u64, ty: Id) -> Result<Typed> {
    use Opcode::*;
    let bits = out.bits(value.ty);
    // `normal` is the least normal number, whose bit lies just above the 10, 23 or 52 of the
    // fraction.
    let (sign, normal) = (1_u64 << (bits - 1), 1_u64 << [10, 23, 52][bits.ilog2() as usize - 4]);
    let (infinity, quiet) = (sign - normal, sign - normal / 2);
    // These are zero, the subnormal numbers, the normal ones, and infinity.
    let magnitudes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
    let nans = [infinity + 1..quiet, quiet..sign].into_iter().zip(0..);
    let classes = (nans.flat_map(|(range, bit)| [(range.clone(), 0, bit), (range, sign, bit)]))
        .chain(
            magnitudes
                .into_iter()
                .zip(0..)
                .flat_map(|(it, n)| [(it.clone(), sign, 5 - n), (it, 0, 6 + n)]),
        );
    let integer = out.with_lanes_of(value.ty, Kind::Int(bits))?;
    let (value, mut any) = (out.cast(value, integer)?, out.number(ty, 0)?);
    for (range, sign, _) in classes.filter(|&(_, _, bit)| mask >> bit & 1 == 1) {
        let offset = out.with_number(ISub, value, range.start | sign)?;
        let is_within = out.test_number(ULessThan, offset, range.end - range.start)?;
        any = out.binary(LogicalOr, any, is_within)?;
    }
    Ok(any)
}

//! The intrinsics that tell NaNs, infinities and the two zeros apart, as OpenCL's library does not.

use super::Selector;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

impl Selector<'_, '_> {
    /// Unlike `fmax`, it keeps a NaN, and takes -0 to be less than +0.
    pub(super) fn extreme(&mut self, is_maximum: bool, a: Typed, b: Typed) -> Result<Typed> {
        let bits = self.out.with_lanes_of(a.ty, Kind::Int(self.out.bits(a.ty)))?;
        let [x, y] = [self.out.cast(a, bits)?, self.out.cast(b, bits)?];
        let merged = self.out.binary(
            if is_maximum { Opcode::BitwiseAnd } else { Opcode::BitwiseOr },
            x,
            y,
        )?;
        let (tied, is_tie) =
            (self.out.cast(merged, a.ty)?, self.out.test(Opcode::FOrdEqual, &[a, b])?);
        let plain = self.math(if is_maximum { "fmax" } else { "fmin" }, &[a, b])?;
        let ordered = self.out.select(is_tie, tied, plain)?;
        let (nan, has_nan) =
            (self.out.binary(Opcode::FAdd, a, b)?, self.out.test(Opcode::Unordered, &[a, b])?);
        self.out.select(has_nan, nan, ordered)
    }

    /// Each class of `llvm.is.fpclass` is a range of magnitudes, with a sign unless it is a NaN.
    pub(super) fn is_in_class(&mut self, value: Typed, mask: u64, ty: Id) -> Result<Typed> {
        use Opcode::*;
        let bits = self.out.bits(value.ty);
        let (sign, normal) =
            (1_u64 << (bits - 1), 1_u64 << [10, 23, 52][bits.ilog2() as usize - 4]);
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let magnitudes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let nans = [infinity + 1..quiet, quiet..sign].into_iter().zip(0..);
        let classes = (nans.flat_map(|(range, bit)| [(range.clone(), 0, bit), (range, sign, bit)]))
            .chain(
                magnitudes
                    .into_iter()
                    .zip(0..)
                    .flat_map(|(it, n)| [(it.clone(), sign, 5 - n), (it, 0, 6 + n)]),
            );
        let integer = self.out.with_lanes_of(value.ty, Kind::Int(bits))?;
        let (value, mut any) = (self.out.cast(value, integer)?, self.out.number(ty, 0)?);
        for (range, sign, _) in classes.filter(|&(_, _, bit)| mask >> bit & 1 == 1) {
            let offset = self.out.with_number(ISub, value, range.start | sign)?;
            let is_within = self.out.test_number(ULessThan, offset, range.end - range.start)?;
            any = self.out.binary(LogicalOr, any, is_within)?;
        }
        Ok(any)
    }
}

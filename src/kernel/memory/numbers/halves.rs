//! Between f16 and f32 by GLSL's packing instructions, which every target has.
//!
//! `PackHalf2x16` may round either way, so it is given only numbers that an f16 holds. A scale by a
//! power of two puts the f16's last place at 1, where `RoundEven` rounds. Every product is exact.

use super::constants::native_bits;
use super::scalar::Operand;
use super::shape::{Lane, Repr};
use super::soft::{Format, Rounding, Wide, Word};
use crate::kernel::memory::{Lowering, Result};
use crate::mlir::{Value, ops};
use crate::spirv::Scalar;

const SINGLE: Repr = Repr::Native(Scalar::Float(32));
const HALF: Repr = Repr::Float(Format::F16);

/// The bits of f32s.
const INFINITY: u32 = 0x7f80_0000;
const LEAST_NORMAL_HALF: u32 = (127 - 14) << 23;
const PAST_EVERY_HALF: u32 = (127 + 16) << 23;
const ONE: u32 = 127 << 23;
/// What an f32's bits change by when it is scaled by the 2¹⁰ units in an f16's fraction.
const FRACTION: u32 = 10 << 23;

impl<'c> Lowering<'_, 'c> {
    /// None unless the instructions do this conversion. A constant is left to be folded in software.
    pub(super) fn convert_half(
        &mut self,
        (value, from): Operand<'c>,
        to: Lane<'c>,
        rounding: Rounding,
    ) -> Result<Option<Value<'c>>> {
        // The dialect has them from MLIR 21 on.
        if !self.optimizes
            || native_bits(value).is_some()
            || !self.context.has_op(ops::spirv::GL_PACK_HALF2X16)
        {
            return Ok(None);
        }
        let pair = self.vector_type(Scalar::Float(32), 2);
        Ok(match (from.repr, to.repr, rounding) {
            (HALF, SINGLE, _) => {
                let both = self.emit.op(ops::spirv::GL_UNPACK_HALF2X16, &[value], pair);
                Some(self.emit.extract(self.context, both, 0, to.holder))
            }
            (SINGLE, HALF, Rounding::NearestEven) => {
                let lanes = [self.round_to_half((value, from))?, self.lane_with_bits(0, from)];
                Some(self.emit.op(
                    ops::spirv::GL_PACK_HALF2X16,
                    &[self.emit.join(&lanes, pair)],
                    to.holder,
                ))
            }
            _ => None,
        })
    }

    /// The f32 that is the nearest f16.
    fn round_to_half(&mut self, number @ (value, single): Operand<'c>) -> Result<Value<'c>> {
        let scales = self.on_bits(&[number], &[single; 2], |it| {
            let power = (it[0].low() & INFINITY).max(LEAST_NORMAL_HALF);
            let last_place = power - FRACTION;
            vec![Wide::from(Word::Known(2 * ONE) - last_place), last_place.into()]
        })?;
        let op = |name, operands: &[Value<'c>]| self.emit.op(name, operands, single.holder);
        let places = op(ops::spirv::GL_ROUND_EVEN, &[op(ops::spirv::F_MUL, &[value, scales[0]])]);
        let rounded = op(ops::spirv::F_MUL, &[places, scales[1]]);
        self.compute(&[(rounded, single), number], single, |it| {
            let magnitude = Format::F32.magnitude(it[0]).low();
            let overflowed =
                magnitude.is_below(PAST_EVERY_HALF).choose(magnitude, magnitude.max(INFINITY));
            Format::F32.copy_sign(overflowed.into(), it[1])
        })
    }
}

//! Integers of widths that SPIR-V lacks. LLVM's optimiser makes them of ordinary code: it narrows
//! a switch to the bits that matter, and sums a loop with one bit to spare.
//!
//! Each is kept in the next width up, or above 64 bits in two halves, with its other bits zero.

use super::Selector;
use crate::llvm::Result;
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode, Opcode::*};

/// An integer of any width up to 128 bits.
#[derive(Clone, Copy)]
pub struct Integer {
    pub made: Typed,
    pub bits: u32,
    /// If it is a constant.
    pub known: Option<u128>,
}

impl Integer {
    pub fn new(made: Typed, bits: u32) -> Self {
        Self { made, bits, known: None }
    }
}

pub fn is_odd(bits: u32) -> bool {
    !matches!(bits, 1 | 8 | 16 | 32 | 64)
}

pub fn unsupported<T>(bits: u32) -> Result<T> {
    Err(untyped!(
        "SPIR-V has no i{bits}, and spirvane cannot do that to one; use 8, 16, 32 or 64 bits"
    ))
}

impl Selector<'_, '_> {
    /// The type that such an integer is kept in.
    pub(super) fn carrier(&mut self, bits: u32) -> Result<Id> {
        let lane = self.out.ty(Kind::Int(bits.next_power_of_two().clamp(8, 64)))?;
        if bits > 64 { self.out.ty(Kind::Vector(lane, 2)) } else { Ok(lane) }
    }

    pub(super) fn carried_number(&mut self, number: u128, bits: u32) -> Result<Typed> {
        let (ty, number) = (self.carrier(bits)?, number & u128::MAX >> (128 - bits));
        if bits < 64 {
            return self.out.number(ty, number as u64);
        }
        let lane = self.out.lanes(ty).0;
        let halves = [
            self.out.number(lane, number as u64)?.id,
            self.out.number(lane, (number >> 64) as u64)?.id,
        ];
        self.out.constant(ConstantComposite, ty, &halves)
    }

    pub(super) fn odd_binary(&mut self, opcode: Opcode, a: Integer, b: Integer) -> Result<Typed> {
        if matches!(opcode, BitwiseAnd | BitwiseOr | BitwiseXor) {
            return self.out.binary(opcode, a.made, b.made);
        }
        if a.bits > 64 {
            return self.on_halves(opcode, [a, b], a.bits);
        }
        let is_signed = matches!(opcode, SDiv | SRem | ShiftRightArithmetic);
        let left = self.extended(a, is_signed)?;
        let right = self.extended(b, is_signed && opcode != ShiftRightArithmetic)?;
        let right = self.bounded_count(opcode, right)?;
        self.out.binary(opcode, left, right).and_then(|made| self.low_bits(made, a.bits))
    }

    pub(super) fn odd_comparison(
        &mut self,
        (opcode, is_signed): (Opcode, bool),
        a: Integer,
        b: Integer,
    ) -> Result<Typed> {
        if a.bits > 64 {
            return self.compare_halves((opcode, is_signed), a, b);
        }
        let sides = [self.extended(a, is_signed)?, self.extended(b, is_signed)?];
        self.out.test(opcode, &sides)
    }

    /// The high halves decide, unless they are equal.
    fn compare_halves(
        &mut self,
        (opcode, is_signed): (Opcode, bool),
        a: Integer,
        b: Integer,
    ) -> Result<Typed> {
        let ([a_low, a_high], [b_low, b_high]) =
            (self.signed_halves(a, is_signed)?, self.signed_halves(b, is_signed)?);
        let unsigned = match opcode {
            SLessThan => ULessThan,
            SLessThanEqual => ULessThanEqual,
            SGreaterThan => UGreaterThan,
            SGreaterThanEqual => UGreaterThanEqual,
            _ => opcode,
        };
        let is_tied = self.out.test(IEqual, &[a_high, b_high])?;
        let (low, high) =
            (self.out.test(unsigned, &[a_low, b_low])?, self.out.test(opcode, &[a_high, b_high])?);
        self.out.select(is_tied, low, high)
    }

    pub(super) fn low_bits(&mut self, value: Typed, count: u32) -> Result<Typed> {
        match count < self.out.bits(value.ty) {
            true => self.out.with_number(BitwiseAnd, value, (1 << count) - 1),
            false => Ok(value),
        }
    }

    /// An integer of at most 64 bits, with its sign in the other bits if that is wanted.
    pub(super) fn extended(
        &mut self,
        Integer { made, bits, .. }: Integer,
        is_signed: bool,
    ) -> Result<Typed> {
        if !is_signed || self.out.bits(made.ty) == bits {
            return self.bool_as_word(made, if is_signed { u64::MAX } else { 1 });
        }
        let spare = (self.out.bits(made.ty) - bits).into();
        let raised = self.out.with_number(ShiftLeftLogical, made, spare)?;
        self.out.with_number(ShiftRightArithmetic, raised, spare)
    }

    pub(super) fn resize(&mut self, source: Integer, to: u32, is_signed: bool) -> Result<Typed> {
        let from = source.bits;
        if from > 64 && to > 64 {
            return self
                .signed_halves(source, is_signed)
                .and_then(|halves| self.join_halves(halves, to));
        }
        let mut low =
            if from > 64 { self.halves(source)?[0] } else { self.extended(source, is_signed)? };
        let ty = self.carrier(to.min(64))?;
        if low.ty != ty {
            low = self.out.op(if is_signed { SConvert } else { UConvert }, ty, &[low.id])?;
        }
        let high = match to {
            1 => {
                return self
                    .low_bits(low, 1)
                    .and_then(|bit| self.out.test_number(INotEqual, bit, 0));
            }
            ..=64 => return self.low_bits(low, to),
            _ if is_signed => self.out.with_number(ShiftRightArithmetic, low, 63)?,
            _ => self.out.number(ty, 0)?,
        };
        self.join_halves([low, high], to)
    }

    /// An odd integer of so many `bits` as numbers of the type `part`, the lowest first.
    pub fn split_integer(&mut self, whole: Typed, bits: u32, part: Id) -> Result<Vec<Typed>> {
        let width = self.out.bits(part);
        let cut = |at| {
            let rest = self.shifted(ShiftRightLogical, Integer::new(whole, bits), at)?;
            let low = self.resize(Integer::new(rest, bits), width, false)?;
            self.out.cast(low, part)
        };
        (0..bits).step_by(width as usize).map(cut).collect()
    }

    /// The reverse.
    pub fn join_integer(&mut self, parts: &[Typed], bits: u32) -> Result<Typed> {
        let mut whole = self.carried_number(0, bits)?;
        for (&part, at) in parts.iter().zip(0..) {
            let (part, width) = (self.out.bits_of(part)?, self.out.bits(part.ty));
            let wide = self.resize(Integer::new(part, width), bits, false)?;
            let placed = self.shifted(ShiftLeftLogical, Integer::new(wide, bits), at * width)?;
            whole = self.out.binary(BitwiseOr, whole, placed)?;
        }
        Ok(whole)
    }

    fn shifted(&mut self, opcode: Opcode, value: Integer, count: u32) -> Result<Typed> {
        let (made, known) = (self.carried_number(count.into(), value.bits)?, Some(count.into()));
        self.odd_binary(opcode, value, Integer { made, known, ..value })
    }

    /// The low half first.
    fn halves(&mut self, Integer { made: whole, .. }: Integer) -> Result<[Typed; 2]> {
        Ok([self.out.extract(whole, &[0])?, self.out.extract(whole, &[1])?])
    }

    /// The same, with the sign in the high half's other bits if that is wanted.
    fn signed_halves(&mut self, whole: Integer, is_signed: bool) -> Result<[Typed; 2]> {
        let [low, high] = self.halves(whole)?;
        Ok([low, self.extended(Integer::new(high, whole.bits - 64), is_signed)?])
    }

    fn join_halves(&mut self, [low, high]: [Typed; 2], bits: u32) -> Result<Typed> {
        let (high, ty) = (self.low_bits(high, bits - 64)?, self.carrier(bits)?);
        self.out.op(CompositeConstruct, ty, &[low.id, high.id])
    }

    fn on_halves(
        &mut self,
        opcode: Opcode,
        [left, right]: [Integer; 2],
        bits: u32,
    ) -> Result<Typed> {
        let [a, a_high] = self.halves(left)?;
        let halves = match (opcode, right.known) {
            (IAdd | ISub, _) => {
                let [b, b_high] = self.halves(right)?;
                let (low, high) =
                    (self.out.binary(opcode, a, b)?, self.out.binary(opcode, a_high, b_high)?);
                let has_wrapped =
                    self.out.test(ULessThan, &if opcode == IAdd { [low, a] } else { [a, b] })?;
                let carry = self.out.bool_to_number(has_wrapped, a.ty, 1)?;
                [low, self.out.binary(opcode, high, carry)?]
            }
            (IMul, _) => {
                let [b, b_high] = self.halves(right)?;
                let mut high = self.flavour.math(self.out, "u_mul_hi", a.ty, &[a, b])?;
                for (x, y) in [(a, b_high), (a_high, b)] {
                    high = self
                        .out
                        .binary(IMul, x, y)
                        .and_then(|term| self.out.binary(IAdd, high, term))?;
                }
                [self.out.binary(IMul, a, b)?, high]
            }
            (ShiftLeftLogical, Some(count @ ..128)) => {
                self.shift_halves([opcode, ShiftRightLogical], [a, a_high], count as u64)?
            }
            (ShiftRightLogical, Some(count @ ..128)) => {
                let [high, low] =
                    self.shift_halves([opcode, ShiftLeftLogical], [a_high, a], count as u64)?;
                [low, high]
            }
            (ShiftLeftLogical | ShiftRightLogical, None) => {
                // Each bit of the count shifts by its own power of two.
                let (count, mut value) = (self.halves(right)?[0], left);
                for step in (0..7).map(|bit| 1 << bit) {
                    let bit = self.out.with_number(BitwiseAnd, count, step.into())?;
                    let is_set = self.out.test_number(INotEqual, bit, 0)?;
                    let moved = self.shifted(opcode, value, step)?;
                    value = Integer::new(self.out.select(is_set, moved, value.made)?, bits);
                }
                return Ok(value.made);
            }
            (ShiftRightArithmetic, _) => {
                // A negative number is shifted as its complement, which is not.
                let high = self.signed_halves(left, true)?[1];
                let sign = self.out.with_number(ShiftRightArithmetic, high, 63)?;
                let signs = self.join_halves([sign; 2], bits)?;
                let positive = Integer::new(self.out.binary(BitwiseXor, left.made, signs)?, bits);
                let moved = self.on_halves(ShiftRightLogical, [positive, right], bits)?;
                return self.out.binary(BitwiseXor, moved, signs);
            }
            _ => return unsupported(bits),
        };
        self.join_halves(halves, bits)
    }

    /// Bits leave the first half, and enter the second.
    fn shift_halves(
        &mut self,
        [onward, back]: [Opcode; 2],
        [first, second]: [Typed; 2],
        count: u64,
    ) -> Result<[Typed; 2]> {
        Ok(match count {
            0 => [first, second],
            64.. => {
                [self.out.number(first.ty, 0)?, self.out.with_number(onward, first, count - 64)?]
            }
            _ => {
                let (kept, entered) = (
                    self.out.with_number(onward, second, count)?,
                    self.out.with_number(back, first, 64 - count)?,
                );
                [
                    self.out.with_number(onward, first, count)?,
                    self.out.binary(BitwiseOr, kept, entered)?,
                ]
            }
        })
    }
}

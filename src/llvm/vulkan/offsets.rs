//! Byte offsets, kept symbolically as `constant + index * scale + ...`.
//!
//! An offset is not computed until an access needs it. By then it can usually be divided by the
//! array's stride at compile time, so `4 * i + 8` into an array of floats becomes the index
//! `i + 2`, with no division at run time.

use smallvec::SmallVec;

use super::builder::{Builder, Def};
use super::divisors::{gcd, low_zeros};
use crate::llvm::Result;
use crate::llvm::ir::{TypeKind, Value};
use crate::llvm::select::odd_width;
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// An offset with more terms than this is summed, so that a long chain of `getelementptr`s takes
/// linear time.
const MAX_TERMS: usize = 6;

/// A number of bytes. It wraps as LLVM's offsets do, and only its low 32 bits are ever computed,
/// because no variable is larger than that.
#[derive(Clone, Default)]
pub struct Offset {
    pub constant: i64,
    terms: SmallVec<[Term; 2]>,
}

/// A signed index, times a positive scale.
#[derive(Clone, Copy)]
struct Term {
    index: Def,
    scale: u64,
    /// The least and the greatest value of the index, if they are known.
    range: Option<[i64; 2]>,
}

impl Offset {
    pub fn of_bytes(bytes: u64) -> Self {
        Self::default().plus(bytes as i64)
    }

    /// Returns `count * scale` bytes, for a count that has just been computed.
    pub fn multiple(builder: &Builder, count: Typed, scale: u64) -> Self {
        Self::of_term(Term { index: builder.def(count), scale, range: None })
    }

    fn of_term(term: Term) -> Self {
        Self { constant: 0, terms: [term][..].into() }
    }

    /// Returns `index * scale` bytes. The index is signed, as those of a `getelementptr` are.
    pub fn scaled<'m>(builder: &mut Builder<'_, 'm>, index: Value<'m>, scale: u64) -> Result<Self> {
        let scale = scale & u64::from(u32::MAX);
        if let Some(count) = index.signed().or((scale == 0).then_some(0)) {
            return Ok(Self::default().plus(count.wrapping_mul(scale as i64)));
        }
        let mut count = signed_index(builder, index)?;
        // LLVM's optimiser rewrites a step over elements as one over bytes, and multiplies the
        // index by the stride. This moves the power of two that is known to divide the index back
        // into the scale.
        let shift = if scale == 1 { low_zeros(index) } else { 0 };
        if shift > 0 {
            count = builder.out().with_number(Opcode::ShiftRightArithmetic, count, shift.into())?;
        }
        let range = builder.ranges.of(index).map(|ends| ends.map(|it| it >> shift));
        Ok(Self::of_term(Term { index: builder.def(count), scale: scale << shift, range }))
    }

    pub fn plus(&self, bytes: i64) -> Self {
        Self { constant: self.constant.wrapping_add(bytes), terms: self.terms.clone() }
    }

    pub fn add(&mut self, other: &Self) {
        self.constant = self.constant.wrapping_add(other.constant);
        self.terms.extend_from_slice(&other.terms);
    }

    /// Returns the offset if it is constant.
    pub fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Returns the least and the greatest value of the offset, if they are known and fit in 32
    /// bits.
    pub fn bounds(&self) -> Option<[i64; 2]> {
        let mut bounds = [i32::try_from(self.constant).ok()?; 2];
        for term in &self.terms {
            for (bound, index) in bounds.iter_mut().zip(term.range?) {
                let bytes = index.checked_mul(term.scale as i64)?;
                *bound = bound.checked_add(bytes.try_into().ok()?)?;
            }
        }
        Some(bounds.map(i64::from))
    }

    /// Splits the offset into the terms that are multiples of `unit`, and the rest with the
    /// constant.
    pub fn partition(&self, unit: u64) -> [Self; 2] {
        let (multiples, rest) =
            self.terms.iter().copied().partition(|it| it.scale.is_multiple_of(unit));
        [Self { constant: 0, terms: multiples }, Self { constant: self.constant, terms: rest }]
    }

    /// Returns the greatest common divisor of the terms' scales, or zero if the offset is constant.
    /// Any two values of the offset differ by a multiple of it.
    pub fn step(&self) -> u64 {
        self.terms.iter().fold(0, |all, it| gcd(all, it.scale))
    }

    /// Returns the largest number that is known to divide the offset.
    pub fn divisor(&self) -> u64 {
        gcd(self.step(), self.constant.unsigned_abs())
    }

    /// Divides the offset by `unit`, rounding down. `unit` must divide its [`Self::step`].
    pub fn divided_by(&self, unit: u64) -> Self {
        let terms = self.terms.iter().map(|&it| Term { scale: it.scale / unit, ..it }).collect();
        Self { constant: self.constant.div_euclid(unit as i64), terms }
    }

    /// Sums the terms into one, if there are more than [`MAX_TERMS`].
    pub fn limit_terms(&mut self, builder: &mut Builder) -> Result {
        if self.terms.len() > MAX_TERMS {
            let (step, constant) = (self.step(), std::mem::take(&mut self.constant));
            let count = self.divided_by(step).emit(builder)?;
            *self = Self::multiple(builder, count, step).plus(constant);
        }
        Ok(())
    }

    /// Computes the offset as a 32-bit integer.
    pub fn emit(&self, builder: &mut Builder) -> Result<Typed> {
        let mut sum = None;
        for &Term { index, scale, .. } in &self.terms {
            let (index, out) = (builder.use_def(index)?, builder.out());
            let mut term = out.resize(index, 32, true)?;
            if scale > 1 {
                term = out.with_number(Opcode::IMul, term, scale)?;
            }
            sum = Some(sum.map_or(Ok(term), |sum| out.binary(Opcode::IAdd, sum, term))?);
        }
        match (sum, self.constant as u32) {
            (None, constant) => builder.out().word(constant),
            (Some(sum), 0) => Ok(sum),
            (Some(sum), constant) => builder.out().with_number(Opcode::IAdd, sum, constant.into()),
        }
    }

    /// Computes the offset as an index of an access chain, which may have any width.
    pub fn emit_index(&self, builder: &mut Builder) -> Result<Typed> {
        match (self.constant, &self.terms[..]) {
            (0, &[Term { index, scale: 1, .. }]) => builder.use_def(index),
            _ => self.emit(builder),
        }
    }
}

/// Computes the length of a `memcpy` or `memset`, which is unsigned, as a 32-bit integer.
pub fn emit_length<'m>(builder: &mut Builder<'_, 'm>, length: Value<'m>) -> Result<Typed> {
    if let TypeKind::Int(..32) = length.ty().kind() {
        let narrow = builder.operand(length)?;
        let narrow = builder.select.bool_as_word(narrow, 1)?;
        return builder.out().resize(narrow, 32, false);
    }
    Offset::scaled(builder, length, 1)?.emit(builder)
}

/// Returns an index of any width as a SPIR-V integer whose sign and low 32 bits are right.
fn signed_index<'m>(builder: &mut Builder<'_, 'm>, index: Value<'m>) -> Result<Typed> {
    let value = builder.operand(index)?;
    let Some(bits) = odd_width(index) else {
        return builder.select.bool_as_word(value, u64::MAX);
    };
    // The selector keeps a width that SPIR-V lacks zero-extended, and past 64 bits in two halves.
    let out = builder.out();
    let low = if bits > 64 { out.extract(value, &[0])? } else { value };
    let word = out.resize(low, 32, false)?;
    if bits > 32 {
        return Ok(word);
    }
    // The two shifts extend the sign to 32 bits.
    let unused = u64::from(32 - bits);
    let at_top = out.with_number(Opcode::ShiftLeftLogical, word, unused)?;
    out.with_number(Opcode::ShiftRightArithmetic, at_top, unused)
}

//! A number of bytes, as a constant and some multiples of indices.

use smallvec::SmallVec;

use super::Shader;
use super::control::Local;
use crate::llvm::Result;
use crate::llvm::ir::{Operation, Value};
use crate::spirv::facts::{self, Fact};
use crate::spirv::module::Typed;
use crate::spirv::words::Opcode;

/// With more terms than this, an offset is summed, so that a long chain of steps takes linear time.
const MAX_TERMS: usize = 6;

/// How far back the definition of an index is read, to find what divides it.
const MAX_LOOK_BACK: u32 = 3;

pub fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// It wraps, as LLVM's do. No variable is so large that the bits past 32 matter.
#[derive(Clone, Default)]
pub struct Offset {
    pub fixed: i64,
    /// Each index is signed, and each scale is positive.
    pub terms: SmallVec<[(Local, u64); 2]>,
}

impl Offset {
    pub fn plus(&self, bytes: i64) -> Self {
        Self { fixed: self.fixed.wrapping_add(bytes), terms: self.terms.clone() }
    }

    pub fn add(&mut self, other: &Self) {
        self.fixed = self.fixed.wrapping_add(other.fixed);
        self.terms.extend_from_slice(&other.terms);
    }

    pub fn known(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.fixed)
    }

    /// It changes only by multiples of this. Zero if it is constant.
    pub fn step(&self) -> u64 {
        self.terms.iter().fold(0, |all, &(_, scale)| gcd(all, scale))
    }

    /// How many whole `unit`s it has. `unit` must divide its step.
    pub fn count_of(&self, unit: u64) -> Self {
        let terms = self.terms.iter().map(|&(index, scale)| (index, scale / unit)).collect();
        Self { fixed: self.fixed.div_euclid(unit as i64), terms }
    }
}

/// How many of an integer's low bits are known to be zero.
pub fn low_zeros(value: Value) -> u32 {
    // Low bits do not depend on the width, so every integer is taken to have the same.
    fn look(value: Value, depth: u32) -> Fact {
        use Operation::*;
        let Some(made) = value.as_instruction().filter(|_| depth < MAX_LOOK_BACK) else {
            return value.bits().map_or(Fact::any(32), |bits| Fact::exactly(32, bits.into()));
        };
        let of = |number| look(made.operand(number), depth + 1);
        let operation = match made.operation() {
            LLVMZExt | LLVMSExt => return of(0),
            LLVMSelect => return of(1).join(of(2)),
            LLVMPHI if (1..5).contains(&made.operands().len()) => {
                return (1..made.operands().len()).map(of).fold(of(0), Fact::join);
            }
            LLVMShl => facts::Operation::ShiftLeft,
            LLVMMul => facts::Operation::Mul,
            LLVMAnd => facts::Operation::And,
            LLVMAdd => facts::Operation::Add,
            LLVMSub => facts::Operation::Sub,
            LLVMOr => facts::Operation::Or,
            _ => return Fact::any(32),
        };
        of(0).apply(operation, of(1))
    }
    look(value, 0).low_zeros().min(4)
}

impl<'m> Shader<'_, 'm> {
    /// `index` times `scale` bytes.
    pub(super) fn scaled(&mut self, index: Value<'m>, scale: u64) -> Result<Offset> {
        let scale = scale & u64::from(u32::MAX);
        if let Some(count) = index.signed().or((scale == 0).then_some(0)) {
            return Ok(Offset::default().plus(count.wrapping_mul(scale as i64)));
        }
        let mut count = self.operand(index)?;
        count = self.select.bool_as_word(count, u64::MAX)?;
        // LLVM moves a stride into the index of a step over bytes.
        let shift = if scale == 1 { low_zeros(index) } else { 0 };
        if shift > 0 {
            count =
                self.select.out.with_number(Opcode::ShiftRightArithmetic, count, shift.into())?;
        }
        Ok(self.multiple(count, scale << shift))
    }

    pub(super) fn multiple(&self, count: Typed, scale: u64) -> Offset {
        Offset { fixed: 0, terms: [(self.local(count), scale)][..].into() }
    }

    pub(super) fn shorten(&mut self, offset: &mut Offset) -> Result {
        if offset.terms.len() > MAX_TERMS {
            let (step, fixed) = (offset.step(), std::mem::take(&mut offset.fixed));
            let count = self.sum(&offset.count_of(step))?;
            *offset = self.multiple(count, step).plus(fixed);
        }
        Ok(())
    }

    /// In 32 bits.
    pub(super) fn sum(&mut self, offset: &Offset) -> Result<Typed> {
        let mut sum = None;
        for &(index, scale) in &offset.terms {
            let index = self.here(index)?;
            let out = &mut *self.select.out;
            let mut term = out.resize(index, 32, true)?;
            if scale > 1 {
                term = out.with_number(Opcode::IMul, term, scale)?;
            }
            sum = Some(sum.map_or(Ok(term), |sum| out.binary(Opcode::IAdd, sum, term))?);
        }
        match (sum, offset.fixed as u32) {
            (None, fixed) => self.select.out.word(fixed),
            (Some(sum), 0) => Ok(sum),
            (Some(sum), fixed) => self.select.out.with_number(Opcode::IAdd, sum, fixed.into()),
        }
    }

    /// For an access chain, which takes any width.
    pub(super) fn index(&mut self, count: &Offset) -> Result<Typed> {
        match (count.fixed, &count.terms[..]) {
            (0, &[(index, 1)]) => self.here(index),
            _ => self.sum(count),
        }
    }
}

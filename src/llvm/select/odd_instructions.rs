//! Instructions and intrinsics on integers of odd widths. A vector of them is [split](super::lanes).

use super::Selector;
use super::arithmetic::{binary_opcodes, integer_comparison};
use super::intrinsics::name_of;
use super::odd_integers::{Integer, is_odd, unsupported};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation::*, Shape, Type, Value};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode::*};

/// Of an odd integer of at most 128 bits, or of a vector's.
pub fn width_of(ty: Type) -> Option<u32> {
    if let Shape::Int(bits @ ..=128) = ty.lane().shape() {
        Some(bits).filter(|&it| is_odd(it))
    } else {
        None
    }
}

pub fn odd_width(value: Value) -> Option<u32> {
    width_of(value.ty())
}

/// The first odd width among its result and its operands.
pub fn odd_width_in(instruction: Instruction) -> Option<u32> {
    [instruction.value()].into_iter().chain(instruction.operands()).find_map(odd_width)
}

pub fn has_odd_width(instruction: Instruction) -> bool {
    odd_width_in(instruction).is_some()
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn odd_type(&mut self, ty: Type<'m>, bits: u32) -> Result<Id> {
        let lane = self.carrier(bits)?;
        ty.lanes().map_or(Ok(lane), |lanes| self.out.ty(Kind::Array(lane, lanes.into())))
    }

    pub(super) fn integer(&mut self, value: Value<'m>, odd: u32) -> Result<Integer> {
        let Shape::Int(bits @ ..=128) = self.scalar_type(value).shape() else {
            return unsupported(odd);
        };
        let known = self.lane.and_then(|at| value.element(at)).unwrap_or(value).wide_bits();
        Ok(Integer { made: self.operand(value)?, bits, known })
    }

    /// None if the instruction only passes the integer on, as it would any other value.
    pub(super) fn odd_instruction(
        &mut self,
        instruction: Instruction<'m>,
        bits: u32,
    ) -> Result<Option<Typed>> {
        let (operation, result) = (instruction.operation(), instruction.value());
        let operand = |this: &mut Self, number| this.integer(instruction.operand(number), bits);
        let width = if let Shape::Int(bits) = result.ty().lane().shape() { bits } else { 0 };
        Ok(Some(match (operation, binary_opcodes(operation), name_of(instruction)) {
            (_, Some((opcode, _)), _) => {
                let (a, b) = (operand(self, 0)?, operand(self, 1)?);
                self.odd_binary(opcode, a, b)?
            }
            (LLVMICmp, ..) => {
                let (a, b) = (operand(self, 0)?, operand(self, 1)?);
                self.odd_comparison(integer_comparison(instruction.int_predicate()), a, b)?
            }
            (LLVMTrunc | LLVMZExt | LLVMSExt, ..) if width <= 128 => {
                operand(self, 0).and_then(|it| self.resize(it, width, operation == LLVMSExt))?
            }
            (LLVMUIToFP | LLVMSIToFP, ..) if bits < 64 => {
                let is_signed = operation == LLVMSIToFP;
                let (source, ty) = (operand(self, 0)?, self.type_of(result)?);
                let source = self.extended(source, is_signed)?;
                self.out.op(if is_signed { ConvertSToF } else { ConvertUToF }, ty, &[source.id])?
            }
            (LLVMFPToUI | LLVMFPToSI | LLVMPtrToInt, ..) if bits < 64 => {
                self.arithmetic(instruction).and_then(|made| self.low_bits(made, bits))?
            }
            (LLVMBitCast, ..) if self.lane.is_some() => self.operand(instruction.operand(0))?,
            (LLVMBitCast, ..) => self.regroup_bits(instruction)?,
            (LLVMLoad, ..) => self.load_in_parts(instruction)?,
            // A whole struct may have been loaded, with any bits around its member.
            (LLVMExtractValue, ..) if bits < 64 && result.ty().lanes().is_none() => {
                self.arithmetic(instruction).and_then(|made| self.low_bits(made, bits))?
            }
            (LLVMCall, _, Some(name @ ("scmp" | "ucmp"))) if width <= 128 => {
                let (a, b, is_signed) = (operand(self, 0)?, operand(self, 1)?, name == "scmp");
                let less = (if is_signed { SLessThan } else { ULessThan }, is_signed);
                let (is_less, is_greater) =
                    (self.odd_comparison(less, a, b)?, self.odd_comparison(less, b, a)?);
                let byte = self.out.ty(Kind::Int(8))?;
                let (above, below) = (
                    self.out.bool_to_number(is_greater, byte, 1)?,
                    self.out.bool_to_number(is_less, byte, u64::MAX)?,
                );
                let order = self.out.binary(BitwiseXor, above, below)?;
                self.resize(Integer::new(order, 8), width, true)?
            }
            (LLVMCall, _, Some(name)) => {
                let operands = instruction.arguments().map(|it| self.integer(it, bits));
                let (operands, ty) = (operands.collect::<Result<Vec<_>>>()?, self.type_of(result)?);
                self.odd_intrinsic(name, &operands, ty, bits)?
            }
            (LLVMPHI | LLVMFreeze | LLVMSelect | LLVMCall | LLVMGetElementPtr, ..)
            | (LLVMInsertValue | LLVMExtractValue, ..) => return Ok(None),
            (LLVMExtractElement | LLVMInsertElement | LLVMIntToPtr, ..) if bits < 64 => {
                return Ok(None);
            }
            _ => return unsupported(bits),
        }))
    }

    pub(super) fn reduce_odd(&mut self, name: &str, terms: &[Typed], bits: u32) -> Result<Typed> {
        terms[1..].iter().try_fold(terms[0], |sum, &term| {
            self.odd_intrinsic(name, &[sum, term].map(|it| Integer::new(it, bits)), sum.ty, bits)
        })
    }

    /// An intrinsic, or what a reduction combines with.
    fn odd_intrinsic(
        &mut self,
        name: &str,
        operands: &[Integer],
        ty: Id,
        bits: u32,
    ) -> Result<Typed> {
        let binaries = [
            ("add", IAdd),
            ("mul", IMul),
            ("and", BitwiseAnd),
            ("or", BitwiseOr),
            ("xor", BitwiseXor),
        ];
        let choices = [
            ("umin", ULessThan),
            ("umax", UGreaterThan),
            ("smin", SLessThan),
            ("smax", SGreaterThan),
        ];
        let find =
            |table: &[(&str, _)]| table.iter().find(|entry| entry.0 == name).map(|entry| entry.1);
        match (name, find(&binaries), find(&choices), operands) {
            (_, Some(opcode), _, &[a, b]) => self.odd_binary(opcode, a, b),
            (_, _, Some(opcode), &[a, b]) => {
                let is_first = self.odd_comparison((opcode, name.starts_with('s')), a, b)?;
                self.out.select(is_first, a.made, b.made)
            }
            ("expect", .., &[a, _]) => Ok(a.made),
            (
                "sadd.with.overflow" | "uadd.with.overflow" | "ssub.with.overflow"
                | "usub.with.overflow",
                ..,
                &[a, b],
            ) if bits > 64 => {
                let (is_signed, is_sum) = (name.starts_with('s'), &name[1..4] == "add");
                let made =
                    Integer::new(self.odd_binary(if is_sum { IAdd } else { ISub }, a, b)?, bits);
                // Unless it has wrapped, the result lies on the side of `a` that the sign of `b` says.
                let less = (if is_signed { SLessThan } else { ULessThan }, is_signed);
                let (low, high) = if is_sum { (made, a) } else { (a, made) };
                let (is_below, zero) =
                    (self.odd_comparison(less, low, high)?, self.carried_number(0, bits)?);
                let is_negative = self.odd_comparison(less, b, Integer::new(zero, bits))?;
                let has_wrapped = self.out.binary(LogicalNotEqual, is_below, is_negative)?;
                self.out.build_struct(ty, &[made.made, has_wrapped])
            }
            _ if bits > 64 => unsupported(bits),
            ("fshl" | "fshr", .., &[high, low, amount]) => {
                let amount = self.out.with_number(UMod, amount.made, bits.into())?;
                let all = self.out.number(ty, bits.into())?;
                let rest = self.out.binary(ISub, all, amount)?;
                let (up, down) = if name == "fshl" { (amount, rest) } else { (rest, amount) };
                let high = self.out.binary(ShiftLeftLogical, high.made, up)?;
                let low = self.out.binary(ShiftRightLogical, low.made, down)?;
                self.out.binary(BitwiseOr, high, low).and_then(|made| self.low_bits(made, bits))
            }
            (.., &[first, ref rest @ ..]) => {
                self.at_the_top(name, first, rest.first().copied(), ty)
            }
            _ => unsupported(bits),
        }
    }

    /// With its bits at the top of its carrier, an integer overflows and saturates as the carrier does.
    fn at_the_top(&mut self, name: &str, a: Integer, b: Option<Integer>, ty: Id) -> Result<Typed> {
        let spare = u64::from(self.out.bits(a.made.ty) - a.bits);
        let raised = self.out.with_number(ShiftLeftLogical, a.made, spare)?;
        let (operands, drop) = match (name, b) {
            ("ctpop", _) => (vec![a.made], 0),
            ("ctlz", _) => (vec![self.out.with_number(BitwiseOr, raised, (1 << spare) - 1)?], 0),
            ("cttz", _) => (vec![self.out.with_number(BitwiseOr, a.made, 1 << a.bits)?], 0),
            ("bitreverse" | "bswap", _) => (vec![raised], 0),
            ("abs", _) => (vec![raised], spare),
            ("smul.with.overflow" | "umul.with.overflow" | "sshl.sat" | "ushl.sat", Some(b)) => {
                (vec![raised, self.extended(b, name.starts_with("smul"))?], spare)
            }
            (_, Some(b)) if name.ends_with(".sat") || name.ends_with(".with.overflow") => {
                (vec![raised, self.out.with_number(ShiftLeftLogical, b.made, spare)?], spare)
            }
            _ => return unsupported(a.bits),
        };
        let made = self.computation(name, ty, &operands)?;
        if ty == a.made.ty {
            return self.out.with_number(ShiftRightLogical, made, drop);
        }
        let number = self.out.extract(made, &[0])?;
        let number = self.out.with_number(ShiftRightLogical, number, drop)?;
        self.out.op(CompositeInsert, ty, &[number.id, made.id, 0])
    }
}

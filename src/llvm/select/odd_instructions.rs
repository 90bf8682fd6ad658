//! Instructions on integers of odd widths, taken a lane at a time. A vector of them is kept in an array.

use super::Selector;
use super::arithmetic::{binary_opcodes, integer_comparison};
use super::intrinsics::stem;
use super::odd_integers::{Integer, is_odd, unsupported};
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation::*, Shape, Type, Value};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode::*};

const MAX_LANES: u32 = 64;

/// The width of an integer or of a vector's integers, and that vector's length.
fn integers_in(ty: Type) -> Option<(u32, Option<u32>)> {
    match ty.shape() {
        Shape::Int(bits @ ..=128) => Some((bits, None)),
        Shape::Vector(lane, lanes @ ..=MAX_LANES) => Some((integers_in(lane)?.0, Some(lanes))),
        _ => None,
    }
}

pub fn odd_width(value: Value) -> Option<u32> {
    integers_in(value.ty()).map(|(bits, _)| bits).filter(|&bits| is_odd(bits))
}

/// The first odd width among its result and its operands.
pub fn odd_width_in(instruction: Instruction) -> Option<u32> {
    [instruction.value()].into_iter().chain(instruction.operands()).find_map(odd_width)
}

pub fn has_odd_width(instruction: Instruction) -> bool {
    odd_width_in(instruction).is_some()
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn odd_type(&mut self, value: Value<'m>, bits: u32) -> Result<Id> {
        let lane = self.carrier(bits)?;
        match value.ty().shape() {
            Shape::Vector(_, lanes) => self.out.ty(Kind::Array(lane, lanes.into())),
            _ => Ok(lane),
        }
    }

    pub(super) fn odd_constant(&mut self, value: Value<'m>, bits: u32) -> Result<Typed> {
        let Shape::Vector(_, lanes) = value.ty().shape() else {
            return self.carried_number(value.wide_bits().unwrap_or(0), bits);
        };
        let numbers =
            (0..lanes).map(|at| value.element(at).and_then(Value::wide_bits).unwrap_or(0));
        let parts: Vec<_> =
            numbers.map(|it| self.carried_number(it, bits)).collect::<Result<_>>()?;
        let ty = self.odd_type(value, bits)?;
        self.out.constant(ConstantComposite, ty, &ids(&parts))
    }

    fn integers(&mut self, value: Value<'m>, odd: u32) -> Result<Vec<Integer>> {
        let Some((bits, lanes)) = integers_in(value.ty()) else { return unsupported(odd) };
        let whole = self.operand(value)?;
        let Some(lanes) = lanes else {
            return Ok(vec![Integer { made: whole, bits, known: value.wide_bits() }]);
        };
        let lane = |at| {
            let known = value.element(at).and_then(Value::wide_bits);
            Ok(Integer { made: self.out.extract(whole, &[at])?, bits, known })
        };
        (0..lanes).map(lane).collect()
    }

    pub(super) fn odd_instruction(
        &mut self,
        instruction: Instruction<'m>,
        bits: u32,
    ) -> Result<Typed> {
        let (operation, result) = (instruction.operation(), instruction.value());
        let intrinsic =
            instruction.callee().and_then(|it| it.name().strip_prefix("llvm.")).map(stem);
        match operation {
            LLVMPHI => return self.phi(instruction),
            LLVMFreeze => return self.operand(instruction.operand(0)),
            LLVMBitCast => {
                let of_bools = self.bitcast_bools(instruction)?;
                return of_bools.map_or_else(|| self.odd_bitcast(instruction, bits), Ok);
            }
            _ => {}
        }
        let Some((width, length)) = integers_in(result.ty()) else { return unsupported(bits) };
        let inputs = instruction
            .operands()
            .take(instruction.operands().len() - usize::from(intrinsic.is_some()));
        let inputs: Vec<_> = inputs.map(|it| self.integers(it, bits)).collect::<Result<_>>()?;
        let index = |number: usize| inputs[number][0].known.and_then(|it| usize::try_from(it).ok());
        let lanes = match (operation, intrinsic.and_then(|it| it.strip_prefix("vector.reduce."))) {
            (LLVMExtractElement, _) => {
                Vec::from_iter(index(1).and_then(|at| inputs[0].get(at)).map(|it| it.made))
            }
            (LLVMInsertElement, _) => {
                let Some(place) = index(2) else { return unsupported(bits) };
                let lanes = inputs[0].iter().enumerate();
                lanes
                    .map(|(at, old)| if at == place { inputs[1][0].made } else { old.made })
                    .collect()
            }
            (LLVMShuffleVector, _) => {
                let (all, mask) = (inputs.concat(), instruction.mask());
                mask.into_iter().map(|at| all.get(at as usize).unwrap_or(&all[0]).made).collect()
            }
            (_, Some(name)) => {
                let combine = |sum, &term: &_| {
                    Ok(Integer::new(self.odd_intrinsic(name, &[sum, term], bits)?, bits))
                };
                let sum: Result<_> = inputs[0][1..].iter().try_fold(inputs[0][0], combine);
                vec![sum?.made]
            }
            _ => {
                let lane = |at: usize| {
                    let operands =
                        Vec::from_iter(inputs.iter().map(|lanes| lanes[at % lanes.len()]));
                    match intrinsic {
                        Some(name) => self.odd_intrinsic(name, &operands, bits),
                        None => self.odd_lane(instruction, &operands, [bits, width]),
                    }
                };
                (0..length.unwrap_or(1) as usize).map(lane).collect::<Result<_>>()?
            }
        };
        match (length, &lanes[..]) {
            (None, &[only]) => Ok(only),
            (None, _) => unsupported(bits),
            _ => self
                .type_of(result)
                .and_then(|ty| self.out.op(CompositeConstruct, ty, &ids(&lanes))),
        }
    }

    /// Between one odd integer and a vector of ordinary numbers.
    fn odd_bitcast(&mut self, cast: Instruction<'m>, bits: u32) -> Result<Typed> {
        let (source, result) = (cast.operand(0), cast.value());
        let (whole, ty) = (self.operand(source)?, self.type_of(result)?);
        match [source, result].map(|it| (odd_width(it), it.ty().lanes())) {
            [(Some(_), None), (None, Some(_))] => {
                let lanes = self.split_integer(whole, bits, self.out.part_type(ty, &[0])?)?;
                self.out.op(CompositeConstruct, ty, &ids(&lanes))
            }
            [(None, Some(count)), (Some(_), None)] => {
                let lanes = (0..count).map(|at| self.out.extract(whole, &[at]));
                lanes.collect::<Result<Vec<_>>>().and_then(|it| self.join_integer(&it, bits))
            }
            _ => unsupported(bits),
        }
    }

    fn odd_lane(
        &mut self,
        instruction: Instruction<'m>,
        operands: &[Integer],
        [bits, width]: [u32; 2],
    ) -> Result<Typed> {
        let operation = instruction.operation();
        match (operation, binary_opcodes(operation), operands) {
            (_, Some((opcode, _)), &[a, b]) => self.odd_binary(opcode, a, b),
            (LLVMTrunc | LLVMZExt | LLVMSExt, _, &[source]) => {
                self.resize(source, width, operation == LLVMSExt)
            }
            (LLVMICmp, _, &[a, b]) => {
                self.odd_comparison(integer_comparison(instruction.int_predicate()), a, b)
            }
            (LLVMSelect, _, &[condition, a, b]) => self.out.select(condition.made, a.made, b.made),
            _ => unsupported(bits),
        }
    }

    /// An intrinsic, or what a reduction combines with.
    fn odd_intrinsic(&mut self, name: &str, operands: &[Integer], bits: u32) -> Result<Typed> {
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
            ("ctpop" | "bitreverse" | "bswap", .., &[Integer { made, .. }]) if bits < 64 => {
                let spare = if name == "ctpop" { 0 } else { self.out.bits(made.ty) - bits };
                let whole = self.computation(name, made.ty, &[made])?;
                self.out.with_number(ShiftRightLogical, whole, spare.into())
            }
            _ => unsupported(bits),
        }
    }

    /// None unless it is between a vector of bools and an integer, which has a bit for each.
    pub(super) fn bitcast_bools(&mut self, cast: Instruction<'m>) -> Result<Option<Typed>> {
        let sides = [cast.operand(0), cast.value()].map(|it| integers_in(it.ty()));
        let ([Some((1, Some(count))), Some((_, None))] | [Some((_, None)), Some((1, Some(count)))]) =
            sides
        else {
            return Ok(None);
        };
        let (source, ty) = (self.operand(cast.operand(0))?, self.type_of(cast.value())?);
        if self.out.lane_kind(ty) == Kind::Bool {
            let lane = |at| {
                let bit = self.out.with_number(BitwiseAnd, source, 1_u64 << at)?;
                self.out.test_number(INotEqual, bit, 0)
            };
            let lanes: Vec<_> = (0..count).map(lane).collect::<Result<_>>()?;
            return self.out.op(CompositeConstruct, ty, &ids(&lanes)).map(Some);
        }
        let mut all = self.out.number(ty, 0)?;
        for at in 0..count {
            let lane = self.out.extract(source, &[at])?;
            let bit = self.out.bool_to_number(lane, ty, 1 << at)?;
            all = self.out.binary(BitwiseOr, all, bit)?;
        }
        Ok(Some(all))
    }
}

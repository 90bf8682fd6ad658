//! Selects the instructions that only compute: arithmetic, comparisons, casts, and access to the
//! parts of vectors and aggregates.
//!
//! Nearly all are one SPIR-V instruction. The exceptions are on `i1`, which in SPIR-V is a bool
//! with no arithmetic, and on `bfloat`, which is computed as an f32. Split vectors and odd integers
//! are taken apart before they get here.

use super::bits::bitcast_by_fields;
use super::conversions::{address_bits, bool_as_word, demote, lowest_bit, promote};
use super::freeze::{bound_shift_count, saturate_conversion};
use super::opcodes::{binary_opcodes, integer_comparison};
use super::operands::Operands;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, RealPredicate};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::Opcode;

/// Selects an instruction that neither touches memory nor transfers control.
pub fn select_arithmetic<'m>(
    cx: &mut Operands<'_, 'm>,
    instruction: Instruction<'m>,
) -> Result<Typed> {
    use Operation::*;
    let (operation, operand) = (instruction.operation(), |number| instruction.operand(number));
    if let Some((for_numbers, for_bools)) = binary_opcodes(operation) {
        let (left, right) = (cx.operand(operand(0))?, cx.operand(operand(1))?);
        return match (cx.out.lane_kind(left.ty), for_bools) {
            (Kind::Bool, Some(opcode)) => cx.out.binary(opcode, left, right),
            (Kind::Bool, None) => {
                // On `i1`, any shift count but zero gives poison. So a logical right shift serves
                // for all three shifts, and keeps the word 0 or 1.
                let is_shift = matches!(operation, LLVMShl | LLVMAShr);
                let opcode = if is_shift { Opcode::ShiftRightLogical } else { for_numbers };
                let sides = [bool_as_word(cx.out, left, 1)?, bool_as_word(cx.out, right, 1)?];
                let word = cx.out.binary(opcode, sides[0], sides[1])?;
                let truth = cx.out.test_number(Opcode::INotEqual, word, 0)?;
                cx.locals.words_of_bools.insert(truth.id, word);
                Ok(truth)
            }
            _ => {
                let right = if cx.is_frozen {
                    bound_shift_count(cx.out, for_numbers, right)?
                } else {
                    right
                };
                let (a, b) = (promote(cx.out, left)?, promote(cx.out, right)?);
                cx.out.binary(for_numbers, a, b).and_then(|it| demote(cx.out, it, left.ty))
            }
        };
    }
    match operation {
        LLVMICmp => compare_integers(cx, instruction),
        LLVMFCmp => compare_floats(cx, instruction),
        LLVMFreeze => cx.operand(operand(0)),
        LLVMFNeg => {
            let value = cx.operand(operand(0))?;
            let wide = promote(cx.out, value)?;
            cx.out
                .op(Opcode::FNegate, wide.ty, &[wide.id])
                .and_then(|it| demote(cx.out, it, value.ty))
        }
        LLVMSelect => {
            let (condition, ty) = (cx.operand(operand(0))?, cx.type_of(instruction.value())?);
            let (then, otherwise) =
                (cx.operand_as(operand(1), ty)?, cx.operand_as(operand(2), ty)?);
            cx.out.select(condition, then, otherwise)
        }
        LLVMExtractValue => {
            cx.operand(operand(0)).and_then(|it| cx.out.extract(it, instruction.indices()))
        }
        LLVMInsertValue => {
            let (whole, path) = (cx.operand(operand(0))?, instruction.indices());
            let part = cx.operand_as(operand(1), cx.out.part_type(whole.ty, path)?)?;
            cx.out.op(Opcode::CompositeInsert, whole.ty, &[&[part.id, whole.id], path].concat())
        }
        LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector => {
            move_vector_lanes(cx, instruction)
        }
        LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
        | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr | LLVMBitCast => {
            convert(cx, instruction)
        }
        _ => Err(Error::of_instruction("SPIR-V has neither exceptions nor variable arguments")),
    }
}

/// Selects `extractelement`, `insertelement` or `shufflevector`.
fn move_vector_lanes<'m>(cx: &mut Operands<'_, 'm>, instruction: Instruction<'m>) -> Result<Typed> {
    let vector = cx.operand(instruction.operand(0))?;
    let (lane, lanes) = cx.out.lanes(vector.ty);
    let last = instruction.operand(instruction.operands().len() - 1);
    let known = last.word().filter(|&index| index < lanes);
    match (instruction.operation(), known) {
        (Operation::LLVMExtractElement, Some(index)) => cx.out.extract(vector, &[index]),
        (Operation::LLVMExtractElement, None) => {
            let index = cx.operand(last)?;
            cx.out.op(Opcode::VectorExtractDynamic, lane, &[vector.id, index.id])
        }
        (Operation::LLVMInsertElement, _) => {
            let new = cx.operand(instruction.operand(1))?.id;
            let (opcode, operands) = match known {
                Some(index) => (Opcode::CompositeInsert, [new, vector.id, index]),
                None => (Opcode::VectorInsertDynamic, [vector.id, new, cx.operand(last)?.id]),
            };
            cx.out.op(opcode, vector.ty, &operands)
        }
        _ => {
            // A poison lane is all ones in both IRs, but a frozen shuffle must pick a real one.
            let mut mask = instruction.mask();
            mask.iter_mut()
                .filter(|lane| cx.is_frozen && **lane == u32::MAX)
                .for_each(|lane| *lane = 0);
            let operands = [vec![vector.id, cx.operand(last)?.id], mask].concat();
            let ty = cx.type_of(instruction.value())?;
            cx.out.op(Opcode::VectorShuffle, ty, &operands)
        }
    }
}

/// Selects a cast that stays within one address space.
fn convert<'m>(cx: &mut Operands<'_, 'm>, cast: Instruction<'m>) -> Result<Typed> {
    use Operation::*;
    let (value, ty) = (cx.operand(cast.operand(0))?, cx.type_of(cast.value())?);
    let [from_bool, to_bool] = [value.ty, ty].map(|it| cx.out.lane_kind(it) == Kind::Bool);
    let operation = cast.operation();
    // This is the number that a true `i1` converts to, which is -1 if it is taken as signed.
    let truth = if matches!(operation, LLVMSExt | LLVMSIToFP) { u64::MAX } else { 1 };
    if let Some(&word) =
        cx.locals.words_of_bools.get(&value.id).filter(|it| operation == LLVMZExt && it.ty == ty)
    {
        return Ok(word);
    }
    let opcode = match operation {
        LLVMBitCast if from_bool && to_bool => return Ok(value),
        LLVMBitCast if from_bool || to_bool => return bitcast_by_fields(cx, cast),
        LLVMBitCast if cx.out.is_object(ty) || cx.out.is_object(value.ty) => {
            return cx.out.cast(value, ty);
        }
        LLVMBitCast => Opcode::Bitcast,
        LLVMZExt | LLVMSExt if from_bool => return cx.out.bool_to_number(value, ty, truth),
        LLVMTrunc if to_bool => return lowest_bit(cx.out, value),
        LLVMPtrToInt if to_bool => {
            let address = address_bits(cx.out, value)?;
            return lowest_bit(cx.out, address);
        }
        // The remaining casts to `i1` are `fptoui` and `fptosi`.
        _ if to_bool => {
            let word = cx.out.with_lanes_of(ty, Kind::Int(32))?;
            let word = cx.out.op(Opcode::ConvertFToS, word, &[value.id])?;
            return cx.out.test_number(Opcode::INotEqual, word, 0);
        }
        LLVMTrunc | LLVMZExt => Opcode::UConvert,
        LLVMSExt => Opcode::SConvert,
        LLVMFPToUI => Opcode::ConvertFToU,
        LLVMFPToSI => Opcode::ConvertFToS,
        LLVMUIToFP => Opcode::ConvertUToF,
        LLVMSIToFP => Opcode::ConvertSToF,
        LLVMPtrToInt | LLVMPtrToAddr => Opcode::ConvertPtrToU,
        LLVMIntToPtr => Opcode::ConvertUToPtr,
        _ => Opcode::FConvert,
    };
    let value = bool_as_word(cx.out, value, truth)?;
    let emitted = cx.out.op(opcode, ty, &[value.id])?;
    if cx.is_frozen {
        saturate_conversion(cx.out, opcode, emitted)?;
    }
    Ok(emitted)
}

/// Selects an `icmp`, whose operands may also be bools or pointers. `OpPtrEqual` tests only
/// equality, and needs SPIR-V 1.4. Where it cannot be used, pointers are converted to integers.
fn compare_integers<'m>(cx: &mut Operands<'_, 'm>, comparison: Instruction<'m>) -> Result<Typed> {
    use Opcode::*;
    let (opcode, is_signed) = integer_comparison(comparison.int_predicate());
    let left = cx.operand(comparison.operand(0))?;
    let mut sides = [left, cx.operand_as(comparison.operand(1), left.ty)?];
    match (cx.out.lane_kind(left.ty), opcode) {
        (Kind::Bool, IEqual) => return cx.out.test(LogicalEqual, &sides),
        (Kind::Bool, INotEqual) => return cx.out.test(LogicalNotEqual, &sides),
        (Kind::Pointer(..), IEqual) if cx.out.may_use(4) => {
            return cx.out.test(PtrEqual, &sides);
        }
        (Kind::Pointer(..), INotEqual) if cx.out.may_use(4) => {
            return cx.out.test(PtrNotEqual, &sides);
        }
        _ => {}
    }
    for side in &mut sides {
        *side = match cx.out.kind(side.ty) {
            Kind::Pointer(..) => address_bits(cx.out, *side)?,
            _ => bool_as_word(cx.out, *side, if is_signed { u64::MAX } else { 1 })?,
        };
    }
    cx.out.test(opcode, &sides)
}

fn compare_floats<'m>(cx: &mut Operands<'_, 'm>, comparison: Instruction<'m>) -> Result<Typed> {
    use Opcode::*;
    use RealPredicate::*;
    let opcode = match comparison.real_predicate() {
        always @ (LLVMRealPredicateFalse | LLVMRealPredicateTrue) => {
            let ty = cx.type_of(comparison.value())?;
            return cx.out.number(ty, (always == LLVMRealPredicateTrue).into());
        }
        LLVMRealOEQ => FOrdEqual,
        LLVMRealOGT => FOrdGreaterThan,
        LLVMRealOGE => FOrdGreaterThanEqual,
        LLVMRealOLT => FOrdLessThan,
        LLVMRealOLE => FOrdLessThanEqual,
        LLVMRealONE => FOrdNotEqual,
        LLVMRealORD => Ordered,
        LLVMRealUNO => Unordered,
        LLVMRealUEQ => FUnordEqual,
        LLVMRealUGT => FUnordGreaterThan,
        LLVMRealUGE => FUnordGreaterThanEqual,
        LLVMRealULT => FUnordLessThan,
        LLVMRealULE => FUnordLessThanEqual,
        LLVMRealUNE => FUnordNotEqual,
    };
    let sides = [cx.operand(comparison.operand(0))?, cx.operand(comparison.operand(1))?];
    let sides = [promote(cx.out, sides[0])?, promote(cx.out, sides[1])?];
    cx.out.test(opcode, &sides)
}

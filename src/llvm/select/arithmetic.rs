//! Instructions that only compute: arithmetic, comparisons, casts, and the parts of composites.

use khronos::{Decoration, FPFastMathMode};

use super::Selector;
use super::odd_instructions::odd_width;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, IntPredicate, Operation, RealPredicate, Shape};
use crate::spirv::module::{Kind, Typed};
use crate::spirv::words::{Id, Opcode};

/// The opcode for numbers, and the one for bools if there is one.
pub fn binary_opcodes(operation: Operation) -> Option<(Opcode, Option<Opcode>)> {
    use {Opcode::*, Operation::*};
    Some(match operation {
        LLVMAdd => (IAdd, Some(LogicalNotEqual)),
        LLVMSub => (ISub, Some(LogicalNotEqual)),
        LLVMMul => (IMul, Some(LogicalAnd)),
        LLVMAnd => (BitwiseAnd, Some(LogicalAnd)),
        LLVMOr => (BitwiseOr, Some(LogicalOr)),
        LLVMXor => (BitwiseXor, Some(LogicalNotEqual)),
        LLVMUDiv => (UDiv, None),
        LLVMSDiv => (SDiv, None),
        LLVMURem => (UMod, None),
        LLVMSRem => (SRem, None),
        LLVMShl => (ShiftLeftLogical, None),
        LLVMLShr => (ShiftRightLogical, None),
        LLVMAShr => (ShiftRightArithmetic, None),
        LLVMFAdd => (FAdd, None),
        LLVMFSub => (FSub, None),
        LLVMFMul => (FMul, None),
        LLVMFDiv => (FDiv, None),
        LLVMFRem => (FRem, None),
        _ => return None,
    })
}

/// The opcode, and whether it is signed.
pub fn integer_comparison(predicate: IntPredicate) -> (Opcode, bool) {
    use {IntPredicate::*, Opcode::*};
    match predicate {
        LLVMIntEQ => (IEqual, false),
        LLVMIntNE => (INotEqual, false),
        LLVMIntUGT => (UGreaterThan, false),
        LLVMIntUGE => (UGreaterThanEqual, false),
        LLVMIntULT => (ULessThan, false),
        LLVMIntULE => (ULessThanEqual, false),
        LLVMIntSGT => (SGreaterThan, true),
        LLVMIntSGE => (SGreaterThanEqual, true),
        LLVMIntSLT => (SLessThan, true),
        LLVMIntSLE => (SLessThanEqual, true),
    }
}

/// What `nofpclass` rules out of a callee's result, and of all the floats that it takes.
fn excluded_classes(call: Instruction) -> FPFastMathMode {
    const NANS: u64 = 0x3;
    const INFINITIES: u64 = 0x204;
    let mut mode = FPFastMathMode::NONE;
    if let Some(callee) = call.callee() {
        let floats = (callee.parameters().enumerate())
            .filter(|(_, it)| {
                it.ty() == callee.result_type() || matches!(it.ty().shape(), Shape::Float(_))
            })
            .map(|(number, _)| callee.parameter_attributes(number));
        let all = floats.chain([callee.result_attributes()]);
        let excluded = all.fold(u64::MAX, |all, one| all & one.number("nofpclass").unwrap_or(0));
        mode.set(FPFastMathMode::NOT_NAN, excluded & NANS == NANS);
        mode.set(FPFastMathMode::NOT_INF, excluded & INFINITIES == INFINITIES);
    }
    mode
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn arithmetic(&mut self, instruction: Instruction<'m>) -> Result<Typed> {
        use Operation::*;
        let (operation, operand) = (instruction.operation(), |number| instruction.operand(number));
        if let Some((for_numbers, for_bools)) = binary_opcodes(operation) {
            let (left, right) = (self.operand(operand(0))?, self.operand(operand(1))?);
            return match (self.out.lane_kind(left.ty), for_bools) {
                (Kind::Bool, Some(opcode)) => self.out.binary(opcode, left, right),
                (Kind::Bool, None) => {
                    // Any count but zero gives poison, so one shift serves for all three.
                    let is_shift = matches!(operation, LLVMShl | LLVMAShr);
                    let opcode = if is_shift { Opcode::ShiftRightLogical } else { for_numbers };
                    let sides = [self.bool_as_word(left, 1)?, self.bool_as_word(right, 1)?];
                    let word = self.out.binary(opcode, sides[0], sides[1])?;
                    let truth = self.out.test_number(Opcode::INotEqual, word, 0)?;
                    self.body.words_of_bools.insert(truth.id, word);
                    Ok(truth)
                }
                _ => {
                    let right = self.bounded_count(for_numbers, right)?;
                    let (a, b) = (self.promoted(left)?, self.promoted(right)?);
                    self.out.binary(for_numbers, a, b).and_then(|it| self.demoted(it, left.ty))
                }
            };
        }
        match operation {
            LLVMICmp => self.compare_integers(instruction),
            LLVMFCmp => self.compare_floats(instruction),
            LLVMFreeze => self.operand(operand(0)),
            LLVMFNeg => {
                let value = self.operand(operand(0))?;
                let wide = self.promoted(value)?;
                self.out
                    .op(Opcode::FNegate, wide.ty, &[wide.id])
                    .and_then(|it| self.demoted(it, value.ty))
            }
            LLVMSelect => {
                let (condition, ty) =
                    (self.operand(operand(0))?, self.type_of(instruction.value())?);
                let (then, otherwise) =
                    (self.operand_as(operand(1), ty)?, self.operand_as(operand(2), ty)?);
                self.out.select(condition, then, otherwise)
            }
            LLVMExtractValue => {
                self.operand(operand(0)).and_then(|it| self.out.extract(it, instruction.indices()))
            }
            LLVMInsertValue => {
                let (whole, path) = (self.operand(operand(0))?, instruction.indices());
                let part = self.operand_as(operand(1), self.out.part_type(whole.ty, path)?)?;
                self.out.op(
                    Opcode::CompositeInsert,
                    whole.ty,
                    &[&[part.id, whole.id], path].concat(),
                )
            }
            LLVMExtractElement | LLVMInsertElement | LLVMShuffleVector => self.lanes(instruction),
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMPtrToAddr | LLVMIntToPtr
            | LLVMBitCast => self.convert(instruction),
            _ => Err(Error::of_instruction("SPIR-V has neither exceptions nor variable arguments")),
        }
    }

    /// `SPV_KHR_bfloat16` has no arithmetic. An f32 has enough digits for its result to be rounded again.
    pub(super) fn promoted(&mut self, value: Typed) -> Result<Typed> {
        let Kind::OtherFloat(..) = self.out.lane_kind(value.ty) else { return Ok(value) };
        let ty = self.out.with_lanes_of(value.ty, Kind::Float(32))?;
        self.out.op(Opcode::FConvert, ty, &[value.id])
    }

    pub(super) fn demoted(&mut self, value: Typed, ty: Id) -> Result<Typed> {
        if value.ty == ty { Ok(value) } else { self.out.op(Opcode::FConvert, ty, &[value.id]) }
    }

    fn lanes(&mut self, instruction: Instruction<'m>) -> Result<Typed> {
        let vector = self.operand(instruction.operand(0))?;
        let (lane, lanes) = self.out.lanes(vector.ty);
        let last = instruction.operand(instruction.operands().len() - 1);
        let known = last.word().filter(|&index| index < lanes);
        match (instruction.operation(), known) {
            (Operation::LLVMExtractElement, Some(index)) => self.out.extract(vector, &[index]),
            (Operation::LLVMExtractElement, None) => {
                let index = self.operand(last)?;
                self.out.op(Opcode::VectorExtractDynamic, lane, &[vector.id, index.id])
            }
            (Operation::LLVMInsertElement, _) => {
                let new = self.operand(instruction.operand(1))?.id;
                let (opcode, operands) = match known {
                    Some(index) => (Opcode::CompositeInsert, [new, vector.id, index]),
                    None => (Opcode::VectorInsertDynamic, [vector.id, new, self.operand(last)?.id]),
                };
                self.out.op(opcode, vector.ty, &operands)
            }
            _ => {
                let mut mask = instruction.mask();
                mask.iter_mut()
                    .filter(|lane| self.is_frozen && **lane == u32::MAX)
                    .for_each(|lane| *lane = 0);
                let operands = [vec![vector.id, self.operand(last)?.id], mask].concat();
                let ty = self.type_of(instruction.value())?;
                self.out.op(Opcode::VectorShuffle, ty, &operands)
            }
        }
    }

    fn convert(&mut self, cast: Instruction<'m>) -> Result<Typed> {
        use Operation::*;
        let (value, ty) = (self.operand(cast.operand(0))?, self.type_of(cast.value())?);
        let [from_bool, to_bool] = [value.ty, ty].map(|it| self.out.lane_kind(it) == Kind::Bool);
        let operation = cast.operation();
        let truth = if matches!(operation, LLVMSExt | LLVMSIToFP) { u64::MAX } else { 1 };
        if let Some(&word) = self
            .body
            .words_of_bools
            .get(&value.id)
            .filter(|it| operation == LLVMZExt && it.ty == ty)
        {
            return Ok(word);
        }
        let opcode = match operation {
            LLVMBitCast if from_bool && to_bool => return Ok(value),
            LLVMBitCast if from_bool || to_bool => return self.regroup_bits(cast),
            LLVMBitCast if self.out.is_object(ty) || self.out.is_object(value.ty) => {
                return self.out.cast(value, ty);
            }
            LLVMBitCast => Opcode::Bitcast,
            LLVMZExt | LLVMSExt if from_bool => return self.out.bool_to_number(value, ty, truth),
            LLVMTrunc if to_bool => {
                let low = self.out.with_number(Opcode::BitwiseAnd, value, 1)?;
                return self.out.test_number(Opcode::INotEqual, low, 0);
            }
            LLVMPtrToInt if to_bool => {
                let address = self.address_bits(value)?;
                return self
                    .low_bits(address, 1)
                    .and_then(|it| self.out.test_number(Opcode::INotEqual, it, 0));
            }
            _ if to_bool => {
                let word = self.out.with_lanes_of(ty, Kind::Int(32))?;
                let word = self.out.op(Opcode::ConvertFToS, word, &[value.id])?;
                return self.out.test_number(Opcode::INotEqual, word, 0);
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
        let value = self.bool_as_word(value, truth)?;
        let made = self.out.op(opcode, ty, &[value.id])?;
        self.bound_conversion(opcode, made).map(|()| made)
    }

    fn compare_integers(&mut self, comparison: Instruction<'m>) -> Result<Typed> {
        use Opcode::*;
        let (opcode, is_signed) = integer_comparison(comparison.int_predicate());
        let left = self.operand(comparison.operand(0))?;
        let mut sides = [left, self.operand_as(comparison.operand(1), left.ty)?];
        match (self.out.lane_kind(left.ty), opcode) {
            (Kind::Bool, IEqual) => return self.out.test(LogicalEqual, &sides),
            (Kind::Bool, INotEqual) => return self.out.test(LogicalNotEqual, &sides),
            (Kind::Pointer(..), IEqual) if self.out.may_use(4) => {
                return self.out.test(PtrEqual, &sides);
            }
            (Kind::Pointer(..), INotEqual) if self.out.may_use(4) => {
                return self.out.test(PtrNotEqual, &sides);
            }
            _ => {}
        }
        for side in &mut sides {
            *side = match self.out.kind(side.ty) {
                Kind::Pointer(..) => self.address_bits(*side)?,
                _ => self.bool_as_word(*side, if is_signed { u64::MAX } else { 1 })?,
            };
        }
        self.out.test(opcode, &sides)
    }

    pub(super) fn address_bits(&mut self, pointer: Typed) -> Result<Typed> {
        let size = self.out.size_type()?;
        self.out.op(Opcode::ConvertPtrToU, size, &[pointer.id])
    }

    fn compare_floats(&mut self, comparison: Instruction<'m>) -> Result<Typed> {
        use {Opcode::*, RealPredicate::*};
        let opcode = match comparison.real_predicate() {
            always @ (LLVMRealPredicateFalse | LLVMRealPredicateTrue) => {
                let ty = self.type_of(comparison.value())?;
                return self.out.number(ty, (always == LLVMRealPredicateTrue).into());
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
        let sides = [self.operand(comparison.operand(0))?, self.operand(comparison.operand(1))?];
        let sides = [self.promoted(sides[0])?, self.promoted(sides[1])?];
        self.out.test(opcode, &sides)
    }

    /// Flags that permit optimisations. Each is kept only if the version may have it.
    pub(super) fn add_hints(&mut self, instruction: Instruction<'m>, made: Typed) -> Result {
        let is_plain = matches!(self.out.lane_kind(made.ty), Kind::Int(_) | Kind::Float(_));
        if !is_plain
            || self.frozen.contains(&instruction)
            || self.is_split(instruction.value().ty())
        {
            return Ok(());
        }
        let wraps = [Decoration::NoSignedWrap, Decoration::NoUnsignedWrap];
        for (decoration, is_promised) in wraps.into_iter().zip(instruction.no_wraps()) {
            if is_promised
                && odd_width(instruction.value()).is_none()
                && self.out.permits("SPV_KHR_no_integer_wrap_decoration")
            {
                self.out.decorate(made.id, decoration, &[])?;
            }
        }
        // LLVM's bits 1 to 4 are SPIR-V's 0 to 3, and all seven of LLVM's are `fast`.
        let mode = match instruction.fast_math_flags() {
            0x7f => FPFastMathMode::FAST.bits(),
            flags => flags >> 1 & 0xf | excluded_classes(instruction).bits(),
        };
        let is_arithmetic = binary_opcodes(instruction.operation()).is_some();
        if mode != 0
            && (is_arithmetic || self.out.is_last_library_call(made) && self.out.may_use(6))
        {
            self.out.decorate(made.id, Decoration::FPFastMathMode, &[mode])?;
        }
        Ok(())
    }
}

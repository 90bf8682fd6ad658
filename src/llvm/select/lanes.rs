//! Vectors that SPIR-V lacks: those of other lengths than its own, of pointers, and of odd integers.
//! LLVM's optimiser makes them of ordinary source.
//!
//! Such a *split* vector is an array. An instruction that works lane by lane is selected once for
//! each lane, with [`Selector::lane`] set, so that every operand and type is read as that lane's.
//!
//! ```text
//! %s = fadd <5 x float> %a, %b        %a0 = OpCompositeExtract %a 0, and so for %b
//!                                     %s0 = OpFAdd %a0 %b0, and so for each lane
//!                                     %s = OpCompositeConstruct %array %s0 ... %s4
//! ```

use super::Selector;
use super::intrinsics::name_of;
use super::odd_instructions::odd_width;
use crate::Error;
use crate::llvm::Result;
use crate::llvm::ir::{Instruction, Operation, Type, Value};
use crate::spirv::module::{Kind, Typed, ids};
use crate::spirv::words::{Id, Opcode};

/// One instruction cannot put more together.
pub const MAX_LANES: u32 = 65_532;

pub fn too_many_lanes() -> Error {
    untyped!("a vector passes the limit of {MAX_LANES} lanes")
}

impl<'m> Selector<'_, 'm> {
    pub(super) fn is_split(&self, ty: Type<'m>) -> bool {
        let has_unusual_lane = || {
            ty.lane().address_space().is_some() || super::odd_instructions::width_of(ty).is_some()
        };
        ty.lanes().is_some_and(|it| it == 1 || !self.out.has_vectors_of(it) || has_unusual_lane())
    }

    /// Whether it has no vector and no odd integer, as most have not. This one look spares several.
    pub(super) fn has_usual_types(&mut self, instruction: Instruction<'m>) -> bool {
        [instruction.value()].into_iter().chain(instruction.operands()).all(|value| {
            let is_usual = || value.ty().lanes().is_none() && odd_width(value).is_none();
            *self.usual_types.entry(value.ty()).or_insert_with(is_usual)
        })
    }

    /// Whether the instruction must be taken apart, which it need not be if it only passes a vector on.
    pub(super) fn must_split(&self, instruction: Instruction<'m>) -> bool {
        use Operation::*;
        let mut values = [instruction.value()].into_iter().chain(instruction.operands());
        // OpenCL.std takes no long vectors, even where the module may have them.
        let is_too_long = |it: Value| {
            instruction.operation() == LLVMCall
                && !matches!(it.ty().lanes(), None | Some(2..=4 | 8 | 16))
        };
        values.any(|it| self.is_split(it.ty()) || is_too_long(it))
            && match instruction.operation() {
                LLVMPHI | LLVMFreeze | LLVMExtractValue | LLVMInsertValue => false,
                LLVMCall => name_of(instruction).is_some(),
                _ => true,
            }
    }

    /// The type that a value has, or while a lane is being selected, that of the lane.
    pub(super) fn scalar_type(&self, value: Value<'m>) -> Type<'m> {
        if self.lane.is_some() { value.ty().lane() } else { value.ty() }
    }

    /// None unless a lane is being selected, and this is a vector.
    pub(super) fn current_lane(&mut self, vector: Value<'m>) -> Result<Option<Typed>> {
        let Some(at) = self.lane.take_if(|_| vector.ty().lanes().is_some()) else {
            return Ok(None);
        };
        let made = self.lane_of(vector, at);
        self.lane = Some(at);
        made.map(Some)
    }

    fn lane_of(&mut self, vector: Value<'m>, at: u32) -> Result<Typed> {
        match vector.element(at) {
            Some(constant) => self.operand(constant),
            None => self.operand(vector).and_then(|whole| self.out.extract(whole, &[at])),
        }
    }

    /// Anything but a vector is its own one lane.
    pub(super) fn lanes_of(&mut self, value: Value<'m>) -> Result<Vec<Typed>> {
        match value.ty().lanes() {
            Some(count) if count > MAX_LANES => Err(too_many_lanes()),
            Some(count) => (0..count).map(|at| self.lane_of(value, at)).collect(),
            None => Ok(vec![self.operand(value)?]),
        }
    }

    pub(super) fn join_lanes(&mut self, ty: Id, lanes: &[Typed]) -> Result<Typed> {
        let lane = self.out.part_type(ty, &[0])?;
        let lanes: Vec<_> =
            lanes.iter().map(|&it| self.out.cast(it, lane)).collect::<Result<_>>()?;
        self.out.op(Opcode::CompositeConstruct, ty, &ids(&lanes))
    }

    pub(super) fn split_instruction(
        &mut self,
        instruction: Instruction<'m>,
    ) -> Result<Option<Typed>> {
        use Operation::*;
        let result = instruction.value();
        let values = || [result].into_iter().chain(instruction.operands());
        let count = values().filter_map(|it| it.ty().lanes()).max().unwrap_or(1);
        if count > MAX_LANES {
            return Err(too_many_lanes());
        }
        let reduction = name_of(instruction).and_then(|it| it.strip_prefix("vector.reduce."));
        Ok(Some(match (instruction.operation(), reduction) {
            (LLVMStore, _) => return self.store_in_parts(instruction).map(|()| None),
            (LLVMLoad, _) => self.load_in_parts(instruction)?,
            (LLVMBitCast, _) if result.ty().lanes() != instruction.operand(0).ty().lanes() => {
                self.regroup_bits(instruction)?
            }
            (LLVMExtractElement | LLVMInsertElement, _) => self.move_lane(instruction)?,
            (LLVMShuffleVector, _) => self.shuffle_lanes(instruction)?,
            (_, Some(name)) => {
                let terms = instruction.arguments().map(|it| self.lanes_of(it));
                let terms = terms.collect::<Result<Vec<_>>>()?.concat();
                match odd_width(result) {
                    Some(bits) => self.reduce_odd(name, &terms, bits)?,
                    None => self.reduce_terms(name, terms)?,
                }
            }
            (LLVMAtomicRMW, _) => return Err(untyped!("SPIR-V's atomics take only numbers")),
            _ => {
                let lanes = (0..count).map(|at| self.select_lane(instruction, at));
                let (lanes, ty) = (lanes.collect::<Result<Vec<_>>>()?, self.type_of(result)?);
                self.join_results(ty, &lanes)?
            }
        }))
    }

    fn select_lane(&mut self, instruction: Instruction<'m>, at: u32) -> Result<Typed> {
        self.lane = Some(at);
        let made = self.instruction(instruction);
        self.lane = None;
        made?.ok_or_else(|| untyped!("spirvane cannot do that to a vector of this type"))
    }

    /// An intrinsic that gives a struct of vectors has given a struct for each lane.
    fn join_results(&mut self, ty: Id, lanes: &[Typed]) -> Result<Typed> {
        let Kind::Struct(members) = self.out.kind(ty) else { return self.join_lanes(ty, lanes) };
        let mut vectors = Vec::new();
        for (&member, number) in members.iter().zip(0..) {
            let parts = lanes.iter().map(|&it| self.out.extract(it, &[number]));
            let parts: Vec<_> = parts.collect::<Result<_>>()?;
            vectors.push(self.join_lanes(member, &parts)?);
        }
        self.out.build_struct(ty, &vectors)
    }

    /// An array has no dynamic index outside memory, so each lane is selected by a comparison.
    fn move_lane(&mut self, instruction: Instruction<'m>) -> Result<Typed> {
        let (vector, mut rest) = (instruction.operand(0), Vec::from_iter(instruction.operands()));
        let index = rest.pop().expect("it has an index");
        let whole = self.operand(vector)?;
        let lane = self.out.part_type(whole.ty, &[0])?;
        let new = rest.get(1).map(|&it| self.operand_as(it, lane)).transpose()?;
        if let Some(at) = index.word().filter(|&at| Some(at) < vector.ty().lanes()) {
            return match new {
                Some(new) => {
                    self.out.op(Opcode::CompositeInsert, whole.ty, &[new.id, whole.id, at])
                }
                None => self.out.extract(whole, &[at]),
            };
        }
        let index = self.operand(index).and_then(|it| self.bool_as_word(it, 1))?;
        let (index, mut lanes) = (self.out.resize(index, 32, false)?, self.lanes_of(vector)?);
        let mut chosen = lanes[0];
        for (lane, at) in lanes.iter_mut().zip(0..) {
            let is_this = self.out.test_number(Opcode::IEqual, index, at)?;
            match new {
                Some(new) => *lane = self.out.select(is_this, new, *lane)?,
                None => chosen = self.out.select(is_this, *lane, chosen)?,
            }
        }
        if new.is_some() { self.join_lanes(whole.ty, &lanes) } else { Ok(chosen) }
    }

    fn shuffle_lanes(&mut self, shuffle: Instruction<'m>) -> Result<Typed> {
        let count = shuffle.operand(0).ty().lanes().expect("it takes vectors");
        let lane = |at: u32| {
            // Any lane will do for a poison one.
            let at = if at < 2 * count { at } else { 0 };
            self.lane_of(shuffle.operand((at / count) as usize), at % count)
        };
        let lanes: Vec<_> = shuffle.mask().into_iter().map(lane).collect::<Result<_>>()?;
        self.type_of(shuffle.value()).and_then(|ty| self.join_lanes(ty, &lanes))
    }
}

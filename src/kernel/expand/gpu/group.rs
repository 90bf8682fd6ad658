//! A subgroup, the device's or an emulated one: its numbers, and reading another lane's word.
//!
//! All numbers here are i32.

use std::cell::Cell;

use khronos::Capability::GroupNonUniformShuffle;

use super::plan::Plan;
use super::{Kind, enum_case, reduce};
use crate::kernel::expand::rewriter::{IntPredicate, Rewriter, Values};
use crate::mlir::{Attribute, AttributeExt, NewOp, Type, Value, ops};
use crate::spirv::{self, Scalar, StorageClass};

pub struct Workgroup<'c> {
    pub sizes: [u32; 3],
    pub invocations: u32,
    /// The name of a workgroup variable that has a word for each invocation. Between two ops
    /// nobody reads or writes it.
    pub scratch: Attribute<'c>,
    pub uses_scratch: Cell<bool>,
}

#[derive(Clone, Copy)]
pub enum Group<'p, 'c> {
    Device(Option<&'p Workgroup<'c>>),
    /// So many consecutive invocations. The whole workgroup must be at the op.
    Emulated(&'p Workgroup<'c>, u32),
}

/// None if the op stays.
pub fn expand_id<'c>(r: &mut Rewriter<'_, 'c>, plan: &Plan<'c>, kind: Kind) -> Option<Values<'c>> {
    (!plan.is_on_device(r.source)).then(|| {
        let id = plan.emit(r, &[r.word], |r, group| {
            vec![match kind {
                Kind::LaneId => group.lane(r),
                Kind::SubgroupId => group.number(r),
                Kind::SubgroupSize => group.size(r),
                _ => group.count(r),
            }]
        });
        vec![r.op(ops::arith::INDEX_CAST, &id, r.index)]
    })
}

pub fn word<'c>(r: &mut Rewriter<'_, 'c>, number: u32) -> Value<'c> {
    r.constant(r.word, (number as i32).into())
}

/// An `arith` op whose right operand is a constant.
pub fn with_number<'c>(
    r: &mut Rewriter<'_, 'c>,
    name: &'c str,
    left: Value<'c>,
    right: u32,
) -> Value<'c> {
    let right = r.constant(left.ty(), right.into());
    r.binary(name, left, right)
}

/// The bounds of a loop from zero up to `end`.
pub fn up_to<'c>(r: &mut Rewriter<'_, 'c>, end: Value<'c>) -> [Value<'c>; 3] {
    [word(r, 0), end, word(r, 1)]
}

fn id<'c>(r: &mut Rewriter<'_, 'c>, op: NewOp<'_, 'c>) -> Value<'c> {
    let id = r.insert(op.result(r.index)).result();
    r.op(ops::arith::INDEX_CAST, &[id], r.word)
}

/// An op of the `spirv` dialect that gives another lane's `own` word. `which` tells it the lane.
pub fn exchange<'c>(
    r: &mut Rewriter<'_, 'c>,
    name: &'c str,
    own: Value<'c>,
    which: Value<'c>,
) -> Value<'c> {
    let scope = [("execution_scope", r.context.enum_case("scope", "Subgroup"))];
    r.insert(NewOp::new(name, &[own, which]).attributes(&scope).result(r.word)).result()
}

impl<'c> Workgroup<'c> {
    /// This invocation's number. `x` varies fastest.
    fn invocation(&self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let mut number = None;
        for (axis, size) in ["x", "y", "z"].into_iter().zip(self.sizes).rev().filter(|it| it.1 > 1)
        {
            let axis = [("dimension", enum_case(r, "dim", axis))];
            let own = id(r, NewOp::new(ops::gpu::THREAD_ID, &[]).attributes(&axis));
            let outer = number.map(|outer| with_number(r, ops::arith::MULI, outer, size));
            number = Some(outer.map_or(own, |outer| r.binary(ops::arith::ADDI, outer, own)));
        }
        number.unwrap_or_else(|| word(r, 0))
    }

    fn scratch_type(&self, r: &Rewriter<'_, 'c>) -> Type<'c> {
        let words = spirv::Type::from(Scalar::I32).array(Some(self.invocations), 0);
        r.context.mlir_type(&words.pointer(StorageClass::Workgroup))
    }

    pub fn declare_scratch(&self, r: &mut Rewriter<'_, 'c>) {
        let name = String::from_utf8_lossy(self.scratch.to_name().unwrap_or_default());
        let attributes = [
            ("sym_name", r.context.string(&name)),
            ("type", Attribute::of_type(self.scratch_type(r))),
        ];
        r.insert(NewOp::new(ops::spirv::GLOBAL_VARIABLE, &[]).attributes(&attributes));
    }

    fn slot(&self, r: &mut Rewriter<'_, 'c>, number: Value<'c>) -> Value<'c> {
        self.uses_scratch.set(true);
        let name = [("variable", self.scratch)];
        let whole = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&name);
        let whole = r.insert(whole.result(self.scratch_type(r))).result();
        let ty = spirv::Type::from(Scalar::I32).pointer(StorageClass::Workgroup);
        r.op(ops::spirv::ACCESS_CHAIN, &[whole, number], r.context.mlir_type(&ty))
    }

    pub fn store(&self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>, word: Value<'c>) {
        let pointer = self.slot(r, slot);
        r.insert(NewOp::new(ops::spirv::STORE, &[pointer, word]));
    }

    pub fn load(&self, r: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let pointer = self.slot(r, slot);
        r.op(ops::spirv::LOAD, &[pointer], r.word)
    }

    /// Unlike a `gpu.barrier`, it orders only workgroup memory.
    pub fn barrier(&self, r: &mut Rewriter<'_, 'c>) {
        let scope = r.context.enum_case("scope", "Workgroup");
        let semantics = r.context.enum_case("memory_semantics", "AcquireRelease|WorkgroupMemory");
        let attributes =
            [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
        r.insert(NewOp::new(ops::spirv::CONTROL_BARRIER, &[]).attributes(&attributes));
    }
}

impl<'c> Group<'_, 'c> {
    pub fn is_device(self) -> bool {
        matches!(self, Self::Device(_))
    }

    pub fn lane(self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let Self::Emulated(workgroup, size) = self else {
            return id(r, NewOp::new(ops::gpu::LANE_ID, &[]));
        };
        let invocation = workgroup.invocation(r);
        with_number(r, ops::arith::REMUI, invocation, size)
    }

    /// Its number in the workgroup.
    pub fn number(self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let Self::Emulated(workgroup, size) = self else {
            return id(r, NewOp::new(ops::gpu::SUBGROUP_ID, &[]));
        };
        let invocation = workgroup.invocation(r);
        with_number(r, ops::arith::DIVUI, invocation, size)
    }

    pub fn size(self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        match self {
            Self::Device(_) => id(r, NewOp::new(ops::gpu::SUBGROUP_SIZE, &[])),
            Self::Emulated(_, size) => word(r, size),
        }
    }

    /// How many subgroups the workgroup has.
    pub fn count(self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        match self {
            Self::Device(_) => id(r, NewOp::new(ops::gpu::NUM_SUBGROUPS, &[])),
            Self::Emulated(workgroup, size) => word(r, workgroup.invocations.div_ceil(size)),
        }
    }

    /// How many of its lanes have an invocation. Those are the first.
    pub fn filled(self, r: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let size = self.size(r);
        let workgroup = match self {
            Self::Device(None) => return size,
            Self::Emulated(workgroup, lanes) if workgroup.invocations % lanes == 0 => return size,
            Self::Device(Some(workgroup)) | Self::Emulated(workgroup, _) => workgroup,
        };
        let (all, number) = (word(r, workgroup.invocations), self.number(r));
        let earlier = r.binary(ops::arith::MULI, number, size);
        let rest = r.binary(ops::arith::SUBI, all, earlier);
        r.binary(ops::arith::MINUI, rest, size)
    }

    /// The `own` word of the lane `source`. It is some word if there is no such lane.
    pub fn read(self, r: &mut Rewriter<'_, 'c>, own: Value<'c>, source: Value<'c>) -> Value<'c> {
        match self {
            Self::Device(_) if r.target.has(GroupNonUniformShuffle) => {
                exchange(r, ops::spirv::GROUP_NON_UNIFORM_SHUFFLE, own, source)
            }
            // With only reductions, each lane in turn tells all the others.
            Self::Device(_) => {
                let size = self.size(r);
                let lanes = up_to(r, size);
                r.repeat(lanes, &[own], |r, speaker, heard| {
                    let told = self.tell(r, own, speaker);
                    let is_source = r.compare(IntPredicate::Eq, speaker, source);
                    vec![r.select(is_source, told, heard[0])]
                })[0]
            }
            Self::Emulated(workgroup, _) => {
                let (invocation, lane) = (workgroup.invocation(r), self.lane(r));
                let first = r.binary(ops::arith::SUBI, invocation, lane);
                let slot = r.binary(ops::arith::ADDI, first, source);
                let slot = with_number(r, ops::arith::MINUI, slot, workgroup.invocations - 1);
                workgroup.store(r, invocation, own);
                workgroup.barrier(r);
                let word = workgroup.load(r, slot);
                workgroup.barrier(r);
                word
            }
        }
    }

    /// The `own` word of the lane `speaker`, which is the same for all, by a reduction of the
    /// device's. It is zero if that lane is not active.
    pub fn tell(self, r: &mut Rewriter<'_, 'c>, own: Value<'c>, speaker: Value<'c>) -> Value<'c> {
        let (lane, zero) = (self.lane(r), word(r, 0));
        let is_speaker = r.compare(IntPredicate::Eq, lane, speaker);
        let said = r.select(is_speaker, own, zero);
        reduce::on_device(r, "or", said, None)
    }
}

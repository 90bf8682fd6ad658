//! One interface to a subgroup, whether it is the device's or is emulated.
//!
//! A [`Group`] emits the lane's number, the subgroup's size, and a read of another lane's word. The
//! shuffles, reductions and matrices are built from those. An emulated subgroup is a span of
//! consecutive invocations, which pass words through an array in workgroup memory:
//!
//! ```text
//! read(own, source)    =>    scratch[invocation] = own
//!                            barrier
//!                            result = scratch[invocation - lane + source]
//!                            barrier
//! ```
//!
//! All numbers here are i32.

use std::cell::Cell;

use khronos::Capability::GroupNonUniformShuffle;

use super::emit::{device_reduce, enum_case, exchange, up_to, with_number, word};
use crate::kernel::expand::rewriter::Rewriter;
use crate::mlir::{Attribute, AttributeExt, NewOp, SYMBOL_NAME, Type, Value, ops};
use crate::predicate::IntPredicate;
use crate::spirv::{self, Scalar, StorageClass};

/// A kernel's workgroup, and the memory through which its invocations exchange words.
pub struct Workgroup<'c> {
    pub sizes: [u32; 3],
    pub invocations: u32,
    /// The name of a workgroup variable that has a word for each invocation. Each expansion ends
    /// with a barrier, so the next finds it free.
    pub scratch: Attribute<'c>,
    /// Whether any op has used that variable, which is declared only if so.
    pub uses_scratch: Cell<bool>,
}

/// The subgroup that an op is expanded for.
#[derive(Clone, Copy)]
pub enum Group<'p, 'c> {
    /// The device's own subgroup. The workgroup is None if its size is not known.
    Device(Option<&'p Workgroup<'c>>),
    /// An emulated subgroup of this many consecutive invocations. The whole workgroup must reach
    /// the op.
    Emulated(&'p Workgroup<'c>, u32),
}

/// Emits an op that returns an `index`, and casts its result to i32.
fn id<'c>(rewriter: &mut Rewriter<'_, 'c>, op: NewOp<'_, 'c>) -> Value<'c> {
    let id = rewriter.insert(op.result(rewriter.index)).result();
    rewriter.op(ops::arith::INDEX_CAST, &[id], rewriter.word)
}

impl<'c> Workgroup<'c> {
    /// Emits this invocation's number in the workgroup. `x` varies fastest.
    fn invocation(&self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let mut number = None;
        for (axis, size) in ["x", "y", "z"].into_iter().zip(self.sizes).rev().filter(|it| it.1 > 1)
        {
            let axis = [("dimension", enum_case(rewriter, "dim", axis))];
            let own = id(rewriter, NewOp::new(ops::gpu::THREAD_ID, &[]).attributes(&axis));
            let outer = number.map(|outer| with_number(rewriter, ops::arith::MULI, outer, size));
            number = Some(outer.map_or(own, |outer| rewriter.binary(ops::arith::ADDI, outer, own)));
        }
        number.unwrap_or_else(|| word(rewriter, 0))
    }

    fn scratch_type(&self, rewriter: &Rewriter<'_, 'c>) -> Type<'c> {
        let words = spirv::Type::from(Scalar::I32).array(Some(self.invocations), 0);
        rewriter.context.mlir_type(&words.pointer(StorageClass::Workgroup))
    }

    pub fn declare_scratch(&self, rewriter: &mut Rewriter<'_, 'c>) {
        let name = String::from_utf8_lossy(self.scratch.to_name().unwrap_or_default());
        let attributes = [
            (SYMBOL_NAME, rewriter.context.string(&name)),
            ("type", Attribute::of_type(self.scratch_type(rewriter))),
        ];
        rewriter.insert(NewOp::new(ops::spirv::GLOBAL_VARIABLE, &[]).attributes(&attributes));
    }

    /// Emits a pointer to one word of the scratch variable.
    fn slot(&self, rewriter: &mut Rewriter<'_, 'c>, number: Value<'c>) -> Value<'c> {
        self.uses_scratch.set(true);
        let name = [("variable", self.scratch)];
        let whole = NewOp::new(ops::spirv::MLIR_ADDRESSOF, &[]).attributes(&name);
        let whole = rewriter.insert(whole.result(self.scratch_type(rewriter))).result();
        let ty = spirv::Type::from(Scalar::I32).pointer(StorageClass::Workgroup);
        rewriter.op(ops::spirv::ACCESS_CHAIN, &[whole, number], rewriter.context.mlir_type(&ty))
    }

    pub fn store(&self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>, word: Value<'c>) {
        let pointer = self.slot(rewriter, slot);
        rewriter.insert(NewOp::new(ops::spirv::STORE, &[pointer, word]));
    }

    pub fn load(&self, rewriter: &mut Rewriter<'_, 'c>, slot: Value<'c>) -> Value<'c> {
        let pointer = self.slot(rewriter, slot);
        rewriter.op(ops::spirv::LOAD, &[pointer], rewriter.word)
    }

    /// Emits a barrier that orders only workgroup memory. A `gpu.barrier` may order buffers too.
    pub fn barrier(&self, rewriter: &mut Rewriter<'_, 'c>) {
        let scope = rewriter.context.enum_case("scope", "Workgroup");
        let semantics =
            rewriter.context.enum_case("memory_semantics", "AcquireRelease|WorkgroupMemory");
        let attributes =
            [("execution_scope", scope), ("memory_scope", scope), ("memory_semantics", semantics)];
        rewriter.insert(NewOp::new(ops::spirv::CONTROL_BARRIER, &[]).attributes(&attributes));
    }
}

impl<'c> Group<'_, 'c> {
    pub fn is_device(self) -> bool {
        matches!(self, Self::Device(_))
    }

    /// Emits this invocation's number in the subgroup.
    pub fn lane(self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let Self::Emulated(workgroup, size) = self else {
            return id(rewriter, NewOp::new(ops::gpu::LANE_ID, &[]));
        };
        let invocation = workgroup.invocation(rewriter);
        with_number(rewriter, ops::arith::REMUI, invocation, size)
    }

    /// Emits the subgroup's number in the workgroup.
    pub fn number(self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let Self::Emulated(workgroup, size) = self else {
            return id(rewriter, NewOp::new(ops::gpu::SUBGROUP_ID, &[]));
        };
        let invocation = workgroup.invocation(rewriter);
        with_number(rewriter, ops::arith::DIVUI, invocation, size)
    }

    pub fn size(self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        match self {
            Self::Device(_) => id(rewriter, NewOp::new(ops::gpu::SUBGROUP_SIZE, &[])),
            Self::Emulated(_, size) => word(rewriter, size),
        }
    }

    /// Emits the number of subgroups in the workgroup.
    pub fn count(self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        match self {
            Self::Device(_) => id(rewriter, NewOp::new(ops::gpu::NUM_SUBGROUPS, &[])),
            Self::Emulated(workgroup, size) => word(rewriter, workgroup.invocations.div_ceil(size)),
        }
    }

    /// Emits how many of the subgroup's lanes hold an invocation. Those are its first lanes, and
    /// only the workgroup's last subgroup can be partly filled. If the workgroup's size is unknown,
    /// the subgroup is taken to be full.
    pub fn filled(self, rewriter: &mut Rewriter<'_, 'c>) -> Value<'c> {
        let size = self.size(rewriter);
        let workgroup = match self {
            Self::Device(None) => return size,
            Self::Emulated(workgroup, lanes) if workgroup.invocations % lanes == 0 => return size,
            Self::Device(Some(workgroup)) | Self::Emulated(workgroup, _) => workgroup,
        };
        let (all, number) = (word(rewriter, workgroup.invocations), self.number(rewriter));
        let earlier = rewriter.binary(ops::arith::MULI, number, size);
        let rest = rewriter.binary(ops::arith::SUBI, all, earlier);
        rewriter.binary(ops::arith::MINUI, rest, size)
    }

    /// Emits the value that `own` has in the lane `source`. The result is unspecified if there is
    /// no such lane.
    pub fn read(
        self,
        rewriter: &mut Rewriter<'_, 'c>,
        own: Value<'c>,
        source: Value<'c>,
    ) -> Value<'c> {
        match self {
            Self::Device(_) if rewriter.target.has(GroupNonUniformShuffle) => {
                exchange(rewriter, ops::spirv::GROUP_NON_UNIFORM_SHUFFLE, own, source)
            }
            // With only reductions, each lane in turn broadcasts to all the others.
            Self::Device(_) => {
                let size = self.size(rewriter);
                let lanes = up_to(rewriter, size);
                rewriter.repeat(lanes, &[own], |rewriter, sender, found| {
                    let received = self.broadcast_by_reduction(rewriter, own, sender);
                    let is_source = rewriter.compare(IntPredicate::Eq, sender, source);
                    vec![rewriter.select(is_source, received, found[0])]
                })[0]
            }
            Self::Emulated(workgroup, _) => {
                let (invocation, lane) = (workgroup.invocation(rewriter), self.lane(rewriter));
                let first = rewriter.binary(ops::arith::SUBI, invocation, lane);
                let slot = rewriter.binary(ops::arith::ADDI, first, source);
                let slot =
                    with_number(rewriter, ops::arith::MINUI, slot, workgroup.invocations - 1);
                workgroup.store(rewriter, invocation, own);
                workgroup.barrier(rewriter);
                let word = workgroup.load(rewriter, slot);
                workgroup.barrier(rewriter);
                word
            }
        }
    }

    /// Emits the value that `own` has in the lane `sender`, which must be the same for all lanes.
    /// The others contribute zero to a bitwise or, so the result is zero if that lane is not
    /// active.
    pub fn broadcast_by_reduction(
        self,
        rewriter: &mut Rewriter<'_, 'c>,
        own: Value<'c>,
        sender: Value<'c>,
    ) -> Value<'c> {
        let (lane, zero) = (self.lane(rewriter), word(rewriter, 0));
        let is_sender = rewriter.compare(IntPredicate::Eq, lane, sender);
        let sent = rewriter.select(is_sender, own, zero);
        device_reduce(rewriter, "or", sent, None)
    }
}

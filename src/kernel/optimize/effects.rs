//! Tells what each lowered op does to memory, and so whether accesses may move past it.
//!
//! ```text
//! arith.addi                          Pure
//! spirv.Store to a local variable     Private
//! spirv.Load from a buffer            Access
//! scf.for                             Structured
//! gpu.barrier, or an unknown op       Fence
//! ```
//!
//! A call is a fence too, unless its callee has been [summarized](Effects::summarize) as touching
//! only the invocation's own memory.

use khronos::Capability::CooperativeMatrixKHR;
use rustc_hash::FxHashSet;

use super::accesses::{Access, Arrays, Kind};
use crate::kernel::memory::calls::is_call;
use crate::kernel::memory::{Removable, erase_unused};
use crate::mlir::{Attribute, Context, Op, OpKinds, Value, ops};
use crate::spirv::{self, StorageClass, StorageClassExt, Target};

/// What an op does, as far as the accesses around it are concerned.
#[derive(Clone, Copy)]
pub enum Effect<'c> {
    /// It only computes, or reads memory that never changes.
    Pure,
    /// Accesses may move past it, but it cannot itself be hoisted or dropped as a pure op can.
    /// Examples are a store to a local variable, and `scf.yield`.
    Private,
    /// It reads or writes a buffer or workgroup memory.
    Access(Access<'c>),
    /// It is an op of `scf`, which does what its blocks do.
    Structured,
    /// No access may pass it.
    Fence,
}

/// Classifies the ops of one module.
pub struct Effects<'s, 'c> {
    context: &'s Context<'c>,
    pub arrays: Arrays<'c>,
    kinds: OpKinds<'c, Kind>,
    removable: OpKinds<'c, Removable>,
    /// The helpers that touch only the invocation's own memory, and involve no other invocation.
    private_helpers: FxHashSet<Attribute<'c>>,
    /// The helpers that have a barrier, directly or through a call.
    synchronizing_helpers: FxHashSet<Attribute<'c>>,
    /// Whether the target has cooperative matrices. If not, there is no need to look for any.
    has_matrix_units: bool,
}

impl<'s, 'c> Effects<'s, 'c> {
    pub fn new(context: &'s Context<'c>, target: &Target, arrays: Arrays<'c>) -> Self {
        Self {
            context,
            arrays,
            kinds: OpKinds::default(),
            removable: OpKinds::default(),
            private_helpers: FxHashSet::default(),
            synchronizing_helpers: FxHashSet::default(),
            has_matrix_units: target.has(CooperativeMatrixKHR),
        }
    }

    /// Records what a call of `helper` does. The helpers that it calls must be summarized first.
    pub fn summarize(&mut self, helper: Op<'c>) {
        let name = self.context.symbol_ref(&helper.symbol_name().unwrap_or_default());
        if helper.walk().any(|op| self.synchronizes(op)) {
            self.synchronizing_helpers.insert(name);
        }
        let is_private = helper.children().flat_map(Op::walk).all(|op| {
            op.dialect() == "cf"
                || matches!(op.name(), ops::func::RETURN | ops::gpu::RETURN)
                || !matches!(self.of(op), Effect::Access(_) | Effect::Fence)
        });
        if is_private && helper.blocks().next().is_some() && !self.has_matrices(helper) {
            self.private_helpers.insert(name);
        }
    }

    /// Returns the effect of `op`.
    pub fn of(&mut self, op: Op<'c>) -> Effect<'c> {
        let Some(mut kind) = self.kinds.of(op) else {
            if self.is_removable(op) {
                return Effect::Pure;
            }
            return match op.name() {
                ops::scf::YIELD
                | ops::scf::CONDITION
                | ops::spirv::KHR_COOPERATIVE_MATRIX_MUL_ADD => Effect::Private,
                ops::scf::IF | ops::scf::FOR | ops::scf::WHILE => Effect::Structured,
                _ if calls_one_of(op, &self.private_helpers) => Effect::Private,
                _ => Effect::Fence,
            };
        };
        let pointer = op.operand(0);
        let Some(array) = self.arrays.number_of(pointer) else {
            use StorageClass::{Input, PushConstant, Uniform};
            return match self.class_of(pointer) {
                Some(Input | PushConstant | Uniform) if kind == Kind::Load => Effect::Pure,
                Some(class) if class.is_invocation_private() => Effect::Private,
                _ => Effect::Fence,
            };
        };
        if kind == Kind::StoreBits {
            // A store to part of a word is an `AtomicAnd` and then an `AtomicOr` on one pointer.
            // The first stands for both, so the second is no access. An atomic that the user wrote
            // has a pointer of its own.
            let is_on_pointer = |other: &Op<'c>| {
                other.name() == ops::spirv::ATOMIC_OR && other.operand(0) == pointer
            };
            if op.name() == ops::spirv::ATOMIC_OR
                && pointer.uses().into_iter().any(|it| it.0.name() == ops::spirv::ATOMIC_AND)
            {
                return Effect::Private;
            }
            if op.name() == ops::spirv::ATOMIC_OR || op.next().filter(is_on_pointer).is_none() {
                kind = Kind::Atomic;
            }
        }
        Effect::Access(Access { op, kind, array })
    }

    /// Returns the storage class of `value`, if it is a pointer.
    pub fn class_of(&self, value: Value<'c>) -> Option<StorageClass> {
        match self.context.spirv_type(value.ty()) {
            Ok(spirv::Type::Pointer(_, class)) => Some(class),
            _ => None,
        }
    }

    /// Returns whether `op` or any op in it uses a cooperative matrix. All invocations of a
    /// subgroup must execute such an op together (`SPV_KHR_cooperative_matrix`), so no new branch
    /// may go around it.
    pub fn has_matrices(&self, op: Op<'c>) -> bool {
        let is_matrix = |value: Value<'c>| {
            matches!(self.context.spirv_type(value.ty()), Ok(spirv::Type::CooperativeMatrix(..)))
        };
        self.has_matrix_units
            && op.walk().any(|op| op.operands().chain(op.results()).any(is_matrix))
    }

    /// Returns whether `op` is or contains an access or a fence.
    pub fn has_effects(&mut self, op: Op<'c>) -> bool {
        op.walk().any(|op| matches!(self.of(op), Effect::Access(_) | Effect::Fence))
    }

    /// Returns whether other accesses may move past `access`, so that it need not end a run.
    pub fn joins_runs(&self, access: Access<'c>) -> bool {
        match access.kind {
            Kind::Load | Kind::Store | Kind::StoreBits => true,
            Kind::LoadMatrix | Kind::StoreMatrix => false,
            // The result of an atomic on a buffer may be a flag which says that other memory is
            // ready, so no access may pass such an atomic if its result is used.
            Kind::Atomic => {
                !access.op.result().is_used()
                    || self.arrays[access.array].class == StorageClass::Workgroup
            }
        }
    }

    /// Returns whether `op` may make other invocations' writes visible, or its own to them.
    pub fn synchronizes(&self, op: Op<'c>) -> bool {
        matches!(
            op.name(),
            ops::gpu::BARRIER | ops::spirv::CONTROL_BARRIER | ops::spirv::MEMORY_BARRIER
        ) || calls_one_of(op, &self.synchronizing_helpers)
    }

    /// Returns whether `op` does nothing but compute its results.
    pub fn is_removable(&mut self, op: Op<'c>) -> bool {
        self.removable.of(op) == Some(Removable::Always)
    }

    /// Erases the ops in `root` that have no effect and no users.
    pub fn erase_unused_in(&mut self, root: Op<'c>) {
        erase_unused(self.context, root, &mut self.removable);
    }
}

fn calls_one_of<'c>(op: Op<'c>, helpers: &FxHashSet<Attribute<'c>>) -> bool {
    is_call(op) && op.attribute("callee").is_some_and(|name| helpers.contains(&name))
}

//! What a call does, as far as the accesses around it are concerned.

use rustc_hash::FxHashSet;

use super::Optimizer;
use super::accesses::Effect;
use crate::kernel::memory::calls::is_call;
use crate::mlir::{Attribute, Op, ops};

/// The helpers of each kind, by the symbol that a call has.
#[derive(Default)]
pub struct Callees<'c> {
    /// They touch only the invocation's own memory, and involve no other invocation.
    private: FxHashSet<Attribute<'c>>,
    synchronizing: FxHashSet<Attribute<'c>>,
}

impl<'c> Callees<'c> {
    pub fn is_private_call(&self, op: Op<'c>) -> bool {
        calls_one_of(op, &self.private)
    }

    /// Whether `op` may make other invocations' writes visible, or its own to them.
    pub fn synchronizes(&self, op: Op<'c>) -> bool {
        matches!(
            op.name(),
            ops::gpu::BARRIER | ops::spirv::CONTROL_BARRIER | ops::spirv::MEMORY_BARRIER
        ) || calls_one_of(op, &self.synchronizing)
    }
}

fn calls_one_of<'c>(op: Op<'c>, helpers: &FxHashSet<Attribute<'c>>) -> bool {
    is_call(op) && op.attribute("callee").is_some_and(|name| helpers.contains(&name))
}

impl<'c> Optimizer<'_, 'c> {
    /// The helpers that `helper` calls must have been summarized.
    pub(super) fn summarize(&mut self, helper: Op<'c>) {
        let name = self.context.symbol_ref(&helper.string("sym_name").unwrap_or_default());
        if helper.walk().any(|op| self.callees.synchronizes(op)) {
            self.callees.synchronizing.insert(name);
        }
        let is_private = helper.children().flat_map(Op::walk).all(|op| {
            op.dialect() == "cf"
                || matches!(op.name(), ops::func::RETURN | ops::gpu::RETURN)
                || !matches!(self.effect(op), Effect::Access(_) | Effect::Fence)
        });
        if is_private && helper.blocks().next().is_some() && !self.has_matrices(helper) {
            self.callees.private.insert(name);
        }
    }
}

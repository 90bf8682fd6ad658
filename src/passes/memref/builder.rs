//! Emits the ops that replace a memref op.
//!
//! [`SpirvBuilder`] adds what every op family needs to the general [`Emitter`]: operands converted
//! to their SPIR-V types, the attributes of memory ops and atomics, and the replacement of the old
//! op. Nothing here can fail, so a lowering makes all its checks before its first call.

use smallvec::SmallVec;

use super::buffer::TypeRules;
use super::casts::Casts;
use super::memory_operands::MemoryOperands;
use super::types::ConvertedType;
use crate::mlir::{Attribute, AttributeExt, Context, NewOp, Op, Value};
use crate::passes::atomic::{Atomic, Scope};
use crate::passes::emitter::{Emitter, Int, IntType};

/// One index for each dimension of a memref.
pub type Indices<'c> = SmallVec<[Int<'c>; 4]>;

/// Emits SPIR-V ops in front of the memref op that is being lowered.
pub struct SpirvBuilder<'s, 'c> {
    pub context: &'s Context<'c>,
    pub emit: Emitter<'c>,
    pub casts: Casts<'c>,
    /// The integer type that `index` becomes.
    pub index: IntType<'c>,
    /// Whether an atomic's semantics name the memory that they order, as Vulkan requires
    /// (VUID-StandaloneSpirv-MemorySemantics-10870). Up to MLIR 22, upstream's tests expect that
    /// they do not, so there they do only if the target names Vulkan.
    names_ordered_memory: bool,
    /// The scope and semantics of an atomic, for each [`Scope`] that has had one.
    atomic_attributes: [Option<[(&'static str, Attribute<'c>); 2]>; 2],
    /// The subviews that accesses no longer use. Each comes before the one that it is a view of.
    bypassed: Vec<Op<'c>>,
}

impl<'s, 'c> SpirvBuilder<'s, 'c> {
    pub fn new(context: &'s Context<'c>, rules: TypeRules, root: Op<'c>) -> Self {
        Self {
            context,
            emit: Emitter::new(context, root),
            casts: Casts::new(context.builder.clone()),
            index: IntType::new(context, rules.index),
            names_ordered_memory: rules.target.names_vulkan || context.is_after_release_22(),
            atomic_attributes: [None; 2],
            bypassed: Vec::new(),
        }
    }

    /// Returns the pointer that stands for `memref`, whose converted type is `ty`.
    pub fn pointer_for(&mut self, memref: Value<'c>, ty: &ConvertedType<'c>) -> Value<'c> {
        self.casts.convert(memref, ty.pointer)
    }

    /// Returns a value of type `index` as a SPIR-V integer.
    pub fn index_value(&mut self, value: Value<'c>) -> Int<'c> {
        self.index.of(self.casts.convert(value, self.index.ty))
    }

    /// Returns the operands of `op`, from `first` on, as SPIR-V integers.
    pub fn indices(&mut self, op: Op<'c>, first: usize) -> Indices<'c> {
        op.operands_from(first).map(|index| self.index_value(index)).collect()
    }

    /// Emits a load, store or copy with the attributes that spell `operands`.
    pub fn memory_op(&self, op: NewOp<'_, 'c>, operands: MemoryOperands) -> Op<'c> {
        let flags = |cases| ("memory_access", self.context.enum_case("memory_access", cases));
        match (operands.alignment, operands.is_nontemporal) {
            (None, false) => self.emit.insert(op),
            (None, true) => self.emit.insert(op.attributes(&[flags("Nontemporal")])),
            (Some(bytes), is_nontemporal) => self.emit.insert(op.attributes(&[
                flags(if is_nontemporal { "Aligned|Nontemporal" } else { "Aligned" }),
                ("alignment", Attribute::integer(self.emit.word.ty, bytes.into())),
            ])),
        }
    }

    /// Emits an atomic with acquire-release semantics, and returns the value that it replaces.
    pub fn atomic(
        &mut self,
        atomic: Atomic,
        scope: Scope,
        pointer: Value<'c>,
        operand: Value<'c>,
    ) -> Value<'c> {
        let attributes = self.atomic_attributes[scope as usize].get_or_insert_with(|| {
            let semantics = match scope {
                _ if !self.names_ordered_memory => "AcquireRelease",
                Scope::Device => "AcquireRelease|UniformMemory",
                Scope::Workgroup => "AcquireRelease|WorkgroupMemory",
            };
            [
                ("memory_scope", self.context.enum_case("scope", scope.into())),
                ("semantics", self.context.enum_case("memory_semantics", semantics)),
            ]
        });
        let operands = [pointer, operand];
        let op = NewOp::new(atomic.into(), &operands).attributes(attributes);
        self.emit.insert(op.result(operand.ty())).result()
    }

    /// Erases `op`, and makes the users of its result, if it has one, use `result`.
    pub fn replace(&mut self, op: Op<'c>, result: Option<Value<'c>>) {
        if let Some(result) = result {
            self.casts.replace(op, result);
        }
        self.context.builder.erase(op);
    }

    /// Records that an access has stopped using `subview`, which may therefore be dead.
    pub fn bypass(&mut self, subview: Op<'c>) {
        self.bypassed.push(subview);
    }

    /// Erases the subviews and casts that the lowering has left without users.
    pub fn erase_unused(&mut self) {
        for subview in self.bypassed.drain(..) {
            // A subview is listed once for each access, so it may have been erased already.
            if subview.block().is_some() && !subview.result().is_used() {
                self.context.builder.erase(subview);
            }
        }
        self.casts.erase_unused();
    }
}
